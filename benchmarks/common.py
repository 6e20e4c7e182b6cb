"""What the benchmarks share. Each takes the folder of corpora that docs/benchmarks.md describes."""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(ROOT), str(ROOT / "tests")]


def arguments(description, peers=False):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=lambda text: Path(text).resolve(), help="holds tatoeba/, multi30k/ and hansards/")
    if peers:
        parser.add_argument("peers", type=lambda text: Path(text).resolve(), help="holds tutorial.py and joey.py")
    return parser


def run(*command, python=sys.executable):
    done = subprocess.run([python, *map(str, command)], cwd=ROOT, capture_output=True, encoding="utf-8")
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


def train(data, folder, *flags):
    """Train on Tatoeba as a user would. Returns the run's counts, with the seconds that the command took."""
    began = time.perf_counter()
    run("train.py", "--data", data / "tatoeba/fra-eng.zip", "--out", folder, "--device", "cpu", *flags)
    return json.loads((Path(folder) / "scores.json").read_text())["training"] | {"wall": time.perf_counter() - began}


def test_scores(data, model, *flags):
    return json.loads(run("-m", "seq2seq", "evaluate", data / "tatoeba/test.tsv", "--model", model, "--json", *flags))


def row(*cells):
    print(
        "| " + " | ".join(f"{cell:,.1f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


def header(*names):
    print()
    row(*names)
    print("|" + "---|" * len(names))
