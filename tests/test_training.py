import errno
import json
import os
import re
import shlex
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
from running import free_port
from toy import ROOT, TINY_FLAGS, letter_pairs, python, toy_pairs, train_tiny, write_pairs

from seq2seq import Translator
from seq2seq.checkpoint import FILES, RESUME, WEIGHTS
from seq2seq.presets import PRESETS
from seq2seq.training.loop import Trainer
from seq2seq.training.resume import load_run

PLAIN = {"untidy": 0, "join": 0, "hide": 0, "garble": 0}
PLAIN_FLAGS = [f"--{name}=0" for name in PLAIN]


@pytest.mark.parametrize("reverse", [False, True], ids=["copy", "reverse"])
@pytest.mark.parametrize("preset", [name for name in PRESETS if name != "tutorial-original"])
def test_every_preset_learns(tmp_path, preset, reverse):
    pairs = letter_pairs(2500, reverse)
    corpus = write_pairs(tmp_path / "letters.tsv", pairs[100:])
    recipe = {"optimizer": "muon", "learning_rate": 0.03, "schedule": "linear", "batch_pairs": 40, "steps": 160}
    settings = {**PLAIN, **recipe, "units": "words", "tutorial_filter": False, "dropout_after": 100}
    translator = Translator.load(train_tiny(corpus, tmp_path / "model", preset, **settings))
    results = translator.translate_batch([source for source, _ in pairs[:100]], beam=1)
    right = [result for result, (_, target) in zip(results, pairs, strict=False) if result.text == target]
    assert len(right) >= (85 if translator.views else 50)
    if translator.settings.guide:  # left to itself, attention may settle a step to one side
        for result in right:
            diagonal = np.arange(len(result.target_words) - 1)
            assert list(result.attention[:-1].argmax(1)) == list(diagonal[::-1] if reverse else diagonal)
    elif translator.views:
        slopes = [
            np.polyfit(range(len(r.attention) - 1), r.attention[:-1] @ range(len(r.attention)), 1)[0] for r in right
        ]
        assert np.mean(slopes) * (-1 if reverse else 1) > 0.1


def test_the_original_recipe_takes_one_pair_a_step(corpus, tmp_path):
    trained = Translator.load(train_tiny(corpus, tmp_path / "model", "tutorial-original", steps=300)).checkpoint
    assert trained.scores["training"]["pairs"] == 300
    assert trained.history["loss"][-1]["loss"] < 2.6  # guessing among its 30 tokens gives 3.4


def test_what_a_run_says_and_leaves(corpus, tmp_path, cli):
    code, out, _ = cli("train", "--data", corpus, "--preset", "tutorial", "--steps", 5, "--out", tmp_path / "m")
    assert code == 0
    for expected in ("Read 672 pairs", "Kept 672", "Counted words: French 26, English 26", "elapsed", "left", "BLEU"):
        assert expected in out
    assert f"app --model {tmp_path / 'm'}" in out
    assert sorted(path.name for path in (tmp_path / "m").iterdir()) == sorted(FILES)
    assert not any(str(corpus.parent).encode() in path.read_bytes() for path in (tmp_path / "m").iterdir())
    assert len(Translator.load(tmp_path / "m").checkpoint.examples) == 672


def test_minutes_fit_the_whole_schedule(corpus, tmp_path):
    trained = Translator.load(train_tiny(corpus, tmp_path / "m", steps=None, minutes=0.03)).checkpoint
    assert trained.scores["training"]["seconds"] > 0.4
    assert trained.history["probes"][-1]["step"] == trained.scores["training"]["steps"] < 500


def test_nothing_is_overwritten_unasked(corpus, tmp_path, cli):
    command = ["train", "--data", corpus, *TINY_FLAGS, "--steps", 2, "--out", tmp_path / "m"]
    cli(*command)
    before = (tmp_path / "m" / WEIGHTS).read_bytes()
    (tmp_path / "m/notes.txt").write_text("mine")
    assert "--overwrite" in cli(*command, "--seed", 2)[2]
    assert (tmp_path / "m" / WEIGHTS).read_bytes() == before
    assert cli(*command, "--seed", 2, "--overwrite")[0] == 0
    assert (tmp_path / "m" / WEIGHTS).read_bytes() != before
    assert (tmp_path / "m/notes.txt").read_text() == "mine"
    assert "holds other files" in cli(*command[:-1], tmp_path, "--overwrite")[2]


