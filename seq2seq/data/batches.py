"""An endless stream of batches that can be taken up again at any place."""

from collections.abc import Iterator, Sequence
from itertools import count
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from seq2seq.config import Settings
from seq2seq.data.augment import Augmenter
from seq2seq.data.pair import Pair
from seq2seq.data.vocabulary import PAD, Vocabulary

CHUNK_PAIRS = 30_000

Row = tuple[list[int], list[int]]


class Batch(NamedTuple):
    source: Tensor  # [B, S], each row closed by the end mark, then padded
    target: Tensor  # [B, T], likewise


class Place(NamedTuple):
    chunk: int = 0
    batch: int = 0


def pad(rows: Sequence[Sequence[int]]) -> Tensor:
    padded = np.full((len(rows), max(map(len, rows))), PAD)
    for index, row in enumerate(rows):
        padded[index, : len(row)] = row
    return torch.from_numpy(padded)


def longest_source(settings: Settings) -> int:
    """In tokens, with the end mark."""
    return min(settings.max_length, settings.positions) if settings.attention == "position" else settings.max_length


class Batches:
    """Pairs are varied and tokenized a chunk at a time, so a large corpus costs no wait and no memory.

    A chunk depends only on the seed and its number, which is what makes resuming exact.
    """

    def __init__(
        self, pairs: Sequence[Pair], source: Vocabulary, target: Vocabulary, settings: Settings, scale: int = 1
    ) -> None:
        self.pairs, self.source, self.target, self.settings, self.scale = pairs, source, target, settings, scale
        self.augment = Augmenter(pairs, settings)
        self.chunks_per_epoch = -(-len(pairs) // CHUNK_PAIRS)

    def stream(self, start: Place) -> Iterator[tuple[Batch, Place, float]]:
        """Each batch, the place that follows it, and the epochs done by then."""
        for number in count(start.chunk):
            groups = self.chunk(number)
            for index in range(start.batch if number == start.chunk else 0, len(groups)):
                epochs = (number + (index + 1) / len(groups)) / self.chunks_per_epoch
                yield collate(groups[index]), Place(number, index + 1), epochs

    def rows(self, number: int) -> list[Row]:
        settings = self.settings
        epoch, part = divmod(number, self.chunks_per_epoch)
        order = np.random.default_rng([settings.seed, epoch]).permutation(len(self.pairs))
        pairs = [self.pairs[index] for index in order[part :: self.chunks_per_epoch].tolist()]
        varied = self.augment(pairs, Random(f"{settings.seed} pairs {number}"))
        rows = ((self.source.encode(pair.source), self.target.encode(pair.target)) for pair in varied)
        longest = longest_source(settings)
        return [row for row in rows if len(row[0]) <= longest and len(row[1]) <= settings.max_length]

    def chunk(self, number: int) -> list[list[Row]]:
        rows = self.rows(number)
        if self.settings.batch_pairs:
            size = self.settings.batch_pairs * self.scale
            rows.sort(key=_length)
            groups = [rows[start : start + size] for start in range(0, len(rows), size)]
        else:
            # A small corpus still gets several updates an epoch.
            eighth = sum(len(target) for _, target in rows) // 8
            groups = group_by_length(rows, min(self.settings.batch_tokens * self.scale, max(eighth, 100)))
        Random(f"{self.settings.seed} batches {number}").shuffle(groups)
        return groups


def group_by_length(rows: list[Row], tokens: int) -> list[list[Row]]:
    """Rows of like length go together, which wastes little on padding."""
    rows, groups = sorted(rows, key=_length), []
    while rows:
        source, target = rows[-1]
        size = max(tokens // max(len(target), len(source) // 2), 1)
        # Kernels are compiled for each shape, so round sizes are much faster than exact ones.
        size -= size % 2 ** max(size.bit_length() - 3, 0)
        groups.append(rows[-size:])
        del rows[-size:]
    return groups


def _length(row: Row) -> tuple[int, int]:
    # Source lengths run up, then down, so that neighbours stay alike where the target length changes.
    return len(row[1]), len(row[0]) * (-1) ** len(row[1])


def collate(rows: Sequence[Row]) -> Batch:
    return Batch(pad([source for source, _ in rows]), pad([target for _, target in rows]))
