"""Plotly figures as plain dictionaries, which are far quicker to build than `go.Figure`.

The page draws these as they are, and `plots` wraps them for notebooks.
"""

import html
from collections.abc import Mapping, Sequence
from typing import Any

Figure = dict[str, Any]

# One hue from light to dark, so lightness alone carries the value, whatever colours the reader sees.
BLUES = [[0, "#f4f7fc"], [0.5, "#6ba3e0"], [1, "#0b3a82"]]
ORANGES = [[0, "#fdf7f0"], [0.5, "#f0a04b"], [1, "#7a3103"]]
SERIES = ["#0072b2", "#e69f00", "#009e73", "#cc79a7"]
CONFIG = {"displaylogo": False, "showSendToCloud": False}
CELL = 44


def as_text(label: str) -> str:
    """Plotly reads labels as HTML."""
    return html.escape(label, quote=False)


def heatmap(
    values: Any, columns: Sequence[str], rows: Sequence[str], quantity: str = "attention", colours: Any = BLUES
) -> Figure:
    def axis(labels: Sequence[str]) -> dict[str, Any]:
        # Positions, not categories, or a repeated word would merge with itself.
        ticks = {"tickvals": list(range(len(labels))), "ticktext": [as_text(label) for label in labels]}
        return {**ticks, "tickmode": "array", "showgrid": False, "zeroline": False, "ticks": "", "automargin": False}

    def room(labels: Sequence[str], per_letter: float) -> int:
        return round(22 + per_letter * min(max(map(len, labels), default=0), 22))

    crowded = max(len(columns), len(rows)) > 20
    cell = CELL // 2 if crowded else CELL
    margin = {"l": room(rows, 7.2), "t": room(columns, 5.6), "r": 56, "b": 8, "pad": 4}
    trace = {
        "type": "heatmap",
        "z": values,
        **{"zmin": 0, "zmax": 1, "colorscale": colours, "xgap": 1, "ygap": 1},
        "hovertemplate": f"%{{y}} ← %{{x}}<br>{quantity} %{{z:.3f}}<extra></extra>",
        "colorbar": {"thickness": 8, "outlinewidth": 0, "tickvals": [0, 0.5, 1], "xpad": 6, "ypad": 0},
    }
    layout = {
        "xaxis": {**axis(columns), "side": "top", "tickangle": -60 if crowded else -45},
        "yaxis": {**axis(rows), "autorange": "reversed"},
        "margin": margin,
        "width": margin["l"] + margin["r"] + cell * len(columns),
        "height": margin["t"] + margin["b"] + cell * len(rows),
    }
    return _figure([trace], layout)


def attention(reading: Mapping[str, Any]) -> Figure:
    """From the dictionary of a translation."""
    return heatmap(reading["attention"], reading["source_words"], reading["target_words"])


def effects(values: Any, columns: Sequence[str], rows: Sequence[str]) -> Figure:
    return heatmap(values, columns, rows, "fall in probability", ORANGES)


def loss_curve(curve: Sequence[Mapping[str, float]]) -> Figure:
    trace = {
        **{"type": "scatter", "mode": "lines", "line": {"color": SERIES[0]}, "name": "loss"},
        **{"x": [point["step"] for point in curve], "y": [point["loss"] for point in curve]},
    }
    return _chart([trace], "Step", "Training loss")


def bleu_by_length(scores: Mapping[str, Mapping[str, Any]]) -> Figure:
    """`scores` has each model's name with what `evaluate` gave for it."""
    traces = [
        {
            **{"type": "bar", "name": as_text(name), "marker": {"color": SERIES[index % len(SERIES)]}},
            **{"x": list(each["by_length"]), "y": [part["bleu"] for part in each["by_length"].values()]},
            "texttemplate": "%{y:.1f}",
        }
        for index, (name, each) in enumerate(scores.items())
    ]
    figure = _chart(traces, "Words in the source sentence", "BLEU")
    figure["layout"]["xaxis"]["type"] = "category"
    figure["layout"] |= {"showlegend": True, "legend": {"orientation": "h", "y": 1.15}}
    return figure


def _chart(traces: list[Figure], x: str, y: str) -> Figure:
    layout = {
        "xaxis": {"title": {"text": x}, "showgrid": False, "zeroline": False},
        "yaxis": {
            "title": {"text": y},
            "rangemode": "tozero",
            "gridcolor": "rgba(136, 136, 136, 0.2)",
            "zeroline": False,
        },
        **{"height": 300, "margin": {"l": 50, "r": 12, "t": 12, "b": 48}},
    }
    return _figure(traces, layout)


def _figure(traces: list[Figure], layout: dict[str, Any]) -> Figure:
    font = {"family": "system-ui, Arial, sans-serif", "size": 13, "color": "#1c2433"}
    return {"data": traces, "layout": {**layout, "font": font, "paper_bgcolor": "white", "plot_bgcolor": "white"}}