@pytest.mark.parametrize(
    ("flags", "toml", "message"),
    [
        (["--hidden-size", "many"], "", "hidden_size"),
        (["--minutes", "nan"], "", "minutes"),
        (["--preset", "bert"], "", "Unknown preset"),
        (["--input-feeding"], "", "input_feeding"),
        (["--private"], "", "--push"),
        ([], "[model]\nhiden_size = 3", "Did you mean hidden_size"),
        ([], "dropout = 2", "dropout = 2"),
        ([], "dropout = ", "not valid"),
        (["--max-length", "2"], "", "max_length"),
    ],
)
def test_bad_settings_are_refused_by_name(corpus, tmp_path, cli, flags, toml, message):
    (tmp_path / "a.toml").write_text(toml)
    code, _, err = cli("train", "--data", corpus, "--config", tmp_path / "a.toml", "--out", tmp_path / "m", *flags)
    assert code == 1 and message in err and not (tmp_path / "m").exists()


def test_replies_longer_than_their_prompts_have_room(tmp_path):
    pairs = [(f"q{number}", f"{number} " + "la di da " * 10) for number in range(30)]
    folder = train_tiny(write_pairs(tmp_path / "a.tsv", pairs), tmp_path / "m", "conversation", units="words")
    assert Translator.load(folder).settings.extra_length > 28


def test_too_few_pairs(tmp_path, cli):
    assert "too few to split" in cli("train", "--data", write_pairs(tmp_path / "a.tsv", toy_pairs()[:6]))[2]


def before_step(monkeypatch, number, act):
    step = Trainer.step

    def patched(self, *arguments):
        if self.run.progress.steps == number:
            act(self)
        return step(self, *arguments)

    monkeypatch.setattr(Trainer, "step", patched)


@pytest.mark.parametrize("flags", [[], ["--precision", "bf16", "--teacher-forcing", "0.5", "--units", "characters"]])
def test_resumed_equals_uninterrupted(corpus, tmp_path, cli, monkeypatch, flags):
    command = ["train", "--data", corpus, *TINY_FLAGS, "--steps", 12, "--dropout-after", 0.1, *flags, "--out"]
    cli(*command, tmp_path / "whole")
    before_step(monkeypatch, 6, lambda _: signal.raise_signal(signal.SIGINT))
    code, _, err = cli(*command, tmp_path / "parts")
    assert code == 130 and "--resume" in err and load_run(tmp_path / "parts").progress.steps == 7
    assert "steps = 12" in cli("train", "--resume", "--out", tmp_path / "parts", "--steps", 99)[2]
    other = write_pairs(tmp_path / "other.tsv", toy_pairs()[:99])
    assert "not the pairs" in cli("train", "--resume", "--out", tmp_path / "parts", "--data", other)[2]
    assert cli(*command, tmp_path / "parts", "--resume")[0] == 0
    whole, parts = (Translator.load(tmp_path / name).checkpoint.network for name in ("whole", "parts"))
    torch.testing.assert_close(whole.state_dict(), parts.state_dict(), atol=0, rtol=0)
    assert "finished" in cli("train", "--resume", "--out", tmp_path / "parts")[2]


def test_a_killed_run_goes_on_with_the_time_it_had_left(corpus, tmp_path, cli):
    folder, flags = tmp_path / "m", ["--data", corpus, *TINY_FLAGS, "--minutes", "0.15", "--save-seconds", "0.01"]
    process = subprocess.Popen([sys.executable, "train.py", *flags, "--out", folder], cwd=ROOT)
    while not (folder / RESUME).exists():
        assert process.poll() is None
        time.sleep(0.05)
    time.sleep(1)
    process.kill()
    process.wait()
    assert Translator.load(folder).translate("Je suis sur le lit.").target_words
    stopped = load_run(folder).progress
    assert 0 < stopped.seconds < stopped.allowed_seconds
    assert f"from step {stopped.steps}" in cli("train", "--resume", "--out", folder)[1]
    last = json.loads((folder / "scores.json").read_text())["training"]
    assert last["steps"] > stopped.steps and last["seconds"] == pytest.approx(stopped.allowed_seconds, abs=1.5)


