"""What gets past the door. Gradio also has routes that store uploads, serve files and fetch URLs: those do not."""

import re

from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from seq2seq import limits

_OPEN = re.compile(
    r"/|/config/?|/robots\.txt|/page/.*"
    r"|/gradio_api/(info/?|openapi\.json|startup-events|app_id|cancel|reset|queue/\w+|(call|run|api|heartbeat)/[\w/-]+)"
)


class Gate:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        if not _OPEN.fullmatch(scope["path"]):
            return await refusal("Not found.", 404)(scope, receive, send)
        messages: list[Message] = []
        size = 0
        while not messages or messages[-1].get("more_body"):
            messages.append(await receive())
            size += len(messages[-1].get("body", b""))
            if size > limits.REQUEST_BYTES:
                advice = f"The request is larger than the limit of {limits.REQUEST_BYTES >> 20} MB. Send less at once."
                return await refusal(advice, 413)(scope, receive, send)

        async def replay() -> Message:
            return messages.pop(0) if messages else await receive()

        await self.app(scope, replay, send)


def refusal(message: str, status: int) -> Response:
    return JSONResponse({"error": message}, status)
