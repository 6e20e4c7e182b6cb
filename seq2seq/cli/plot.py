from pathlib import Path
from typing import Any

from seq2seq.cli.options import Args, add_command, add_model, load_model
from seq2seq.errors import InputError


def add_to(commands: Any) -> None:
    parser = add_command(commands, "plot", run, "save a sentence's attention as a figure or as numbers")
    parser.add_argument("sentence")
    parser.add_argument("--out", type=Path, help="ends in .html, .svg, .png, .csv or .json; default: attention.html")
    add_model(parser)
    parser.add_argument("--target", help="plot this translation, in place of the model's own")
    parser.add_argument("--view", help="written or choosing, in a model that has both")
    parser.add_argument("--pieces", action="store_true", help="the model's own tokens, in place of words")


def run(args: Args) -> None:
    from seq2seq.export import export

    translator = load_model(args.model, args.device)
    result = (
        translator.align(args.sentence, args.target) if args.target else translator.translate(args.sentence, args.beam)
    )
    if not result.sentences:
        raise InputError("There is nothing to plot. Give a sentence.")
    out = args.out or Path("attention.html")
    out.write_bytes(export(result, out.suffix.lower().lstrip("."), args.view, args.pieces))
    print(f"{result.text}{' [cut off]' * result.cut_off}\nSaved {out}")
