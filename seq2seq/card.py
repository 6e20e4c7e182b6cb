"""The model card and loss plot that a checkpoint carries."""

import html
import re
from collections.abc import Sequence
from typing import Any

from seq2seq.checkpoint import FORMAT, LOSS_PLOT, Checkpoint
from seq2seq.config import Settings
from seq2seq.result import NO_ATTENTION, VIEWS

MODEL_PLACEHOLDER = "FOLDER_OR_REPO"


def how_attention_was_trained(settings: Settings) -> str:
    if not settings.guide:
        return "Nothing told this attention where to look: it was learned from translating alone."
    return (
        "In training, an extra loss drew this attention toward word links that a statistical aligner found in the "
        "training pairs. The aligner is no part of the model: the weights shown are the ones the decoder uses."
    )


def model_card(checkpoint: Checkpoint) -> str:
    settings, data, network = checkpoint.settings, checkpoint.data, checkpoint.network
    scores, training = checkpoint.scores["validation"], checkpoint.scores["training"]
    views = "\n".join(f"- **{view}**: {VIEWS[view]}" for view in network.decoder.views)
    attention = f"{views}\n\n{how_attention_was_trained(settings)}" if views else NO_ATTENTION
    rows = {"all": scores, **scores["by_length"]}
    table = "\n".join(f"| {name} | {s['sentences']} | {s['bleu']:.1f} | {s['chrf']:.1f} |" for name, s in rows.items())
    return f"""---
library_name: {FORMAT}
pipeline_tag: translation
tags: [translation, seq2seq, attention, {settings.cell}]
---

# {_as_text(settings.source_language)} to {_as_text(settings.target_language)}

A recurrent encoder and decoder of {network.parameter_count:,} parameters, trained from scratch \
with {FORMAT} for {training["steps"]:,} steps ({training["epochs"]:.1f} epochs, {training["seconds"] / 60:.1f} minutes).
`config.json` has every setting. It is made for learning how attention works, and does best on sentences like \
those it was trained on.

## Use

```
seq2seq app --model {MODEL_PLACEHOLDER}
```

```python
from seq2seq import Translator

result = Translator.load("{MODEL_PLACEHOLDER}").translate("...")
print(result.text, result.attention)
```

## Data

{data["training_pairs"]:,} pairs from {_as_text(data["name"])}. Credit: {_as_text(data["credit"] or "none was given")}.
The example pairs in `examples.jsonl`: {_as_text(data["examples_credit"] or "taken from the training data")}.

## Scores

sacreBLEU with a beam of {scores["beam"]}, on validation pairs that share no sentence \
with the training pairs.

| Source words | Sentences | BLEU | chrF |
|---|---|---|---|
{table}

![Training loss]({LOSS_PLOT})

## Attention

{attention}
"""


def _as_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]|#])", r"\\\1", html.escape(" ".join(text.split()), quote=False))


def loss_svg(curve: Sequence[dict[str, Any]]) -> str:
    """Plain SVG, since Plotly needs a browser to make an image and training must not."""
    steps, top = curve[-1]["step"], max(point["loss"] for point in curve) or 1
    line = " ".join(f"{60 + 540 * p['step'] / steps:.1f},{260 - 220 * p['loss'] / top:.1f}" for p in curve)
    ticks = "".join(
        f'<path d="M60 {260 - 55 * i}H600" stroke="#ddd"/>'
        f'<text x="52" y="{264 - 55 * i}" text-anchor="end">{top * i / 4:.1f}</text>'
        f'<text x="{60 + 135 * i}" y="280" text-anchor="middle">{steps * i // 4:,}</text>'
        for i in range(5)
    )
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 640 310" font-family="sans-serif" font-size="12">'
        f'<rect width="640" height="310" fill="white"/>{ticks}'
        '<text x="60" y="24" font-size="14">Training loss (cross-entropy per token)</text>'
        '<text x="330" y="300" text-anchor="middle">Step</text>'
        f'<polyline points="{line}" fill="none" stroke="#2563eb" stroke-width="2"/></svg>\n'
    )
