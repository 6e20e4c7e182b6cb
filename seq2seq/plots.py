"""Each view of the page as a Plotly figure, which shows itself in a notebook."""

import plotly.graph_objects as go
from plotly.subplots import make_subplots

from seq2seq import figures, probing
from seq2seq.errors import InputError
from seq2seq.result import NO_ATTENTION, Translation
from seq2seq.translator import Translator


def heatmap(result: Translation, view: str | None = None, pieces: bool = False) -> go.Figure:
    weights = result.weights(view, pieces).tolist()
    return go.Figure(figures.heatmap(weights, result.source.labels(pieces), result.target.labels(pieces)))


def lines(result: Translation, view: str | None = None, pieces: bool = False) -> go.Figure:
    """The two sentences, joined by lines as strong as the attention between their words."""
    figure = go.Figure(layout={"template": "none", "showlegend": False, "margin": dict.fromkeys("lrtb", 10)})
    for row, weights in enumerate(result.weights(view, pieces)):
        for column in (weights > 0.02).nonzero()[0]:
            line = {"color": figures.SERIES[0], "width": 3}
            figure.add_scatter(x=[0, 1], y=[column, row], mode="lines", line=line, opacity=min(weights[column], 1))
    for x, side, position in ((-0.02, result.source, "middle left"), (1.02, result.target, "middle right")):
        labels = [figures.as_text(label) for label in side.labels(pieces)]
        figure.add_scatter(x=[x] * len(labels), y=list(range(len(labels))), text=labels, mode="text")
        figure.data[-1].textposition = position
    figure.update_traces(hoverinfo="skip").update_xaxes(visible=False, range=[-0.7, 1.7])
    return figure.update_yaxes(visible=False, autorange="reversed")


def probabilities(result: Translation, pieces: bool = False) -> go.Figure:
    return _bars(result.target.labels(pieces), result.probabilities(pieces).tolist())


def next_words(translator: Translator, result: Translation, step: int) -> go.Figure:
    """The likeliest words in place of target word number `step`."""
    if not 0 <= step < len(result.target_words):
        raise InputError(f"The steps of this translation count from 0 to {len(result.target_words) - 1}.")
    words = probing.next_words(translator, result)[step]
    return _bars([each.word for each in words], [each.probability for each in words])


def effects(translator: Translator, result: Translation) -> go.Figure:
    """How far each target word's probability falls when each source word is hidden."""
    values = probing.word_effects(translator, result).tolist()
    return go.Figure(figures.effects(values, result.source_words[:-1], result.target_words))


def side_by_side(*results: Translation, view: str | None = None, pieces: bool = False) -> go.Figure:
    """Hypotheses, models, sentences, or a translation before and after an edit."""
    figure = make_subplots(cols=len(results), horizontal_spacing=0.3 / len(results))
    for column, result in enumerate(results, 1):
        title = figures.as_text(result.text) + ("" if result.views else "<br>(no attention)")
        single = heatmap(result, view, pieces) if result.views else go.Figure(go.Heatmap())
        figure.add_trace(single.data[0], 1, column)
        figure.update_xaxes(single.layout.xaxis, row=1, col=column).update_yaxes(single.layout.yaxis, row=1, col=column)
        figure.add_annotation(text=title, xref="x domain", yref="y domain", x=0.5, y=0, row=1, col=column)
    return figure.update_annotations(showarrow=False, yanchor="top").update_layout(template="none")


def bleu_by_length(*translators: Translator) -> go.Figure:
    scored = {each.name: each.checkpoint.scores["validation"] for each in translators if each.checkpoint.scores}
    return go.Figure(figures.bleu_by_length(scored))


def loss(translator: Translator) -> go.Figure:
    return go.Figure(figures.loss_curve(translator.checkpoint.history["loss"]))


def training(translator: Translator, probe: int = 0) -> go.Figure:
    """A slider through one probe sentence's attention, as training recorded it."""
    records = [each for each in translator.checkpoint.history["probes"] if probe < len(each["sentences"])]
    if not translator.views or not records:
        raise InputError(f"Training recorded no probe sentence {probe}." if translator.views else NO_ATTENTION)
    drawn = [figures.attention(record["sentences"][probe]) for record in records]
    frames = [
        {"name": str(record["step"]), "data": each["data"], "layout": {"yaxis": each["layout"]["yaxis"]}}
        for record, each in zip(records, drawn, strict=True)
    ]
    at_once = {"mode": "immediate", "frame": {"duration": 0}}
    steps = [{"label": frame["name"], "method": "animate", "args": [[frame["name"]], at_once]} for frame in frames]
    slider = {"steps": steps, "active": len(steps) - 1, "currentvalue": {"prefix": "Step "}}
    return go.Figure({**drawn[-1], "frames": frames}).update_layout(sliders=[slider], height=560)


def _bars(labels: list[str], values: list[float]) -> go.Figure:
    ticks = {"tickvals": list(range(len(labels))), "ticktext": [figures.as_text(label) for label in labels]}
    layout = {"template": "none", "xaxis": ticks, "yaxis": {"title": "Probability", "range": [0, 1]}}
    return go.Figure(go.Bar(y=values, marker_color=figures.SERIES[0]), layout)
