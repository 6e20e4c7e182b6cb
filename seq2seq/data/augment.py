"""Varied copies of training pairs: typed carelessly, with other names and numbers, or joined."""

import re
import string
from collections import Counter
from collections.abc import Sequence
from random import Random

from seq2seq.config import DataSettings
from seq2seq.data.pair import Pair
from seq2seq.data.text import strip_accents

_NAME_OR_NUMBER = re.compile(r"(?<![\w.,:])(?:[A-Z][^\W\d]{2,}|\d+)(?!\w|[.,:]\d)")
_DIGIT = re.compile(r"\d")
_FIRST_WORD = re.compile(r"\w*")


def untidy(text: str, random: Random) -> str:
    if random.random() < 0.75:
        text = text.lower()
    if random.random() < 0.75:
        text = strip_accents(text).replace("œ", "oe")
    if random.random() < 0.5:
        text = text.replace("'", random.choice(["", "", " "]))
    if random.random() < 0.25:
        text = text.replace("-", " ")
    if random.random() < 0.15:
        text = text.replace(",", "")
    if random.random() < 0.4:
        text = text.rstrip(".! " if random.random() < 0.7 else ".!? ")
    elif random.random() < 0.3:
        text = text.replace(" ?", "?").replace(" !", "!")
    return text


class Augmenter:
    def __init__(self, pairs: Sequence[Pair], settings: DataSettings) -> None:
        self.settings = settings
        sample = pairs[:: 1 + len(pairs) // 50_000]
        # A sentence's first word has a capital whatever it is, so it tells nothing.
        counts = Counter(re.findall(r"(?<=[\w,] )[^\W\d]+", "\n".join(f"{p.source}\n{p.target}" for p in sample)))
        self.capitalised = {word for word, count in counts.items() if count > counts[word.lower()]}
        self.words = [word.lower() for word in counts if len(word) > 3] or ["anonymous"]

    def __call__(self, pairs: Sequence[Pair], random: Random) -> list[Pair]:
        settings, varied = self.settings, list(pairs)
        if settings.rename:
            # Few pairs have digits, and copying them takes practice.
            numbered = [pair for pair in pairs if _DIGIT.search(pair.source) and _DIGIT.search(pair.target)]
            varied += (numbered * 3)[: len(pairs) // 40]
        if len(pairs) >= 4:
            joins = round(settings.join * len(pairs))
            varied += [self.join(random.sample(pairs, random.randint(2, 4)), random) for _ in range(joins)]
        for index, pair in enumerate(varied):
            if random.random() < settings.untidy:
                pair = Pair(untidy(pair.source, random), pair.target)
            varied[index] = self.rename(pair, random) if random.random() < settings.rename else pair
        return varied

    def rename(self, pair: Pair, random: Random) -> Pair:
        shared = [
            word
            for word in _NAME_OR_NUMBER.findall(pair.source)
            if (word.isdigit() or word in self.capitalised) and word in _NAME_OR_NUMBER.findall(pair.target)
        ]
        if not shared:
            return pair
        new = {word: _invent_number(random) if word.isdigit() else self.invent_name(random) for word in shared}
        return Pair(*(_NAME_OR_NUMBER.sub(lambda old: new.get(old[0], old[0]), side) for side in pair[:2]))

    def invent_name(self, random: Random) -> str:
        """Scraps of real words and stray letters, which split into the same pieces as real names do."""
        first, last = random.choice(self.words), random.choice(self.words)
        letters = [*first[: random.randint(2, 5)], *last[-random.randint(1, 5) :]]
        for _ in range(random.choice([0, 0, 1, 2])):
            letters[random.randrange(len(letters))] = random.choice(string.ascii_lowercase)
        name = "".join(letters + random.choices("aaio", k=random.random() < 0.2)).capitalize()
        return name + random.choice("   -") + self.invent_name(random) if random.random() < 0.12 else name

    def join(self, pairs: Sequence[Pair], random: Random) -> Pair:
        """One long sentence, since corpora of short ones teach a decoder to stop early."""
        source, target, _ = pairs[0]
        for pair in pairs[1:]:
            comma = random.choice([", ", ", ", " "])
            source = source.rstrip(".!? ") + comma + self.continuing(pair.source)
            target = target.rstrip(".!? ") + ", " + self.continuing(pair.target)
        return Pair(source, target)

    def continuing(self, sentence: str) -> str:
        first = _FIRST_WORD.findall(sentence)[0]
        return sentence if first in self.capitalised else sentence[:1].lower() + sentence[1:]


def _invent_number(random: Random) -> str:
    digits = random.choice([1, 2, 2, 2, 3, 3, 4, 4, 5, 6, 7])
    number = random.randrange(max(2, 10 ** (digits - 1)), 10**digits)
    return str(round(number, -random.randrange(digits)) if random.random() < 0.15 else number)
