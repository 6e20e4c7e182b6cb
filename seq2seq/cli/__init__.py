"""Arguments in, exit codes out. Each command imports what it needs only when it runs, so `--help` is quick."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence

from seq2seq import __version__
from seq2seq.cli import app, evaluate, pairs, plot, publish, train, translate
from seq2seq.errors import Seq2SeqError

INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("seq2seq", description="Train translation models and watch their attention work.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in (app, train, translate, pairs, evaluate, plot, publish):
        command.add_to(commands)
    args = parser.parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    # By default Python keeps rescanning what lives for the whole run: torch's modules, and every pair of a corpus.
    gc.set_threshold(50_000)
    try:
        return args.run(args) or 0
    except Seq2SeqError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:  # as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        print(f"Error: {error.strerror or error}{f': {error.filename}' if error.filename else ''}.", file=sys.stderr)
        return 1
