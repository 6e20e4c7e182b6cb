"""Preparing text, the same way for the corpus and for what people type."""

import re
import unicodedata
from collections.abc import Sequence

import regex

_INVISIBLE = r"\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff\ud800-\udfff"
_PLAIN = {
    **dict.fromkeys("\u2019\u2018\u02bc\u00b4`", "'"),
    **dict.fromkeys("\u201c\u201d\u201e", '"'),
    **dict.fromkeys("\u2010\u2011", "-"),
    **{"\u2026": "...", "\ufb00": "ff", "\ufb01": "fi", "\ufb02": "fl", "\ufb03": "ffi", "\ufb04": "ffl"},
}
_ODD = re.compile(rf"\x1b\[[\d;]*m|[{_INVISIBLE}{''.join(_PLAIN)}]")  # terminal colours go too
_ACCENT = re.compile("[\u0300-\u036f]")

_ELISION = r"(?i:[cdjlmnst]|\p{Latin}*qu)'"
# Scripts written without spaces count one character as a word.
_LETTERS = r"[\w--\p{Han}--\p{Hiragana}--\p{Katakana}]+"
_WORD = regex.compile(rf"(?V1) ?(?:{_ELISION}(?=\w)|\d+(?:[.,:]\d+)+|{_LETTERS}(?:['\-]{_LETTERS})*|\.+|\S)")
_NO_SPACE_AFTER = regex.compile(rf"{_ELISION}|[(\[¿¡]")
_NO_SPACE_BEFORE = re.compile(r"[,)\]]|\.+|'\w{1,2}|n't")

_SENTENCE_END = regex.compile(r"[.!?]+(?: ?»|[\")])* |[。！？]")
_ABBREVIATION = regex.compile(
    r"(?:^|[ .(\-'])(?:\p{Lu}|(?i:m|mm|mme|mlle|mr|mrs|ms|dr|pr|prof|st|ste|av|bd|cf|ex|p|env|vs|e\.g|i\.e))\. $"
)


def tidy(text: str) -> str:
    """One spelling for accents, apostrophes and spaces. Case, digits and punctuation stay."""
    text = _ODD.sub(lambda odd: _PLAIN.get(odd[0], ""), text)
    return " ".join(unicodedata.normalize("NFC", text).split())


def strip_accents(text: str) -> str:
    return text if text.isascii() else _ACCENT.sub("", unicodedata.normalize("NFD", text))


def split_words(text: str) -> list[str]:
    """Words and punctuation marks, each with the space before it. The first always has one."""
    return _WORD.findall(" " + text)


def space_words(words: Sequence[str]) -> list[str]:
    """Put back the space before each bare word, where ordinary writing has one."""
    return [
        word if before and (_NO_SPACE_AFTER.fullmatch(before) or _NO_SPACE_BEFORE.fullmatch(word)) else " " + word
        for before, word in zip(["", *words], words, strict=False)
    ]


def word_ends(text: str) -> list[int]:
    return [word.end() for word in _WORD.finditer(text)]


def split_sentences(text: str) -> list[str]:
    """The sentences of a tidy text. A short quotation stays whole, with the words that follow it."""
    sentences, start = [], 0
    for end in _SENTENCE_END.finditer(text):
        sentence, following = text[start : end.end()], text[end.end() : end.end() + 1]
        quoting = sentence.count("«") > sentence.count("»") or sentence.count('"') % 2 == 1
        runs_on = not following.isupper() and end[0].rstrip().endswith(("..", '"', "»", ")", "etc."))
        stray_mark = following in "!?.,;:»"
        if (quoting and len(sentence) < 100) or runs_on or stray_mark or _ABBREVIATION.search(sentence[-8:]):
            continue
        sentences.append(sentence.strip())
        start = end.end()
    return [*sentences, text[start:]]
