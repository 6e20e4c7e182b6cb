"""The app under load, beside the plain way to build it. All traffic stays on loopback."""

import http.client
import itertools
import json
import statistics
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import psutil
from common import arguments, header, row, run
from running import running_app

from seq2seq import Translator, limits
from seq2seq.data.corpus import read_corpus

parser = arguments(__doc__)
parser.add_argument("--seconds", type=int, default=300, help="of the main run; the others take 20")
args = parser.parse_args()
sentences = list(dict.fromkeys(pair.source for pair in read_corpus([args.data / "tatoeba/test.tsv"]).pairs))[::3]
expected = dict(zip(sentences, (result.text for result in Translator.load().translate_batch(sentences)), strict=True))


def fetch(app, path, body=None):
    connection = http.client.HTTPConnection(urlsplit(app.url).netloc, timeout=120)
    connection.request("POST" if body else "GET", path, body and json.dumps(body), {"Content-Type": "application/json"})
    answer = connection.getresponse().read().decode()
    connection.close()
    return answer


def as_the_page(app, text, **view):
    sentences = json.loads(fetch(app, "/page/read", {"q": text, **view}))["sentences"]
    return " ".join(each["original"]["text"] for each in sentences)


def through_the_queue(app, *data, endpoint="translate"):
    event = json.loads(fetch(app, f"/gradio_api/call/{endpoint}", {"data": data}))["event_id"]
    first = json.loads(fetch(app, f"/gradio_api/call/{endpoint}/{event}").rpartition("\ndata: ")[2])[0]
    return first["text"] if isinstance(first, dict) else first


def crowd(name, app, ask, seconds, visitors=50):
    """Each visitor asks again as soon as it is answered."""
    began, waits, wrong, texts = time.perf_counter(), [], [], itertools.cycle(sentences)

    def visitor():
        while (asked := time.perf_counter()) < began + seconds:
            text = next(texts)
            try:
                wrong.append(ask(app, text) != expected[text])
            except (OSError, ValueError, LookupError, TypeError):
                wrong.append(True)
            waits.append(time.perf_counter() - asked)

    with ThreadPoolExecutor(visitors) as pool:
        for _ in range(visitors):
            pool.submit(visitor)
        memory = [time.sleep(seconds / 3) or psutil.Process(app.pid).memory_info().rss >> 20 for _ in range(3)]
    rate, slow = len(waits) / (time.perf_counter() - began), statistics.quantiles(waits, n=20)[-1]
    row(name, seconds, rate, round(1000 * slow), round(1000 * max(waits)), sum(wrong), ", ".join(map(str, memory)))


def beside_the_largest_inputs(app):
    sentence = " ".join(" ".join(sentences).replace(".", "").replace("?", "").replace("!", "").split()[:140]) + ". "
    stop = threading.Event()

    def hog():
        while not stop.is_set():
            as_the_page(app, (sentence * 9)[: limits.TEXT_CHARACTERS], beam=limits.BEAM)

    def batch():
        through_the_queue(app, (sentences * 2)[: limits.BATCH_LINES], limits.BEAM, endpoint="translate_batch")

    with ThreadPoolExecutor() as pool:
        jobs = [pool.submit(hog), pool.submit(batch)]
        crowd("The page, 3 visitors, beside the largest text and batch", app, as_the_page, 15, visitors=3)
        stop.set()
    for job in jobs:
        job.result()


def start_up():
    began = time.perf_counter()
    run("-c", "import os, torch, gradio; os._exit(0)")
    imported = time.perf_counter()
    with running_app() as app:
        as_the_page(app, sentences[0])
        return imported - began, time.perf_counter() - imported


imports, starts = map(statistics.median, zip(*(start_up() for _ in range(3)), strict=True))
print(f"First translation after {starts:.1f} s; torch and gradio import in {imports:.1f} s ({starts / imports:.2f}×)")
header("Load", "Seconds", "Requests a second", "95th percentile, ms", "Slowest, ms", "Errors or wrong", "MB, by thirds")
with running_app(command=[sys.executable, "benchmarks/plain_demo.py"]) as plain:
    through_the_queue(plain, sentences[0])
    crowd("Plain Gradio", plain, through_the_queue, 20)
with running_app() as ours:
    crowd("The page", ours, as_the_page, args.seconds)
    crowd("The API", ours, through_the_queue, 20)
    beside_the_largest_inputs(ours)
