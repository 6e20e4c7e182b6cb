"""Attention: score each source position against a query, and turn the scores into weights."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from seq2seq.config import ModelSettings


class Attention(nn.Module):
    def __init__(self, settings: ModelSettings, query_size: int) -> None:
        super().__init__()
        self.kind, self.window, self.window_size = settings.attention, settings.window, settings.window_size
        size = settings.hidden_size
        # Normalised vectors are long, and their dot products would saturate the softmax.
        self.scale = size**-0.5 if settings.residual or settings.wiring == "double" else 1.0
        # The source's half of a score is the same at every step, so it is worked out once, as "keys".
        self.keys = nn.Identity() if self.kind in ("dot", "position") else nn.Linear(size, size, bias=False)
        if self.kind == "position":
            self.slots = nn.Linear(query_size, settings.positions)
        if self.kind in ("additive", "concat"):
            self.query, self.v = nn.Linear(query_size, size), nn.Linear(size, 1, bias=False)
        if self.window == "predicted":
            self.centre = nn.Sequential(nn.Linear(query_size, size), nn.Tanh(), nn.Linear(size, 1))

    def forward(self, query: Tensor, keys: Tensor, padding: Tensor, step: int) -> Tensor:
        """Scores [B, T, S] for queries [B, T, ·], the first of them at `step`. Their softmax is the attention.

        `padding` [B, 1, S] is 0 at real tokens and minus infinity after them.
        """
        scores = self.score(query, keys).float() + padding
        return scores if self.window == "global" else scores + self.local_window(query, padding, step)

    def score(self, query: Tensor, keys: Tensor) -> Tensor:
        if self.kind == "position":  # W q: the source plays no part
            return self.slots(query)[..., : keys.size(1)]
        if self.kind in ("dot", "general"):  # q · h and q · W h
            return torch.bmm(query, keys.mT) * self.scale
        # Bahdanau's v · tanh(W q + U h) is Luong's v · tanh(W [q; h]) with the matrix cut in two.
        return self.v(torch.tanh(self.query(query)[:, :, None] + keys[:, None])).squeeze(-1)

    def local_window(self, query: Tensor, padding: Tensor, step: int) -> Tensor:
        """Luong's local attention. Applied before the softmax, so weights sum to 1 at an edge too."""
        last = (padding == 0).sum(2, keepdim=True) - 1
        if self.window == "monotonic":
            centre = torch.arange(step, step + query.size(1), device=query.device)[:, None].minimum(last)
        else:
            centre = last * self.centre(query).float().sigmoid()
        distance = (torch.arange(padding.size(2), device=query.device) - centre).float()
        bell = -2 * (distance / self.window_size) ** 2 * (self.window == "predicted")
        return bell.masked_fill(distance.abs() > self.window_size, -torch.inf)


class Moves(nn.Module):
    """Where to look next, given the last look: a few places to either side, or anywhere.

    Content alone cannot tell one "de" from another in a long sentence.
    """

    REACH = 5

    def __init__(self, query_size: int) -> None:
        super().__init__()
        self.choose = nn.Linear(query_size, 2 * self.REACH + 2)

    def forward(self, query: Tensor) -> Tensor:
        """[B, T, moves]: the chance of each move."""
        return self.choose(query).float().softmax(-1)

    @classmethod
    def prior(cls, moves: Tensor, last_look: Tensor) -> Tensor:
        """[B, T, S]: the log chance of each position, to add to its score."""
        neighbours = F.pad(last_look, (cls.REACH, cls.REACH)).unfold(-1, 2 * cls.REACH + 1, 1)
        nearby = (neighbours * moves[:, :, None, :-1]).sum(-1)
        return (torch.add(nearby, moves[..., -1:], alpha=0.05) + 1e-6).log()
