import json
import shutil

import pytest

from seq2seq import Translator
from seq2seq.checkpoint import BUNDLED, BUNDLED_NAMES, CARD, CONFIG, FILES, LOSS_PLOT, WEIGHTS
from seq2seq.errors import CheckpointError


@pytest.fixture
def copy(tiny, tmp_path):
    return shutil.copytree(tiny, tmp_path / "copy")


@pytest.mark.parametrize("name", [name for name in FILES if name not in (CARD, LOSS_PLOT)])
def test_a_file_cut_short_or_missing(copy, name):
    (copy / name).write_bytes((copy / name).read_bytes()[:30])
    with pytest.raises(CheckpointError, match=f"damaged \\({name}"):
        Translator.load(copy)
    (copy / name).unlink()
    with pytest.raises(CheckpointError, match=name):
        Translator.load(copy)


def test_one_changed_bit(copy):
    content = bytearray((copy / WEIGHTS).read_bytes())
    content[-9] ^= 1
    (copy / WEIGHTS).write_bytes(content)
    with pytest.raises(CheckpointError, match="checksum"):
        Translator.load(copy)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format": "bert"}, "not a seq2seq-attention"), ({"version": 99}, "Upgrade"), ({"settings": {}}, "do not fit")],
)
def test_foreign_newer_and_mismatched(copy, change, message):
    (copy / CONFIG).write_text(json.dumps(json.loads((copy / CONFIG).read_text()) | change))
    with pytest.raises(CheckpointError, match=message):
        Translator.load(copy)


def test_no_such_folder():
    with pytest.raises(CheckpointError, match="no folder"):
        Translator.load("runs/nowhere")


def test_an_unzipped_corpus_does_not_hide_the_bundled_model(tmp_path, monkeypatch):
    (tmp_path / "fra-eng").mkdir()
    monkeypatch.chdir(tmp_path)
    assert Translator.load("fra-eng").name == Translator.load().name == "fra-eng"


def test_the_bundled_models_are_whole_and_within_their_budget():
    for name in BUNDLED_NAMES:
        checkpoint = Translator.load(name).checkpoint
        assert checkpoint.scores and checkpoint.history["probes"]
        assert "model-written" in checkpoint.data["examples_credit"]
    assert sum(path.stat().st_size for path in BUNDLED.rglob("*") if path.is_file()) < 40e6
