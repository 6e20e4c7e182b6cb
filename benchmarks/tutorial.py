"""The tutorial's presets: quality in two minutes, and speed beside the current edition's own loop."""

import re
import tempfile

from common import arguments, header, row, run, test_scores, train

args = arguments(__doc__, peers=True).parse_args()
tatoeba = args.data / "tatoeba"

header("Measure", "Value")
report = run(args.peers / "tutorial.py", "current", tatoeba / "fra-eng.zip", tatoeba / "test.tsv", "--seconds", 30)
theirs = float(re.search(r"([\d.]+) pairs/s", report)[1])
with tempfile.TemporaryDirectory() as folder:
    counts = train(args.data, folder, "--preset", "tutorial-current", "--minutes", 1)
ours = counts["pairs"] / counts["seconds"]
row("Pairs a second, the current tutorial", theirs)
row("Pairs a second, `--preset tutorial-current`", f"{ours:,.1f} ({ours / theirs:.2f}×)")
scores = test_scores(args.data, "tutorial")
row(f"BLEU of the bundled `tutorial` on the {scores['sentences']} filtered test sentences", scores["bleu"])
