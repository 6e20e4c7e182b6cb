"""A model's translations and attention."""

import random
import re
import time

from common import ROOT, arguments, header, row

from seq2seq import Translator, evaluation
from seq2seq.data.corpus import read_corpus
from seq2seq.data.pair import group_references
from seq2seq.data.text import strip_accents

PEOPLE = """Aurélien Bérénice Casimir Delphine Evariste Fatoumata Gaspard Hortense Ignace Joséphine Kwame Léopold Maëlle
Nasser Ombeline Philibert Quentin Rosalie Siobhan Thibault Ulrich Violaine Wojciech Xiomara Yasmine Zacharie Priyanka
Oluwaseun Dmitri Ingeborg""".split()  # noqa: SIM905
PLACES = """Quimper Besançon Ouagadougou Ljubljana Tampere Valparaiso Perpignan Chicoutimi Antananarivo Gdansk Annecy
Rotorua Tbilissi Namur Cuzco""".split()  # noqa: SIM905
TEMPLATES = [
    "{person} a perdu son parapluie.",
    "J'ai parlé avec {person} ce matin.",
    "Est-ce que {person} connaît {other} ?",
    "Ma cousine habite à {place}.",
    "{person} part pour {place} demain.",
    "Ce village a {number} habitants.",
    "Nous avons vendu {number} billets.",
    "{person} me doit {number} dollars.",
    "Le train pour {place} est en retard.",
    "La chambre {number} est libre.",
]

parser = arguments(__doc__)
parser.add_argument("--model")
args = parser.parse_args()
translator = Translator.load(args.model)


def translate(sentences):
    return [result.text for result in translator.translate_batch(sentences)]


def loops(text):
    """A word or phrase three times running, or a phrase of three words or more twice running."""
    words = " ".join(re.findall(r"[\w']+", text.lower())) + " "
    return bool(re.search(r"(?<!\S)(?:((?:\S+ )+?)\1\1|((?:\S+ ){3,}?)\2)", words))


def translation_table():
    header("Test set", "BLEU", "chrF", "Sentences a second", "Outputs that loop")
    tests = {"Tatoeba": ["tatoeba/test.tsv"], "Multi30k": ["multi30k/test.fr.gz", "multi30k/test.en.gz"]}
    for name, files in tests.items():
        references = group_references(read_corpus([args.data / file for file in files]).pairs)
        began = time.perf_counter()
        outputs = translate(references)
        rate, scores = len(outputs) / (time.perf_counter() - began), evaluation.score(outputs, [*references.values()])
        looping = sum(loops(output) and not loops(source) for source, output in zip(references, outputs, strict=True))
        row(name, scores["bleu"], scores["chrf"], round(rate), f"{looping} of {len(outputs):,}")
        if name == "Tatoeba":
            bare = [strip_accents(source.lower()) for source in references]
            typings = {
                "as written": outputs,
                "no accents, capitals or apostrophes": translate(each.replace("'", "") for each in bare),
                "the same, with spaces for apostrophes": translate(each.replace("'", " ") for each in bare),
            }
            for typing, typed in typings.items():
                bleu = evaluation.score(typed, [*references.values()], lowercase=True)["bleu"]
                row(f"Tatoeba, case ignored: {typing}", bleu, "", "", "")


def names_and_numbers():
    corpus = read_corpus([args.data / "tatoeba/fra-eng.zip"]).pairs
    seen = {word for pair in corpus for word in re.findall(r"\w+", f"{pair.source} {pair.target}")}
    numbers = [
        str(number) for digits in (2, 3, 4, 5) for number in range(10 ** (digits - 1), 10**digits, 7 ** (digits - 2))
    ]
    pools = {"person": PEOPLE, "other": PEOPLE, "place": PLACES, "number": numbers}
    pools = {slot: [word for word in pool if word not in seen] for slot, pool in pools.items()}
    generator, kept = random.Random(0), 0
    for template in TEMPLATES * 20:
        fillers = {slot: generator.choice(pools[slot]) for slot in re.findall(r"{(\w+)}", template)}
        kept += set(fillers.values()) <= set(re.findall(r"\w+", translator.translate(template.format(**fillers)).text))
    print(f"\nUnseen names and numbers came through in {kept} of 200 sentences.")


def expected_peaks(view):
    right = 0
    for line in (ROOT / "benchmarks/expected_links.tsv").read_text("utf-8").splitlines():
        sentence, links = line.split("\t")
        result = translator.translate(sentence)
        peaks = dict(zip(result.target_words, result.weights(view).argmax(1), strict=True))
        expected = (link.split("=") for link in links.split())
        right += all(word in peaks and result.source_words[peaks[word]] == source for word, source in expected)
    return f"{right} of 20"


def attention_table():
    gold = evaluation.read_gold(str(args.data / "hansards/gold.tsv"))
    errors = [evaluation.alignment_error(translator, part) for part in (gold, gold[:74], gold[74:])]
    sources = list(group_references(read_corpus([args.data / "tatoeba/test.tsv"]).pairs))
    faithful = evaluation.faithfulness(translator, sources[::6])
    header("View", "AER, all", "First 74", "Other 150", "Faithful, %", "Expected peaks")
    for view in translator.views:
        row(view, *(part[view] for part in errors), faithful[view], expected_peaks(view))


translation_table()
names_and_numbers()
attention_table()
