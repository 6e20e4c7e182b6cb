import os
from typing import Any

from seq2seq.cli.options import MODEL_HELP, Args, add_command, add_device, add_reading, load_model, warn


def add_to(commands: Any) -> None:
    parser = add_command(commands, "app", run, "open the page")
    parser.add_argument("--model", nargs="+", action="extend", help=f"{MODEL_HELP}; default: the bundled models")
    parser.add_argument("--pairs", nargs="+", metavar="FILE", help="example pairs, in place of each model's own")
    add_reading(parser)
    parser.add_argument("--host", help="the address to listen on; default: 127.0.0.1")
    parser.add_argument("--port", type=int, help="default: the first that is free from 7860")
    parser.add_argument("--share", action="store_true", help="also ask Gradio for a temporary public address")
    add_device(parser)


def run(args: Args) -> None:
    # ZeroGPU lends a GPU call by call, which pays only for batches, and must patch torch before it loads.
    if zero_gpu := os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true"):
        import spaces  # noqa: F401

    from seq2seq.checkpoint import BUNDLED_FOLDERS
    from seq2seq.data.corpus import read_corpus
    from seq2seq.ui.server import serve

    names = args.model or BUNDLED_FOLDERS
    translators = [load_model(name, "cpu" if zero_gpu else args.device) for name in names]
    corpus = read_corpus(args.pairs, args.reverse, args.columns, args.encoding) if args.pairs else None
    warn(*(corpus.report() if corpus else []))
    serve(translators, corpus, args.host, args.port, args.share, zero_gpu)
