"""Questions to put to a model about one translation."""

import math
from typing import NamedTuple

import numpy as np

from seq2seq.data.vocabulary import END, END_MARK, PAD, START, UNKNOWN
from seq2seq.errors import InputError
from seq2seq.result import Tokens, Translation
from seq2seq.search import Request
from seq2seq.translator import Translator

WORD_TOKENS = 4  # how far an alternative is followed to find its whole word


class Alternative(NamedTuple):
    word: str
    probability: float
    prefix: str  # hand this to `translate` to go on from the word


def word_effects(translator: Translator, result: Translation) -> np.ndarray:
    """[target words, source words]: how far each target word's probability falls when a source word is hidden.

    Hiding puts the unknown mark in the word's place. The source's end mark has no column.
    """
    source, target = _one_sentence(result)
    requests = []
    for word in range(len(source.spaced_words) - 1):
        start = source.owners.index(word)
        hidden = [*source.ids[:start], UNKNOWN, *source.ids[start + source.owners.count(word) :]]
        requests.append(Request(hidden, target.ids))
    found = translator.run([Request(source.ids, target.ids), *requests])
    chances = np.exp(target.merge(np.array([best.log_probabilities for (best,) in found]), 1))
    return (chances[0] - chances[1:]).T


def next_words(translator: Translator, result: Translation) -> list[list[Alternative]]:
    """For each target word, the five likeliest words in its place, likeliest first.

    The model predicts pieces, so each of its likeliest pieces is continued to the end of its word.
    """
    source, target = _one_sentence(result)
    vocabulary = translator.checkpoint.target
    reach = WORD_TOKENS * (4 if translator.settings.units == "characters" else 1)
    starts = [target.owners.index(word) for word in range(len(target.spaced_words))]
    tries = [
        (word, Request(source.ids, [*target.ids[:start], token], result.edits, limit=start + reach))
        for word, start in enumerate(starts)
        for token in result.token_alternatives[start].tolist()
        if token not in (PAD, START, target.ids[start])
    ]
    before = ["".join(target.pieces[:start]) for start in starts]
    own = zip(target.spaced_words, result.probabilities().tolist(), before, strict=True)
    found = [[_alternative(word, probability, text)] for word, probability, text in own]
    for (word, _), (best,) in zip(tries, translator.run([request for _, request in tries]), strict=True):
        start, tokens = starts[word], Tokens.from_ids(best.tokens, vocabulary)
        end = start + tokens.owners[start:].count(tokens.owners[start])
        text = END_MARK if best.tokens[start] == END else "".join(tokens.pieces[start:end])
        found[word].append(_alternative(text, math.exp(sum(best.log_probabilities[start:end])), before[word]))
    return [sorted(words, key=lambda each: -each.probability) for words in found]


def _alternative(word: str, probability: float, before: str) -> Alternative:
    return Alternative(word.strip(), probability, (before if word == END_MARK else before + word).strip())


def _one_sentence(result: Translation) -> tuple[Tokens, Tokens]:
    if len(result.sentences) != 1:
        raise InputError("This works on one sentence at a time: pass one of result.sentences.")
    return result.source, result.target
