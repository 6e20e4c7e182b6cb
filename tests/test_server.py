import asyncio
import json
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import pytest
from gradio_client import Client
from gradio_client.exceptions import AppError
from running import free_port, running_app
from toy import ROOT

from seq2seq import limits
from seq2seq.ui.lanes import Busy, Lanes

CAR = "J'ai une voiture verte."


@pytest.fixture(scope="module")
def client(app):
    return Client(app.url, verbose=False)


def test_api_with_gradio_client(client, translator):
    assert client.predict(CAR, api_name="/translate") == translator.translate(CAR).to_dict()
    car, empty, long = client.predict([CAR, "", "mot " * 300], beam=1, api_name="/translate_batch")
    assert (car["text"], empty["text"]) == ("I have a green car.", "") and "limit" in long["error"]


@pytest.mark.parametrize("path", ["call/translate", "call/v2/translate"])
def test_api_with_curl(app, translator, path):
    def curl(*arguments):
        return subprocess.run(["curl", "-sS", *arguments], capture_output=True, encoding="utf-8", check=True).stdout

    body = json.dumps({"text": CAR} if "v2" in path else {"data": [CAR]})
    url = f"{app.url}gradio_api/{path}"
    event = json.loads(curl(url, "-H", "Content-Type: application/json", "-d", body))["event_id"]
    assert json.loads(curl(f"{url}/{event}").rpartition("data: ")[2]) == [translator.translate(CAR).to_dict()]


@pytest.mark.parametrize(
    ("endpoint", "arguments", "message"),
    [
        ("/translate", ["a" * 1_000_000], "limit is 5,000"),
        ("/translate", [CAR, 17], "limit of 16"),
        ("/translate", [7], "Expected text"),
        ("/translate", [CAR, 1, "learner/other"], "has no model"),
        ("/translate_batch", [["a"] * 2001], "limit is 2,000"),
        ("/translate_batch", [CAR], "list of sentences"),
    ],
)
def test_api_limits(client, endpoint, arguments, message):
    with pytest.raises(AppError, match=message):
        client.predict(*arguments, api_name=endpoint)


def test_page_limits(app):
    assert httpx.post(f"{app.url}page/read", json={"q": CAR, "beam": 17}).status_code == 422
    assert httpx.post(f"{app.url}page/read", content=b" " * (limits.REQUEST_BYTES + 1)).status_code == 413
    assert "limit of 1 MB" in httpx.post(f"{app.url}page/lines", content=b"a" * (limits.UPLOAD_BYTES + 1)).text
    assert (
        httpx.post(
            f"{app.url}page/read", content=b'{"q": "chat \\ud800"}', headers={"Content-Type": "application/json"}
        ).status_code
        < 500
    )


def test_only_the_pages_own_files_can_be_read(app, tmp_path):
    (tmp_path / "mine.txt").write_text("private")
    assert httpx.get(f"{app.url}page/static/main.js").status_code == 200
    for path in (
        f"gradio_api/file={tmp_path / 'mine.txt'}",
        f"gradio_api/file={ROOT / 'app.py'}",
        f"gradio_api/file={app.url}",
        "page/static/..%2fserver.py",
        f"page/static/{tmp_path / 'mine.txt'}",
    ):
        assert httpx.get(app.url + path).status_code == 404
    assert httpx.post(f"{app.url}gradio_api/upload", files={"files": b"a"}).status_code == 404
    assert app.url.startswith("http://127.0.0.1:")


def test_a_crowd_gets_its_own_answers(app, translator):
    texts = [f"J'ai {number} livres." for number in range(10, 40)] + ["mot " * 300]
    with httpx.Client(timeout=60) as session, ThreadPoolExecutor(len(texts)) as pool:
        *answers, refused = pool.map(lambda q: session.post(f"{app.url}page/read", json={"q": q}).json(), texts)
    assert "limit" in refused["error"]
    for answer, expected in zip(answers, translator.translate_batch(texts[:-1]), strict=True):
        assert answer["sentences"][0]["original"]["text"] == expected.text
        np.testing.assert_allclose(answer["sentences"][0]["original"]["attention"], expected.attention, atol=1e-4)


def test_large_jobs_block_nobody_and_a_full_queue_says_busy(translator, monkeypatch):
    monkeypatch.setattr(limits, "WAITING_LARGE_REQUESTS", 1)
    monkeypatch.setattr(limits, "WAITING_REQUESTS", 2)

    async def crowd():
        lanes, release = Lanes(), threading.Event()
        large = asyncio.create_task(lanes.run(lambda: release.wait(30), 1e9))
        await asyncio.sleep(0)
        asked = [lanes.translate(translator, text, 1) for text in (CAR, CAR, CAR, "mot " * 150)]
        answers = await asyncio.gather(*asked, return_exceptions=True)
        assert not large.done()
        release.set()
        return answers, await large, await lanes.translate(translator, CAR, 1)

    with ThreadPoolExecutor() as pool:  # Playwright may own this thread's event loop
        answers, _, later = pool.submit(asyncio.run, crowd()).result()
    assert [isinstance(answer, Busy) for answer in answers] == [False, False, True, True]
    assert answers[0].text == later.text


def test_the_port_is_taken(cli, tiny):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        code, _, err = cli("app", "--model", tiny, "--port", taken.getsockname()[1])
    assert code == 1 and "in use" in err and "--port" in err


@pytest.mark.parametrize("works", [True, False])
def test_share(tiny, works):
    """Gradio's tunnel is replaced, or sent to a closed port here, so nothing leaves this machine."""
    tunnel = "setup_tunnel = lambda **_: 'https://abc.example'"
    closed = f"GRADIO_API_SERVER = 'http://127.0.0.1:{free_port()}'"
    script = f"import gradio.networking as n; n.{tunnel if works else closed}; import seq2seq.__main__"
    with running_app("app", "--model", tiny, "--share", command=[sys.executable, "-c", script]) as app:
        assert ("https://abc.example" if works else "No public address") in app.log.read_text()


def test_the_zero_gpu_batch_endpoint(tiny):
    """Away from ZeroGPU, the real `spaces.GPU` runs a function where it is."""
    script = (
        "import spaces, seq2seq, seq2seq.ui.server as server;"
        f"server.serve([seq2seq.Translator.load({str(tiny)!r})], zero_gpu=True)"
    )
    with running_app(command=[sys.executable, "-c", script]) as app:
        answers = Client(app.url, verbose=False).predict(["Il est sur le sac gris."], api_name="/translate_batch")
    assert answers[0]["text"] == "He is on the gray bag."
