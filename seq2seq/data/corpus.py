"""Reading anyone's pairs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import PurePath

from seq2seq import limits
from seq2seq.data.columns import find_columns
from seq2seq.data.files import TextFile, read_files
from seq2seq.data.languages import language_of_file, tatoeba_language
from seq2seq.data.pair import Pair
from seq2seq.data.tables import SAMPLE_LINES, lines_of, read_rows
from seq2seq.data.text import tidy
from seq2seq.errors import CorpusError

TATOEBA_CREDIT = "Tatoeba contributors (https://tatoeba.org), CC BY 2.0"


@dataclass
class Corpus:
    name: str
    languages: tuple[str, str] = ("", "")
    credit: str = ""
    pairs: list[Pair] = field(default_factory=list)
    skipped: dict[str, list[int]] = field(default_factory=dict)  # each reason, with its line numbers

    def add(self, line: int, source: str, target: str, credit: str = "") -> None:
        source, target = tidy(source), tidy(target)
        if not source or not target:
            self.skip(line, "one side is missing")
        elif max(len(source), len(target)) > limits.TEXT_CHARACTERS:
            self.skip(line, f"longer than {limits.TEXT_CHARACTERS:,} characters")
        else:
            self.pairs.append(Pair(source, target, credit and tidy(credit)))

    def skip(self, line: int, reason: str) -> None:
        self.skipped.setdefault(reason, []).append(line)

    def orient(self, swap: bool, autoencode: bool) -> None:
        """Turn the pairs into what a model with these settings learns."""
        if swap:
            self.pairs = [Pair(target, source, credit) for source, target, credit in self.pairs]
            self.languages = self.languages[1], self.languages[0]
        if autoencode:
            self.pairs = [Pair(source, source, credit) for source, _, credit in self.pairs]
            self.languages = self.languages[0], self.languages[0]

    def report(self, most_lines: int = 20) -> list[str]:
        def name_lines(lines: list[int]) -> str:
            more = f" and {len(lines) - most_lines:,} more" if len(lines) > most_lines else ""
            return ", ".join(f"line {line}" for line in lines[:most_lines]) + more

        return [
            f"Skipped {len(lines):,} {'row' if len(lines) == 1 else 'rows'} ({reason}): {name_lines(lines)}"
            for reason, lines in self.skipped.items()
        ]


def read_corpus(
    places: Sequence[str], reverse: bool | None = None, columns: Sequence[str] | None = None, encoding: str = "utf-8"
) -> Corpus:
    """One table, or a source file and a target file. `reverse=False` takes a table's first column as the source."""
    files = [file for place in places for file in read_files(str(place), encoding)]
    if len(files) > 2:
        raise CorpusError("Give one file of pairs, or two parallel files: the source and then the target.")
    if len(files) > len(places):
        files = _order_members(files)
    corpus = _read_table(files[0], reverse, columns) if len(files) == 1 else _read_parallel(*files)
    if not corpus.pairs:
        advice = "Each line needs two sentences, separated by a tab, comma or semicolon; or give two parallel files."
        raise CorpusError("\n".join([f"No usable pair in {corpus.name}. {advice}", *corpus.report(5)]))
    return corpus


def _order_members(files: list[TextFile]) -> list[TextFile]:
    """Two files in a zip are parallel if their names say so. English is the target."""
    languages = [language_of_file(file.name.rpartition("::")[2]) for file in files]
    if not all(languages) or languages.count("English") != 1:
        names = " and ".join(file.name for file in files)
        raise CorpusError(f"The zip holds two files, {names}. Give one of those names, or both with the source first.")
    return files[::-1] if languages[0] == "English" else files


def _short_name(file: TextFile) -> str:
    """Without its folders, since the name goes into a model card that may be published."""
    return PurePath(file.name.partition("::")[0]).name


def _read_parallel(source: TextFile, target: TextFile) -> Corpus:
    texts = [file.text.rstrip() for file in (source, target)]
    counts = [text.count("\n") + bool(text) for text in texts]
    # Blank lines at the end are an editor's, unless they are what makes the counts equal.
    if counts[0] != counts[1] and source.text.count("\n") != target.text.count("\n"):
        raise CorpusError(
            f"{source.name} has {counts[0]} lines but {target.name} has {counts[1]}. "
            "Parallel files need one line each for every pair: find where they slip apart."
        )
    languages = language_of_file(source.name), language_of_file(target.name)
    corpus = Corpus(f"{_short_name(source)} and {_short_name(target)}", languages)
    for line, sides in enumerate(zip(lines_of(source.text), lines_of(target.text), strict=False), 1):
        if sides[0].strip() or sides[1].strip():
            corpus.add(line, *sides)
    return corpus


def _read_table(file: TextFile, reverse: bool | None, chosen: Sequence[str] | None) -> Corpus:
    rows = read_rows(file)
    sample = list(islice(rows, SAMPLE_LINES))
    columns = find_columns([row for row in sample if not _is_comment(row.cells)] or sample, file.name, reverse, chosen)
    corpus = Corpus(_short_name(file), columns.languages)
    if not columns.header and (other := tatoeba_language(file.name)):
        corpus.languages = (other, "English") if columns.source > columns.target else ("English", other)
        if "-eng.zip::" in file.name or file.name.endswith("data/eng-fra.txt") or "tatoeba.org" in file.text[:500]:
            corpus.credit = TATOEBA_CREDIT

    header, needed = columns.header, max(columns.source, columns.target)
    for line, cells, fault in chain(sample, rows):
        if header and (line == header.line or cells == header.cells):
            continue
        if fault:
            corpus.skip(line, fault)
        elif header and line < header.line:
            corpus.skip(line, "above the header")
        elif cells[0].startswith("#") and _is_comment(cells):
            corpus.skip(line, "a comment")
        elif len(cells) <= needed:
            corpus.skip(line, "one side is missing")
        elif len(cells) > columns.width and "".join(cells[columns.width :]).strip():
            corpus.skip(line, "more cells than the other rows; a separator inside a sentence needs quotes")
        else:
            credit = cells[columns.credit] if columns.credit is not None and columns.credit < len(cells) else ""
            corpus.add(line, cells[columns.source], cells[columns.target], credit)
    return corpus


def _is_comment(cells: list[str]) -> bool:
    """A lone "#" heads a column of row numbers, and "#1 fan" is a sentence."""
    return bool(cells) and cells[0].startswith("# ")
