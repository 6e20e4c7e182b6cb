"""What passes between decoder calls. All of it is immutable, so threads can share a model."""

from typing import NamedTuple

from torch import Tensor

from seq2seq.model.layers import Hidden


class Memory(NamedTuple):
    """The encoded source."""

    tokens: Tensor  # [B, S]
    padding: Tensor  # [B, 1, S]: 0 at real tokens, minus infinity after them
    values: Tensor  # [B, S, H]
    keys: tuple[Tensor, ...]  # [B, S, H] for each attention layer

    def select(self, rows: Tensor) -> "Memory":
        tokens, padding, values, *keys = (part.index_select(0, rows) for part in (*self[:3], *self.keys))
        return Memory(tokens, padding, values, tuple(keys))


class State(NamedTuple):
    hiddens: tuple[Hidden, ...]  # one for each recurrent layer
    carry: Tensor  # [B, 1, ·]: whatever else the wiring hands to its next step
    step: int = 0

    def select(self, rows: Tensor) -> "State":
        hiddens = tuple(tuple(part.index_select(0, rows) for part in hidden) for hidden in self.hiddens)
        return State(hiddens, self.carry.index_select(0, rows), self.step)


class Decoded(NamedTuple):
    features: Tensor  # [B, T, ·]: what the output layer scores tokens from
    attention: dict[str, Tensor]  # [B, T, S] for each view
    state: State


# For each view, weights [B, T, S] to use in place of the model's own. A row of zeros leaves them be.
Edits = dict[str, Tensor]

CHOOSING = "choosing"  # attention just before a token is chosen
WRITTEN = "written"  # attention at the next step, when that token is the decoder's input
