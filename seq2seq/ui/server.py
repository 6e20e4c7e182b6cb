"""Starting the app: Gradio's server, with the page at its root."""

import gzip
import os
import socket
import sys
from collections.abc import Sequence
from functools import cache
from importlib import resources
from pathlib import Path

import torch
from fastapi import APIRouter, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from starlette.middleware import Middleware

from seq2seq.data.corpus import Corpus
from seq2seq.errors import InputError, Seq2SeqError
from seq2seq.translator import Translator
from seq2seq.ui import bulk
from seq2seq.ui.api import MOST_REQUESTS, make_api
from seq2seq.ui.gate import Gate, refusal
from seq2seq.ui.lanes import Busy, Lanes
from seq2seq.ui.models import Models
from seq2seq.ui.page import Page

STATIC = Path(__file__).parent / "static"
MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
# The browser itself then keeps the page from asking any other host, or running text as script.
POLICY = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:"


def serve(
    translators: Sequence[Translator],
    corpus: Corpus | None = None,
    host: str | None = None,
    port: int | None = None,
    share: bool = False,
    zero_gpu: bool = False,
) -> None:
    host = host or os.environ.get("GRADIO_SERVER_NAME") or ("0.0.0.0" if "SPACE_ID" in os.environ else "127.0.0.1")
    _check_port(host, port)
    # Requests run side by side, and one sentence is too small to share among threads.
    torch.set_num_threads(1)
    models, lanes = Models(translators, corpus), Lanes()
    blocks = make_api(models, lanes, zero_gpu)
    routers = _assets(), Page(models, lanes).routes(), bulk.routes(models, lanes)
    additions = {
        "routes": [route for router in routers for route in router.routes],
        "middleware": [Middleware(Gate)],
        "exception_handlers": {Seq2SeqError: _explain, RequestValidationError: _explain},
    }
    try:
        _, local, public = blocks.launch(
            server_name=host,
            server_port=port,
            share=share,
            app_kwargs=additions,
            max_threads=MOST_REQUESTS,
            state_session_capacity=MOST_REQUESTS,
            ssr_mode=False,
            quiet=True,
            prevent_thread_lock=True,
        )
    except OSError:
        raise InputError(f"Cannot find a free port on {host}. Choose one with --port.") from None
    if share and not public:
        print(
            "No public address: Gradio's share service could not be reached. The page still works on this machine. "
            "For an address that lasts, use `python -m seq2seq deploy USER/SPACE`.",
            file=sys.stderr,
        )
    print(f"Open {local} in your browser. Ctrl-C stops the app.", flush=True)
    blocks.block_thread()


def _check_port(host: str, port: int | None) -> None:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host.strip("[]"), port or 0), family=family).close()
    except (OSError, OverflowError) as error:
        number = getattr(error, "errno", None) or 0
        cause = os.strerror(number) if number > 0 else error
        raise InputError(f"Cannot listen on {host}, port {port}: {cause}. Choose another --port or --host.") from None


def _assets() -> APIRouter:
    """A fixed list of files, so no path from a request ever reaches the disk."""
    files = {path.relative_to(STATIC).as_posix(): path for path in STATIC.rglob("*") if path.suffix in MEDIA_TYPES}
    router = APIRouter()

    @router.api_route("/", methods=["GET", "HEAD"])
    async def index() -> Response:
        return FileResponse(STATIC / "index.html", headers={"Content-Security-Policy": POLICY})

    @router.get("/page/static/plotly.min.js")
    def plotly_script() -> Response:
        headers = {"Cache-Control": "max-age=86400", "Content-Encoding": "gzip"}
        return Response(_compressed_plotly(), headers=headers, media_type=MEDIA_TYPES[".js"])

    @router.get("/page/static/{name:path}")
    async def asset(name: str) -> Response:
        if name not in files:
            return refusal("Not found.", 404)
        return FileResponse(
            files[name], headers={"Cache-Control": "no-cache"}, media_type=MEDIA_TYPES[files[name].suffix]
        )

    return router


@cache
def _compressed_plotly() -> bytes:
    """Once, since compressing five megabytes for each visitor would cost more than translating."""
    return gzip.compress((resources.files("plotly") / "package_data" / "plotly.min.js").read_bytes(), 3)


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        problem = error.errors()[0]
        return refusal(f"Bad request: {'.'.join(map(str, problem['loc'][1:]))}: {problem['msg']}.", 422)
    # A refused sentence is an answer for the page to show. As a 4xx, browsers would log it as a fault.
    return refusal(str(error), 503 if isinstance(error, Busy) else 200)
