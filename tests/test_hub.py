import ast
import os
import re
import shlex
import shutil
import time

import pytest
from fake_hub import READ_TOKEN, TOKEN, Repo
from gradio_client import Client
from running import drawn, running_app
from toy import ROOT, TINY_FLAGS, python, train_tiny

from seq2seq import Translator
from seq2seq import hub as client
from seq2seq.checkpoint import FILES, RESUME, WEIGHTS
from seq2seq.errors import CheckpointError, HubError

SENTENCE = "Elle est sous le livre vert."
FAULTS = {"down": "cannot be reached", "slow": "no usable answer", 401: "401", 404: "404", 429: "429", 500: "500"}


@pytest.fixture
def impatient(monkeypatch):
    for name in ("ANSWER_SECONDS", "STALL_SECONDS", "UPLOAD_SECONDS"):
        monkeypatch.setattr(client, name, 1)
    monkeypatch.setattr(client, "UPLOAD_BYTES_A_SECOND", 1e9)


def test_train_push_pull_and_translate_in_the_browser(hub, corpus, tmp_path, visit):
    done = python("train.py", "--data", corpus, *TINY_FLAGS, "--steps", 150, "--out", tmp_path / "toy", "--push")
    assert done.returncode == 0 and f"{hub.url}/learner/seq2seq-toy" in done.stdout
    repo = hub.repos["models/learner/seq2seq-toy"]
    assert len(repo.commits) == 1 and sorted(repo.files) == sorted(FILES)
    assert b"--model learner/seq2seq-toy" in repo.files["README.md"]
    with running_app("--model", "learner/seq2seq-toy") as app:
        page = visit(app.url, q=SENTENCE)
        assert page.inner_text("#translation") == "She is under the green book."
        assert drawn(page) == Translator.load(tmp_path / "toy").translate(SENTENCE).to_dict()["attention"]


def test_only_the_checkpoints_own_files_are_pushed(hub, tiny, tmp_path):
    folder = shutil.copytree(tiny, tmp_path / "copy")
    for name in (RESUME, "corpus.tsv", ".env"):
        (folder / name).write_text("private")
    client.push(folder, "model", private=True)
    assert hub.repos["models/learner/model"].private
    assert sorted(hub.repos["models/learner/model"].files) == sorted(FILES)


@pytest.mark.parametrize(
    ("token", "flags", "message"),
    [
        ("", [], "hf auth login"),
        ("hf_wrongSecret", [], "401"),
        (READ_TOKEN, [], "can only read"),
        (TOKEN, ["not a/repo name"], "not a repo name"),
        (TOKEN, ["someone-else/model"], "cannot write"),
        (TOKEN, ["learner/public", "--private"], "already public"),
    ],
)
def test_a_push_that_cannot_work_is_refused_before_training(
    hub, corpus, tmp_path, cli, monkeypatch, token, flags, message
):
    hub.repos["models/learner/public"] = Repo()
    monkeypatch.setenv("HF_TOKEN", token)
    code, out, err = cli("train", "--data", corpus, "--out", tmp_path / "m", "--push", *flags)
    assert code == 1 and message in err and "Secret" not in err and not out


def test_a_failed_upload_gives_the_command_that_retries(hub, corpus, tmp_path, cli):
    hub.fault = "/commit/", 500
    code, _, err = cli("train", "--data", corpus, *TINY_FLAGS, "--steps", 2, "--out", tmp_path / "my model", "--push")
    assert code == 1
    hub.fault = None
    assert cli(*shlex.split(err.partition("Retry with: python -m seq2seq")[2]))[0] == 0
    assert len(hub.repos["models/learner/seq2seq-my-model"].commits) == 1


@pytest.mark.parametrize("fault", [*FAULTS, "drop", 400])
def test_faults_on_push(hub, tiny, cli, impatient, fault):
    hub.fault = "/commit/", fault
    code, out, err = cli("push", tiny, "model")
    assert code == 1 and FAULTS.get(fault, "Cannot push") in err and TOKEN not in out + err
    assert not hub.repos["models/learner/model"].commits


@pytest.mark.parametrize("fault", FAULTS)
def test_faults_on_pull(hub, tiny, impatient, fault):
    name = client.push(tiny, "model")
    hub.fault = "", fault
    began = time.monotonic()
    with pytest.raises(HubError, match=f"{FAULTS[fault]}|no usable answer"):
        Translator.load(name)
    assert time.monotonic() - began < 15  # left alone, the client would retry for longer
    hub.fault = None
    expected = Translator.load(name).translate(SENTENCE).text
    hub.fault = "", fault
    stale = Translator.load(name)
    assert stale.translate(SENTENCE).text == expected and "last whole copy" in stale.notice


