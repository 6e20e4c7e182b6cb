"""What `train.py --minutes 5` reaches on all the cores. Further flags go to train.py."""

import tempfile

from common import arguments, header, row, test_scores, train

args, flags = arguments(__doc__).parse_known_args()
with tempfile.TemporaryDirectory() as folder:
    counts = train(args.data, folder, "--minutes", 5, *flags)
    scores = test_scores(args.data, folder)
header("Seconds", "Target tokens a second", "Epochs", "Test BLEU")
row(round(counts["wall"]), f"{counts['tokens'] / counts['seconds']:,.0f}", counts["epochs"], scores["bleu"])
