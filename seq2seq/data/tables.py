"""From text to rows of cells: tab-separated, CSV and JSON Lines, as programs really export them."""

import csv
import html
import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from seq2seq.data.files import TextFile
from seq2seq.errors import CorpusError

SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "pipe": "|"}
SAMPLE_LINES = 300
_DIRECTIVE = re.compile(r"#(separator|html|columns|tags|deck|notetype|\w+ column):(.*)|\"?(sep)=(.)\"?\s*", re.I)
_LONGEST_CELL = 20  # lines


class Row(NamedTuple):
    line: int
    cells: list[str]
    fault: str = ""


def lines_of(text: str) -> Iterator[str]:
    """Only "\\n" ends a line: str.splitlines would also cut at form feeds and U+2028."""
    return (line[1] for line in re.finditer(r"(?!\Z)([^\n]*)\n?", text))


def read_rows(file: TextFile) -> Iterator[Row]:
    """The rows that are not blank. JSON's keys come first, as a header row."""
    first = file.text[:1000].lstrip()
    if re.match(r'\[\s*[\[{]\s*"', first):
        rows = _json_rows(_json_array(file))
    elif re.match(r'\{\s*"|\[\s*".*"\s*\]\s*(\n|$)', first) or file.name.lower().endswith((".jsonl", ".ndjson")):
        rows = _json_rows(_json_lines(file.text))
    else:
        rows = _delimited_rows(file)
    return (row for row in rows if row.fault or "".join(row.cells).strip())


def _delimited_rows(file: TextFile) -> Iterator[Row]:
    # Anki and Excel may start a file with lines that describe it.
    sample, directives, skip = list(islice(lines_of(file.text), SAMPLE_LINES)), {}, 0
    while skip < len(sample) and (found := _DIRECTIVE.fullmatch(sample[skip])):
        directives[(found[1] or found[3]).lower()] = found[2] or found[4] or ""
        skip += 1
    named = directives.get("separator") or directives.get("sep") or ""
    separator = SEPARATORS.get(named.strip().lower(), named[:1]) or _find_separator(sample[skip:], file.name)
    dropped = {int(value) - 1 for key, value in directives.items() if key.endswith(" column") and value.isdigit()}
    is_html = directives.get("html", "").strip() == "true"

    quoting = separator != "\t" or bool(directives) or _tabs_are_quoted(file.text)
    for row in _split(list(lines_of(file.text)) if quoting else lines_of(file.text), skip, separator, quoting):
        if directives:
            cells = [cell for column, cell in enumerate(row.cells) if column not in dropped]
            row = row._replace(cells=[_from_card(cell, is_html) for cell in cells])
        yield row


def _find_separator(sample: list[str], name: str) -> str:
    """The one that cuts the most lines into the same number of cells. Sentences hold commas, but not tabs."""
    sample = [line for line in sample if line.strip() and not line.startswith("#")]
    is_csv = name.lower().endswith(".csv")

    def agreement(separator: str) -> float:
        if separator == "\t":
            return (1.5 if is_csv else 2) * sum("\t" in line.strip() for line in sample)
        rows = [row.cells for row in _split(sample, 0, separator, quoting=True)]
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        # In prose a space follows the mark, and between cells it seldom does.
        tight = sum(len(cells) > 1 and not cells[1].startswith(" ") for cells in rows)
        return max(widths.values(), default=0) + tight / 2

    for separator in SEPARATORS.values():  # a header of plain names settles it
        is_header = sample and re.fullmatch(rf"\w[\w ]*(?:{re.escape(separator)}\w[\w ]*)+", sample[0])
        if is_header and sum(separator in line for line in sample) > len(sample) / 4:
            return separator
    best = max(SEPARATORS.values(), key=agreement)
    prose = best != "\t" and agreement(best) < (0.6 if is_csv else 0.9) * len(sample)
    return "\t" if prose else best


def _tabs_are_quoted(text: str) -> bool:
    """Spreadsheets wrap a cell in quotation marks and double those inside. Tatoeba's marks are the sentence's own."""
    if '"' not in text:
        return False
    wrapped = re.findall(r'(?:^|(?<=\t))"(?:[^"\t]|"")*"(?=\t|$)', text, re.MULTILINE)
    if sum(cell.count('"') for cell in wrapped) < text.count('"'):
        return False  # a spreadsheet would have left no mark outside a wrapped cell
    # Wrapping that a writer had reason for: inner marks, line breaks, commas (Excel), or every cell.
    return (
        any('""' in cell[1:-1] or "\n" in cell for cell in wrapped)
        or len(wrapped) > 1.5 * text.count("\t")
        or sum(cell.count(",") for cell in wrapped) == text.count(",") > 0
    )


def _split(lines: Any, skip: int, separator: str, quoting: bool) -> Iterator[Row]:
    """Like csv.reader, except that one stray quotation mark spoils one row and not all that follow."""
    cell = rf'(?: *"(?:[^"]|"")*" *|(?! *")[^{re.escape(separator)}\n]*)'
    whole = re.compile(rf"{cell}(?:{re.escape(separator)}{cell})*")
    resume = skip
    for index, line in enumerate(lines):
        if index < resume:
            continue
        if not quoting or '"' not in line:
            yield Row(index + 1, line.split(separator))
            continue
        spans = ("\n".join(lines[index : index + size]) for size in range(1, _LONGEST_CELL))
        record = next((span for span in spans if len(span) < csv.field_size_limit() and whole.fullmatch(span)), None)
        if record is None:
            yield Row(index + 1, line.split(separator))
        else:
            resume = index + record.count("\n") + 1
            yield Row(index + 1, next(csv.reader([record], delimiter=separator, skipinitialspace=True)))


def _from_card(cell: str, is_html: bool) -> str:
    cell = re.sub(r"\[sound:[^\]]*\]", "", cell)
    if is_html:
        cell = html.unescape(re.sub(r"<[^>]*>", "", re.sub(r"<(?:br|/?div|/?p|/?li)\b[^>]*>", " ", cell)))
    return cell


def _json_array(file: TextFile) -> Iterator[tuple[int, Any]]:
    try:
        return enumerate(json.loads(file.text), 1)
    except (ValueError, RecursionError) as error:
        raise CorpusError(f"{file.name} is not valid JSON: {error}. Repair it there.") from None


def _json_lines(text: str) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines_of(text), 1):
        if line.strip():
            try:
                yield number, json.loads(re.sub(r",\s*(?=[}\]]$)", "", line.strip("\ufeff, \t\xa0")))
            except (ValueError, RecursionError):
                yield number, None


def _json_rows(records: Iterator[tuple[int, Any]]) -> Iterator[Row]:
    keys: list[str] = []
    for number, record in records:
        if isinstance(record, dict):
            if isinstance(record.get("translation"), dict):  # the layout of the Hub's translation data sets
                record = record["translation"]
            if not keys and len(record) > 1:
                keys = list(record)
                yield Row(0, keys)
            record = [record.get(key) for key in keys]
        if isinstance(record, list) and record:
            yield Row(number, [str(value) if type(value) in (str, int, float) else "" for value in record])
        else:
            yield Row(number, [], "not a JSON object or list with two texts")
