"""A translation with its attention, in words and in the pieces that the model sees."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from seq2seq.data.text import word_ends
from seq2seq.data.vocabulary import END, END_MARK, UNKNOWN, Vocabulary
from seq2seq.errors import InputError
from seq2seq.search import AttentionEdits

VIEWS = {
    "written": "Where the decoder looks as it reads back the word it has just written. It knows the word by then, "
    "so this view aligns best. What it finds goes into choosing the next word. The end mark is never read back, "
    "so that row comes from the other view.",
    "choosing": "Where the decoder looks just before it chooses a word. What it finds goes straight into that choice.",
}
NO_ATTENTION = (
    "This model has no attention, so there is no heatmap. Its decoder gets the encoder's last state and nothing "
    "else: the whole sentence has to fit into one vector."
)


class Tokens(NamedTuple):
    """One side of a translation, end mark included."""

    ids: list[int]
    pieces: list[str]  # the text of each token, with any space before it
    owners: list[int]  # the word that each token is part of
    spaced_words: list[str]  # each with any space before it

    @classmethod
    def from_words(cls, words: Sequence[str], encoded: Sequence[list[int]], vocabulary: Vocabulary) -> "Tokens":
        ids = [token for tokens in encoded for token in tokens]
        owners = [index for index, tokens in enumerate(encoded) for _ in tokens]
        return cls([*ids, END], [*vocabulary.spell(ids), END_MARK], [*owners, len(words)], [*words, END_MARK])

    @classmethod
    def from_ids(cls, ids: Sequence[int], vocabulary: Vocabulary) -> "Tokens":
        pieces = vocabulary.spell(ids[:-1])
        text = "".join(pieces)
        ends, owners, words, last = word_ends(text.rstrip()), [], [], -1
        for piece, start in zip(pieces, accumulate(map(len, pieces), initial=0), strict=False):
            word = min(bisect_right(ends, start), max(len(ends) - 1, 0))
            if word != last:
                words.append("")
            words[-1] += piece
            owners.append(len(words) - 1)
            last = word
        return cls(list(ids), [*pieces, END_MARK], [*owners, len(words)], [*words, END_MARK])

    @classmethod
    def join(cls, parts: Sequence["Tokens"]) -> "Tokens":
        joined = cls([], [], [], [])
        for part in parts:
            shifted = part._replace(owners=[owner + len(joined.spaced_words) for owner in part.owners])
            for whole, more in zip(joined, shifted, strict=True):
                whole += more  # type: ignore[operator]
        return joined

    def labels(self, pieces: bool = False) -> list[str]:
        if pieces:
            return [piece.replace(" ", "▁") or "…" for piece in self.pieces]
        return [word.strip() for word in self.spaced_words]

    def merge(self, values: np.ndarray, axis: int) -> np.ndarray:
        """Sum along an axis over the tokens of each word."""
        return np.add.reduceat(values, np.flatnonzero(np.diff(self.owners, prepend=-1)), axis)


@dataclass(frozen=True, eq=False, repr=False)
class Translation:
    source_text: str
    text: str
    source: Tokens
    target: Tokens
    token_attention: dict[str, np.ndarray]  # for each view, the default first
    token_log_probabilities: np.ndarray
    token_alternatives: np.ndarray  # the likeliest token ids at each step
    cut_off: bool = False  # the model had not ended the sentence when it ran out of room
    parts: tuple["Translation", ...] = ()
    edits: AttentionEdits = field(default_factory=dict)

    @classmethod
    def join(cls, parts: Sequence["Translation"], views: Sequence[str]) -> "Translation":
        """Sentences in a row. Each keeps its end mark, and attends only to its own source."""
        if len(parts) == 1:
            return parts[0]
        return cls(
            " ".join(part.source_text for part in parts),
            " ".join(part.text for part in parts),
            Tokens.join([part.source for part in parts]),
            Tokens.join([part.target for part in parts]),
            {view: _along_diagonal([part.token_attention[view] for part in parts]) for view in views},
            np.array([value for part in parts for value in part.token_log_probabilities]),
            np.array([row for part in parts for row in part.token_alternatives]),
            any(part.cut_off for part in parts),
            tuple(parts),
        )

    @property
    def sentences(self) -> tuple["Translation", ...]:
        return self.parts or (self,) * bool(self.source.ids)

    @property
    def source_words(self) -> list[str]:
        return self.source.labels()

    @property
    def target_words(self) -> list[str]:
        return self.target.labels()

    @property
    def unknown_words(self) -> list[str]:
        """Source words that a word model has no entry for."""
        source = self.source
        return [source.spaced_words[w].strip() for w, i in zip(source.owners, source.ids, strict=True) if i == UNKNOWN]

    @property
    def views(self) -> list[str]:
        return list(self.token_attention)

    @cached_property
    def attention(self) -> np.ndarray | None:
        """The default view. Rows are target words, columns source words. None in a model without attention."""
        return self.weights() if self.views else None

    def weights(self, view: str | None = None, pieces: bool = False) -> np.ndarray:
        if not self.views:
            raise InputError(NO_ATTENTION)
        if view is not None and view not in self.views:
            raise InputError(f"This model has no view {view!r}. Choose {' or '.join(self.views)}.")
        weights = self.token_attention[view or self.views[0]].astype(float)
        if pieces:
            return weights
        # A source word gets what its pieces got together; a target word has the mean of its pieces' rows.
        return self.target.merge(self.source.merge(weights, 1), 0) / np.bincount(self.target.owners)[:, None]

    def probabilities(self, pieces: bool = False) -> np.ndarray:
        """Of each target word, given the source and the words before it."""
        return np.exp(self.token_log_probabilities if pieces else self.target.merge(self.token_log_probabilities, 0))

    @property
    def log_probability(self) -> float:
        return float(self.token_log_probabilities.sum())

    @property
    def confidence(self) -> float:
        """The geometric mean of the tokens' probabilities. The beam ranks by it."""
        return float(np.exp(self.log_probability / max(len(self.target.ids), 1)))

    def to_dict(self, view: str | None = None, pieces: bool = False, digits: int = 6) -> dict[str, Any]:
        return {
            "text": self.text,
            "source_words": self.source.labels(pieces),
            "target_words": self.target.labels(pieces),
            "attention": self.weights(view, pieces).round(digits).tolist() if self.views else None,
            "probabilities": self.probabilities(pieces).round(digits).tolist(),
            "cut_off": self.cut_off,
            "unknown_words": self.unknown_words,
        }

    def __repr__(self) -> str:
        return f"Translation({self.source_text!r} -> {self.text!r}{', cut off' * self.cut_off})"


def _along_diagonal(blocks: Sequence[np.ndarray]) -> np.ndarray:
    whole = np.zeros([sum(block.shape[axis] for block in blocks) for axis in (0, 1)], np.float32)
    row = column = 0
    for block in blocks:
        whole[row : row + block.shape[0], column : column + block.shape[1]] = block
        row, column = row + block.shape[0], column + block.shape[1]
    return whole
