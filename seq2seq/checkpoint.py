"""The checkpoint folder: JSON and safetensors only, so loading one never runs code."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch

from seq2seq.config import Settings, make_settings
from seq2seq.data.pair import Pair
from seq2seq.data.vocabulary import Vocabulary, vocabulary_from_json
from seq2seq.errors import CheckpointError
from seq2seq.model.network import Network
from seq2seq.storage import pack_tensors, unpack_tensors

FORMAT, VERSION = "seq2seq-attention", 1

CONFIG, WEIGHTS, SOURCE, TARGET = "config.json", "model.safetensors", "source_tokenizer.json", "target_tokenizer.json"
EXAMPLES, SEEN, HISTORY, SCORES = "examples.jsonl", "seen.safetensors", "history.json", "scores.json"
LOSS_PLOT, CARD = "loss.svg", "README.md"
FILES = (CONFIG, WEIGHTS, SOURCE, TARGET, EXAMPLES, SEEN, HISTORY, SCORES, LOSS_PLOT, CARD)
RESUME = "resume.safetensors"  # not one of FILES, so it is never pushed

_PACKAGE = Path(__file__).parent
# A wheel carries the bundled models inside the package; a checkout has them beside it.
BUNDLED = next((path for path in [_PACKAGE / "checkpoints"] if path.is_dir()), _PACKAGE.parent / "checkpoints")
BUNDLED_NAMES = ("fra-eng", "small-attention", "small-no-attention", "tutorial")
BUNDLED_FOLDERS = tuple(str(BUNDLED / name) for name in BUNDLED_NAMES)


@dataclass
class Checkpoint:
    settings: Settings
    network: Network
    source: Vocabulary
    target: Vocabulary
    data: dict[str, Any] = field(default_factory=dict)  # the corpus: name, credit, numbers of pairs
    examples: list[Pair] = field(default_factory=list)
    seen: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))  # sorted fingerprints of its sources
    history: dict[str, list[Any]] = field(default_factory=lambda: {"loss": [], "probes": []})
    scores: dict[str, Any] = field(default_factory=dict)

    def fixed_files(self) -> dict[str, bytes]:
        """What stays the same through a run."""
        config = {"format": FORMAT, "version": VERSION, "settings": self.settings.model_dump(), "data": self.data}
        return {
            SOURCE: self.source.to_json().encode(),
            TARGET: self.target.to_json().encode(),
            EXAMPLES: b"".join(_to_json(pair._asdict()) for pair in self.examples),
            SEEN: pack_tensors({"sources": torch.from_numpy(self.seen)}),
            CONFIG: _to_json(config, indent=1),
        }

    def changing_files(self) -> dict[str, bytes]:
        return {
            # Half precision halves the download. Tied weights are listed once.
            WEIGHTS: pack_tensors({name: weight.half() for name, weight in self.network.named_parameters()}),
            HISTORY: _to_json(self.history),
            SCORES: _to_json(self.scores, indent=1),
        }


def _to_json(content: Any, indent: int | None = None) -> bytes:
    return json.dumps(content, ensure_ascii=False, indent=indent).encode() + b"\n"


@contextmanager
def reading(folder: Path, name: str) -> Iterator[Path]:
    try:
        yield folder / name
    except CheckpointError:
        raise
    except Exception as error:  # tokenizers and safetensors raise plain Exceptions
        cause = "the file is missing" if not (folder / name).exists() else (str(error) or "unreadable").split("\n")[0]
        raise CheckpointError(
            f"The checkpoint {folder} is damaged ({name}: {cause[:200]}). Copy, download or train it again."
        ) from None


def check_config(config: Any, place: object) -> None:
    if not isinstance(config, dict) or config.get("format") != FORMAT:
        raise CheckpointError(f"{place} is not a {FORMAT} checkpoint. Use a model made by train.py.")
    if config["version"] > VERSION:
        raise CheckpointError(
            f"{place} is in a newer format (version {config['version']}; this release reads {VERSION}). "
            f"Upgrade {FORMAT} to open it."
        )


def load_checkpoint(folder: Path) -> Checkpoint:
    if not (folder / CONFIG).is_file():
        raise CheckpointError(f"{folder} is not a checkpoint: it has no {CONFIG}. Use a folder made by train.py.")
    with reading(folder, CONFIG) as path:
        config = json.loads(path.read_bytes())
        check_config(config, folder)
        settings, data = make_settings(config["settings"]), dict(config["data"])
    with reading(folder, SOURCE) as path:
        source = vocabulary_from_json(path.read_text("utf-8"))
    with reading(folder, TARGET) as path:
        target = vocabulary_from_json(path.read_text("utf-8"))
    with reading(folder, WEIGHTS) as path:
        weights = unpack_tensors(path)[0]
        network = Network(settings, len(source), len(target)).eval()
        load_weights(network, weights)
    with reading(folder, EXAMPLES) as path:
        examples = [Pair(**json.loads(line)) for line in path.read_bytes().splitlines()]
    with reading(folder, SEEN) as path:
        seen = unpack_tensors(path)[0]["sources"].numpy()
    with reading(folder, HISTORY) as path:
        history = {key: list(json.loads(path.read_bytes())[key]) for key in ("loss", "probes")}
    with reading(folder, SCORES) as path:
        scores = dict(json.loads(path.read_bytes()))
    return Checkpoint(settings, network, source, target, data, examples, seen, history, scores)


@torch.no_grad()
def load_weights(network: Network, weights: dict[str, torch.Tensor]) -> None:
    wanted = dict(network.named_parameters())
    if {name: w.shape for name, w in wanted.items()} != {name: w.shape for name, w in weights.items()}:
        raise ValueError("the weights do not fit the settings and tokenizers")
    for name, weight in wanted.items():
        weight.copy_(weights[name])
