"""A sentence pair, and the fingerprint that says whether two sentences are the same."""

import string
from collections.abc import Iterable
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

_IGNORED = (string.punctuation + " ").encode()


class Pair(NamedTuple):
    source: str
    target: str
    credit: str = ""


def fingerprints(sentences: Iterable[str]) -> np.ndarray:
    """One 64-bit number a sentence, the same whatever its case, spaces and punctuation."""
    digests = bytearray()
    for sentence in sentences:
        digests += blake2b(sentence.lower().encode().translate(None, _IGNORED), digest_size=8).digest()
    return np.frombuffer(digests, dtype="<i8")


def group_references(pairs: Iterable[Pair]) -> dict[str, list[str]]:
    """Each distinct source, with all its translations."""
    references: dict[str, list[str]] = {}
    for pair in pairs:
        references.setdefault(pair.source, []).append(pair.target)
    return references
