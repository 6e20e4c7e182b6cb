"""What a stopped run needs in order to go on, in one file beside the checkpoint."""

from dataclasses import asdict, dataclass
from pathlib import Path

from torch import Tensor

from seq2seq.checkpoint import CONFIG, RESUME, Checkpoint, load_checkpoint, load_weights, reading
from seq2seq.errors import CheckpointError
from seq2seq.storage import pack_tensors, unpack_tensors
from seq2seq.training.optimizer import Updater
from seq2seq.training.prepare import DataSource
from seq2seq.training.progress import Progress


@dataclass
class Run:
    folder: Path
    checkpoint: Checkpoint
    source: DataSource
    corpus_digest: str
    progress: Progress
    optimizer_state: dict[str, Tensor]

    def resume_file(self, updater: Updater) -> dict[str, bytes]:
        """It has weights and history of its own, so it stays consistent whenever the process dies."""
        weights = {f"weights/{name}": weight for name, weight in self.checkpoint.network.named_parameters()}
        notes = {
            "source": asdict(self.source),
            "corpus_digest": self.corpus_digest,
            "progress": asdict(self.progress),
            "history": self.checkpoint.history,
        }
        return {RESUME: pack_tensors(weights | updater.state(), notes)}


def load_run(folder: Path) -> Run:
    if not (folder / RESUME).is_file():
        reason = "its run is finished" if (folder / CONFIG).is_file() else "it holds no checkpoint"
        raise CheckpointError(f"Nothing to resume in {folder}: {reason}. Start a run without --resume.")
    checkpoint = load_checkpoint(folder)
    with reading(folder, RESUME) as path:
        tensors, notes = unpack_tensors(path)
        names = [name for name in tensors if name.startswith("weights/")]
        load_weights(checkpoint.network, {name.removeprefix("weights/"): tensors.pop(name) for name in names})
        checkpoint.history = notes["history"]
        source, progress = DataSource(**notes["source"]), Progress(**notes["progress"])
        return Run(folder, checkpoint, source, notes["corpus_digest"], progress, tensors)
