import io
import json
import re
import sys
from collections.abc import Iterator
from typing import Any

from seq2seq import limits
from seq2seq.cli.options import Args, add_command, add_encoding, add_model, load_model, warn
from seq2seq.errors import InputError

BLOCK_BYTES = 128 * 1024
MOST_LINES = 4000


def add_to(commands: Any) -> None:
    parser = add_command(commands, "translate", run, "translate standard input, one line for each line")
    add_model(parser)
    parser.add_argument("--json", action="store_true", help="write JSON Lines, with words and attention")
    add_encoding(parser)


def run(args: Args) -> int:
    """A line that is refused leaves an empty line, so that those after it keep their places."""
    limits.check_beam(args.beam)
    translator = load_model(args.model, args.device)
    number, failed = 0, False
    for lines in _lines_as_they_come(args.encoding):
        results = iter(translator.translate_each([line for line in lines if isinstance(line, str)], args.beam))
        for line in lines:
            number += 1
            result = next(results) if isinstance(line, str) else line
            if isinstance(result, InputError):
                warn(f"Error: line {number}: {result}")
                print(json.dumps({"error": str(result)}) if args.json else "")
                failed = True
                continue
            if result.cut_off:
                warn(f"Line {number}: the translation was cut off before the model ended it.")
            print(json.dumps(result.to_dict(), ensure_ascii=False) if args.json else result.text)
        sys.stdout.flush()
    return int(failed)


def _lines_as_they_come(encoding: str) -> Iterator[list[str | InputError]]:
    """Whatever has arrived: thousands of lines from a file, or one from someone typing."""
    from seq2seq.data.files import stream_decoder

    def checked(line: str) -> str | InputError:
        if len(line) > limits.TEXT_CHARACTERS:
            return InputError(f"It is longer than the limit of {limits.TEXT_CHARACTERS:,} characters. Break it up.")
        if re.search("[\0\ufffd]", line):
            return InputError(f"It is not {encoding} text. Name its encoding, such as --encoding windows-1252.")
        return line

    decoder, newlines, rest = stream_decoder(encoding), io.IncrementalNewlineDecoder(None, translate=True), ""
    while True:
        block = sys.stdin.buffer.read1(BLOCK_BYTES)  # type: ignore[union-attr]
        *lines, rest = (rest + newlines.decode(decoder.decode(block, final=not block), final=not block)).split("\n")
        rest = rest[: limits.TEXT_CHARACTERS + 1]  # enough to know that it is too long
        lines += [rest] if rest and not block else []
        for start in range(0, len(lines), MOST_LINES):
            yield [checked(line) for line in lines[start : start + MOST_LINES]]
        if not block:
            return
