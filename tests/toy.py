"""Made-up pairs and tiny models, quick enough to train inside a test."""

import random
import subprocess
import sys
from pathlib import Path

from seq2seq.presets import choose_settings
from seq2seq.training.prepare import DataSource
from seq2seq.training.run import train

ROOT = Path(__file__).parent.parent
COLOURS = {"rouge": "red", "bleu": "blue", "vert": "green", "noir": "black", "blanc": "white", "gris": "gray"}
THINGS = {"chat": "cat", "chien": "dog", "livre": "book", "train": "train", "mur": "wall", "sac": "bag", "lit": "bed"}
OPENINGS = {"Je suis": "I am", "Il est": "He is", "Elle est": "She is", "Nous sommes": "We are"}
PLACES = {"sous": "under", "sur": "on", "devant": "before", "avec": "with"}
TINY = {"embedding_size": 32, "hidden_size": 32, "precision": "fp32", "validation_pairs": 20, "batch_tokens": 200}
TINY_FLAGS = [part for name, value in TINY.items() for part in (f"--{name.replace('_', '-')}", str(value))]


def toy_pairs():
    return [
        (f"{je} {sous} le {chat} {rouge}.", f"{i_am} {under} the {red} {cat}.")
        for je, i_am in OPENINGS.items()
        for sous, under in PLACES.items()
        for chat, cat in THINGS.items()
        for rouge, red in COLOURS.items()
    ]


def letter_pairs(count, reverse):
    generator = random.Random(0)
    rows = [generator.sample("abcdefghij", generator.randint(3, 6)) for _ in range(count)]
    return [(" ".join(row), " ".join(row[::-1] if reverse else row)) for row in rows]


def write_pairs(path, pairs, header="French\tEnglish"):
    path.write_text("".join(f"{line}\n" for line in [header, *map("\t".join, pairs)]), "utf-8")
    return path


def train_tiny(corpus, folder, preset=None, **settings):
    settings = choose_settings(preset, **{**TINY, "steps": 3, **settings})
    assert train(DataSource([str(corpus)]), settings, folder, "cpu", quiet=True)
    return folder


def python(*arguments, timeout=120, **options):
    """Run a command as a user would. No input may end in a traceback."""
    options.setdefault("cwd", ROOT)
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=timeout, **options)
    assert "Traceback" not in done.stderr, done.stderr
    return done