def test_revisions_and_an_update_dropped_half_way(hub, tiny, corpus, tmp_path, impatient):
    name = client.push(tiny, "model")
    Translator.load(name)
    client.push(train_tiny(corpus, tmp_path / "newer", seed=7), name)
    hub.fault = f"GET .*/{WEIGHTS}", "drop"
    stale = Translator.load(name)
    assert stale.settings.seed == 1 and stale.notice
    hub.fault = None
    time.sleep(1.5)  # the abandoned download holds the cache's lock until its next try
    assert Translator.load(name).settings.seed == 7
    assert Translator.load(f"{name}@{next(iter(hub.repos[f'models/{name}'].commits))}").settings.seed == 1
    with pytest.raises(HubError, match="no such revision"):
        Translator.load(f"{name}@nope")


def test_a_cache_cut_short_is_fetched_again(hub, tiny):
    name = client.push(tiny, "model")
    weights = (client.pull(name)[0] / WEIGHTS).resolve()
    weights.chmod(0o644)
    os.truncate(weights, 100)
    hub.fault = "", "down"
    with pytest.raises(HubError, match="cannot be reached"):
        Translator.load(name)
    hub.fault = None
    assert Translator.load(name).translate(SENTENCE).text == "She is under the green book."


def test_someone_elses_kind_of_model(hub):
    hub.repos["models/learner/bert"] = Repo(commits={"a" * 40: {"config.json": b'{"model_type": "bert"}'}})
    with pytest.raises(CheckpointError, match="not a seq2seq-attention checkpoint"):
        Translator.load("learner/bert")


def test_deploy_then_start_exactly_what_arrived(hub, tiny, tmp_path, cli, monkeypatch):
    private = client.push(tiny, "hidden", private=True)
    assert "--token-from" in cli("deploy", "learner/demo", "--model", private)[2]
    assert "spaces/learner/demo" not in hub.repos
    monkeypatch.setenv("READER", READ_TOKEN)
    code, out, _ = cli("deploy", "learner/demo", "--model", private, tiny, "--token-from", "READER")
    space = hub.repos["spaces/learner/demo"]
    assert code == 0 and f"{hub.url}/spaces/learner/demo" in out
    assert (len(space.commits), space.hardware, space.secrets) == (1, "zero-a10g", {"HF_TOKEN": READ_TOKEN})
    assert not any(b"Secret1234" in content or b"Secret5678" in content for content in space.files.values())
    assert not re.search(r"gradio|spaces|torch.*\d|pydantic.*\d", space.files["requirements.txt"].decode())
    assert 'python_version: "3.12.12"' in space.files["README.md"].decode()

    for name, content in space.files.items():
        (tmp_path / "space" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "space" / name).write_bytes(content)
    variables = {"SPACE_ID": "learner/demo", "GRADIO_SERVER_NAME": "127.0.0.1", **space.secrets}
    with running_app(cwd=tmp_path / "space", env=variables) as app:
        for model in (private, "tiny"):
            answer = Client(app.url, verbose=False).predict(SENTENCE, model=model, api_name="/translate")
            assert answer["text"] == "She is under the green book."
        assert READ_TOKEN not in app.log.read_text()


def test_deploying_again(hub, tiny, cli):
    assert "--hardware zero-a10g" in cli("deploy", "demo", "--model", tiny, "--hardware", "cpu-basic")[2]
    cli("deploy", "demo", "--model", tiny)
    assert "already public" in cli("deploy", "demo", "--private")[2]
    assert cli("deploy", "demo", "--model", "tutorial", "--hardware", "t4-small")[0] == 0
    space = hub.repos["spaces/learner/demo"]
    assert {name.split("/")[1] for name in space.files if name.startswith("checkpoints/")} == {"tutorial"}
    assert (len(space.commits), space.hardware) == (2, "t4-small")


def test_the_root_is_a_space_too():
    front = dict(line.split(": ") for line in (ROOT / "README.md").read_text("utf-8").split("---")[1].split("\n")[1:-1])
    assert front["sdk"] == "gradio" and (ROOT / front["app_file"]).exists()
    assert ast.literal_eval(front["python_version"]) in ("3.10.13", "3.12.12")
