"""Options that several commands share."""

import argparse
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from seq2seq import limits

if TYPE_CHECKING:
    from seq2seq.translator import Translator

Parser = argparse.ArgumentParser
Args = argparse.Namespace
MODEL_HELP = "a checkpoint folder, a bundled model's name, or USER/REPO[@REVISION] on the Hub"


def add_command(commands: Any, name: str, run: Callable[[Args], int | None], summary: str) -> Parser:
    parser: Parser = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
    parser.set_defaults(run=run)
    return parser


def add_device(parser: Parser) -> None:
    parser.add_argument("--device", default="auto", choices=["auto", "cpu", "cuda", "mps"], help="default: auto")


def add_model(parser: Parser) -> None:
    parser.add_argument("--model", help=f"{MODEL_HELP}; default: the bundled French-to-English model")
    parser.add_argument("--beam", type=int, default=limits.DEFAULT_BEAM, help="1 is greedy search; default: 5")
    add_device(parser)


def add_encoding(parser: Parser) -> None:
    parser.add_argument("--encoding", default="utf-8", help="of text with no byte-order mark; default: utf-8")


def add_reading(parser: Parser) -> None:
    parser.add_argument(
        "--reverse",
        action=argparse.BooleanOptionalAction,
        help="a table with no header is target then source, as in Tatoeba's files; --no-reverse is source then target",
    )
    parser.add_argument("--columns", nargs=2, metavar=("SOURCE", "TARGET"), help="by header name, or number from 1")
    add_encoding(parser)


def load_model(name: str | None, device: str) -> "Translator":
    from seq2seq.translator import Translator

    return Translator.load(name, device)


def warn(*lines: str) -> None:
    for line in lines:
        print(line, file=sys.stderr)
