"""Named sets of settings, and the order in which a preset, a file and flags override each other."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from seq2seq.config import Settings, make_settings
from seq2seq.errors import SettingsError

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

BUDGETS = ("minutes", "steps", "epochs")

# As in the papers: no skip connections, no copying, and attention left to find its own way.
_CLASSIC = {"residual": False, "copy_source": False, "guide": 0, "encoder_layers": 1, "garble": 0}
_TUTORIAL = {
    **_CLASSIC,
    **{"normalize": True, "tutorial_filter": True, "units": "words", "untidy": 0, "rename": 0, "join": 0},
    **{"cell": "gru", "embedding_size": 256, "bidirectional": False, "wiring": "tutorial", "attention": "position"},
    **{"readout": False, "tie_embeddings": False, "dropout": 0, "embedding_dropout": 0.1},
    **{"validation_pairs": 500, "batch_tokens": 1000, "epochs": 15},
}
_AS_PUBLISHED = {"schedule": "constant", "label_smoothing": 0, "weight_decay": 0, "clip": 0, "dropout_after": 0}
_LUONG = {**_CLASSIC, "cell": "lstm", "wiring": "luong", "attention": "general"}

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "tutorial": _TUTORIAL,
    "tutorial-original": {
        **_TUTORIAL,
        **_AS_PUBLISHED,
        **{"optimizer": "sgd", "learning_rate": 0.01, "loss_per": "pair", "teacher_forcing": 0.5},
        **{"batch_pairs": 1, "steps": 75_000, "epochs": None},
    },
    "tutorial-current": {
        **_TUTORIAL,
        **_AS_PUBLISHED,
        **{"wiring": "bahdanau", "attention": "additive", "embedding_size": 128, "hidden_size": 128, "dropout": 0},
        **{"optimizer": "adamw", "learning_rate": 0.001, "batch_pairs": 32, "epochs": 80},
    },
    "no-attention": {**_CLASSIC, "cell": "gru", "attention": "none"},
    "sutskever": {
        **_CLASSIC,
        **{"cell": "lstm", "attention": "none", "bidirectional": False, "reverse_source": True},
        **{"encoder_layers": 2, "decoder_layers": 2},
    },
    "bahdanau": {**_CLASSIC, "cell": "gru", "wiring": "bahdanau", "attention": "additive"},
    "luong": {**_LUONG, "input_feeding": True},
    "luong-dot": {**_LUONG, "attention": "dot"},
    "luong-general": _LUONG,
    "luong-concat": {**_LUONG, "attention": "concat"},
    "luong-local-m": {**_LUONG, "window": "monotonic"},
    "luong-local-p": {**_LUONG, "window": "predicted"},
    # A reply answers a whole prompt, and is no word-for-word rendering of it.
    "conversation": {
        **{"source_language": "Prompt", "target_language": "Reply", "split_sentences": False},
        **{"join": 0, "guide": 0},
    },
}


def choose_settings(preset: str | None = None, file: Path | None = None, **flags: Any) -> Settings:
    return make_settings(chosen_values(preset, file, flags))


def chosen_values(preset: str | None, file: Path | None, flags: Mapping[str, Any]) -> dict[str, Any]:
    """A preset, overridden by a TOML file, overridden by flags."""
    from_file = _read_toml(file) if file else {}
    named = from_file.pop("preset", "default")
    preset = preset or str(named)
    if preset not in PRESETS:
        raise SettingsError(f"Unknown preset {preset!r}. Choose one of: {', '.join(PRESETS)}.")
    values: dict[str, Any] = {}
    for layer in (PRESETS[preset], from_file, flags):
        if any(budget in layer for budget in BUDGETS):  # a budget replaces any earlier one, of whatever kind
            values |= dict.fromkeys(BUDGETS)
        values |= layer
    return values


def _read_toml(file: Path) -> dict[str, Any]:
    try:
        content = tomllib.loads(file.read_text("utf-8-sig"))
    except OSError as error:
        raise SettingsError(f"Cannot read {file}: {error.strerror}.") from None
    except ValueError as error:
        raise SettingsError(f"{file} is not valid UTF-8 TOML: {error}.") from None
    values: dict[str, Any] = {}
    for key, value in content.items():  # [sections] are only for tidiness
        for name, inner in (value if isinstance(value, Mapping) else {key: value}).items():
            values[name.replace("-", "_")] = inner
    return values
