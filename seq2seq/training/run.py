"""A whole run: read the pairs, train, score, and leave a finished checkpoint."""

import hashlib
import math
import time
from dataclasses import replace
from pathlib import Path

from seq2seq.card import loss_svg, model_card
from seq2seq.checkpoint import CARD, CONFIG, LOSS_PLOT, RESUME, load_checkpoint
from seq2seq.config import Settings
from seq2seq.data.pair import Pair, group_references
from seq2seq.devices import choose_device, explain_full_memory
from seq2seq.errors import CheckpointError, CorpusError
from seq2seq.evaluation import describe, evaluate
from seq2seq.storage import write_files
from seq2seq.training.cluster import Cluster
from seq2seq.training.loop import Trainer
from seq2seq.training.prepare import Data, DataSource, Say, load_data, new_checkpoint
from seq2seq.training.progress import PROBES, Progress
from seq2seq.training.resume import Run
from seq2seq.translator import Translator

SCORED_A_MINUTE = 750
SCORING_SHARE, SCORING_SECONDS = 0.08, 10  # of a time budget, kept for the scores at the end


def train(
    source: DataSource,
    settings: Settings,
    folder: Path,
    device: str = "auto",
    overwrite: bool = False,
    resume: Run | None = None,
    quiet: bool = False,
    began: float | None = None,
) -> bool:
    """Returns False if the run was interrupted. It is saved either way."""
    began, cluster, chosen = began or time.monotonic(), Cluster(), choose_device(device)
    say: Say = (lambda line: print(line, flush=True)) if cluster.leads and not quiet else (lambda line: None)
    if cluster.leads and not resume:
        check_destination(folder, overwrite)
    data = load_data(source, settings, say)
    run = resume or _new_run(source, data, settings, folder, say)
    if run.corpus_digest != _digest(data):
        raise CorpusError(f"These are not the pairs that {folder} was training on. Give the same --data to resume.")

    with cluster.joined(chosen), explain_full_memory("Use a smaller --batch-tokens, or --device cpu."):
        trainer = Trainer(run, data.training, chosen, cluster)
        if not resume:
            if settings.minutes:
                budget, (spent,) = 60 * settings.minutes, cluster.agree(time.monotonic() - began)
                left = budget - spent - min(SCORING_SHARE * budget, SCORING_SECONDS)
                run.progress.allowed_seconds = max(left, budget / 4)
            trainer.save(whole=True)
            for stale in (CARD, LOSS_PLOT) * cluster.leads:
                (folder / stale).unlink(missing_ok=True)
        size = run.checkpoint.network.parameter_count
        precision = "fp32" if trainer.updater.working is run.checkpoint.network else "bf16"
        start = f", from step {run.progress.steps:,}" if resume else ""
        say(f"Training {size:,} parameters on {chosen.type} in {precision}{start}, saving to {folder}")
        finished = trainer.train(quiet)
    if finished and cluster.leads:
        _finish(run, data, device, say)
    return finished


def check_destination(folder: Path, overwrite: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise CheckpointError(f"{folder} is a file. Give a folder with --out.")
    if (folder / CONFIG).exists() and not overwrite:
        resume = "go on with --resume, " * (folder / RESUME).exists()
        raise CheckpointError(f"{folder} already holds a checkpoint: choose another --out, {resume}or --overwrite it.")
    is_ours = (folder / CONFIG).is_file() and b"seq2seq-attention" in (folder / CONFIG).read_bytes()
    if folder.exists() and not is_ours and any(path.name != ".partial" for path in folder.iterdir()):
        raise CheckpointError(f"{folder} holds other files, which will not be touched. Choose a new or empty --out.")


def _new_run(source: DataSource, data: Data, settings: Settings, folder: Path, say: Say) -> Run:
    checkpoint = new_checkpoint(source, data, settings, say)
    probes = Translator(checkpoint).readable_samples(
        checkpoint.examples if source.examples else data.validation, PROBES
    )
    # Absolute, so that the run can be resumed from any folder.
    places = [place if "://" in place else str(Path(place).expanduser().absolute()) for place in source.places]
    return Run(folder, checkpoint, replace(source, places=places), _digest(data), Progress(probes=probes), {})


def _digest(data: Data) -> str:
    digest = hashlib.blake2b(digest_size=16)
    for pair in data.training:
        digest.update(f"{pair.source}\t{pair.target}\n".encode())
    return digest.hexdigest()


def _finish(run: Run, data: Data, device: str, say: Say) -> None:
    # The scores are those of the weights as saved, which is what everyone else will load.
    saved = load_checkpoint(run.folder)
    saved.network.to(choose_device(device))
    # A run of seconds is not kept waiting for a minute's worth of scoring.
    references = list(group_references(data.validation).items())
    affordable = max(100, (saved.settings.minutes or math.inf) * SCORED_A_MINUTE)
    chosen = references[:: max(math.ceil(len(references) / affordable), 1)]
    scores, samples = evaluate(
        Translator(saved), [Pair(source, each) for source, targets in chosen for each in targets]
    )
    counts = {name: round(getattr(run.progress, name), 2) for name in ("steps", "epochs", "pairs", "tokens", "seconds")}
    saved.history, saved.scores = run.checkpoint.history, {"validation": scores, "training": counts}
    pages = {CARD: model_card(saved).encode(), LOSS_PLOT: loss_svg(saved.history["loss"]).encode()}
    write_files(run.folder, saved.changing_files() | pages)
    (run.folder / RESUME).unlink()
    say(describe(scores, samples, 3, saved.settings.seed, "Validation"))
