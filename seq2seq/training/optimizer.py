"""Turning gradients into new weights."""

import copy
from typing import Any

import torch
from torch import Tensor, nn

from seq2seq.config import Settings
from seq2seq.model.network import Network

WARM_UP = 0.03  # share of the run
MOMENTUM = 0.9
MUON_SCALE = 0.12  # a Muon update's size relative to the learning rate, so that one rate serves AdamW too
NEWTON_SCHULZ_STEPS = 3


class Muon(torch.optim.Optimizer):
    """Momentum, with each matrix's update made roughly orthogonal (Jordan et al. 2024).

    torch's own Muon always computes in bf16, which most CPUs emulate at a crawl.
    """

    def __init__(self, matrices: list[nn.Parameter], weight_decay: float, dtype: torch.dtype) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})
        self.dtype = dtype

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        for matrix in group["params"]:
            if not self.state[matrix]:
                self.state[matrix]["momentum"] = torch.zeros_like(matrix)
            momentum = self.state[matrix]["momentum"].lerp_(matrix.grad, 1 - MOMENTUM)
            update = orthogonalize(matrix.grad.lerp_(momentum, MOMENTUM).to(self.dtype))
            size = MUON_SCALE * max(matrix.shape) ** 0.5
            matrix.mul_(1 - group["lr"] * group["weight_decay"]).add_(update, alpha=-group["lr"] * size)


def orthogonalize(matrix: Tensor) -> Tensor:
    """Push every singular value toward 1 by Newton-Schulz iteration."""
    tall = matrix.size(0) > matrix.size(1)
    x = matrix.T.contiguous() if tall else matrix
    x = x / (x.float().norm() + 1e-12)
    for step in range(NEWTON_SCHULZ_STEPS):
        gram = x @ x.T
        if step == 0:  # a tighter bound on the largest singular value, which saves an iteration
            bound = gram.float().norm() + 1e-12
            x, gram = x * bound.rsqrt(), gram / bound
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.T if tall else x


class Updater:
    """Keeps the weights in fp32 and, for bf16, a working copy that computes the gradients."""

    def __init__(self, network: Network, settings: Settings, dtype: torch.dtype) -> None:
        self.settings = settings
        self.working = network if dtype == torch.float32 else copy.deepcopy(network).to(dtype)
        self.weights = [weight for weight in network.parameters() if weight.requires_grad]
        self.copies = [weight for weight in self.working.parameters() if weight.requires_grad]

        tables = {network.output.weight} | {m.weight for m in network.modules() if isinstance(m, nn.Embedding)}
        hidden = [w for w in self.weights if w.ndim == 2 and min(w.shape) >= 16 and w not in tables]
        for_muon = hidden if settings.optimizer == "muon" else []
        rest = [weight for weight in self.weights if not any(weight is taken for taken in for_muon)]
        groups = [
            {"params": [weight for weight in rest if weight.ndim == 2], "weight_decay": settings.weight_decay},
            {"params": [weight for weight in rest if weight.ndim < 2], "weight_decay": 0.0},
        ]
        self.optimizers: list[torch.optim.Optimizer] = [
            torch.optim.SGD(groups)
            if settings.optimizer == "sgd"
            else torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True),
            *([Muon(for_muon, settings.weight_decay, dtype)] if for_muon else []),
        ]

    def gradients(self) -> list[Tensor]:
        """Move the working copy's gradients to the fp32 weights."""
        gradients = []
        for weight, working in zip(self.weights, self.copies, strict=True):
            gradient, working.grad = working.grad, None
            weight.grad = torch.zeros_like(weight) if gradient is None else gradient.float()
            gradients.append(weight.grad)
        return gradients

    def step(self, progress: float) -> None:
        settings = self.settings
        if settings.clip:
            nn.utils.clip_grad_norm_(self.weights, settings.clip)
        ramp = min(progress / WARM_UP + 0.02, (1 - progress) / (1 - WARM_UP)) if settings.schedule == "linear" else 1
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = settings.learning_rate * max(ramp, 0)
            optimizer.step()
            optimizer.zero_grad()
        for weight, working in zip(self.weights, self.copies, strict=True):
            if working is not weight:
                working.detach().copy_(weight.detach())

    def state(self) -> dict[str, Tensor]:
        return {
            f"{number}/{index}/{name}": tensor
            for number, optimizer in enumerate(self.optimizers)
            for index, tensors in optimizer.state_dict()["state"].items()
            for name, tensor in tensors.items()
        }

    def load_state(self, tensors: dict[str, Tensor]) -> None:
        states = [optimizer.state_dict() for optimizer in self.optimizers]
        for key, tensor in tensors.items():
            number, index, name = key.split("/")
            states[int(number)]["state"].setdefault(int(index), {})[name] = tensor.clone()
        for optimizer, state in zip(self.optimizers, states, strict=True):
            optimizer.load_state_dict(state)
