"""Which column of a table is the source and which the target."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from seq2seq.data.languages import FILLER, header_words, language_named
from seq2seq.data.tables import Row
from seq2seq.errors import CorpusError

_SOURCE = {"source", "src", "input", "prompt", "question", "front", "recto", "term", "original", "context"}
_TARGET = {
    *("target", "tgt", "trg", "cible", "output", "reply", "response", "answer", "reponse", "completion"),
    *("back", "verso", "definition", "translation", "traduction", "reference"),
}
_CREDIT = {"credit", "attribution", "license", "licence"}
_NO_SENTENCE = re.compile(r"[\d\s.,:/+-]*")
HEADER_WITHIN = 10  # rows; a title and notes may stand above it


@dataclass(frozen=True)
class Columns:
    source: int
    target: int
    credit: int | None
    width: int  # a row with text beyond this has a stray separator in it
    header: Row | None = None
    languages: tuple[str, str] = ("", "")


def find_columns(sample: Sequence[Row], name: str, reverse: bool | None, chosen: Sequence[str] | None) -> Columns:
    rows = [row for row in sample if sum(bool(cell.strip()) for cell in row.cells) > 1]
    if chosen:
        return _chosen_columns(rows, name, chosen)
    for index, row in enumerate(rows[:HEADER_WITHIN]):
        # Above a header there may be notes, but not pairs: further down, "English, anglais" is a word to learn.
        is_top = all(_width(above) != _width(row) or _is_note(above) for above in rows[:index])
        if is_top and (found := _header_columns(row, name, reverse)):
            return found
    if rows and rows[0].line == 0:
        raise _ambiguous(name, rows[0])
    width = Counter(map(_width, rows)).most_common(1)[0][0] if rows else 2
    full = [row.cells for row in rows if _width(row) == width]
    # Row numbers, dates and empty margins are not sentences.
    texts = [c for c in range(width) if sum(not _NO_SENTENCE.fullmatch(cells[c]) for cells in full) > len(full) / 2]
    first, second, *rest = texts if len(texts) > 1 else (0, 1)
    if rest and _looks_like_sentences([cells[rest[0]] for cells in full]) and not _is_credit(full[0][rest[0]]):
        raise _ambiguous(name, rows[0])
    source, target = (first, second) if reverse is False else (second, first)
    return Columns(source, target, rest[0] if rest else None, width)


def _width(row: Row) -> int:
    return max((column + 1 for column, cell in enumerate(row.cells) if cell.strip()), default=0)


def _is_note(row: Row) -> bool:
    first = next(cell.strip() for cell in row.cells if cell.strip())
    return first.startswith("#") or first.endswith(":") or any(re.search(r"\d{4}", cell) for cell in row.cells)


def _looks_like_sentences(cells: list[str]) -> bool:
    return sum(cell.rstrip().endswith((".", "!", "?")) for cell in cells) > len(cells) / 2 < len(set(cells)) > 1


def _is_credit(cell: str) -> bool:
    return bool(re.search(r"CC[- ]|[Aa]ttribution|©|#\d|://", cell))


def _header_columns(row: Row, name: str, reverse: bool | None) -> Columns | None:
    def columns_saying(words: set[str]) -> list[int]:
        return [
            column
            for column, cell in enumerate(row.cells)
            if (said := header_words(cell))
            and not cell.rstrip().endswith((".", "!", "?"))
            and said[0] in words
            and all(language_named(word) for word in said[1:])
            and not re.search(r"(?i)lang", cell)
        ]

    languages = [language_named(cell) for cell in row.cells]
    named = [column for column, language in enumerate(languages) if language]
    sources, targets = columns_saying(_SOURCE), columns_saying(_TARGET)
    if len({languages[column] for column in named}) > 2:
        raise _ambiguous(name, row)
    if sources and targets and (len(named) < 2 or {sources[0], targets[0]} == set(named)):
        source, target = sources[0], targets[0]
    elif len(targets) == 1 and _width(row) == 2 and (named or not set(header_words(row.cells[0])) - FILLER):
        source, target = 1 - targets[0], targets[0]
    elif len(named) == len(set(languages) - {""}) == 2 or _names_a_rare_language(row, languages):
        # Languages alone give no direction: English is the target, or else the second column is.
        first, second = named if len(named) == 2 else (0, 1)
        source, target = (second, first) if languages[first] == "English" and reverse is not False else (first, second)
    else:
        return None
    if _names_a_rare_language(row, languages) and not targets:
        languages = [cell.strip() for cell in row.cells]
    credit = next(iter(columns_saying(_CREDIT)), None)
    return Columns(source, target, credit, len(row.cells), row, (languages[source], languages[target]))


def _names_a_rare_language(row: Row, languages: list[str]) -> bool:
    """As in "Wolof, French": one language spelled out, beside another name."""
    cells = [cell.strip() for cell in row.cells[: _width(row)]]
    spelled_out = any(cell == language for cell, language in zip(cells, languages, strict=False))
    return len(cells) == 2 and spelled_out and "" in languages[:2] and all(c.isalpha() and c.istitle() for c in cells)


def _chosen_columns(rows: Sequence[Row], name: str, chosen: Sequence[str]) -> Columns:
    wanted = [each.strip().lower() for each in chosen]
    for row in rows[:HEADER_WITHIN]:
        cells = [cell.strip().lower() for cell in row.cells]
        if all(each in cells for each in wanted):
            languages = language_named(chosen[0]), language_named(chosen[1])
            return Columns(cells.index(wanted[0]), cells.index(wanted[1]), None, len(cells), row, languages)
    width = Counter(len(row.cells) for row in rows).most_common(1)[0][0] if rows else 0
    if not all(each.isdecimal() and 1 <= int(each) <= width for each in wanted):
        raise CorpusError(f"{name} has no columns {' and '.join(chosen)}. Give two header names, or numbers from 1.")
    is_header = rows[0].line == 0 or sum(bool(language_named(cell)) for cell in rows[0].cells) > 1
    return Columns(int(wanted[0]) - 1, int(wanted[1]) - 1, None, width, rows[0] if is_header else None)


def _ambiguous(name: str, row: Row) -> CorpusError:
    cells = ", ".join(repr(cell[:30]) for cell in row.cells[:8])
    return CorpusError(
        f"Cannot tell which columns of {name} are the source and the target: it starts with {cells}. "
        "Choose them by name or number with --columns SOURCE TARGET."
    )
