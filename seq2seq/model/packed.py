"""A faster copy of a network for translating on a CPU. It computes the same thing; learners can skip this file.

Search multiplies a few rows at a time by the same weights, so its speed is that of reading them. Checkpoints
store them in half precision, and FBGEMM reads them packed that way while computing in full precision.
"""

import copy

import torch
from torch import Tensor, nn

from seq2seq.model.layers import Hidden, Recurrent
from seq2seq.model.network import Network

fbgemm = torch.ops.quantized


class PackedLinear(nn.Module):
    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.packed = fbgemm.linear_prepack_fp16(linear.weight, linear.bias)

    def forward(self, x: Tensor) -> Tensor:
        return fbgemm.linear_dynamic_fp16.default(x, self.packed)


class PackedLstm(nn.Module):
    def __init__(self, lstm: nn.RNNBase) -> None:
        super().__init__()
        self.size = lstm.hidden_size
        from_input, from_state, input_bias, state_bias = lstm.all_weights[0]
        halves = fbgemm.linear_prepack_fp16(from_input, input_bias), fbgemm.linear_prepack_fp16(from_state, state_bias)
        self.packed = [fbgemm.make_quantized_cell_params_fp16(*halves)]

    def forward(self, x: Tensor, hidden: Hidden | None = None) -> tuple[Tensor, Hidden]:
        stacked = [part[None] for part in hidden] if hidden else [x.new_zeros(1, x.size(0), self.size)] * 2
        # With biases, one layer, no dropout, not training, one direction, batch first.
        outputs, h, c = torch.ops.aten.quantized_lstm.input(
            x, stacked, self.packed, True, 1, 0.0, False, False, True, dtype=torch.float16, use_dynamic=True
        )
        return outputs, (h[0], c[0])


@torch.no_grad()
def pack(network: Network) -> Network:
    """The network itself, where packing does not apply."""
    has_fbgemm = torch.backends.quantized.engine in ("x86", "fbgemm")
    if network.device.type != "cpu" or not (has_fbgemm and hasattr(fbgemm, "linear_prepack_fp16")):
        return network
    packed = copy.deepcopy(network, {id(weight): weight for weight in network.parameters()}).eval()
    for parent in list(packed.modules()):
        for name, child in parent.named_children():
            if isinstance(child, nn.Linear) and child.out_features >= 64:
                setattr(parent, name, PackedLinear(child))
            elif isinstance(child, Recurrent) and child.is_lstm:
                setattr(parent, name, PackedLstm(child.rnn))
            elif isinstance(child, nn.Dropout):
                setattr(parent, name, nn.Identity())
    return packed
