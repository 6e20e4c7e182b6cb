from pathlib import Path
from typing import Any

from seq2seq.cli.options import MODEL_HELP, Args, add_command


def add_to(commands: Any) -> None:
    parser = add_command(commands, "push", push, "upload a checkpoint to the Hugging Face Hub")
    parser.add_argument("folder", type=Path)
    parser.add_argument("repo", nargs="?", default="", help="USER/NAME; default: a name under your account")
    parser.add_argument("--private", action="store_true", help="make the repo private")

    parser = add_command(commands, "deploy", deploy, "create or update a Hugging Face Space that runs the page")
    parser.add_argument("space", metavar="USER/SPACE")
    parser.add_argument("--model", nargs="+", action="extend", help=f"{MODEL_HELP}; default: the bundled models")
    parser.add_argument("--private", action="store_true", help="make the Space private")
    parser.add_argument("--hardware", help="such as cpu-basic, zero-a10g or t4-small; default: what the account allows")
    parser.add_argument(
        "--token-from", metavar="VARIABLE", help="environment variable with a read token for a private model"
    )


def push(args: Args) -> None:
    from seq2seq import hub

    print(f"Pushed to {hub.address(hub.push(args.folder, args.repo, args.private))}")


def deploy(args: Args) -> None:
    from seq2seq import space

    address = space.deploy(args.space, args.model or [], args.private, args.hardware, args.token_from)
    print(f"Deployed. In a few minutes, once it is built, the page is at {address}")
