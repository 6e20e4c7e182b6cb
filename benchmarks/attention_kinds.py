"""Each kind of attention, and none, at equal training time."""

import tempfile

from common import arguments, header, row, test_scores, train

KINDS = {
    "None": ["--preset", "no-attention"],
    "Position (2017 tutorial)": ["--preset", "bahdanau", "--wiring", "tutorial", "--attention", "position"],
    "Additive (Bahdanau)": ["--preset", "bahdanau"],
    "Dot": ["--preset", "luong-dot"],
    "General": ["--preset", "luong-general"],
    "Concat": ["--preset", "luong-concat"],
    "General, input feeding": ["--preset", "luong"],
    "General, monotonic window": ["--preset", "luong-local-m"],
    "General, predicted window": ["--preset", "luong-local-p"],
    "Default (double, guided)": [],
}
SMALL = ["--embedding-size=128", "--hidden-size=128", "--batch-tokens=1000", "--positions=80", "--validation-pairs=100"]
LENGTHS = ["1-5", "6-8", "9-12", "13+"]

parser = arguments(__doc__)
parser.add_argument("--minutes", default="1")
args = parser.parse_args()

header("Attention", "Steps", "BLEU", *(f"{length} words" for length in LENGTHS))
for name, flags in KINDS.items():
    with tempfile.TemporaryDirectory() as folder:
        counts = train(args.data, folder, *flags, *SMALL, "--minutes", args.minutes)
        scores = test_scores(args.data, folder, "--beam", 1)
    row(name, counts["steps"], scores["bleu"], *(scores["by_length"][length]["bleu"] for length in LENGTHS))
