"""Pushing to and pulling from the Hugging Face Hub, with every wait bounded."""

import json
import re
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

import huggingface_hub as hf
from huggingface_hub import errors as hf_errors
from huggingface_hub.utils import validate_repo_id

from seq2seq.card import MODEL_PLACEHOLDER
from seq2seq.checkpoint import CARD, CONFIG, FILES, FORMAT, LOSS_PLOT, check_config, load_checkpoint, reading
from seq2seq.errors import CheckpointError, HubError

ANSWER_SECONDS = 10  # for a question
STALL_SECONDS = 30  # for a download in which nothing arrives
UPLOAD_SECONDS, UPLOAD_BYTES_A_SECOND = 45, 100_000  # an upload gets the first, and time for its size at the second

T = TypeVar("T")


class Refusal(HubError):
    def __init__(self, message: str, status: int | None) -> None:
        super().__init__(message)
        self.status = status


def pull(name: str) -> tuple[Path, str]:
    """The folder of "user/repo[@revision]", and a notice if it is an earlier copy standing in."""
    repo, _, revision = name.partition("@")
    _check_name(repo)
    notes = hf.cached_assets_path(FORMAT, repo.replace("/", "--"), assets_dir=hf.constants.HF_ASSETS_CACHE)
    pointer = notes / f"at-{quote(revision or 'main', safe='')}"
    try:
        info = _ask(f"pull {name}", lambda: hf.model_info(repo, revision=revision or None, timeout=ANSWER_SECONDS))
        try:
            folder = _download(repo, str(info.sha), again=False)
        except CheckpointError:  # perhaps only the cached copy is damaged
            folder = _download(repo, str(info.sha), again=True)
    except (HubError, CheckpointError) as error:
        try:
            folder = Path(pointer.read_text("utf-8"))
            load_checkpoint(folder)
        except (OSError, CheckpointError):
            raise error from None
        return folder, f"{error} Using the last whole copy, of commit {folder.name[:7]}."
    pointer.write_text(str(folder), "utf-8")
    return folder, ""


def _download(repo: str, commit: str, again: bool) -> Path:
    cache = Path(hf.constants.HF_HUB_CACHE)

    def fetch(file: str) -> Path:
        def download() -> Any:
            return hf.hf_hub_download(repo, file, revision=commit, force_download=again, etag_timeout=ANSWER_SECONDS)

        try:
            return Path(_ask(f"pull {repo}", download, STALL_SECONDS, lambda: _bytes_arrived(cache)))
        except Refusal as error:
            if error.status == 404:
                raise HubError(f"{repo} is not a whole {FORMAT} checkpoint: it has no {file}.") from None
            raise

    # The settings come first, so that someone else's large model is refused before it is fetched.
    folder = fetch(CONFIG).parent
    with reading(folder, CONFIG) as path:
        check_config(json.loads(path.read_bytes()), repo)
    for file in FILES:
        if file not in (CONFIG, CARD, LOSS_PLOT):
            fetch(file)
    load_checkpoint(folder)
    return folder


def _bytes_arrived(cache: Path) -> int:
    try:
        return sum(path.stat().st_size for path in cache.glob("**/blobs/**/*.incomplete"))
    except OSError:  # renamed just now
        return 0


def check_access(repo: str, private: bool, kind: str = "model") -> str:
    """Refuse now what would fail later. Returns the full name, under the user's account if it had none."""
    _check_name(repo)
    if not hf.get_token():
        raise HubError("No Hugging Face token was found. Run `hf auth login`, or set HF_TOKEN to a write token.")
    user = _ask("check your token", hf.whoami)
    if user.get("auth", {}).get("accessToken", {}).get("role") == "read":
        raise HubError("Your Hugging Face token can only read. Run `hf auth login` with a write token.")
    owners = [user["name"], *(each["name"] for each in user.get("orgs", []) if each.get("roleInOrg") != "read")]
    repo = repo if "/" in repo else f"{owners[0]}/{repo}"
    if repo.partition("/")[0].lower() not in map(str.lower, owners):
        raise HubError(f"You cannot write to {repo}. Choose a name under {' or '.join(owners)}.")
    # The Hub ignores `private` for a repo that exists, and would publish the files.
    if private and is_private(repo, kind) is False:
        raise HubError(f"{repo} is already public, so --private cannot hold. Make it private on the Hub, or rename.")
    return repo


def is_private(repo: str, kind: str = "model") -> bool | None:
    """None if there is no such repo."""
    try:
        return bool(_ask(f"look up {repo}", lambda: hf.repo_info(repo, repo_type=kind, timeout=ANSWER_SECONDS)).private)
    except Refusal as error:
        if error.status == 404:
            return None
        raise


