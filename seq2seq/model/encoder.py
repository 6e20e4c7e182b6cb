"""The encoder: a vector for each source token, and one for the sentence."""

import torch
from torch import Tensor, nn

from seq2seq.config import ModelSettings
from seq2seq.data.vocabulary import PAD
from seq2seq.model.layers import Dropout, Recurrent, Residual


class Encoder(nn.Module):
    def __init__(self, settings: ModelSettings, embedding: nn.Embedding) -> None:
        super().__init__()
        self.embedding = embedding
        # For each direction, whether it reads from the right.
        self.directions = [settings.reverse_source, not settings.reverse_source][: 1 + settings.bidirectional]
        size = settings.hidden_size // len(self.directions)
        widths = [settings.embedding_size] + [settings.hidden_size] * (settings.encoder_layers - 1)
        self.layers = nn.ModuleList(Recurrent(settings, width, size) for width in widths for _ in self.directions)
        self.residuals = nn.ModuleList(Residual(settings, width) for width in widths if settings.residual)
        self.dropout = Dropout(settings.dropout)
        self.depth = settings.encoder_layers

    def forward(self, source: Tensor) -> tuple[Tensor, Tensor]:
        """[B, S] to outputs [B, S, H], in the source's own order, and the last state [B, H]."""
        rows, places = (torch.arange(size, device=source.device) for size in source.shape)
        last = (source != PAD).sum(1) - 1
        # Each row is mirrored within its own length, so padding comes last in both directions
        # and never reaches a real token's state.
        mirror = (rows[:, None] * len(places) + torch.where(source != PAD, last[:, None] - places, places)).flatten()

        def turn(x: Tensor, from_right: bool) -> Tensor:
            return x.flatten(0, 1).index_select(0, mirror).view(x.shape) if from_right else x

        x, layers = self.embedding(source), iter(self.layers)
        for depth in range(self.depth):
            if depth == 0 or not self.residuals:
                x = self.dropout(x)
            readings = [next(layers)(turn(x, from_right))[0] for from_right in self.directions]
            output = torch.cat(list(map(turn, readings, self.directions)), -1)
            x = self.residuals[depth](x, output) if self.residuals else output
        return x, torch.cat([reading[rows, last] for reading in readings], -1)
