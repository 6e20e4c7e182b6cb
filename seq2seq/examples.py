"""Searching example pairs, and finding the ones that a model gets wrong."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from seq2seq.data.pair import Pair, group_references
from seq2seq.data.text import strip_accents, tidy
from seq2seq.data.tutorial import passes_filter
from seq2seq.result import Translation
from seq2seq.translator import Translator

MOST_SCORED = 4000  # held-out pairs ranked at once, since each has to be translated

Order = Literal["corpus", "score", "confidence", "nearest"]


def fold(text: str) -> str:
    """Searches ignore case and accents."""
    return strip_accents(tidy(text).lower())


class PairIndex:
    """What depends on the pairs alone, so that several models can share it."""

    def __init__(self, pairs: Sequence[Pair], source_language: str) -> None:
        self.pairs = pairs
        self.references = group_references(pairs)
        self.texts = [f"{fold(pair.source)}\t{fold(pair.target)}" for pair in pairs]
        self.filtered = np.array([passes_filter(*pair[:2], source_language) for pair in pairs], bool)
        holders = defaultdict(list)
        self.lengths = np.zeros(len(pairs), int)
        for index, text in enumerate(self.texts):
            source = text.partition("\t")[0]
            self.lengths[index] = len(re.findall(r"\S*\w\S*", source))
            for word in set(re.findall(r"\w+", source)):
                holders[word].append(index)
        self.holders = {word: np.array(indices) for word, indices in holders.items()}
        self.norms = np.sqrt(self._overlap(set(self.holders))) + 1e-9

    def similarity(self, sentence: str) -> np.ndarray:
        """The cosine between word sets, up to a factor, with rare words counting for more."""
        return self._overlap(set(re.findall(r"\w+", fold(sentence))) & self.holders.keys()) / self.norms

    def _overlap(self, words: set[str]) -> np.ndarray:
        overlap = np.zeros(len(self.pairs))
        for word in sorted(words):
            overlap[self.holders[word]] += math.log(1 + len(self.pairs) / len(self.holders[word])) ** 2
        return overlap


class Attempt(NamedTuple):
    output: str
    score: float  # chrF against all the references
    confidence: float


class Example(NamedTuple):
    pair: Pair
    trained: bool
    attempt: Attempt | None


class Found(NamedTuple):
    total: int
    examples: list[Example]


class Examples:
    """Pairs as one model sees them. With none given, they are its checkpoint's own."""

    def __init__(self, translator: Translator, pairs: Sequence[Pair] | PairIndex | None = None) -> None:
        pairs = translator.checkpoint.examples if pairs is None else pairs
        self.index = pairs if isinstance(pairs, PairIndex) else PairIndex(pairs, translator.settings.source_language)
        self.translator = translator
        self.attempts: dict[str, Attempt] = {}

    @cached_property
    def trained(self) -> np.ndarray:
        return self.translator.trained_on(pair.source for pair in self.index.pairs)

    def find(
        self,
        text: str = "",
        *,
        filtered: bool = False,
        opening: str = "",
        shortest: int = 0,
        longest: int | None = None,
        held_out: bool = False,
        order: Order = "corpus",
        near: str = "",
        start: int = 0,
        count: int = 10,
    ) -> Found:
        """`text` and `opening` match either side; lengths are source words.

        The orders "score" and "confidence" keep to held-out pairs, worst first. "nearest" compares with `near`.
        """
        index, ranks = self.index, order in ("score", "confidence")
        keep = (index.lengths >= shortest) & (index.lengths <= (longest or math.inf))
        if filtered:
            keep &= index.filtered
        if held_out or ranks:
            keep &= ~self.trained
        rows = np.flatnonzero(keep).tolist()
        if text := fold(text):
            rows = [row for row in rows if text in index.texts[row]]
        if opening := fold(opening):
            after_tab = "\t" + opening
            rows = [row for row in rows if index.texts[row].startswith(opening) or after_tab in index.texts[row]]
        if order == "nearest":
            similarity = index.similarity(near)[rows]
            rows = np.array(rows, int)[np.argsort(-similarity, kind="stable")[: np.count_nonzero(similarity)]].tolist()
        if ranks:
            rows = rows[:MOST_SCORED]
            self._attempt([index.pairs[row].source for row in rows])
            rows.sort(key=lambda row: getattr(self.attempts[index.pairs[row].source], order))
        page = [(index.pairs[row], bool(self.trained[row])) for row in rows[start : start + count]]
        return Found(len(rows), [Example(p, seen, self.attempts[p.source] if ranks else None) for p, seen in page])

    def _attempt(self, sources: list[str]) -> None:
        from seq2seq.evaluation import sentence_chrf  # sacrebleu is slow to import

        new = [source for source in dict.fromkeys(sources) if source not in self.attempts]
        for source, result in zip(new, self.translator.translate_each(new), strict=True):
            if isinstance(result, Translation):
                references = [self.translator.prepare(each) for each in self.index.references[source]]
                score = sentence_chrf(result.text, references)
                self.attempts[source] = Attempt(result.text, score, result.confidence)
            else:
                self.attempts[source] = Attempt("", 0, 0)
