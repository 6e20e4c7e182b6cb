"""The tutorial's normalisation and its filter."""

import re

from seq2seq.data.text import strip_accents

MAX_WORDS = 10
OPENINGS = (
    *("i am ", "i m ", "he is", "he s ", "she is", "she s"),
    *("you are", "you re ", "we are", "we re ", "they are", "they re "),
)
_KEPT = re.compile(r"[a-z]+|[.!?]")


def normalize(text: str) -> str:
    return " ".join(_KEPT.findall(strip_accents(text.lower())))


def passes_filter(source: str, target: str, source_language: str) -> bool:
    english, other = (source, target) if source_language == "English" else (target, source)
    english = normalize(english)
    return english.startswith(OPENINGS) and max(len(english.split()), len(normalize(other).split())) < MAX_WORDS
