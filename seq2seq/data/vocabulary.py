"""Words to token ids and back: subwords, characters or whole words."""

import json
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain

from tokenizers import Tokenizer, decoders, models, trainers

from seq2seq.data.text import space_words, split_words

PAD, START, END, UNKNOWN = range(4)
MARKS = ["<PAD>", "<SOS>", "<EOS>", "<UNK>"]
END_MARK = MARKS[END]
_BYTES = [f"<0x{byte:02X}>" for byte in range(256)]
MOST_WORDS = 50_000


class Vocabulary(ABC):
    """Words arrive one at a time, with the space before them, so no token spans two words."""

    def __init__(self, tokens: list[str]) -> None:
        self.tokens = tokens
        self._encode_chunk = lru_cache(maxsize=100_000)(self._split_and_encode)

    def __len__(self) -> int:
        return len(self.tokens)

    def encode(self, text: str) -> list[int]:
        """The ids of a tidy text, with the end mark."""
        return [*chain.from_iterable(map(self._encode_chunk, text.split())), END]

    def _split_and_encode(self, chunk: str) -> list[int]:
        return [token for word in split_words(chunk) for token in self.encode_word(word)]

    @abstractmethod
    def encode_word(self, word: str) -> list[int]: ...

    @abstractmethod
    def spell(self, ids: Sequence[int]) -> list[str]:
        """The text that each token adds to a sentence."""

    @abstractmethod
    def to_json(self) -> str: ...


class Words(Vocabulary):
    def __init__(self, counts: dict[str, int]) -> None:
        super().__init__([*MARKS, *counts])
        self.counts = counts
        self.ids = {word: index for index, word in enumerate(counts, len(MARKS))}

    @classmethod
    def learn(cls, sentences: Iterable[str], min_count: int) -> "Words":
        counts: Counter[str] = Counter()
        for word, count in count_words(sentences).items():
            counts[word.strip()] += count
        return cls({word: count for word, count in counts.most_common(MOST_WORDS) if count >= min_count})

    def encode_word(self, word: str) -> list[int]:
        return [self.ids.get(word.strip(), UNKNOWN)]

    def spell(self, ids: Sequence[int]) -> list[str]:
        words = [self.tokens[index] for index in ids]
        return [word if word in "?!" else spaced for word, spaced in zip(words, space_words(words), strict=True)]

    def to_json(self) -> str:
        return json.dumps({"counts": self.counts}, ensure_ascii=False)


class Subwords(Vocabulary):
    """Byte-pair encoding. A character it has never seen is spelled in bytes, so nothing is unknown."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        ids = tokenizer.get_vocab()
        super().__init__(sorted(ids, key=ids.__getitem__))
        if self.tokens[: len(MARKS) + len(_BYTES)] != MARKS + _BYTES:
            raise ValueError("the tokenizer does not start with the marks and bytes")
        self.tokenizer = tokenizer

    @classmethod
    def learn(cls, sentences: Iterable[str], size: int, characters_only: bool = False) -> "Subwords":
        # Digits never merge, so a number is read and written digit by digit. Rare counts are what matter
        # to the merges, and capping the common ones keeps this fast.
        parts = (
            [part] * min(count, 50 + count // 10)
            for word, count in count_words(sentences).items()
            for part in re.findall(r" ?\d|\D+", word)
        )
        trainer = trainers.BpeTrainer(
            vocab_size=0 if characters_only else size,
            min_frequency=2,
            special_tokens=MARKS + _BYTES,
            limit_alphabet=(size - len(MARKS) - len(_BYTES)) * 2 // 3,
            show_progress=False,
        )
        learner = Tokenizer(models.BPE())
        learner.train_from_iterator(parts, trainer)
        learned = json.loads(learner.to_str())["model"]
        # Built anew, so that the marks are plain entries which typed text cannot match.
        tokenizer = Tokenizer(models.BPE(learned["vocab"], list(map(tuple, learned["merges"])), byte_fallback=True))
        tokenizer.decoder = decoders.Sequence([decoders.ByteFallback(), decoders.Fuse()])
        return cls(tokenizer)

    def encode_word(self, word: str) -> list[int]:
        return [token.id for token in self.tokenizer.model.tokenize(word)]

    def spell(self, ids: Sequence[int]) -> list[str]:
        spelled = [self.tokens[index] for index in ids]
        pending = b""
        for place, index in enumerate(ids):
            if len(MARKS) <= index < len(MARKS) + len(_BYTES):
                # A character's last byte spells it, and the bytes before that add nothing.
                pending += bytes([index - len(MARKS)])
                character = pending.decode(errors="ignore")
                spelled[place] = character if character.isprintable() else ""
                pending = b"" if character else pending
        return spelled

    def to_json(self) -> str:
        return str(self.tokenizer.to_str())


def count_words(sentences: Iterable[str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for chunk, count in Counter(chain.from_iterable(map(str.split, sentences))).items():
        for word in split_words(chunk):
            counts[word] += count
    return counts


def vocabulary_from_json(text: str) -> Vocabulary:
    content = json.loads(text)
    return Words(content["counts"]) if "counts" in content else Subwords(Tokenizer.from_str(text))
