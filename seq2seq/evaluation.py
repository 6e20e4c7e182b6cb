"""Measuring a model: translation quality, alignment and faithfulness."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from random import Random
from typing import Any

import numpy as np
import sacrebleu

from seq2seq.data.files import read_files
from seq2seq.data.pair import Pair, group_references
from seq2seq.data.tables import lines_of
from seq2seq.errors import CorpusError, InputError
from seq2seq.limits import DEFAULT_BEAM, TEXT_CHARACTERS
from seq2seq.probing import word_effects
from seq2seq.result import Translation
from seq2seq.translator import Translator

LENGTHS = {"1-5": range(1, 6), "6-8": range(6, 9), "9-12": range(9, 13), "13+": range(13, 10_000)}

Links = set[tuple[int, int]]
Gold = tuple[list[str], list[str], Links, Links]  # source words, target words, sure links, sure or possible links


def score(outputs: Sequence[str], references: Sequence[Sequence[str]], lowercase: bool = False) -> dict[str, Any]:
    """sacreBLEU's defaults, with any number of references for each output."""
    columns: Any = list(zip_longest(*references))
    return {
        "sentences": len(outputs),
        "bleu": round(sacrebleu.corpus_bleu(outputs, columns, lowercase=lowercase, force=True).score, 2),
        "chrf": round(sacrebleu.corpus_chrf(outputs, columns).score, 2),
    }


def sentence_chrf(output: str, references: Sequence[str]) -> float:
    return float(sacrebleu.sentence_chrf(output, references).score)


def evaluate(
    translator: Translator, pairs: Sequence[Pair], beam: int = DEFAULT_BEAM
) -> tuple[dict[str, Any], list[tuple[str, str, str]]]:
    """Scores overall and by source length, and each (source, reference, output).

    Each distinct source counts once, with all its translations. One that the model refuses counts as empty.
    """
    references = group_references(Pair(translator.prepare(p.source), translator.prepare(p.target)) for p in pairs)
    sources, outputs, refused = list(references), [], 0
    for start in range(0, len(sources), 4000):
        results = translator.translate_each(sources[start : start + 4000], beam)
        outputs += [result.text if isinstance(result, Translation) else "" for result in results]
        refused += sum(isinstance(result, InputError) for result in results)
    # Again, so that a normalised model's output has the spacing of its references.
    outputs = [translator.prepare(output[:TEXT_CHARACTERS]) for output in outputs]
    words = [sum(any(map(str.isalnum, word)) for word in source.split()) for source in sources]
    by_length = {}
    for name, lengths in LENGTHS.items():
        if chosen := [index for index, count in enumerate(words) if count in lengths]:
            by_length[name] = score([outputs[i] for i in chosen], [references[sources[i]] for i in chosen])
    scores = {**score(outputs, list(references.values())), "beam": beam, "refused": refused, "by_length": by_length}
    return scores, [(source, references[source][0], output) for source, output in zip(sources, outputs, strict=True)]


def describe(scores: dict[str, Any], samples: Sequence[tuple[str, str, str]], count: int, seed: int, name: str) -> str:
    """Random samples as the tutorial prints them (input, reference, output), then the scores."""
    chosen = Random(seed).sample(samples, min(count, len(samples)))
    lines = [f"\n> {source}\n= {reference}\n< {output}" for source, reference, output in chosen]
    lines.append(f"\n{name}: BLEU {scores['bleu']:.1f}, chrF {scores['chrf']:.1f} ({scores['sentences']:,} sentences)")
    for length, part in scores["by_length"].items():
        lines.append(f"  {length:>4} words: BLEU {part['bleu']:.1f}, chrF {part['chrf']:.1f} ({part['sentences']:,})")
    if scores["refused"]:
        lines.append(f"  Too long for this model, and scored as empty: {scores['refused']:,}")
    return "\n".join(lines)


def read_gold(place: str, encoding: str = "utf-8") -> list[Gold]:
    """Lines of TARGET<TAB>SOURCE<TAB>LINKS. 3-5 surely links target word 3 to source word 5, and 3p5 possibly."""
    gold = []
    for number, line in enumerate(lines_of(read_files(place, encoding)[0].text), 1):
        if not line.strip():
            continue
        target, source, links, *rest = (cell.split() for cell in f"{line}\t\t".split("\t"))
        found = [re.fullmatch(r"([1-9]\d*)([-p])([1-9]\d*)", link) for link in links]
        marked = [(int(link[1]) - 1, int(link[3]) - 1, link[2]) for link in found if link]
        in_range = all(t < len(target) and s < len(source) for t, s, _ in marked)
        if not (source and target and in_range) or len(marked) < len(links) or any(rest) or line.count("\t") < 2:
            raise CorpusError(
                f"{place}, line {number}: expected TARGET<TAB>SOURCE<TAB>LINKS, with links such as 3-5 or 3p5 "
                "that count the words of the two sentences from 1."
            )
        gold.append((source, target, {(t, s) for t, s, kind in marked if kind == "-"}, {link[:2] for link in marked}))
    if not gold:
        raise CorpusError(f"{place} holds no aligned pairs.")
    return gold


def alignment_error(translator: Translator, gold: Sequence[Gold]) -> dict[str, float]:
    """AER (Och and Ney) for each view, linking each target word to the source word it attends to most."""
    hits, total = dict.fromkeys(translator.views, 0), 0
    for source, target, sure, possible in gold:
        total += len(sure)
        try:
            result = translator.align(source, target)
        except InputError:  # too long for this model: no links, so all its sure ones are missed
            continue
        total += len(target)
        for view in hits:
            links = set(enumerate(result.weights(view)[:-1, :-1].argmax(1).tolist()))
            hits[view] += len(links & sure) + len(links & possible)
    return {view: round(100 * (1 - found / max(total, 1)), 2) for view, found in hits.items()}


def faithfulness(translator: Translator, sources: Sequence[str], beam: int = DEFAULT_BEAM) -> dict[str, float]:
    """For each view, the percentage of content words whose most attended source word is the one they most need.

    A content word has three letters or more and occurs once, or in under 2% of the outputs: no word list needed.
    """
    results = [s for r in translator.translate_each(sources, beam) if isinstance(r, Translation) for s in r.sentences]
    counts = Counter(word for result in results for word in {word.lower() for word in result.target_words})
    agreements: dict[str, list[bool]] = {view: [] for view in translator.views}
    for result in results:
        content = [
            row
            for row, word in enumerate(result.target_words)
            if word.isalpha() and len(word) > 2 and counts[word.lower()] < max(0.02 * len(results), 2)
        ]
        needed = word_effects(translator, result)[content].argmax(1)
        for view, agreed in agreements.items():
            agreed += (result.weights(view)[content, :-1].argmax(1) == needed).tolist()
    return {view: round(100 * float(np.mean(agreed)), 2) for view, agreed in agreements.items() if agreed}