@pytest.mark.parametrize("fault", ["full disk", "not finite"])
def test_a_fault_keeps_the_last_good_checkpoint(corpus, tmp_path, cli, monkeypatch, fault):
    def no_space(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def spoil(trainer):
        if fault == "full disk":
            monkeypatch.setattr(os, "fsync", no_space)
        else:
            trainer.updater.working.output.bias.data[5] = torch.nan

    before_step(monkeypatch, 4, spoil)
    flags = ["--data", corpus, *TINY_FLAGS, "--steps", 9, "--save-seconds", 1e-9]
    code, _, err = cli("train", *flags, "--out", tmp_path / "m")
    assert code == 1 and ("No space left" if fault == "full disk" else "not finite") in err
    run = load_run(tmp_path / "m")
    assert run.progress.steps == 4 and all(w.isfinite().all() for w in run.checkpoint.network.parameters())
    assert not list((tmp_path / "m").glob(".*"))


def test_two_processes_equal_one_with_twice_the_batch(corpus, tmp_path, cli):
    flags = ["--data", corpus, *TINY_FLAGS, *PLAIN_FLAGS, "--steps=8", "--optimizer=sgd", "--learning-rate=0.5"]
    torchrun = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    done = python(
        *torchrun,
        f"--master-port={free_port()}",
        *["train.py", *flags, "--batch-pairs=7", "--device=cpu", "--out", tmp_path / "two"],
    )
    assert done.returncode == 0 and done.stdout.count("Validation") == 1
    cli("train", *flags, "--batch-pairs=14", "--device=cpu", "--out", tmp_path / "one")
    one, two = (Translator.load(tmp_path / name).checkpoint.network for name in ("one", "two"))
    torch.testing.assert_close(one.state_dict(), two.state_dict(), atol=1e-3, rtol=2e-3)


def test_the_recipes_in_the_docs(tmp_path, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_pairs(tmp_path / "fra.txt", [pair[::-1] for pair in toy_pairs()], header="")
    write_pairs(tmp_path / "deu.txt", letter_pairs(200, False), header="")
    write_pairs(tmp_path / "chat.tsv", toy_pairs(), header="prompt\treply")
    (tmp_path / "glove.txt").write_text("".join(f"{word}{' 0.5 -1' * 50}\n" for word in ("cat", "dog", "zebra")))
    page = (ROOT / "docs/tutorial.md").read_text("utf-8").partition("## Exercises")[2].replace("\\\n", "")
    for recipe in re.findall(r"^python train\.py (.*)", page, re.MULTILINE):
        code, _, err = cli("train", *shlex.split(recipe), "--steps=2", "--validation-pairs=2", "--batch-tokens=50")
        assert code == 0, err
    runs = {path.name: Translator.load(path).checkpoint for path in (tmp_path / "runs").iterdir()}

    def languages(name):
        return runs[name].settings.source_language, runs[name].settings.target_language

    assert languages("eng-fra") == ("English", "French") and runs["eng-fra"].examples[0].source.startswith("I am")
    assert languages("deu-eng") == ("German", "English") and runs["deu-eng"].data["training_pairs"] > 190
    assert languages("chat") == ("Prompt", "Reply")
    cat = runs["vectors"].network.decoder.embedding.weight[runs["vectors"].target.ids["cat"]]
    assert torch.cosine_similarity(cat, torch.tensor([0.5, -1] * 50), dim=0) > 0.95
    assert runs["deep"].network.encoder.depth == 3
    assert languages("autoencoder") == ("French", "French") and languages("new-decoder") == ("French", "English")
    encoders = [runs[name].network.encoder.state_dict() for name in ("autoencoder", "new-decoder")]
    torch.testing.assert_close(*encoders, atol=0, rtol=0)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_model_from_the_gpu_agrees_on_the_cpu(corpus, tmp_path, cli):
    assert cli("train", "--data", corpus, "--steps", 100, "--device", "cuda", "--out", tmp_path / "m")[0] == 0
    on_gpu, on_cpu = (Translator.load(tmp_path / "m", d).translate("Il est sur le sac gris.") for d in ("cuda", "cpu"))
    assert on_gpu.text == on_cpu.text == "He is on the gray bag."
    np.testing.assert_allclose(on_gpu.attention, on_cpu.attention, atol=1e-2)
