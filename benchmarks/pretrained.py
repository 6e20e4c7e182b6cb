"""flan-t5-base beside this project's model, on the same sentences and threads. Needs transformers."""

import time

import torch
from common import arguments, header, row
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from seq2seq import Translator, evaluation
from seq2seq.data.corpus import read_corpus
from seq2seq.data.pair import group_references
from seq2seq.devices import has_fast_bf16

parser = arguments(__doc__)
parser.add_argument("--model")
parser.add_argument("--every", type=int, default=5, help="take every so many sentences")
args = parser.parse_args()

dtype = torch.bfloat16 if has_fast_bf16(torch.device("cpu")) else torch.float32
tokenizer = AutoTokenizer.from_pretrained("google/flan-t5-base")
flan = AutoModelForSeq2SeqLM.from_pretrained("google/flan-t5-base", dtype=dtype)
translator = Translator.load(args.model, "cpu")


def with_flan(sentences):
    outputs = []
    for start in range(0, len(sentences), 32):
        prompts = [f"Translate French to English: {sentence}" for sentence in sentences[start : start + 32]]
        tokens = flan.generate(**tokenizer(prompts, padding=True, return_tensors="pt"), max_new_tokens=60)
        outputs += tokenizer.batch_decode(tokens, skip_special_tokens=True)
    return outputs


def with_ours(sentences):
    return [result.text for result in translator.translate_batch(sentences, beam=1)]


header("Test set", "Model", "BLEU", "chrF", "Sentences a second")
for name, files in {
    "Tatoeba": ["tatoeba/test.tsv"],
    "Multi30k": ["multi30k/test.fr.gz", "multi30k/test.en.gz"],
}.items():
    references = group_references(read_corpus([args.data / file for file in files]).pairs)
    sentences = sorted(list(references)[:: args.every], key=len)
    for model, translate in (("flan-t5-base", with_flan), ("this project's", with_ours)):
        began = time.perf_counter()
        outputs = translate(sentences)
        rate, scores = (
            len(outputs) / (time.perf_counter() - began),
            evaluation.score(outputs, [references[s] for s in sentences]),
        )
        row(f"{name} ({len(sentences)})", model, scores["bleu"], scores["chrf"], rate)
