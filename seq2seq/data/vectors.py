"""Pretrained word vectors, from a word2vec or GloVe text file."""

from collections.abc import Callable

import torch
from torch import nn

from seq2seq.data.files import read_files
from seq2seq.data.tables import lines_of
from seq2seq.data.vocabulary import Words
from seq2seq.errors import CorpusError


def read_vectors(place: str, words: Words, prepare: Callable[[str], str], size: int) -> dict[int, list[float]]:
    """The vector of each vocabulary word that the file has. An exact spelling wins over a prepared one."""
    files = read_files(place)
    if len(files) > 1:
        raise CorpusError(f"{place} holds two files. Choose one: {files[0].name} or {files[1].name}.")
    vectors: dict[int, list[float]] = {}
    first = True
    for number, line in enumerate(lines_of(files[0].text), 1):
        fields = [field for field in line.replace("\t", " ").split(" ") if field.strip()]
        is_header = first and len(fields) == 2 and all(map(str.isdigit, fields))  # word2vec's count and size
        if not fields or is_header:
            continue
        if len(fields) <= size or (first and len(fields) != size + 1):
            raise CorpusError(
                f"{place}, line {number}: {len(fields) - 1} numbers follow the word, but embedding_size is {size}. "
                "Set --embedding-size to the width of the vectors."
            )
        first, word = False, " ".join(fields[:-size])
        index = words.ids.get(word) or words.ids.get(prepare(word))
        if index is not None and (word in words.ids or index not in vectors):
            try:
                vectors[index] = [float(field) for field in fields[-size:]]
            except ValueError:
                raise CorpusError(f"{place}, line {number}: expected a word, then {size} numbers.") from None
    if not vectors:
        raise CorpusError(f"No word of {place} is in the vocabulary. Is it for the other language?")
    return vectors


@torch.no_grad()
def load_vectors(embedding: nn.Embedding, vectors: dict[int, list[float]]) -> None:
    """One factor scales them all to the size of the random rows that stay beside them."""
    rows = torch.tensor(list(vectors.values()))
    embedding.weight[list(vectors)] = rows * embedding.weight.std() / rows.square().mean().sqrt().clamp(min=1e-9)
