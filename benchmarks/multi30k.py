"""A second corpus, trained on with no other setting."""

import json
import tempfile

from common import arguments, header, row, run

corpus = arguments(__doc__).parse_args().data / "multi30k"
train, test = ([corpus / f"{part}.{language}.gz" for language in ("fr", "en")] for part in ("train", "test"))

with tempfile.TemporaryDirectory() as folder:
    run("train.py", "--data", *train, "--out", folder)
    scores = json.loads(run("-m", "seq2seq", "evaluate", *test, "--model", folder, "--json"))
header("Test BLEU", "chrF")
row(scores["bleu"], scores["chrf"])
