"""Holding pairs out for validation, with no sentence on both sides of the split."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from seq2seq.data.pair import Pair, fingerprints
from seq2seq.errors import CorpusError

FEWEST_PAIRS = 10


def split_pairs(pairs: Sequence[Pair], held_out: int) -> tuple[list[Pair], list[Pair]]:
    """Training and validation pairs. The seed plays no part, so all runs on a corpus are comparable."""
    if len(pairs) < FEWEST_PAIRS:
        raise CorpusError(
            f"Only {len(pairs)} usable pairs: too few to split into training and validation. "
            f"Training needs at least {FEWEST_PAIRS}, and learns little from fewer than thousands."
        )
    families = _families(pairs)
    sizes = np.bincount(families)
    wanted = min(held_out, len(pairs) // 10)
    order = np.random.default_rng(0).permutation(np.flatnonzero(sizes))
    # A very large family, such as every prompt answered by "yes", would be the whole validation set.
    order = order[sizes[order] <= min(max(wanted // 10, 20), len(pairs) // 2)]
    if not len(order):
        raise CorpusError(
            "Too few distinct pairs to split into training and validation: nearly all share a sentence "
            "with many others. Add pairs with other sentences on both sides."
        )
    chosen = np.isin(families, order[: np.searchsorted(sizes[order].cumsum(), wanted) + 1])
    return list(compress(pairs, ~chosen)), list(compress(pairs, chosen))


def _families(pairs: Sequence[Pair]) -> np.ndarray:
    """One label for all the pairs that a chain of shared sources and targets connects."""
    sides = [np.unique(fingerprints(pair[side] for pair in pairs), return_inverse=True)[1] for side in (0, 1)]
    labels = np.arange(len(pairs))
    while True:
        before = labels
        for sentences in sides:
            lowest = np.full(len(pairs), len(pairs))
            np.minimum.at(lowest, sentences, labels)
            labels = lowest[sentences]
        labels = labels[labels]
        if np.array_equal(labels, before):
            return labels
