"""From files of pairs to an untrained checkpoint."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from random import Random

import numpy as np
import torch

from seq2seq.checkpoint import Checkpoint, load_checkpoint
from seq2seq.config import Settings
from seq2seq.data import tutorial
from seq2seq.data.augment import untidy
from seq2seq.data.batches import longest_source
from seq2seq.data.corpus import Corpus, read_corpus
from seq2seq.data.pair import Pair, fingerprints
from seq2seq.data.split import split_pairs
from seq2seq.data.text import tidy
from seq2seq.data.vectors import load_vectors, read_vectors
from seq2seq.data.vocabulary import MARKS, Subwords, Vocabulary, Words
from seq2seq.errors import CorpusError, SettingsError
from seq2seq.model.network import Network

MOST_EXAMPLES, SAMPLE_EXAMPLES = 20_000, 200
SUBWORD_SAMPLE = 200_000
ENCODER_SETTINGS = (
    *("units", "normalize", "cell", "embedding_size", "hidden_size", "encoder_layers"),
    *("bidirectional", "reverse_source", "residual", "tie_embeddings"),
)

Say = Callable[[str], None]


@dataclass(frozen=True)
class DataSource:
    """Where the pairs are, and how to read them."""

    places: list[str]
    reverse: bool | None = None
    columns: list[str] | None = None
    encoding: str = "utf-8"
    credit: str = ""
    examples: str | None = None  # pairs for the page, in place of the corpus's own
    examples_credit: str = ""

    def read(self) -> Corpus:
        return read_corpus(self.places, self.reverse, self.columns, self.encoding)


@dataclass(frozen=True)
class Data:
    corpus: Corpus
    training: list[Pair]
    validation: list[Pair]


def load_data(source: DataSource, settings: Settings, say: Say) -> Data:
    corpus = source.read()
    say("\n".join([f"Read {len(corpus.pairs):,} pairs from {corpus.name}", *corpus.report()]))
    corpus.credit = source.credit or corpus.credit
    if settings.tutorial_filter:
        corpus.pairs = [pair for pair in corpus.pairs if tutorial.passes_filter(*pair[:2], corpus.languages[0])]
        if not corpus.pairs:
            raise CorpusError("No pair passes the tutorial's filter. Add --no-tutorial-filter to train on them all.")
    corpus.orient(settings.swap, settings.autoencode)
    pairs = corpus.pairs
    if settings.normalize:
        pairs = [Pair(tutorial.normalize(p.source), tutorial.normalize(p.target), p.credit) for p in pairs]
        pairs = [pair for pair in pairs if pair.source and pair.target]
    training, validation = split_pairs(pairs, settings.validation_pairs)
    say(f"Kept {len(pairs):,} pairs: {len(training):,} for training and {len(validation):,} for validation")
    return Data(corpus, training, validation)


def new_checkpoint(source: DataSource, data: Data, settings: Settings, say: Say) -> Checkpoint:
    corpus = data.corpus
    languages = {
        "source_language": settings.source_language or corpus.languages[0] or "Source",
        "target_language": settings.target_language or corpus.languages[1] or "Target",
    }
    settings = settings.model_copy(update=languages)
    donor = _donor(settings)
    vocabularies = _learn_vocabularies(data.training, settings)
    if donor:
        vocabularies = donor.source, vocabularies[1]
    if settings.shared_vocabulary:
        say(f"Learned {len(vocabularies[1]):,} {settings.units}, shared by {' and '.join(languages.values())}")
    else:
        counted = zip(languages.values(), vocabularies, strict=True)
        say("Counted words: " + ", ".join(f"{name} {len(words) - len(MARKS):,}" for name, words in counted))
    _report_long_pairs(data.training, vocabularies, settings, say)

    # Replies, unlike translations, can be far longer than what they answer.
    sample = data.training[:: 1 + len(data.training) // 2000]
    extras = [len(vocabularies[1].encode(p.target)) - 2 * len(vocabularies[0].encode(p.source)) for p in sample]
    extra_length = max(settings.extra_length, min(int(np.quantile(extras, 0.995)) + 4, settings.max_length))
    settings = settings.model_copy(update={"extra_length": extra_length})

    torch.manual_seed(settings.seed)
    network = Network(settings, *map(len, vocabularies))
    if donor:
        network.encoder.load_state_dict(donor.network.encoder.state_dict())
    places = settings.source_vectors, settings.target_vectors
    embeddings = network.encoder.embedding, network.decoder.embedding
    for place, words, embedding in zip(places, vocabularies, embeddings, strict=True):
        if place and isinstance(words, Words):
            vectors = read_vectors(
                place, words, tutorial.normalize if settings.normalize else tidy, settings.embedding_size
            )
            load_vectors(embedding, vectors)
            say(f"Found vectors for {len(vectors):,} of {len(words.counts):,} words in {place}")

    facts = {
        "name": corpus.name,
        "credit": corpus.credit,
        "training_pairs": len(data.training),
        "validation_pairs": len(data.validation),
        "examples_credit": source.examples_credit if source.examples else corpus.credit,
    }
    seen = np.unique(fingerprints(pair.source for pair in data.training))
    return Checkpoint(
        settings.without_folders(), network, *vocabularies, facts, _examples(source, data, settings), seen
    )


def _learn_vocabularies(pairs: list[Pair], settings: Settings) -> tuple[Vocabulary, Vocabulary]:
    if settings.units != "words":
        pairs = pairs[:: 1 + len(pairs) // SUBWORD_SAMPLE]
    random = Random(0)
    sources = (untidy(pair.source, random) if random.random() < settings.untidy else pair.source for pair in pairs)
    targets = (pair.target for pair in pairs)
    if settings.units == "words":
        return Words.learn(sources, settings.min_count), Words.learn(targets, settings.min_count)
    shared = Subwords.learn([*sources, *targets], settings.vocabulary_size, settings.units == "characters")
    return shared, shared


def _report_long_pairs(
    pairs: list[Pair], vocabularies: tuple[Vocabulary, Vocabulary], settings: Settings, say: Say
) -> None:
    limits = longest_source(settings), settings.max_length
    # A token is at least a byte, so most sentences need no tokenizing to be known short enough.
    too_long = sum(
        any(
            len(pair[side].encode()) + 2 > limits[side] and len(vocabularies[side].encode(pair[side])) > limits[side]
            for side in (0, 1)
        )
        for pair in pairs
    )
    names = "positions and max_length" if settings.attention == "position" else "max_length"
    if too_long == len(pairs):
        raise CorpusError(f"Every pair is longer than this model takes ({min(limits)} tokens). Raise {names}.")
    if too_long:
        say(f"Leaving out {too_long:,} pairs longer than this model takes ({min(limits)} tokens; see {names})")


def _donor(settings: Settings) -> Checkpoint | None:
    if not settings.encoder_from:
        return None
    donor = load_checkpoint(Path(settings.encoder_from).expanduser())
    theirs = {name: getattr(donor.settings, name) for name in ENCODER_SETTINGS}
    if differing := [f"{name} = {value}" for name, value in theirs.items() if value != getattr(settings, name)]:
        raise SettingsError(f"The encoder in encoder_from has {', '.join(differing)}. Use the same settings.")
    return donor


def _examples(source: DataSource, data: Data, settings: Settings) -> list[Pair]:
    """The pairs that pass the tutorial's filter or, in a corpus with few of those, a sample."""
    if source.examples:
        chosen = read_corpus([source.examples], source.reverse, encoding=source.encoding)
        chosen.orient(settings.swap, settings.autoencode)
        return chosen.pairs
    pairs = data.corpus.pairs
    passing = (pair for pair in pairs if tutorial.passes_filter(*pair[:2], data.corpus.languages[0]))
    examples = list(islice(passing, MOST_EXAMPLES))
    return examples if len(examples) >= 10 else pairs[:: 1 + len(pairs) // SAMPLE_EXAMPLES]