def default_name(folder: Path) -> str:
    return "seq2seq-" + ("-".join(re.findall(r"[A-Za-z0-9]+", folder.resolve().name))[:80] or "model")


def push(folder: Path, repo: str = "", private: bool = False) -> str:
    """Upload a checkpoint's own files, and nothing else in its folder, in one commit. Returns the repo's name."""
    load_checkpoint(folder)
    repo = check_access(repo or default_name(folder), private)
    files = {name: (folder / name).read_bytes() for name in FILES if (folder / name).exists()}
    if CARD in files:
        files[CARD] = files[CARD].replace(MODEL_PLACEHOLDER.encode(), repo.encode())
    create(repo, private)
    commit(repo, files, "Upload checkpoint")
    return repo


def create(repo: str, private: bool, kind: str = "model", **options: Any) -> None:
    _ask(f"create {repo}", lambda: hf.create_repo(repo, private=private, repo_type=kind, exist_ok=True, **options))


def commit(repo: str, files: Mapping[str, bytes], message: str, kind: str = "model", own: tuple[str, ...] = ()) -> None:
    """In the folders named by `own`, files that are not in this commit are deleted."""
    operations: list[Any] = [hf.CommitOperationAdd(name, content) for name, content in files.items()]
    if own:
        present = _ask(f"list {repo}", lambda: hf.list_repo_files(repo, repo_type=kind))
        operations += [hf.CommitOperationDelete(name) for name in present if name.startswith(own) and name not in files]
    seconds = UPLOAD_SECONDS + sum(map(len, files.values())) / UPLOAD_BYTES_A_SECOND
    _ask(f"push to {repo}", lambda: hf.create_commit(repo, operations, commit_message=message, repo_type=kind), seconds)


def set_secret(space: str, name: str, value: str) -> None:
    _ask(f"give {space} its secret", lambda: hf.add_space_secret(space, name, value), hiding=value)


def set_hardware(space: str, hardware: Any) -> None:
    _ask(f"move {space} to {hardware}", lambda: hf.request_space_hardware(space, hardware))


def address(repo: str, kind: str = "model") -> str:
    return f"{hf.constants.ENDPOINT}/{'spaces/' * (kind == 'space')}{repo}"


def _check_name(repo: str) -> None:
    try:
        validate_repo_id(repo)
    except ValueError:
        raise HubError(f"{repo!r} is not a repo name. Write USER/NAME with letters, digits, '-', '_' or '.'.") from None


def _ask(
    action: str, call: Callable[[], T], seconds: float = 0, progress: Callable[[], int] = int, hiding: str = ""
) -> T:
    """The client retries for minutes and some of its calls have no timeout, so it runs in a thread we can leave."""
    future: Future[T] = Future()

    def work() -> None:
        try:
            future.set_result(call())
        except Exception as error:  # the client's failures share no base class
            future.set_exception(error)

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    seconds, since, arrived = seconds or ANSWER_SECONDS, time.monotonic(), 0
    thread.join(0.5)
    while thread.is_alive():
        if (now := progress()) > arrived:
            since, arrived = time.monotonic(), now
        if time.monotonic() - since > seconds:
            raise HubError(f"Cannot {action}: the Hub gave no usable answer in {seconds:.0f} seconds. Try again later.")
        thread.join(0.5)
    if error := future.exception():
        status = getattr(getattr(error, "response", None), "status_code", None)
        message = f"Cannot {action}: {_explain(error, status)}"
        for secret in filter(None, (hf.get_token(), hiding)):
            message = message.replace(secret, "***")
        raise Refusal(message, status)
    return future.result()


def _explain(error: BaseException, status: int | None) -> str:
    if isinstance(error, hf_errors.RevisionNotFoundError):
        return "it has no such revision. Check the part after the @."
    if status == 404:
        return "there is no such repo or folder (404). Check the name; for a private repo, run `hf auth login`."
    if status in (401, 403):
        return f"the Hub refused access ({status}). Check the name, and run `hf auth login` with a token for it."
    if status == 429:
        return "the Hub is limiting requests (429). Try again in a few minutes."
    if status and status >= 500:
        return f"the Hub has a fault ({status}). Try again later."
    if status:
        return f"the Hub answered {status}: {str(getattr(error, 'server_message', ''))[:300]}"
    if isinstance(error, hf_errors.OfflineModeIsEnabled):
        return "HF_HUB_OFFLINE is set. Unset it to use the Hub."
    if isinstance(error, OSError) and error.filename:
        return f"{error.strerror} ({error.filename}). Make room, or set HF_HOME to another folder."
    return f"the Hub cannot be reached, or broke off ({type(error).__name__}). Check your connection and try again."
