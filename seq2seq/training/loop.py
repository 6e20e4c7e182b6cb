"""The training loop, the same for every model."""

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from random import Random

import torch

from seq2seq.data.batches import CHUNK_PAIRS, Batch, Batches, Place, collate, group_by_length
from seq2seq.data.links import Linker
from seq2seq.data.pair import Pair
from seq2seq.data.vocabulary import PAD
from seq2seq.devices import has_fast_bf16
from seq2seq.errors import TrainingError
from seq2seq.storage import write_files
from seq2seq.training.cluster import Cluster
from seq2seq.training.loss import backpropagate
from seq2seq.training.optimizer import Updater
from seq2seq.training.progress import Recorder
from seq2seq.training.resume import Run

CUDA_BATCH_SCALE = 8
REPORT_SECONDS = 0.5
LINKED_CHUNKS = 6


class Trainer:
    def __init__(self, run: Run, pairs: list[Pair], device: torch.device, cluster: Cluster) -> None:
        self.run, self.cluster, self.device = run, cluster, device
        checkpoint = run.checkpoint
        self.settings = settings = checkpoint.settings
        network = checkpoint.network.to(device).train()
        network.encoder.requires_grad_(not settings.freeze_encoder)
        # Converting between precisions only pays when there is enough to multiply.
        gains = has_fast_bf16(device) and (settings.batch_pairs or 64) >= 64
        is_bf16 = settings.precision == "bf16" or (settings.precision == "auto" and gains)
        self.updater = Updater(network, settings, torch.bfloat16 if is_bf16 else torch.float32)
        self.updater.load_state(run.optimizer_state)
        self.dropouts = [layer for layer in self.updater.working.modules() if isinstance(layer, torch.nn.Dropout)]
        scale = cluster.size * (CUDA_BATCH_SCALE if device.type == "cuda" and not settings.batch_pairs else 1)
        self.batches = Batches(pairs, checkpoint.source, checkpoint.target, settings, scale)
        self.linker = self._fit_linker() if settings.guide and network.decoder.views else None

    def _fit_linker(self) -> Linker:
        batches, settings = self.batches, self.settings
        # A short run sees few pairs, and cannot spare the time to link more.
        pairs = min((settings.minutes or math.inf) * 15_000, (settings.steps or math.inf) * 100 + CHUNK_PAIRS)
        chunks = min(math.ceil(min(pairs / CHUNK_PAIRS, LINKED_CHUNKS)), batches.chunks_per_epoch)
        linker = Linker(len(batches.source), len(batches.target), self.device)
        linker.fit([collate(group) for chunk in range(chunks) for group in group_by_length(batches.rows(chunk), 8000)])
        return linker

    def train(self, quiet: bool = False) -> bool:
        """Train until the budget is spent. Returns False if it was interrupted first."""
        settings, progress = self.settings, self.run.progress
        recorder = Recorder(self.run.checkpoint, progress, quiet or not self.cluster.leads)
        stream = self.batches.stream(Place(*progress.place))
        began = time.monotonic() - progress.seconds
        reported = saved = progress.seconds
        loss, tokens = torch.zeros((), device=self.device), progress.tokens
        done, stopping = progress.done(settings), 0.0
        with recorder.bar, _catching_interrupts() as interrupted:
            while done < 1 and not stopping:
                recorder.probe(done)
                batch, progress.place, epochs = next(stream)
                loss += self.step(batch, done)
                progress.epochs = epochs
                progress.seconds, stopping = self.cluster.agree(time.monotonic() - began, interrupted.is_set())
                done = progress.done(settings)
                saving = stopping or done == 1 or progress.seconds - saved > settings.save_seconds
                # Reading the loss waits for a GPU, so it is not done at every step.
                if saving or progress.seconds - reported > REPORT_SECONDS:
                    self._check_finite(loss)
                    recorder.note(loss.item(), progress.tokens - tokens, done)
                    loss, tokens, reported = torch.zeros_like(loss), progress.tokens, progress.seconds
                if saving:
                    self.save()
                    saved = progress.seconds
        if done == 1:
            recorder.probe(done)
        return done == 1

    def step(self, batch: Batch, done: float) -> torch.Tensor:
        """One update from a batch that all processes share. Returns its summed cross-entropy."""
        settings, progress, cluster = self.settings, self.run.progress, self.cluster
        # Seeded by the step, so there is no random state to save.
        seed = torch.default_generator.manual_seed if self.device.type == "cpu" else torch.manual_seed
        seed((settings.seed * 1_000_003 + progress.steps) * cluster.size + cluster.rank)
        teacher = Random(f"{settings.seed} teacher {progress.steps}").random() < settings.teacher_forcing
        pairs, tokens = len(batch.target), int((batch.target != PAD).sum())
        mine = Batch(*(side[cluster.rank :: cluster.size] for side in batch))
        loss = torch.zeros((), device=self.device)
        for layer in self.dropouts:
            layer.train(progress.epochs >= settings.dropout_after)
        if len(mine.target):
            weight = 1 / (tokens if settings.loss_per == "token" else pairs)
            loss = backpropagate(self.updater.working, mine, settings, self.linker, teacher, weight)
        cluster.add_up([*self.updater.gradients(), loss])
        self.updater.step(done)
        progress.steps += 1
        progress.pairs += pairs
        progress.tokens += tokens
        return loss

    def save(self, whole: bool = False) -> None:
        checkpoint = self.run.checkpoint
        # In half precision, since that is how they are stored.
        self._check_finite(*(weight.half() for weight in checkpoint.network.parameters()))
        if self.cluster.leads:
            files = self.run.resume_file(self.updater) | checkpoint.changing_files()
            write_files(self.run.folder, files | (checkpoint.fixed_files() if whole else {}))

    def _check_finite(self, *tensors: torch.Tensor) -> None:
        if not all(tensor.isfinite().all() for tensor in tensors):
            raise TrainingError(
                f"The loss is not finite by step {self.run.progress.steps}, so the run has stopped. "
                f"{self.run.folder} keeps the last good weights. Try again with a lower --learning-rate."
            )


@contextmanager
def _catching_interrupts() -> Iterator[threading.Event]:
    """Ctrl-C lets the step finish, so that what is saved is a state the run really passed through."""
    interrupted = threading.Event()
    kinds = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {kind: signal.signal(kind, lambda *_: interrupted.set()) for kind in kinds}
    try:
        yield interrupted
    finally:
        for kind, handler in before.items():
            signal.signal(kind, handler)
