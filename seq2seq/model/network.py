"""Encoder, decoder and output layer, put together."""

import torch
from torch import Tensor, nn

from seq2seq.config import Settings
from seq2seq.data.vocabulary import PAD
from seq2seq.model.attention import Attention
from seq2seq.model.decoder import make_decoder
from seq2seq.model.encoder import Encoder
from seq2seq.model.state import CHOOSING, Decoded, Edits, Memory, State


class Embedding(nn.Embedding):
    """Weights small enough to serve as the output layer, scaled up to unit size on the way in."""

    def reset_parameters(self) -> None:
        nn.init.normal_(self.weight, std=self.embedding_dim**-0.5)

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input) * self.embedding_dim**0.5


class Network(nn.Module):
    def __init__(self, settings: Settings, source_size: int, target_size: int) -> None:
        super().__init__()
        embed = Embedding if settings.tie_embeddings else nn.Embedding
        source = embed(source_size, settings.embedding_size)
        # A borrowed encoder keeps its own vocabulary and embedding.
        shared = settings.shared_vocabulary and not settings.encoder_from
        target = source if shared and settings.tie_embeddings else embed(target_size, settings.embedding_size)
        self.encoder = Encoder(settings, source)
        self.decoder = make_decoder(settings, target)
        self.output = nn.Linear(self.decoder.feature_size, target_size)
        if settings.tie_embeddings:
            self.output.weight = target.weight
        copies = settings.copy_source and shared and self.decoder.views
        self.copy_gate = nn.Linear(self.decoder.feature_size, 1) if copies else None

    @property
    def device(self) -> torch.device:
        return self.encoder.embedding.weight.device

    @property
    def parameter_count(self) -> int:
        return sum(weight.numel() for weight in self.parameters())

    def encode(self, source: Tensor) -> tuple[Memory, State]:
        values, summary = self.encoder(source)
        padding = torch.where(source == PAD, -torch.inf, 0.0)[:, None]
        keys = tuple(layer.keys(values) for layer in self.decoder.children() if isinstance(layer, Attention))
        memory = Memory(source, padding, values, keys)
        return memory, self.decoder.start(summary, memory)

    def decode(self, tokens: Tensor, state: State, memory: Memory, edits: Edits | None = None) -> Decoded:
        return self.decoder(tokens, state, memory, edits or {})

    def logits(self, features: Tensor, attention: Tensor | None, source: Tensor) -> Tensor:
        """[N, V] from features [N, ·], the attention that came with them [N, S], and its source tokens [N, S]."""
        logits = self.output(features)
        if self.copy_gate is not None and attention is not None:
            # Names and numbers come through because attention can vote for the very token it looks at.
            votes = 4 * self.copy_gate(features) * attention.to(logits.dtype)
            logits.scatter_add_(1, source, votes)
        return logits

    def next_logits(self, decoded: Decoded, memory: Memory) -> Tensor:
        """[B, V] for the token after the last one decoded."""
        attention = decoded.attention[CHOOSING][:, -1] if decoded.attention else None
        return self.logits(decoded.features[:, -1], attention, memory.tokens)
