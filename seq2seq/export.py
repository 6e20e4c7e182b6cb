"""A translation as a file: a figure for a slide, or numbers for a spreadsheet."""

import csv
import io
import json
from collections.abc import Iterable, Sequence

from seq2seq import figures
from seq2seq.errors import InputError
from seq2seq.result import Translation

KINDS = ("html", "svg", "png", "csv", "json")


def export(result: Translation, kind: str, view: str | None = None, pieces: bool = False) -> bytes:
    if kind not in KINDS:
        raise InputError(f"Cannot save as {kind!r}. End the name in one of: {', '.join(KINDS)}.")
    reading = result.to_dict(view, pieces)
    if kind == "json":
        return json.dumps(reading, ensure_ascii=False).encode()
    weights = result.weights(view, pieces).round(6).tolist()
    if kind == "csv":
        rows = [[word, *row] for word, row in zip(reading["target_words"], weights, strict=True)]
        return to_csv([["", *reading["source_words"]], *rows]).encode("utf-8-sig")  # Excel needs the mark
    if kind == "html":
        from plotly.io import to_html

        return str(to_html(figures.attention(reading), figures.CONFIG, include_plotlyjs=True, validate=False)).encode()
    return _image(figures.attention(reading), kind)


def to_csv(rows: Iterable[Sequence[object]]) -> str:
    """An apostrophe keeps a spreadsheet from running a cell as a formula."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [f"'{cell}" if isinstance(cell, str) and cell.strip().startswith(tuple("=+-@")) else cell for cell in row]
        for row in rows
    )
    return text.getvalue()


def _image(figure: figures.Figure, kind: str) -> bytes:
    import kaleido
    from kaleido.errors import ChromeNotFoundError

    size = {"width": figure["layout"]["width"], "height": figure["layout"]["height"]}
    options = {"format": kind, "scale": 3 if kind == "png" else 1, **size}
    try:
        # MathJax would be fetched from the web, and would take words between dollar signs for formulas.
        return bytes(kaleido.calc_fig_sync(figure, opts=options, kopts={"mathjax": False}))
    except ChromeNotFoundError:
        raise InputError(
            f"Plotly draws {kind.upper()} files with Chrome or Chromium, and found neither. "
            "Install one (`plotly_get_chrome` does), save as .html, or download the figure from the page."
        ) from None
