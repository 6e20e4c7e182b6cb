"""A faster copy of a network for translating on a CPU. It computes the same thing; learners can skip this file.

Search multiplies a few rows at a time by the same weights, so its speed is that of reading them. Checkpoints
store them in half precision, and FBGEMM reads them packed that way while computing in full precision.
"""

import copy
from collections.abc import Callable

import torch
from torch import Tensor, nn

from seq2seq.model.layers import Hidden, Recurrent
from seq2seq.model.network import Network

Multiply = Callable[[Tensor], Tensor]


def multiplier(weight: Tensor, bias: Tensor | None) -> Multiply:
    packed = torch.ops.quantized.linear_prepack_fp16(weight, bias)
    multiply = torch.ops.quantized.linear_dynamic_fp16.default
    return lambda x: multiply(x, packed)


class PackedLinear(nn.Module):
    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.forward = multiplier(linear.weight, linear.bias)


class PackedLstm(nn.Module):
    """Uses tanh(x) = 2 sigmoid(2x) - 1, since on some processors tanh takes ten times as long."""

    def __init__(self, lstm: nn.RNNBase) -> None:
        super().__init__()
        self.size = lstm.hidden_size
        doubling = torch.tensor([1.0, 1.0, 2.0, 1.0]).repeat_interleave(self.size)
        from_input, from_state, bias, more_bias = lstm.all_weights[0]
        self.from_input = multiplier(from_input * doubling[:, None], (bias + more_bias) * doubling)
        self.from_state = multiplier(from_state * doubling[:, None], None)

    def forward(self, x: Tensor, hidden: Hidden | None = None) -> tuple[Tensor, Hidden]:
        h, c = hidden or (x.new_zeros(x.size(0), self.size),) * 2
        outputs = []
        for driven in self.from_input(x).unbind(1):
            write, keep, candidate, show = self.from_state(h).add_(driven).sigmoid_().chunk(4, 1)
            c = (keep * c).addcmul_(write, candidate, value=2).sub_(write)
            h = (c + c).sigmoid_().mul_(show)
            h = h.add_(h).sub_(show)
            outputs.append(h)
        return torch.stack(outputs, 1), (h, c)


@torch.no_grad()
def pack(network: Network) -> Network:
    """The network itself, where packing does not apply."""
    has_fbgemm = torch.backends.quantized.engine in ("x86", "fbgemm")
    if network.device.type != "cpu" or not (has_fbgemm and hasattr(torch.ops.quantized, "linear_prepack_fp16")):
        return network
    packed = copy.deepcopy(network, {id(weight): weight for weight in network.parameters()}).eval()
    for parent in list(packed.modules()):
        for name, child in parent.named_children():
            if isinstance(child, nn.Linear) and child.out_features >= 64:
                setattr(parent, name, PackedLinear(child))
            elif isinstance(child, Recurrent) and child.is_lstm:
                setattr(parent, name, PackedLstm(child.rnn))
    return packed
