import unicodedata
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy import toy_pairs

from seq2seq.config import Settings
from seq2seq.data.augment import Augmenter
from seq2seq.data.pair import Pair
from seq2seq.data.split import split_pairs
from seq2seq.data.text import split_sentences, split_words, tidy
from seq2seq.data.tutorial import normalize, passes_filter
from seq2seq.data.vocabulary import UNKNOWN, Subwords, Words, vocabulary_from_json
from seq2seq.errors import CorpusError
from seq2seq.result import Tokens

SUBWORDS = Subwords.learn([side for pair in toy_pairs() for side in pair], 400)


@pytest.mark.parametrize(
    "typed",
    ["L’été  !", "L'été\u00a0!", "\ufeffL'été\u202f! ", unicodedata.normalize("NFD", "L'été !"), "L´é\u00adté !"],
)
def test_ways_of_typing_one_sentence(typed):
    assert tidy(typed) == "L'été !"


@given(st.text())
def test_tidying_twice_changes_nothing(text):
    assert tidy(tidy(text)) == tidy(text)


@given(st.text(st.characters(categories=["L", "N", "P", "S", "Zs"]), min_size=1).map(tidy).filter(bool))
def test_any_text_survives_subwords(text):
    ids = vocabulary_from_json(SUBWORDS.to_json()).encode(text)
    assert UNKNOWN not in ids
    assert "".join(Tokens.from_ids(ids, SUBWORDS).spaced_words[:-1]).strip() == text


def test_typed_marks_are_text():
    assert min(SUBWORDS.encode("<EOS> <PAD> <0x41>")[:-1]) > UNKNOWN


def test_words():
    words = [word.strip() for word in split_words("Qu'as-tu payé aujourd'hui, 3,50 € ? I don't...")]
    assert words == ["Qu'", "as-tu", "payé", "aujourd'hui", ",", "3,50", "€", "?", "I", "don't", "..."]


def test_rare_words_are_unknown():
    words = Words.learn(["un chat", "un chien"], min_count=2)
    assert words.counts == {"un": 2}
    assert words.encode("un chat")[1] == UNKNOWN


@pytest.mark.parametrize(
    "sentences",
    [
        ["Il gèle.", "Tu rentres ?", "Pas moi !"],
        ["il gele.", "tu rentres"],
        ["M. Roux paie 3.50 euros à J. Petit."],
        ["« File ! » cria le garde.", "Il fila."],
        ["Bon... admettons ?!"],
    ],
)
def test_sentences(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


def test_the_tutorials_filter():
    assert normalize("Ça, c'est 2 œufs?!") == "ca c est ufs ? !"
    assert passes_filter("Elle est luthière.", "She's a luthier.", "French")
    assert passes_filter("She's a luthier.", "Elle est luthière.", "English")
    assert not passes_filter("Elle fut luthière.", "She was a luthier.", "French")
    assert passes_filter("a " * 8 + ".", "I am", "French") is False
    assert passes_filter("a " * 8 + ".", "I am x", "French")
    assert not passes_filter("a " * 9 + ".", "I am x", "French")


@given(st.lists(st.tuples(st.integers(0, 300), st.integers(0, 300)), min_size=60, max_size=150, unique=True))
def test_no_sentence_is_on_both_sides_of_the_split(numbers):
    pairs = [Pair(f"Source {a}{'.!'[b % 2]}", f"Target {b}") for a, b in numbers]
    try:
        training, validation = split_pairs(pairs, 10)
    except CorpusError:
        return  # they are all one family
    assert training and validation and sorted(training + validation) == sorted(pairs)
    assert not {p.source[:-1] for p in training} & {p.source[:-1] for p in validation}
    assert not {p.target for p in training} & {p.target for p in validation}


def test_names_and_numbers_change_alike_on_both_sides():
    pair = Pair("Voici Odile et ses 14 ruches.", "Meet Odile and her 14 hives.")
    augment = Augmenter([pair] * 3, Settings())
    renamed = [augment.rename(pair, Random(seed)) for seed in range(20)]
    assert len({each.source.split()[1] for each in renamed}) > 15
    for source, target, _ in renamed:
        assert source.replace("Voici", "Meet").replace("et ses", "and her").replace("ruches", "hives") == target
