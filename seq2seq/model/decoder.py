"""The decoders. They differ in where attention sits relative to the recurrent layers.

Each `forward` takes tokens [B, T]: whole sentences in training, and T = 1 in search.
"""

import torch
from torch import Tensor, nn

from seq2seq.config import ModelSettings
from seq2seq.model.attention import Attention, Moves
from seq2seq.model.layers import Dropout, Stack
from seq2seq.model.state import CHOOSING, WRITTEN, Decoded, Edits, Memory, State


class Decoder(nn.Module):
    """What every wiring shares."""

    views: tuple[str, ...] = (CHOOSING,)

    def __init__(self, settings: ModelSettings, embedding: nn.Embedding, readout_inputs: int | None) -> None:
        super().__init__()
        self.settings = settings
        self.embedding, self.embedding_dropout = embedding, Dropout(settings.embedding_dropout)
        self.dropout = Dropout(settings.dropout)
        self.readout = nn.Linear(readout_inputs, settings.embedding_size) if readout_inputs else None
        self.feature_size = settings.embedding_size if readout_inputs else settings.hidden_size

    def start(self, summary: Tensor, memory: Memory) -> State:
        """Every recurrent layer starts from the encoder's last state."""
        hidden = (summary, summary) if self.settings.cell == "lstm" else (summary,)
        return State((hidden,) * self.settings.decoder_layers, summary[:, None])

    def embed(self, tokens: Tensor) -> Tensor:
        return self.embedding_dropout(self.embedding(tokens))

    def features(self, *parts: Tensor) -> Tensor:
        return self.dropout(self.readout(torch.cat(parts, -1)).tanh() if self.readout else parts[0])


def look(scores: Tensor, edit: Tensor | None) -> Tensor:
    """Attention weights from scores, except in the rows where someone has set them."""
    weights = scores.softmax(-1)
    return weights if edit is None else torch.where(edit.sum(-1, keepdim=True) > 0, edit, weights)


def context(weights: Tensor, memory: Memory) -> Tensor:
    """[B, T, H]: the weighted mean of the encoder's outputs."""
    return torch.bmm(weights.to(memory.values.dtype), memory.values)


def edit_at(edits: Edits, view: str, steps: slice) -> Tensor | None:
    return edits[view][:, steps] if view in edits else None


class PlainDecoder(Decoder):
    """No attention (Sutskever et al., Cho et al.): embedding, ReLU, recurrent layers."""

    views = ()

    def __init__(self, settings: ModelSettings, embedding: nn.Embedding) -> None:
        super().__init__(settings, embedding, settings.hidden_size if settings.readout else None)
        self.stack = Stack(settings, settings.embedding_size, settings.decoder_layers)

    def forward(self, tokens: Tensor, state: State, memory: Memory, edits: Edits) -> Decoded:
        output, hiddens = self.stack(self.embed(tokens).relu(), state.hiddens)
        return Decoded(self.features(output), {}, State(hiddens, state.carry, state.step + tokens.size(1)))


class BahdanauDecoder(Decoder):
    """Attend with the previous state, then step (Bahdanau et al., and both editions of the tutorial)."""

    def __init__(self, settings: ModelSettings, embedding: nn.Embedding) -> None:
        size, joined = settings.hidden_size, settings.embedding_size + settings.hidden_size
        super().__init__(settings, embedding, size + joined if settings.readout else None)
        self.query_has_word = settings.attention == "position"
        self.attention = Attention(settings, joined if self.query_has_word else size)
        is_tutorial = settings.wiring == "tutorial"
        self.combine = nn.Sequential(nn.Linear(joined, size), nn.ReLU()) if is_tutorial else nn.Identity()
        self.stack = Stack(settings, size if is_tutorial else joined, settings.decoder_layers)

    def forward(self, tokens: Tensor, state: State, memory: Memory, edits: Edits) -> Decoded:
        hiddens, output, steps = state.hiddens, state.carry, []
        for t, word in enumerate(self.embed(tokens).split(1, dim=1)):
            query = torch.cat([word, output], -1) if self.query_has_word else output
            scores = self.attention(query, memory.keys[0], memory.padding, state.step + t)
            weights = look(scores, edit_at(edits, CHOOSING, slice(t, t + 1)))
            joined = torch.cat([word, context(weights, memory)], -1)
            output, hiddens = self.stack(self.combine(joined), hiddens)
            steps.append((output, joined, weights))
        outputs, joined, weights = (torch.cat(parts, 1) for parts in zip(*steps, strict=True))
        after = State(hiddens, output, state.step + tokens.size(1))
        return Decoded(self.features(outputs, joined), {CHOOSING: weights}, after)


