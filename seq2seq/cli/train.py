import argparse
import shlex
import sys
import time
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args, get_origin

from seq2seq.cli.options import Args, Parser, add_command, add_device, add_reading, warn
from seq2seq.config import DataSettings, ModelSettings, Settings, TrainingSettings, make_settings
from seq2seq.errors import CheckpointError, HubError, SettingsError
from seq2seq.presets import PRESETS, chosen_values

if TYPE_CHECKING:
    from seq2seq.training.resume import Run

RUNS = Path("runs")


def add_to(commands: Any) -> None:
    parser = add_command(commands, "train", run, "train a model on sentence pairs")
    parser.add_argument(
        "--data",
        nargs="+",
        metavar="FILE",
        help="a file or URL of pairs, or two parallel ones; default: the tutorial's",
    )
    add_reading(parser)
    parser.add_argument("--credit", default="", help="who made the pairs, and their licence, for the model card")
    parser.add_argument("--examples", metavar="FILE", help="pairs for the page, in place of the corpus's own")
    parser.add_argument("--examples-credit", default="", metavar="CREDIT", help="who made those")
    parser.add_argument("--preset", metavar="NAME", help=", ".join(PRESETS))
    parser.add_argument("--config", type=Path, metavar="FILE.toml", help="settings; they override the preset's")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: a new folder under runs/")
    again = parser.add_mutually_exclusive_group()
    again.add_argument("--resume", action="store_true", help="go on with the run in --out, or the latest in runs/")
    again.add_argument("--overwrite", action="store_true", help="replace the checkpoint in --out")
    parser.add_argument("--push", nargs="?", const="", metavar="REPO", help="upload the result to the Hub")
    parser.add_argument("--private", action="store_true", help="make that repo private")
    add_device(parser)
    _add_settings(parser)


def _add_settings(parser: Parser) -> None:
    for title, settings in (("data", DataSettings), ("model", ModelSettings), ("training", TrainingSettings)):
        group = parser.add_argument_group(f"{title} settings, which override the preset and the file")
        for name, field in settings.model_fields.items():
            kind: dict[str, Any] = {"metavar": "X"}
            if field.annotation is bool:
                kind = {"action": argparse.BooleanOptionalAction}
            elif get_origin(field.annotation) is Literal:
                kind = {"metavar": "|".join(get_args(field.annotation))}
            default = "" if field.default in (None, "") else f" [{field.default}]"
            group.add_argument(f"--{name.replace('_', '-')}", help=f"{field.description}{default}", **kind)


def run(args: Args) -> int:
    began = time.monotonic()
    flags = {name: value for name in Settings.model_fields if (value := getattr(args, name)) is not None}
    values = chosen_values(args.preset, args.config, flags)
    settings = None if args.resume else make_settings(values)
    if args.private and args.push is None:
        raise SettingsError("--private goes with --push.")

    from seq2seq.data.files import TUTORIAL_URL
    from seq2seq.training.cluster import Cluster
    from seq2seq.training.prepare import DataSource
    from seq2seq.training.run import train

    if settings:
        resumed, folder = None, args.out or _new_folder(args.preset or "default")
        reading = args.reverse, args.columns, args.encoding
        source = DataSource(args.data or [TUTORIAL_URL], *reading, args.credit, args.examples, args.examples_credit)
    else:
        resumed = _resume(args.out or _latest_folder(), values)
        folder, settings = resumed.folder, resumed.checkpoint.settings
        source = replace(resumed.source, places=args.data or resumed.source.places)

    leads = Cluster().leads
    if pushing := args.push is not None and leads:
        from seq2seq import hub

        repo = hub.check_access(args.push or hub.default_name(folder), args.private)
        visibility = "private" if args.private else "public, if it is new"
        print(f"The model, with example pairs from the data, will go to {repo} ({visibility})")

    finished = train(source, settings, folder, args.device, args.overwrite, resumed, began=began)
    if not leads:
        return 0
    if not finished:
        push = ["--push", repo, *["--private"] * args.private] if pushing else []
        warn(f"Stopped and saved. To go on: {command('train', '--resume', '--out', str(folder), *push)}")
        return 130
    print(f"\nOpen it with: {command('app', '--model', str(folder))}")
    if pushing:
        try:
            hub.push(folder, repo, args.private)
        except HubError as error:
            retry = command("push", str(folder), repo, *["--private"] * args.private)
            raise HubError(f"{error}\nThe checkpoint is safe in {folder}. Retry with: {retry}") from None
        print(f"Pushed to {hub.address(repo)}. Open it anywhere with: {command('app', '--model', repo)}")
    return 0


def command(name: str, *arguments: str) -> str:
    """A command line in the form that this one was started with."""
    started = Path(sys.argv[0])
    if started.name == "train.py" and name in ("app", "train"):
        return shlex.join(["python", str(started.with_name(f"{name}.py")), *arguments])
    return shlex.join([*(["seq2seq"] if started.stem == "seq2seq" else ["python", "-m", "seq2seq"]), name, *arguments])


def _new_folder(preset: str) -> Path:
    folders = (RUNS / (preset if number == 1 else f"{preset}-{number}") for number in count(1))
    return next(folder for folder in folders if not folder.exists())


def _latest_folder() -> Path:
    from seq2seq.checkpoint import RESUME

    if not (unfinished := list(RUNS.glob(f"*/{RESUME}"))):
        raise CheckpointError(f"There is no unfinished run in {RUNS}/. Name its folder with --out.")
    return max(unfinished, key=lambda path: path.stat().st_mtime).parent


def _resume(folder: Path, values: dict[str, Any]) -> "Run":
    """Repeating the run's own settings is fine. Changing one would make it another run."""
    from seq2seq.training.resume import load_run

    resumed = load_run(folder)
    before = resumed.checkpoint.settings.model_dump()
    asked = make_settings(before | values).without_folders().model_dump()
    if changed := [f"{name} = {value}" for name, value in before.items() if asked[name] != value]:
        raise SettingsError(f"The run in {folder} has {', '.join(changed)}. Resume with those, or with no settings.")
    return resumed
