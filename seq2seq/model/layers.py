"""The recurrent layer that the encoder and every decoder are stacked from."""

import torch
from torch import Tensor, nn

from seq2seq.config import ModelSettings

Hidden = tuple[Tensor, ...]  # (h,) for a GRU and (h, c) for an LSTM, each [B, H]


class Dropout(nn.Dropout):
    """Ordinary dropout. Drawing 16 random bits a unit is several times faster on a CPU."""

    def forward(self, input: Tensor) -> Tensor:
        if not (self.training and self.p and input.is_cpu):
            return super().forward(input)
        bits = torch.empty(input.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None).view(torch.int16)
        keep = bits[: input.numel()].view(input.shape) >= int(self.p * 2**16) - 2**15
        return input * keep.to(input.dtype).mul_(1 / (1 - self.p))


class Recurrent(nn.Module):
    """One GRU or LSTM, run from left to right."""

    def __init__(self, settings: ModelSettings, inputs: int, size: int) -> None:
        super().__init__()
        self.is_lstm = settings.cell == "lstm"
        self.rnn = (nn.LSTM if self.is_lstm else nn.GRU)(inputs, size, batch_first=True)

    def forward(self, x: Tensor, hidden: Hidden | None = None) -> tuple[Tensor, Hidden]:
        """[B, T, inputs] to [B, T, size], and the state after the last step."""
        if hidden is not None and x.size(1) == 1:
            hidden = self.step(x.squeeze(1), hidden)
            return hidden[0][:, None], hidden
        stacked = hidden and tuple(part[None].contiguous() for part in hidden)
        outputs, last = self.rnn(x, stacked if self.is_lstm or not stacked else stacked[0])
        return outputs, tuple(part[0] for part in (last if self.is_lstm else [last]))

    def step(self, x: Tensor, hidden: Hidden) -> Hidden:
        """The same weights for one step, without the set-up that pays only over a sentence."""
        weights = self.rnn.all_weights[0]
        return torch.lstm_cell(x, hidden, *weights) if self.is_lstm else (torch.gru_cell(x, hidden[0], *weights),)


class Residual(nn.Module):
    """Adds a layer's input to its output and normalises, so that the word itself stays in view."""

    def __init__(self, settings: ModelSettings, inputs: int) -> None:
        super().__init__()
        size = settings.hidden_size
        self.skip = nn.Identity() if inputs == size else nn.Linear(inputs, size, bias=False)
        self.dropout = Dropout(settings.dropout)
        self.norm = nn.LayerNorm(size)

    def forward(self, before: Tensor, after: Tensor) -> Tensor:
        return self.norm(self.skip(before) + self.dropout(after))


class Stack(nn.Module):
    """A decoder's recurrent layers."""

    def __init__(self, settings: ModelSettings, inputs: int, depth: int) -> None:
        super().__init__()
        widths = [inputs] + [settings.hidden_size] * (depth - 1)
        self.layers = nn.ModuleList(Recurrent(settings, width, settings.hidden_size) for width in widths)
        self.residuals = nn.ModuleList(Residual(settings, width) for width in widths if settings.residual)
        self.dropout = Dropout(settings.dropout)

    def forward(self, x: Tensor, hiddens: tuple[Hidden, ...]) -> tuple[Tensor, tuple[Hidden, ...]]:
        after = []
        for depth, (layer, hidden) in enumerate(zip(self.layers, hiddens, strict=True)):
            output, hidden = layer(self.dropout(x) if depth and not self.residuals else x, hidden)
            x = self.residuals[depth](x, output) if self.residuals else output
            after.append(hidden)
        return x, tuple(after)