class LuongDecoder(Decoder):
    """Step, then attend with the new state (Luong et al.). Only input feeding needs a loop."""

    def __init__(self, settings: ModelSettings, embedding: nn.Embedding) -> None:
        super().__init__(settings, embedding, 2 * settings.hidden_size)
        self.stack = Stack(settings, settings.embedding_size * (1 + settings.input_feeding), settings.decoder_layers)
        self.attention = Attention(settings, settings.hidden_size)

    def start(self, summary: Tensor, memory: Memory) -> State:
        return super().start(summary, memory)._replace(carry=summary.new_zeros(len(summary), 1, self.feature_size))

    def forward(self, tokens: Tensor, state: State, memory: Memory, edits: Edits) -> Decoded:
        hiddens, features, steps = state.hiddens, state.carry, []
        feeding = self.settings.input_feeding
        span = 1 if feeding else tokens.size(1)
        for t, words in enumerate(self.embed(tokens).split(span, dim=1)):
            output, hiddens = self.stack(torch.cat([words, features], -1) if feeding else words, hiddens)
            scores = self.attention(output, memory.keys[0], memory.padding, state.step + t)
            weights = look(scores, edit_at(edits, CHOOSING, slice(t, t + span)))
            features = self.features(output, context(weights, memory))
            steps.append((features, weights))
        features, weights = (torch.cat(parts, 1) for parts in zip(*steps, strict=True))
        return Decoded(features, {CHOOSING: weights}, State(hiddens, features[:, -1:], state.step + tokens.size(1)))


class DoubleDecoder(Decoder):
    """The default: recurrent layer, attention, recurrent layers, attention.

    The first attention finds the source of the word just written, which tells the layers above
    what has been translated. The second finds what to translate next.
    """

    views = (WRITTEN, CHOOSING)

    def __init__(self, settings: ModelSettings, embedding: nn.Embedding) -> None:
        size = settings.hidden_size
        super().__init__(settings, embedding, 2 * size)
        self.lower = Stack(settings, settings.embedding_size, 1)
        self.written, self.written_moves = Attention(settings, size), Moves(size)
        self.absorb, self.norm = nn.Linear(size, size, bias=False), nn.LayerNorm(size)
        self.upper = Stack(settings, size, settings.decoder_layers)
        self.choosing, self.choosing_moves = Attention(settings, size), Moves(size)

    def start(self, summary: Tensor, memory: Memory) -> State:
        hiddens = super().start(summary, memory).hiddens
        first_position = torch.zeros_like(memory.padding)
        first_position[..., 0] = 1
        return State(hiddens[:1] + hiddens, first_position)

    def forward(self, tokens: Tensor, state: State, memory: Memory, edits: Edits) -> Decoded:
        x, lower = self.lower(self.embed(tokens), state.hiddens[:1])

        scores, looks = self.written(x, memory.keys[0], memory.padding, state.step), [state.carry]
        # Only these few sums go step by step; the layers run on the whole sentence at once.
        for t, (row, moves) in enumerate(zip(scores.split(1, 1), self.written_moves(x).split(1, 1), strict=True)):
            looks.append(look(row + Moves.prior(moves, looks[-1]), edit_at(edits, WRITTEN, slice(t, t + 1))))
        written = torch.cat(looks[1:], 1)

        x = self.norm(x + self.dropout(self.absorb(context(written, memory))))
        x, upper = self.upper(x, state.hiddens[1:])

        scores = self.choosing(x, memory.keys[1], memory.padding, state.step)
        choosing = look(scores + Moves.prior(self.choosing_moves(x), written), edits.get(CHOOSING))
        after = State(lower + upper, looks[-1], state.step + tokens.size(1))
        return Decoded(self.features(x, context(choosing, memory)), {WRITTEN: written, CHOOSING: choosing}, after)


def make_decoder(settings: ModelSettings, embedding: nn.Embedding) -> Decoder:
    if settings.attention == "none":
        return PlainDecoder(settings, embedding)
    if settings.wiring == "luong":
        return LuongDecoder(settings, embedding)
    return (DoubleDecoder if settings.wiring == "double" else BahdanauDecoder)(settings, embedding)
