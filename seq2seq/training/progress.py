"""How far a run has come, and what it shows and records on the way."""

from dataclasses import dataclass, field
from typing import Any

from tqdm import tqdm

from seq2seq.checkpoint import Checkpoint
from seq2seq.config import Settings
from seq2seq.translator import Translator

DEFAULT_EPOCHS, FEWEST_STEPS = 10, 500
LOSS_POINTS, PROBE_FRAMES, PROBES = 200, 24, 4


@dataclass
class Progress:
    """With the weights and the optimisers' state, this is all that resuming needs."""

    place: tuple[int, int] = (0, 0)  # in the stream of batches
    steps: int = 0
    epochs: float = 0.0
    pairs: int = 0
    tokens: int = 0
    seconds: float = 0.0
    allowed_seconds: float | None = None
    probes: list[str] = field(default_factory=list)

    def done(self, settings: Settings) -> float:
        """From 0 to 1, by whichever budget is nearest its end."""
        budgets = [(self.seconds, self.allowed_seconds), (self.steps, settings.steps), (self.epochs, settings.epochs)]
        shares = [used / budget for used, budget in budgets if budget]
        return min(max(shares, default=min(self.epochs / DEFAULT_EPOCHS, self.steps / FEWEST_STEPS)), 1.0)


class Recorder:
    """The progress bar, the loss curve, and the probe sentences that the page plays back."""

    def __init__(self, checkpoint: Checkpoint, progress: Progress, quiet: bool) -> None:
        self.checkpoint, self.progress, self.history = checkpoint, progress, checkpoint.history
        layout = "{percentage:3.0f}%|{bar}| {desc}"
        self.bar = tqdm(total=1.0, bar_format=layout, disable=quiet or None)
        # In a log file a bar is clutter, so a line is written at each tenth instead.
        self.tenths_logged = None if quiet or not self.bar.disable else 0
        self.loss, self.tokens = 0.0, 0

    def note(self, loss: float, tokens: int, done: float) -> None:
        """`loss` is summed over the `tokens` trained on since the last call."""
        progress, curve = self.progress, self.history["loss"]
        self.loss, self.tokens = self.loss + loss, self.tokens + tokens
        if done >= min((len(curve) + 1) / LOSS_POINTS, 1) or not curve:
            curve.append({**self._now(), "loss": round(self.loss / self.tokens, 4)})
            self.loss, self.tokens = 0.0, 0
        left = progress.seconds * (1 - done) / max(done, 1e-9)
        status = (
            f"loss {curve[-1]['loss']:.3f}, {progress.tokens / progress.seconds:,.0f} tokens/s, "
            f"{tqdm.format_interval(progress.seconds)} elapsed, {tqdm.format_interval(left)} left"
        )
        self.bar.n = done
        self.bar.set_description_str(status)
        if self.tenths_logged is not None and done * 10 >= self.tenths_logged:
            print(f"{done:4.0%} {status}", flush=True)
            self.tenths_logged = int(done * 10) + 1

    def probe(self, done: float) -> None:
        # Attention forms early, so that is where most of the frames go.
        if done >= min((len(self.history["probes"]) / PROBE_FRAMES) ** 3, 1):
            network = self.checkpoint.network.eval()
            results = Translator(self.checkpoint).translate_batch(self.progress.probes, beam=1)
            network.train()
            sentences = [{"source": result.source_text, **result.to_dict(digits=2)} for result in results]
            self.history["probes"].append({**self._now(), "sentences": sentences})

    def _now(self) -> dict[str, Any]:
        return {"step": self.progress.steps, "seconds": round(self.progress.seconds, 1)}
