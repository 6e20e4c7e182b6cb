"""Word links found in the training pairs, which attention is drawn toward during training.

Two hidden Markov aligners (Vogel, Ney and Tillmann 1996), one for each direction, are fitted by
expectation-maximisation and learn only from links on which they agree (Liang, Taskar and Klein 2006).
They are no part of the trained model.
"""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from seq2seq.data.batches import Batch
from seq2seq.data.vocabulary import PAD

SLOTS = 8_388_593  # token pairs are hashed into this prime number of counts, whatever the vocabulary
UNLINKED = 0.05  # prior chance that a token translates nothing
ROUNDS_WITHOUT_ORDER, ROUNDS = 3, 2
SAMPLE_BATCHES = 50  # enough for the rounds without order
# Counts start from these, so that a rare token does not claim every word near it.
PRIOR_TOGETHER, PRIOR_LINKED = 0.02, 20


class Linker:
    def __init__(self, source_size: int, target_size: int, device: torch.device) -> None:
        self.sizes, self.device = (source_size, target_size), device
        self.together = torch.zeros(min(SLOTS, source_size * target_size), device=device)
        self.linked = [torch.ones(size, device=device) for size in self.sizes]
        self.unlinked = [torch.full((size,), 1 / size, device=device) for size in self.sizes]

    def fit(self, batches: Sequence[Batch]) -> None:
        batches = [Batch(*(side.to(self.device) for side in batch)) for batch in batches]
        # Words first: with order in play from the start, a language that reverses it would be linked straight across.
        sample = batches[:: 1 + len(batches) // SAMPLE_BATCHES]
        for posteriors in [_evenly] + [self._without_order] * ROUNDS_WITHOUT_ORDER:
            self._count(sample, posteriors)
        for _ in range(ROUNDS):
            self._count(batches, self._posteriors)

    def __call__(self, batch: Batch) -> Tensor:
        """[B, T, S]: where each target token's attention should go. A doubtful row sums to less than 1."""
        forward, backward = self._posteriors(batch)
        links = (forward * backward).sqrt()
        return links / (links.sum(2, keepdim=True) + 0.05)

    def _slots(self, batch: Batch) -> Tensor:
        return (batch.target[:, :, None] * self.sizes[0] + batch.source[:, None, :]) % len(self.together)

    def _count(self, batches: Sequence[Batch], posteriors: Callable[[Batch], tuple[Tensor, Tensor]]) -> None:
        """One round of expectation-maximisation."""
        together = torch.zeros_like(self.together)
        linked = [torch.zeros_like(side) for side in self.linked]
        unlinked = [torch.full_like(side, 0.01) for side in self.linked]
        for batch in batches:
            forward, backward = posteriors(batch)
            agreed = forward * backward
            together.scatter_add_(0, self._slots(batch).flatten(), agreed.flatten())
            for side, (tokens, mass) in enumerate(zip(batch, (agreed.sum(1), agreed.sum(2)), strict=True)):
                linked[side].scatter_add_(0, tokens.flatten(), mass.flatten())
                unlinked[side].scatter_add_(0, tokens.flatten(), ((1 - mass).clamp(min=0) * (tokens != PAD)).flatten())
        self.together = together
        self.linked = [side + PRIOR_LINKED for side in linked]
        self.unlinked = [side / side.sum() for side in unlinked]

    def _posteriors(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Each direction's chance of each link, both as [B, T, S]."""
        forward, backward = self._translation_chances(batch)
        forward = _forward_backward(forward, self.unlinked[1][batch.target])
        return forward, _forward_backward(backward.mT, self.unlinked[0][batch.source]).mT

    def _without_order(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The same with every position as likely as any other, which is IBM's Model 1."""
        return _normalised(*self._translation_chances(batch))

    def _translation_chances(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Of each target token given each source token, and the other way round."""
        together = (self.together[self._slots(batch)] + PRIOR_TOGETHER) * _real(batch)
        return together / self.linked[0][batch.source][:, None, :], together / self.linked[1][batch.target][:, :, None]


def _real(batch: Batch) -> Tensor:
    return (batch.target != PAD)[:, :, None] & (batch.source != PAD)[:, None, :]


def _evenly(batch: Batch) -> tuple[Tensor, Tensor]:
    """Before anything is known, every link is as likely as any other."""
    real = _real(batch).float()
    return _normalised(real, real)


def _normalised(forward: Tensor, backward: Tensor) -> tuple[Tensor, Tensor]:
    return F.normalize(forward, p=1, dim=2), F.normalize(backward, p=1, dim=1)


def _forward_backward(emission: Tensor, unlinked: Tensor) -> Tensor:
    """[B, T, S] posteriors of a hidden Markov model. An unlinked token leaves the position where it was."""
    rows, steps, width = emission.shape
    places = torch.arange(-1, width, device=emission.device)
    jumps = (1 + (places[1:] - places[:, None] - 1).abs()) ** -3.0  # the next position is the likeliest
    first, jumps = jumps[0] * 0.5, jumps[1:] * 0.5
    emitted, stays = ((1 - UNLINKED) * emission).unbind(1), (UNLINKED * unlinked)[:, :, None].unbind(1)

    arrivals, totals, here = [], [], first.expand(rows, -1)
    for step in range(steps):
        arrivals.append((here @ jumps if step else here) * emitted[step])
        here = arrivals[-1] + here * stays[step]
        totals.append(here.sum(1, keepdim=True))
        here = here / totals[-1]

    links, ahead = [], torch.ones_like(here)
    for step in reversed(range(steps)):
        ahead = ahead / totals[step]
        links.append(arrivals[step] * ahead)
        ahead = (ahead * emitted[step]) @ jumps.T + ahead * stays[step]
    return torch.stack(links[::-1], 1)
