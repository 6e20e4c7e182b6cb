"""Many sentences at once, for the File tab and the batch API."""

from collections.abc import Sequence
from functools import partial

from fastapi import APIRouter, Request
from pydantic import BaseModel

from seq2seq import limits
from seq2seq.data.files import decode
from seq2seq.data.tables import lines_of
from seq2seq.errors import InputError
from seq2seq.export import to_csv
from seq2seq.result import Translation
from seq2seq.translator import Translator
from seq2seq.ui.lanes import Lanes
from seq2seq.ui.models import Models

SLICE_CHARACTERS = 3000


class Lines(BaseModel):
    lines: list[str]
    model: str = ""
    beam: int = limits.DEFAULT_BEAM


def check_batch(lines: object, beam: int) -> None:
    limits.check_beam(beam)
    if not isinstance(lines, list) or not all(isinstance(line, str) for line in lines):
        raise InputError("A batch is a list of sentences.")
    if len(lines) > limits.BATCH_LINES or sum(map(len, lines)) > limits.BATCH_CHARACTERS:
        raise InputError(
            f"That is {len(lines):,} lines and {sum(map(len, lines)):,} characters. The limit is "
            f"{limits.BATCH_LINES:,} lines and {limits.BATCH_CHARACTERS:,} characters. Send it in parts."
        )


async def translate_lines(
    lanes: Lanes, translator: Translator, lines: Sequence[str], beam: int
) -> list[Translation | InputError]:
    """A slice at a time, so that other large jobs get their turn in between."""

    async def slices() -> list[Translation | InputError]:
        results: list[Translation | InputError] = []
        size = 0
        for end, line in enumerate(lines, 1):
            size += len(line)
            if size >= SLICE_CHARACTERS or end == len(lines):
                results += await lanes.slow.start(partial(translator.translate_each, lines[len(results) : end], beam))
                size = 0
        return results

    return await lanes.slow.admit(slices)


def routes(models: Models, lanes: Lanes) -> APIRouter:
    router = APIRouter(prefix="/page")

    @router.post("/lines")
    async def read_lines(request: Request, encoding: str = "utf-8") -> list[str]:
        """An upload is decoded and handed back. It never touches the disk."""
        data = await request.body()
        if len(data) > limits.UPLOAD_BYTES:
            raise InputError(f"The file is larger than the limit of {limits.UPLOAD_BYTES >> 20} MB. Send it in parts.")
        if encoding not in ("utf-8", "windows-1252", "mac-roman"):
            raise InputError("Choose the encoding utf-8, windows-1252 or mac-roman.")
        lines = list(lines_of(decode(data, "The file", encoding)))
        check_batch(lines, 1)
        return lines

    @router.post("/batch")
    async def translate_batch(batch: Lines) -> list[dict[str, str]]:
        check_batch(batch.lines, batch.beam)
        results = await translate_lines(lanes, models[batch.model].translator, batch.lines, batch.beam)
        rows = []
        for line, result in zip(batch.lines, results, strict=True):
            text, note = (
                ("", str(result)) if isinstance(result, InputError) else (result.text, "cut off" * result.cut_off)
            )
            rows.append({"text": text, "note": note, "csv": to_csv([[line, text, note]])})
        return rows

    return router
