import sys
from typing import Any

from seq2seq.cli.options import Args, add_command, add_reading, warn


def add_to(commands: Any) -> None:
    parser = add_command(commands, "pairs", run, "print the pairs as training reads them: SOURCE<TAB>TARGET")
    parser.add_argument("files", nargs="+", metavar="FILE", help="a file or URL of pairs, or two parallel ones")
    add_reading(parser)


def run(args: Args) -> None:
    from seq2seq.data.corpus import read_corpus

    corpus = read_corpus(args.files, args.reverse, args.columns, args.encoding)
    languages = " ({} to {})".format(*corpus.languages) if all(corpus.languages) else ""
    warn(*corpus.report(most_lines=1000), f"Read {len(corpus.pairs):,} pairs{languages}")
    sys.stdout.writelines(f"{pair.source}\t{pair.target}\n" for pair in corpus.pairs)
