import os
import tempfile

import pytest
from fake_hub import TOKEN, FakeHub

# The Hub client reads these when it is imported, so they are set before anything else is.
# No test can then reach the real Hub, or the cache and token of whoever runs the tests.
HUB, HOME = FakeHub(), tempfile.TemporaryDirectory()
for name in [name for name in os.environ if name.startswith("HF_")]:
    del os.environ[name]
os.environ.update(HF_ENDPOINT=HUB.url, HF_HOME=HOME.name, HF_TOKEN=TOKEN, XDG_CACHE_HOME=HOME.name)
os.environ.update(OMP_NUM_THREADS="1", GRADIO_ANALYTICS_ENABLED="False", HF_HUB_DISABLE_TELEMETRY="1")

from hypothesis import settings  # noqa: E402
from running import chromium, running_app  # noqa: E402
from toy import toy_pairs, train_tiny, write_pairs  # noqa: E402

from seq2seq import Translator  # noqa: E402
from seq2seq.cli import main  # noqa: E402

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """An empty Hub, and an empty cache."""
    from huggingface_hub import constants

    HUB.reset()
    for name in ("HF_HUB_CACHE", "HF_ASSETS_CACHE"):
        monkeypatch.setattr(constants, name, str(tmp_path / name))
        monkeypatch.setenv(name, str(tmp_path / name))
    return HUB


@pytest.fixture
def cli(capsys):
    """Run a command in this process: its exit code, output and errors."""

    def run(*arguments):
        capsys.readouterr()
        return main(list(map(str, arguments))), *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    return write_pairs(tmp_path_factory.mktemp("corpus") / "toy.tsv", toy_pairs())


@pytest.fixture(scope="session")
def tiny(corpus, tmp_path_factory):
    return train_tiny(corpus, tmp_path_factory.mktemp("models") / "tiny", steps=150)


@pytest.fixture(scope="session")
def translator():
    return Translator.load(device="cpu")


@pytest.fixture(scope="session")
def app():
    with running_app("--device", "cpu") as started:
        yield started


@pytest.fixture(scope="session")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def visit(browser, request):
    """Open the page as a new visitor. Any console error, or request to another host, fails the test."""
    from urllib.parse import urlencode, urlsplit

    from running import settled

    contexts, problems = [], []

    def open_page(url=None, width=1280, scheme="light", **query):
        url = url or request.getfixturevalue("app").url
        context = browser.new_context(viewport={"width": width, "height": 900}, color_scheme=scheme)
        contexts.append(context)
        context.grant_permissions(["clipboard-read", "clipboard-write"])
        page = context.new_page()
        page.requests = []
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("request", lambda each: page.requests.append(each.url))
        page.on(
            "request", lambda each: urlsplit(each.url).netloc in (urlsplit(url).netloc, "") or problems.append(each)
        )
        page.goto(f"{url}?{urlencode(query)}" if query else url)
        return settled(page)

    yield open_page
    for context in contexts:
        context.close()
    assert not problems
