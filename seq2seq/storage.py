"""Writing files so that a crash or a full disk leaves the old ones whole."""

import json
import os
import shutil
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors.torch
from safetensors import safe_open
from torch import Tensor

from seq2seq.errors import CheckpointError


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write beside the files' place, then rename. Nothing is renamed until all of it is on disk."""
    folder = folder.resolve()
    is_new = not folder.exists()
    staging = folder.with_name(f".{folder.name}.partial") if is_new else folder / ".partial"
    try:
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir(parents=True)
        for name, content in files.items():
            with (staging / name).open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        if is_new:
            staging.rename(folder)
        else:
            for name in files:
                (staging / name).replace(folder / name)
    except OSError as error:
        remedy = "Choose another --out." if is_new else "What was saved before is whole: make room, then --resume."
        raise CheckpointError(f"Cannot write to {folder}: {error.strerror}. {remedy}") from None
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def pack_tensors(tensors: Mapping[str, Tensor], notes: Any = None) -> bytes:
    """A safetensors file, with JSON notes and a checksum in its header."""
    on_cpu = {name: tensor.detach().to("cpu", copy=True).contiguous() for name, tensor in tensors.items()}
    return safetensors.torch.save(on_cpu, {"notes": json.dumps(notes), "crc32": _checksum(on_cpu)})


def unpack_tensors(path: Path) -> tuple[dict[str, Tensor], Any]:
    with safe_open(path, "pt") as file:
        header = file.metadata() or {}
        tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
    if header.get("crc32") != _checksum(tensors):
        raise ValueError("its checksum does not match")
    return tensors, json.loads(header["notes"])


def _checksum(tensors: Mapping[str, Tensor]) -> str:
    checksum = 0
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].numpy().data, checksum)
    return str(checksum)
