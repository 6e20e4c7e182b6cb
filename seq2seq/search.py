"""One beam search. Greedy is a beam of 1; forced tokens and edited attention are data handed to it."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from seq2seq.data.batches import pad
from seq2seq.data.vocabulary import END, PAD, START
from seq2seq.model.network import Network
from seq2seq.model.state import CHOOSING, WRITTEN, Edits

AttentionEdits = Mapping[int, Mapping[str, np.ndarray]]  # by a token's place, then by view: weights [S]

ALTERNATIVES = 5
MARGIN = 3.0  # a hypothesis this far behind the best, in log probability, is not worth a row
PHRASE = 4  # so many tokens come again in an output only as often as something does in its source


@dataclass(frozen=True)
class Request:
    source: Sequence[int]  # closed by the end mark
    forced: Sequence[int] = ()  # the output starts with these; with the end mark, it is exactly these
    edits: AttentionEdits = field(default_factory=dict)
    limit: int | None = None  # most tokens before the end mark


class Path(NamedTuple):
    """A hypothesis so far. Following `before` back is what keeps attention with its own tokens."""

    score: float
    tokens: tuple[int, ...] = ()
    before: "Path | None" = None
    row: int = 0  # the row of the batch that scored the last token


class Step(NamedTuple):
    """What the model said at one step, for every row."""

    attention: dict[str, np.ndarray]
    best_tokens: np.ndarray


@dataclass(frozen=True)
class Hypothesis:
    tokens: tuple[int, ...]  # closed by the end mark
    log_probabilities: list[float]
    attention: dict[str, np.ndarray]  # [T, S] for each view; row t belongs to token t
    alternatives: np.ndarray  # [T, ALTERNATIVES]: the likeliest tokens at each step
    cut_off: bool
    edits: AttentionEdits


@torch.inference_mode()
def search(
    network: Network,
    requests: Sequence[Request],
    beam: int,
    keep: int = 1,
    margin: float = MARGIN,
    extra_length: int = 12,
    phrase: int = PHRASE,
) -> list[list[Hypothesis]]:
    """The `keep` best hypotheses for each request, best first."""
    device = network.device
    sources = {source: row for row, source in enumerate(dict.fromkeys(tuple(r.source) for r in requests))}
    memory, state = network.encode(pad(list(sources)).to(device))
    beams = [Beam(request, beam, margin, extra_length, phrase) for request in requests]
    live = [(each, Path(0.0, row=sources[tuple(each.request.source)])) for each in beams]
    steps: list[Step] = []
    owners: list[Beam] = []
    while live:
        parents = [path.row for _, path in live]
        if parents != list(range(len(state.carry))):
            rows = torch.tensor(parents, device=device)
            state = state.select(rows)
            if owners != [each for each, _ in live]:
                memory = memory.select(rows)
        owners = [each for each, _ in live]
        tokens = torch.tensor([path.tokens[-1:] or (START,) for _, path in live], device=device)
        decoded = network.decode(tokens, state, memory, _edits(owners, len(steps), memory.padding))
        state = decoded.state
        scores = network.next_logits(decoded, memory).float().log_softmax(-1)
        best_scores, best_tokens = scores.topk(min(max(beam + 2, ALTERNATIVES), scores.size(1)))
        attention = {view: weights[:, 0].cpu().numpy() for view, weights in decoded.attention.items()}
        steps.append(Step(attention, best_tokens.cpu().numpy()))

        for row, ((each, path), *best) in enumerate(zip(live, best_tokens.tolist(), best_scores.tolist(), strict=True)):
            forced = each.forced_token(len(path.tokens))
            # A forced token keeps the probability that the model gave it.
            each.offer(path, row, *(best if forced is None else ([forced], [scores[row, forced].item()])))
        live = [(each, path) for each in dict.fromkeys(owners) for path in each.advance()]
    return [[_trace(path, steps, each) for path in each.ranked()[:keep]] for each in beams]


class Beam:
    """The hypotheses of one request. Each that finishes leaves one place fewer for the rest."""

    def __init__(self, request: Request, width: int, margin: float, extra_length: int, phrase: int) -> None:
        self.request, self.width, self.margin, self.phrase = request, width, margin, phrase
        self.limit = request.limit or max(2 * len(request.source), len(request.forced)) + extra_length
        self.offers: list[tuple[float, int, Path, int]] = []
        self.finished: list[Path] = []

    def forced_token(self, place: int) -> int | None:
        if place < len(self.request.forced):
            return self.request.forced[place]
        return END if place >= self.limit else None

    def offer(self, path: Path, row: int, tokens: list[int], scores: list[float]) -> None:
        self.offers += [(path.score + score, token, path, row) for token, score in zip(tokens, scores, strict=True)]

    def advance(self) -> list[Path]:
        offers, self.offers = sorted(self.offers, key=lambda offer: -offer[0]), []
        kept: list[Path] = []
        for score, token, before, row in offers:
            if len(kept) + len(self.finished) >= self.width or (kept and score < kept[0].score - self.margin):
                break
            tokens = (*before.tokens, token)
            if self.forced_token(len(before.tokens)) is not None or self.allows(tokens):
                kept.append(Path(score, tokens, before, row))
        if not kept and not self.finished:
            score, token, before, row = offers[0]
            kept = [Path(score, (*before.tokens, token), before, row)]
        best_finished = max((path.score for path in self.finished), default=-math.inf)
        self.finished += [path for path in kept if path.tokens[-1] == END]
        return [path for path in kept if path.tokens[-1] != END and path.score > best_finished - 2 * self.margin]

    def allows(self, tokens: tuple[int, ...]) -> bool:
        """No padding, no start mark, no empty output, and no phrase said over more often than in the source."""
        if tokens[-1] in (PAD, START) or tokens == (END,):
            return False
        if tokens.count(tokens[-1]) == 1:
            return True
        source = tuple(self.request.source)
        said = _phrases(tokens, self.phrase)[tokens[-self.phrase :]]
        if said > 1 and said > max(_phrases(source, self.phrase // 2).values(), default=1):
            return False
        times = _repeats(tokens)
        return times < 3 or any(_repeats(source[:end]) >= times for end in range(3, len(source)))

    def ranked(self) -> list[Path]:
        """By mean log probability, with any that reached the end mark before any that was cut off."""
        return sorted(self.finished, key=lambda path: (len(path.tokens) > self.limit, -path.score / len(path.tokens)))


def _phrases(tokens: tuple[int, ...], size: int) -> Counter[tuple[int, ...]]:
    return Counter(zip(*(tokens[start:] for start in range(size)), strict=False))


def _repeats(tokens: tuple[int, ...]) -> int:
    """The most times in a row that any phrase stands at the end of `tokens`."""
    most = 1
    for size in range(1, min(len(tokens) // 2, 60) + 1):
        if tokens[-1] == tokens[-1 - size]:
            times = 1
            while tokens[-size:] == tokens[-(times + 1) * size : -times * size]:
                times += 1
            most = max(most, times)
    return most


def _edits(owners: Sequence[Beam], step: int, like: Tensor) -> Edits:
    edits: Edits = {}
    for row, each in enumerate(owners):
        if each.request.edits:
            for view, place in ((CHOOSING, step), (WRITTEN, step - 1)):
                if (weights := each.request.edits.get(place, {}).get(view)) is not None:
                    rows = edits.setdefault(view, torch.zeros_like(like))
                    rows[row, 0, : len(weights)] = torch.tensor(weights).float()
    return edits


def _trace(last: Path, steps: Sequence[Step], beam: Beam) -> Hypothesis:
    paths = [last]
    while paths[-1].before is not None:
        paths.append(paths[-1].before)
    paths.reverse()
    visited = [(step, path.row) for step, path in zip(steps, paths[1:], strict=False)]
    width = len(beam.request.source)
    attention = {view: np.array([s.attention[view][row, :width] for s, row in visited]) for view in steps[0].attention}
    if WRITTEN in attention:
        # A token is read one step after it is chosen. The end mark is never read, so it keeps its choosing row.
        attention[WRITTEN] = np.concatenate([attention[WRITTEN][1:], attention[CHOOSING][-1:]])
    return Hypothesis(
        tokens=last.tokens,
        log_probabilities=[path.score - before.score for before, path in zip(paths, paths[1:], strict=False)],
        attention=attention,
        alternatives=np.array([step.best_tokens[row, :ALTERNATIVES] for step, row in visited]),
        cut_off=len(last.tokens) > beam.limit,
        edits=beam.request.edits,
    )
