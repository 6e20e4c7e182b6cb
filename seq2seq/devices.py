"""Choosing where, and in what precision, the model runs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from seq2seq.errors import DeviceError


def choose_device(name: str = "auto") -> torch.device:
    # oneDNN keeps compiled kernels for 1,024 shapes of batch by default, which takes a gigabyte and gains nothing.
    for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(cache, "200")
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if name == "auto":
        name = next(kind for kind, found in present.items() if found)
    if name not in present:
        raise DeviceError(f"Unknown device {name!r}. Choose auto, cpu, cuda or mps.")
    if not present[name]:
        raise DeviceError(
            f"No {name} device is available to torch {torch.__version__}. "
            "Use --device cpu, or install a build of torch for your GPU."
        )
    return torch.device(name)


def has_fast_bf16(device: torch.device) -> bool:
    """Without instructions for it, bf16 is emulated, and many times slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


@contextmanager
def explain_full_memory(remedy: str) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        # Only CUDA has an error class for this; MPS says it in words.
        if not isinstance(error, torch.OutOfMemoryError) and "out of memory" not in str(error):
            raise
        raise DeviceError(f"The GPU is out of memory. {remedy}") from None
