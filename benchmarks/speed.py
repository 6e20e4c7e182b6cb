"""Training and translating beside JoeyNMT, on the same threads. OMP_NUM_THREADS sets how many."""

import json
import re
import tempfile
import time
from pathlib import Path

import torch
from common import ROOT, arguments, header, row, run, test_scores, train

from seq2seq import Translator
from seq2seq.data.corpus import read_corpus
from seq2seq.devices import has_fast_bf16

parser = arguments(__doc__, peers=True)
parser.add_argument("--joey-python", required=True, help="a Python that has JoeyNMT 2.3")
parser.add_argument("--configuration", default="quick", help="one of those in joey_peer.py")
parser.add_argument("--keep", type=Path, help="keep the trained models here, and reuse any that are there")
args = parser.parse_args()
corpus, test = args.data / "tatoeba/fra-eng.zip", args.data / "tatoeba/test.tsv"


def joey(*command):
    return run(ROOT / "benchmarks/joey_peer.py", *command, python=args.joey_python)


def compare_training(folder):
    report = joey("train", args.peers, corpus, test, folder / "joey", args.configuration, 600)
    theirs, bleu = map(float, re.search(r"(\d+) target tokens/s.*BLEU ([\d.]+)", report).groups())
    header("Training", "Seconds", "Target tokens a second", "Ratio", "Greedy BLEU")
    row("JoeyNMT", 600, f"{theirs:,.0f}", "", bleu)
    for precision in ["fp32", "bf16"][: 1 + has_fast_bf16(torch.device("cpu"))]:
        counts = train(args.data, folder / precision, "--minutes", 1, "--precision", precision)
        ours, scores = counts["tokens"] / counts["seconds"], test_scores(args.data, folder / precision, "--beam", 1)
        row(
            f"`--minutes 1`, {precision}",
            round(counts["wall"]),
            f"{ours:,.0f}",
            f"{ours / theirs:.1f}×",
            scores["bleu"],
        )


def compare_translating(folder):
    lines = list(dict.fromkeys(pair.source for pair in read_corpus([test]).pairs))[::3]
    (folder / "sentences").write_text("\n".join(lines), "utf-8")
    theirs = json.loads(joey("time", folder / "joey", folder / "sentences"))
    translator = Translator.load(folder / "fp32", "cpu")
    translator.translate(lines[0])
    size = translator.checkpoint.network.parameter_count
    header("Sentences a second", f"JoeyNMT ({theirs['parameters'] / 1e6:.1f}M)", f"Here ({size / 1e6:.1f}M)", "Ratio")
    for beam in (1, 5):
        for manner, batches in (("one at a time", [[line] for line in lines[::5]]), ("in bulk", [lines])):
            began = time.perf_counter()
            ours = sum(len(translator.translate_batch(batch, beam)) for batch in batches) / (
                time.perf_counter() - began
            )
            name = f"beam {beam}, {manner}"
            row(name.capitalize(), round(theirs[name]), round(ours), f"{ours / theirs[name]:.1f}×")


with tempfile.TemporaryDirectory() as temporary:
    folder = (args.keep or Path(temporary)).resolve()
    if not (folder / "joey").exists():
        compare_training(folder)
    compare_translating(folder)
