"""A second corpus, trained on with no other setting."""

import json
import tempfile
from pathlib import Path

from common import arguments, header, row, run

corpus = arguments(__doc__).parse_args().data / "multi30k"
train, test = ([corpus / f"{part}.{language}.gz" for language in ("fr", "en")] for part in ("train", "test"))

with tempfile.TemporaryDirectory() as folder:
    run("train.py", "--data", *train, "--out", folder)
    seconds = json.loads((Path(folder) / "scores.json").read_text())["training"]["seconds"]
    scores = json.loads(run("-m", "seq2seq", "evaluate", *test, "--model", folder, "--json"))
header("Minutes of training", "Test BLEU", "chrF")
row(seconds / 60, scores["bleu"], scores["chrf"])
