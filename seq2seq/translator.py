"""Text in, translation out."""

import logging
import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np

from seq2seq import limits
from seq2seq.checkpoint import BUNDLED, BUNDLED_NAMES, CONFIG, Checkpoint, load_checkpoint
from seq2seq.data import tutorial
from seq2seq.data.pair import Pair, fingerprints
from seq2seq.data.text import space_words, split_sentences, split_words, tidy
from seq2seq.data.vocabulary import END_MARK, UNKNOWN, Vocabulary
from seq2seq.devices import choose_device, explain_full_memory
from seq2seq.errors import CheckpointError, InputError
from seq2seq.limits import DEFAULT_BEAM
from seq2seq.model.network import Network
from seq2seq.model.packed import pack
from seq2seq.result import NO_ATTENTION, Tokens, Translation
from seq2seq.search import MARGIN, PHRASE, Hypothesis, Request, search

BATCH_TOKENS = 4096  # source tokens searched together
FULL_MEMORY = "Close other programs that use it, or use --device cpu."


class Translator:
    """Safe to share between threads: nothing about a request is kept."""

    def __init__(self, checkpoint: Checkpoint, name: str = "", notice: str = "") -> None:
        self.checkpoint, self.name, self.notice = checkpoint, name, notice
        self.settings, self.views = checkpoint.settings, checkpoint.network.decoder.views

    @cached_property
    def network(self) -> Network:
        return pack(self.checkpoint.network)

    @classmethod
    def load(cls, model: str | Path | None = None, device: str = "auto") -> "Translator":
        """A folder, the name of a bundled model, or "user/repo[@revision]" on the Hub."""
        chosen = choose_device(device)
        name = str(BUNDLED / BUNDLED_NAMES[0] if model is None else model)
        folder, notice = find_model(name)
        if notice:
            logging.getLogger("seq2seq").warning(notice)
        checkpoint = load_checkpoint(folder)
        with explain_full_memory(FULL_MEMORY):
            checkpoint.network.to(chosen)
        return cls(checkpoint, folder.resolve().name if Path(name).expanduser().is_dir() else name, notice)

    def translate(
        self, text: str, beam: int = DEFAULT_BEAM, prefix: str = "", attend: Mapping[int, int] | None = None
    ) -> Translation:
        """Translate a text, one sentence at a time.

        `prefix` is how the output must start. `attend={2: 4}` moves all the attention of output word 2
        onto source word 4. With either, the text is taken as one sentence.
        """
        if not prefix and not attend:
            return self.translate_batch([text], beam)[0]
        source = self.read(text)
        return self.result(source, self.run([self._steer(source, beam, prefix, attend or {})], beam)[0][0])

    def translate_batch(self, sentences: Iterable[str], beam: int = DEFAULT_BEAM) -> list[Translation]:
        results = []
        for result in self.translate_each(sentences, beam):
            if isinstance(result, InputError):
                raise result
            results.append(result)
        return results

    def translate_each(self, texts: Iterable[str], beam: int = DEFAULT_BEAM) -> list[Translation | InputError]:
        """Like `translate_batch`, but a text that is refused gives its error and spoils no other."""
        if isinstance(texts, str):
            raise InputError("This takes a list of sentences. For one text, use translate.")
        read: list[list[Tokens] | InputError] = []
        for text in texts:
            try:
                read.append([self.read(sentence) for sentence in self.sentences(text)])
            except InputError as error:
                read.append(error)
        requests = [Request(source.ids) for each in read if isinstance(each, list) for source in each]
        found = iter(self.run(requests, beam))
        return [
            Translation.join([self.result(source, next(found)[0]) for source in each], self.views)
            if isinstance(each, list)
            else each
            for each in read
        ]

    def hypotheses(
        self, sentence: str, beam: int = DEFAULT_BEAM, prefix: str = "", attend: Mapping[int, int] | None = None
    ) -> list[Translation]:
        """Everything that the beam finishes, best first, with no weak hypothesis dropped early."""
        source = self.read(sentence)
        request = self._steer(source, beam, prefix, attend or {})
        return [self.result(source, each) for each in self.run([request], beam, keep=beam, margin=math.inf)[0]]

    def align(self, source_words: Sequence[str] | str, target_words: Sequence[str] | str) -> Translation:
        """The attention and probabilities of a given translation. Lists are kept as the words they are."""
        source, target = self.read(source_words), self._tokens(target_words, self.checkpoint.target)
        return self.result(source, self.run([Request(source.ids, target.ids)])[0][0], target)

    def trained_on(self, sources: Iterable[str]) -> np.ndarray:
        """For each sentence, whether training saw it, whatever its case and punctuation."""
        asked, seen = fingerprints(map(self.prepare, sources)), self.checkpoint.seen
        return seen.searchsorted(asked, "right") > seen.searchsorted(asked, "left")

    def readable_samples(self, pairs: Iterable[Pair], count: int) -> list[str]:
        """A few sources that this model can read, long enough for a heatmap and short enough to follow."""
        sources = dict.fromkeys(pair.source for pair in pairs)
        samples = []
        for source in sorted(sources, key=lambda source: max(abs(len(source.split()) - 7), 2)):
            with suppress(InputError):
                self.read(source)
                samples.append(source)
            if len(samples) == count:
                break
        return samples

    def prepare(self, text: str) -> str:
        """A text as the corpus was prepared."""
        if not isinstance(text, str):
            raise InputError(f"Expected text, not {type(text).__name__}.")
        if len(text) > limits.TEXT_CHARACTERS:
            raise InputError(
                f"The text has {len(text):,} characters, and the limit is {limits.TEXT_CHARACTERS:,}. "
                "Translate it in parts, or as a file with one sentence a line."
            )
        return tutorial.normalize(text) if self.settings.normalize else tidy(text)

    def sentences(self, text: str) -> list[str]:
        if not self.settings.split_sentences or not self.prepare(text):
            return [text] if self.prepare(text) else []
        sentences = [sentence for line in text.splitlines() for sentence in split_sentences(tidy(line))]
        return [sentence for sentence in sentences if self.prepare(sentence)]

    def read(self, sentence: Sequence[str] | str) -> Tokens:
        """One source sentence, as the model sees it."""
        source = self._tokens(sentence, self.checkpoint.source, calm=True)
        settings = self.settings
        if settings.attention == "position" and len(source.ids) > settings.positions:
            raise InputError(
                f"This model's attention has a fixed length: {settings.positions - 1} {settings.units}, punctuation "
                f"included. The sentence has {len(source.ids) - 1}. Shorten it, or use another model."
            )
        return source

    def run(
        self, requests: Sequence[Request], beam: int = 1, keep: int = 1, margin: float = MARGIN
    ) -> list[list[Hypothesis]]:
        """Search in batches of like length, and give the results back in order."""
        limits.check_beam(beam)
        order = sorted(range(len(requests)), key=lambda index: len(requests[index].source))
        found: dict[int, list[Hypothesis]] = {}
        phrase = PHRASE * (5 if self.settings.units == "characters" else 1)
        while order:
            batch = order[-max(BATCH_TOKENS // len(requests[order[-1]].source) // (1 + beam // 4), 1) :]
            del order[-len(batch) :]
            with explain_full_memory(FULL_MEMORY):
                asked = [requests[index] for index in batch]
                results = search(self.network, asked, beam, keep, margin, self.settings.extra_length, phrase)
            found.update(zip(batch, results, strict=True))
        return [found[index] for index in range(len(requests))]

    def result(self, source: Tokens, hypothesis: Hypothesis, target: Tokens | None = None) -> Translation:
        target = target or Tokens.from_ids(hypothesis.tokens, self.checkpoint.target)
        source_text, text = (" ".join("".join(side.spaced_words[:-1]).split()) for side in (source, target))
        return Translation(
            source_text,
            text,
            source,
            target,
            token_attention=hypothesis.attention,
            token_log_probabilities=np.array(hypothesis.log_probabilities),
            token_alternatives=hypothesis.alternatives,
            cut_off=hypothesis.cut_off,
            edits=hypothesis.edits,
        )

    def _tokens(self, sentence: Sequence[str] | str, vocabulary: Vocabulary, calm: bool = False) -> Tokens:
        if isinstance(sentence, str):
            words = prepared = split_words(self.prepare(sentence))
        else:
            bare = list(sentence[:-1] if len(sentence) and sentence[-1] == END_MARK else sentence)
            prepared = space_words([self.prepare(word) for word in bare])
            words = [" " * spaced.startswith(" ") + word for spaced, word in zip(prepared, bare, strict=True)]
        if not words:
            raise InputError("There is no word here that the model can read. Type a sentence.")
        encoded = [vocabulary.encode_word(word) or [UNKNOWN] for word in prepared]
        if calm:
            encoded = _without_shouting(prepared, encoded, vocabulary)
        tokens = Tokens.from_words(words, encoded, vocabulary)
        if len(words) > limits.SENTENCE_WORDS or len(tokens.ids) > limits.SENTENCE_TOKENS:
            raise InputError(
                f"One sentence has {len(words):,} words in {len(tokens.ids):,} pieces, and the limit is "
                f"{limits.SENTENCE_WORDS} words or {limits.SENTENCE_TOKENS} pieces. Break it up with full stops."
            )
        return tokens

    def _steer(self, source: Tokens, beam: int, prefix: str, attend: Mapping[int, int]) -> Request:
        if attend and not self.views:
            raise InputError(NO_ATTENTION)
        forced = self._tokens(prefix, self.checkpoint.target).ids[:-1] if self.prepare(prefix) else []
        request = Request(source.ids, forced)
        for target_word, source_word in sorted(attend.items()):
            # The words before an edit stay as they were without it.
            before = self.result(source, self.run([request], beam)[0][0]).target
            if target_word not in before.owners or source_word not in source.owners:
                raise InputError(
                    f"Cannot move the attention of output word {target_word} to source word {source_word}: they "
                    f"count from 0 to {before.owners[-1]} and from 0 to {source.owners[-1]}."
                )
            step = before.owners.index(target_word)
            row = np.equal(source.owners, source_word) / source.owners.count(source_word)
            edits = {**request.edits, step: dict.fromkeys(self.views, row)}
            request = Request(source.ids, before.ids[: max(step, len(forced))], edits)
        return request


def _without_shouting(words: Sequence[str], encoded: list[list[int]], vocabulary: Vocabulary) -> list[list[int]]:
    """Words in capitals are read in lower case where the vocabulary knows them better that way."""
    if not any(word.isupper() and len(word) > 2 for word in words):
        return encoded
    lowered = [vocabulary.encode_word(word.lower()) for word in words]

    def cost(tokens: list[int]) -> int:
        return len(tokens) + tokens.count(UNKNOWN)

    if "".join(words).isupper() and len(words) > 2 and sum(map(cost, lowered)) < sum(map(cost, encoded)):
        return lowered
    # Among ordinary words, capitals may be an acronym, which has to come through as it is.
    return [
        lower if word.isupper() and len(word.strip()) > 2 and cost(lower) <= len(word) // 4 < cost(typed) else typed
        for word, lower, typed in zip(words, lowered, encoded, strict=True)
    ]


def find_model(name: str) -> tuple[Path, str]:
    """The folder that holds a model, pulled from the Hub if that is where it is, and any notice about it."""
    path = Path(name).expanduser()
    if name in BUNDLED_NAMES and not (path / CONFIG).exists():
        return BUNDLED / name, ""
    if path.exists():
        return path, ""
    if name.partition("@")[0].count("/") != 1 or name.startswith(("/", ".", "~", "runs/")):
        raise CheckpointError(
            f"There is no folder {name}. Give a checkpoint folder, a Hub repo as USER/NAME, "
            f"or a bundled model: {', '.join(BUNDLED_NAMES)}."
        )
    from seq2seq.hub import pull  # slow to import, and most runs never need it

    return pull(name)
