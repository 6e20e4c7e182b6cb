"""The loss of one batch, and its gradients."""

import torch
from torch import Tensor

from seq2seq.config import Settings
from seq2seq.data.batches import Batch
from seq2seq.data.links import Linker
from seq2seq.data.vocabulary import PAD, START, UNKNOWN
from seq2seq.model.network import Network
from seq2seq.model.state import CHOOSING, WRITTEN, Memory, State

CPU_ROWS = 384  # so many rows of logits stay in a processor's cache


def backpropagate(
    network: Network, batch: Batch, settings: Settings, linker: Linker | None, teacher: bool, weight: float
) -> Tensor:
    """Add `weight` times the summed loss's gradients to the network's. Returns the summed cross-entropy."""
    device = network.device
    # From pinned memory, a copy to a GPU need not wait for the last step to finish.
    moved = (
        side.contiguous().pin_memory().cuda(non_blocking=True) if device.type == "cuda" else side.to(device)
        for side in batch
    )
    source, target = batch = Batch(*moved)

    hidden = (torch.rand(source.shape, device=device) < settings.hide) & (source > UNKNOWN)
    source = source.masked_fill(hidden, UNKNOWN)
    memory, state = network.encode(source)
    start = torch.full_like(target[:, :1], START)
    inputs = torch.cat([start, target[:, :-1]], 1) if teacher else _own_guesses(network, start, state, memory, target)
    # Garbled words teach attention to keep its place when it reads a word that it does not know.
    garbled = (torch.rand(inputs.shape, device=device) < settings.garble) & (inputs > UNKNOWN)
    inputs = torch.where(garbled, torch.randint_like(inputs, UNKNOWN, network.output.out_features), inputs)
    decoded = network.decode(inputs, state, memory)

    heads = [decoded.features, *([decoded.attention[CHOOSING]] if network.copy_gate else [])]
    heads = [head.flatten(0, 1) for head in heads]
    sources, labels = source.repeat_interleave(target.size(1), 0), target.flatten()
    cross_entropy, gradients = _output_gradients(network, heads, sources, labels, settings.label_smoothing, weight)

    if linker and teacher:
        heads.append(_guide_loss(decoded.attention, linker(batch)))
        gradients.append(torch.full_like(heads[-1], settings.guide * weight))
    torch.autograd.backward(heads, gradients)
    return cross_entropy


def _output_gradients(
    network: Network, heads: list[Tensor], sources: Tensor, labels: Tensor, smoothing: float, weight: float
) -> tuple[Tensor, list[Tensor]]:
    """Cross-entropy through the output layer, a block of rows at a time.

    Its gradient is just "predicted minus wanted". Writing that down directly saves most of the passes
    over the logits, which are the largest tensor in training.
    """
    rows = CPU_ROWS if labels.is_cpu else len(labels)
    total, gradients = torch.zeros((), device=labels.device), []
    for start in range(0, len(labels), rows):
        block = slice(start, start + rows)
        inputs, wanted = [head[block].detach().requires_grad_() for head in heads], labels[block, None]
        logits = network.logits(inputs[0], inputs[1] if len(inputs) > 1 else None, sources[block])
        with torch.no_grad():
            error = logits.softmax(-1)
            right = error.gather(1, wanted).float()
            real = wanted != PAD
            total -= ((right + 1e-30).log() * real).sum()
            spread = smoothing / error.size(1)
            error.sub_(spread).scatter_(1, wanted, (right - spread - (1 - smoothing)).to(error.dtype))
            error.mul_((weight * real).to(error.dtype))
        logits.backward(error)
        gradients.append([each.grad for each in inputs])
    return total, [torch.cat(parts) for parts in zip(*gradients, strict=True)]


def _guide_loss(attention: dict[str, Tensor], links: Tensor) -> Tensor:
    """Cross-entropy between each attention and the links of the token it belongs to."""
    loss = -(links * (attention[CHOOSING] + 1e-6).log()).sum()
    if WRITTEN in attention:
        # A row that reads the end mark is padding, and its links are left out with the last column's.
        read = links[:, :-1] * (links[:, 1:].sum(-1, keepdim=True) > 0)
        loss = loss - (read * (attention[WRITTEN][:, 1:] + 1e-6).log()).sum()
    return loss


@torch.no_grad()
def _own_guesses(network: Network, start: Tensor, state: State, memory: Memory, target: Tensor) -> Tensor:
    """Without teacher forcing, the decoder reads its own best guess. No gradient flows through a guess."""
    tokens = [start]
    for _ in range(target.size(1) - 1):
        decoded = network.decode(tokens[-1], state, memory)
        state = decoded.state
        tokens.append(network.next_logits(decoded, memory).argmax(-1, keepdim=True))
    return torch.cat(tokens, 1)
