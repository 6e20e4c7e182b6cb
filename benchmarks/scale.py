"""Time and memory at ten times the usual size."""

import itertools
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from common import ROOT, arguments, header, row

from seq2seq.data.corpus import read_corpus

parser = arguments(__doc__)
parser.add_argument("--times", type=int, default=10, help="copies of the corpus to train on; 0 to skip")
parser.add_argument("--lines", type=int, default=100_000, help="lines to translate; 0 to skip")
args = parser.parse_args()
pairs = read_corpus([args.data / "tatoeba/fra-eng.zip"]).pairs


def megabytes(process):
    return psutil.Process(process.pid).memory_info().rss >> 20


def training(folder):
    with (folder / "large.tsv").open("w", encoding="utf-8") as file:
        for copy in range(args.times):  # a number keeps each copy's sentences distinct
            file.writelines(f"{copy}: {pair.target}\t{copy}: {pair.source}\n" for pair in pairs)
    began, peak, first, log = time.perf_counter(), 0, None, folder / "log"
    command = [sys.executable, "train.py", "--data", folder / "large.tsv", "--out", folder / "model"]
    process = subprocess.Popen(command, cwd=ROOT, stdout=log.open("w"))
    while first is None or time.perf_counter() - began < first + 60:
        peak = max(peak, megabytes(process))
        if first is None and "tokens/s" in log.read_text():
            first = time.perf_counter() - began
        if process.poll() is not None:
            sys.exit("Training failed.")
        time.sleep(0.05)
    process.kill()
    row(
        f"Training on {args.times * len(pairs):,} pairs",
        f"first step at {first:.0f} s",
        f"{peak:,} MB at most, to a minute after",
    )


def translating(folder):
    lines = itertools.islice(itertools.cycle(pair.source for pair in pairs[::53]), args.lines)
    (folder / "lines").write_text("\n".join(lines), "utf-8")
    began, command = time.perf_counter(), [sys.executable, "-m", "seq2seq", "translate", "--beam", "1"]
    process = subprocess.Popen(command, cwd=ROOT, stdin=(folder / "lines").open(), stdout=subprocess.PIPE)
    memory = [megabytes(process) for number, _ in enumerate(process.stdout) if number % 1000 == 0]
    tenth = max(len(memory) // 10, 1)
    growth = f"{max(memory[:tenth])} MB in the first tenth, {max(memory[-tenth:])} MB in the last"
    row(f"`translate --beam 1`, {args.lines:,} lines", f"{time.perf_counter() - began:.0f} s", growth)


header("Job", "Time", "Memory")
with tempfile.TemporaryDirectory() as temporary:
    for job, size in ((training, args.times), (translating, args.lines)):
        if size:
            job(Path(temporary))
