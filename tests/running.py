"""Starting the app and a browser, for the tests and the benchmarks."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parent.parent


class App(NamedTuple):
    url: str
    pid: int
    log: Path


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running_app(*arguments, command=(sys.executable, "app.py"), cwd=ROOT, env=None):
    env = {**os.environ, "GRADIO_SERVER_PORT": str(free_port()), **(env or {})}
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "log"
        with log.open("w") as output:
            process = subprocess.Popen([*command, *map(str, arguments)], cwd=cwd, env=env, stdout=output, stderr=output)
        try:
            deadline = time.monotonic() + 120
            while not (found := re.search(r"Open (http\S+)", log.read_text())):
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.02)
            yield App(found[1], process.pid, log)
            assert "Traceback" not in log.read_text(), log.read_text()
        finally:
            process.kill()
            process.wait()


@contextmanager
def chromium():
    installed = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=installed)


def settled(page):
    page.wait_for_selector("#panel[aria-busy=false]")
    return page


def drawn(page, index=0):
    """The values of a heatmap on the page."""
    return page.locator("#panel .js-plotly-plot").nth(index).evaluate("plot => plot.data[0].z")


def point_at_cell(page, row, column, index=0):
    area = page.locator("#panel .nsewdrag").nth(index)
    area.scroll_into_view_if_needed()
    box, values = area.bounding_box(), drawn(page, index)
    x, y = (column + 0.5) / len(values[0]), (row + 0.5) / len(values)
    page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"])
    page.wait_for_selector("#panel .hovertext")


def click_cell(page, row, column, index=0):
    point_at_cell(page, row, column, index)
    page.mouse.down()
    page.mouse.up()
    return settled(page)
