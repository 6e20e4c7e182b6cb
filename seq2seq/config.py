"""Every setting, with its type, range and meaning. The defaults are the default recipe."""

import difflib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from seq2seq.errors import SettingsError


def setting(default: Any, description: str, **bounds: Any) -> Any:
    return Field(default, description=description, **bounds)


def share(default: float, description: str) -> Any:
    return setting(default, description, ge=0, le=1)


class Group(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class DataSettings(Group):
    source_language: str = setting("", "name of the source language; else taken from the corpus", max_length=40)
    target_language: str = setting("", "name of the target language; else taken from the corpus", max_length=40)
    swap: bool = setting(False, "train the other direction: swap each pair after reading it")
    autoencode: bool = setting(False, "train to write the source sentence itself")
    normalize: bool = setting(False, "the tutorial's normalisation: lower case, no accents, only a-z . ! ?")
    tutorial_filter: bool = setting(False, "keep only the pairs that pass the tutorial's filter")
    split_sentences: bool = setting(True, "translate a text one sentence at a time")
    units: Literal["subwords", "words", "characters"] = setting("subwords", "what one token is")
    vocabulary_size: int = setting(6000, "most subwords, shared by both languages", ge=300, le=100_000)
    min_count: int = setting(1, "words seen less often become the unknown mark", ge=1)
    max_length: int = setting(200, "pairs with more tokens on a side are left out", ge=2, le=1000)
    extra_length: int = setting(12, "an output is cut off at twice its source's tokens plus this", ge=1, le=1000)
    validation_pairs: int = setting(1500, "pairs held out, at most a tenth of the corpus", ge=1)
    untidy: float = share(0.25, "share of sources retyped without accents, capitals or punctuation")
    rename: float = share(0.5, "chance that a name or number on both sides is replaced by an invented one")
    join: float = share(0.04, "pairs made by joining two to four others, as a share of all pairs")


class ModelSettings(Group):
    cell: Literal["gru", "lstm"] = setting("lstm", "the recurrent unit")
    embedding_size: int = setting(256, "width of a token's embedding", ge=2, le=4096)
    hidden_size: int = setting(256, "width of the recurrent state", ge=2, le=4096)
    encoder_layers: int = setting(2, "recurrent layers in the encoder", ge=1, le=32)
    decoder_layers: int = setting(1, "recurrent layers in the decoder; double wiring adds one below", ge=1, le=32)
    bidirectional: bool = setting(True, "read the source both ways, each with half the hidden size")
    reverse_source: bool = setting(False, "read the source from its last word to its first")
    wiring: Literal["double", "tutorial", "bahdanau", "luong"] = setting("double", "where attention sits")
    attention: Literal["none", "position", "additive", "dot", "general", "concat"] = setting(
        "general", "how source positions are scored"
    )
    input_feeding: bool = setting(False, "feed each attentional vector to the next step (luong wiring)")
    window: Literal["global", "monotonic", "predicted"] = setting("global", "which positions attention may see")
    window_size: int = setting(5, "positions on each side of a local window's centre", ge=1, le=1000)
    positions: int = setting(10, "source positions of position attention, end mark included", ge=2, le=1000)
    residual: bool = setting(True, "a skip connection and layer norm around each recurrent layer")
    readout: bool = setting(True, "a tanh layer before the output layer (always on in luong and double wiring)")
    tie_embeddings: bool = setting(True, "use the target embedding as the output layer")
    copy_source: bool = setting(True, "let attention raise the score of the token it looks at (not for words)")
    dropout: float = setting(0.1, "dropout between layers and before the output layer", ge=0, lt=1)
    embedding_dropout: float = setting(0.1, "dropout on the embedded previous word", ge=0, lt=1)


class TrainingSettings(Group):
    minutes: float | None = setting(None, "fit the whole run into this time", gt=0)
    steps: int | None = setting(None, "stop after this many updates", ge=1)
    epochs: float | None = setting(None, "passes over the pairs; with no budget, 10 (at least 500 steps)", gt=0)
    batch_tokens: int = setting(1500, "target tokens in a batch; 8 times as many on CUDA", ge=1)
    batch_pairs: int | None = setting(None, "pairs in a batch, in place of batch_tokens", ge=1)
    optimizer: Literal["muon", "adamw", "sgd"] = setting("muon", "muon leaves embeddings and biases to AdamW")
    learning_rate: float = setting(0.018, "the peak rate", gt=0)
    schedule: Literal["linear", "constant"] = setting("linear", "linear warms up, then decays to zero")
    weight_decay: float = setting(0.02, "decoupled weight decay on matrices", ge=0)
    clip: float = setting(1.0, "largest gradient norm; 0 for no clipping", ge=0)
    loss_per: Literal["token", "pair"] = setting("token", "what the summed loss is divided by")
    label_smoothing: float = setting(0.1, "probability spread over all tokens", ge=0, lt=1)
    teacher_forcing: float = share(1.0, "share of steps on which the decoder reads the reference")
    dropout_after: float = setting(1.0, "epochs before dropout starts: nothing overfits in the first", ge=0)
    hide: float = share(0.01, "share of source tokens hidden behind the unknown mark")
    garble: float = share(0.02, "share of the decoder's inputs replaced by a random token")
    guide: float = setting(0.3, "weight of the loss that draws attention toward word links", ge=0)
    precision: Literal["auto", "fp32", "bf16"] = setting("auto", "auto takes bf16 where the hardware has it")
    source_vectors: str | None = setting(None, "word2vec or GloVe text file for the source embedding")
    target_vectors: str | None = setting(None, "word2vec or GloVe text file for the target embedding")
    encoder_from: str | None = setting(None, "checkpoint folder whose encoder and source vocabulary to start from")
    freeze_encoder: bool = setting(False, "train only the decoder")
    save_seconds: float = setting(45, "time between checkpoints", gt=0)
    seed: int = setting(1, "seeds the weights, the batches and dropout", ge=0, lt=2**31)


class Settings(TrainingSettings, ModelSettings, DataSettings):
    @property
    def shared_vocabulary(self) -> bool:
        return self.units != "words"

    def without_folders(self) -> "Settings":
        """A checkpoint may be published, and the folders of its inputs are nobody else's business."""
        paths = {name: getattr(self, name) for name in ("source_vectors", "target_vectors", "encoder_from")}
        return self.model_copy(update={name: Path(path).resolve().name for name, path in paths.items() if path})

    def conflicts(self) -> list[str]:
        """What is wrong with these settings taken together."""
        has_readout = self.readout or (self.attention != "none" and self.wiring in ("luong", "double"))
        rules = {
            "hidden_size must be even in a bidirectional encoder": self.bidirectional and self.hidden_size % 2,
            "input_feeding needs attention and wiring = luong": self.input_feeding
            and (self.wiring != "luong" or self.attention == "none"),
            "a local window needs attention": self.window != "global" and self.attention == "none",
            "tie_embeddings needs readout, or embedding_size equal to hidden_size": self.tie_embeddings
            and not has_readout
            and self.embedding_size != self.hidden_size,
            "freeze_encoder needs encoder_from": self.freeze_encoder and not self.encoder_from,
            "source_vectors and target_vectors need units = words": self.units != "words"
            and (self.source_vectors or self.target_vectors),
        }
        return [message for message, broken in rules.items() if broken]


def make_settings(values: Mapping[str, Any]) -> Settings:
    """Check the values, and refuse any bad one by name."""
    try:
        settings = Settings.model_validate(values)
    except ValidationError as error:
        raise SettingsError(" ".join(_explain(problem) for problem in error.errors())) from None
    if conflicts := settings.conflicts():
        raise SettingsError(f"Bad settings: {'; '.join(conflicts)}.")
    return settings


def _explain(problem: Mapping[str, Any]) -> str:
    name = ".".join(map(str, problem["loc"]))
    if problem["type"] != "extra_forbidden":
        return f"Bad setting {name} = {problem['input']!r}: {problem['msg']}."
    close = difflib.get_close_matches(name, Settings.model_fields, n=1)
    return f"Unknown setting {name}. " + (f"Did you mean {close[0]}?" if close else "`train --help` lists them all.")
