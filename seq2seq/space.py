"""Deploying the page as a Hugging Face Space."""

import os
import re
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

from seq2seq import hub
from seq2seq.checkpoint import BUNDLED, BUNDLED_FOLDERS, BUNDLED_NAMES, FILES, FORMAT, load_checkpoint
from seq2seq.errors import HubError
from seq2seq.translator import find_model

PACKAGE = Path(__file__).parent
PYTHON = "3.12.12"  # one of the two that ZeroGPU runs
FREE_HARDWARE = "zero-a10g"
SOURCE_FILES = (".py", ".js", ".css", ".html", ".svg")

APP = """import sys

from seq2seq.cli import main

sys.exit(main({arguments!r}))
"""
README = """---
title: Seq2seq attention
emoji: 🔦
colorFrom: blue
colorTo: indigo
sdk: gradio
sdk_version: "{gradio}"
python_version: "{python}"
app_file: app.py
short_description: Translate a sentence and watch attention work
---

A recurrent encoder and attention decoder that you can take apart in the browser, deployed with {name}.
Each model's card credits its data.
"""


def deploy(
    space: str, models: Sequence[str], private: bool = False, hardware: str | None = None, token_from: str | None = None
) -> str:
    """Create or update a Space in one commit. Returns its address."""
    token = os.environ.get(token_from, "").strip() if token_from else None
    if token == "":
        raise HubError("The variable that --token-from names is not set. Give a variable's name, not the token itself.")
    space = hub.check_access(space, private, "space")
    files, remote = space_files(models)
    if not token and (hidden := [name for name in remote if hub.is_private(name.partition("@")[0])]):
        raise HubError(
            f"{hidden[0]} is private, so the Space needs a token to pull it. Make one that can only read it, "
            "put it in an environment variable, and add --token-from VARIABLE."
        )
    if hub.is_private(space, "space") is None:
        _create(space, private, hardware)
    elif hardware:
        hub.set_hardware(space, hardware)
    if token:  # before the commit, which starts the build
        hub.set_secret(space, "HF_TOKEN", token)
    hub.commit(space, files, "Deploy the page", "space", own=("seq2seq/", "checkpoints/"))
    return hub.address(space, "space")


def _create(space: str, private: bool, hardware: str | None) -> None:
    try:
        hub.create(space, private, "space", space_sdk="gradio", space_hardware=hardware)
    except hub.Refusal as error:
        if error.status != 402 or hardware == FREE_HARDWARE:
            raise
        if hardware:
            raise HubError(f"{error} A free account can use --hardware {FREE_HARDWARE}.") from None
        hub.create(space, private, "space", space_sdk="gradio", space_hardware=FREE_HARDWARE)


def space_files(models: Sequence[str]) -> tuple[dict[str, bytes], list[str]]:
    """Every file of the Space by name, and the models that it will pull from the Hub."""
    sources = (path for path in sorted(PACKAGE.rglob("*")) if path.suffix in SOURCE_FILES)
    files = {
        f"seq2seq/{p.relative_to(PACKAGE).as_posix()}": p.read_bytes() for p in sources if BUNDLED not in p.parents
    }
    names, remote = [], []
    for model in models or BUNDLED_FOLDERS:
        folder = find_model(model)[0]
        load_checkpoint(folder)
        if model in BUNDLED_NAMES or Path(model).expanduser().is_dir():
            place = f"checkpoints/{folder.resolve().name}"
            while place in names:
                place += "-2"
            files |= {f"{place}/{name}": (folder / name).read_bytes() for name in FILES if (folder / name).exists()}
            names.append(place)
        else:
            names.append(model)
            remote.append(model)
    files["app.py"] = APP.format(arguments=["app", "--model", *names]).encode()
    files["README.md"] = README.format(gradio=metadata.version("gradio"), python=PYTHON, name=FORMAT).encode()
    files["requirements.txt"] = "".join(f"{line}\n" for line in _requirements()).encode()
    return files, remote


def _requirements() -> list[str]:
    """A Space brings its own gradio, and chooses the versions of torch and pydantic that its hardware needs."""
    listed = PACKAGE.parent / "requirements.txt"
    lines = (
        listed.read_text("utf-8").splitlines() if BUNDLED.parent == listed.parent else metadata.requires(FORMAT) or []
    )
    lines = [re.sub(r"^(torch|pydantic)\b.*", r"\1", line.partition("#")[0].strip()) for line in lines]
    return [line for line in lines if line and not line.startswith("gradio") and "extra ==" not in line]
