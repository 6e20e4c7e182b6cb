"""The state of the page, which is also the format of a link: one query parameter for each field."""

import json
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, ValidationError

from seq2seq import limits

MOST_EDITS = 30

Index = Annotated[int, Field(ge=0, le=10_000)]


class Change(BaseModel):
    """What a visitor has done to one sentence."""

    prefix: str = ""
    attend: Annotated[list[tuple[Index, Index]], Field(max_length=MOST_EDITS)] = []  # target word, source word
    target: str = ""  # a whole translation, in place of the two above


class View(BaseModel):
    q: str | None = None
    model: str = ""
    revision: str = ""
    beam: Annotated[int, Field(ge=1, le=limits.BEAM)] = limits.DEFAULT_BEAM
    tab: Literal["attention", "steps", "beam", "intervene", "influence", "compare", "training", "file"] = "attention"
    view: Literal["", "written", "choosing"] = ""
    pieces: bool = False
    lines: bool = False
    sentence: Index = 0
    changes: dict[Index, Change] = {}  # by sentence
    step: Index = 0
    hypothesis: Index = 0
    probe: Index = 0
    frame: Index | None = None
    left: str = ""
    right: str = ""
    q2: str = ""


def read_link(query: Mapping[str, str]) -> tuple[View, list[str]]:
    """Whatever can be read of a link, and a note about the rest."""
    values: dict[str, Any] = {}
    damaged = []
    for name in View.model_fields.keys() & query.keys():
        try:
            value = json.loads(query[name]) if name == "changes" else query[name]
            View.model_validate({name: value})
            values[name] = value
        except (ValidationError, ValueError, RecursionError):
            damaged.append(name)
    notes = [f"This link is damaged: its {', '.join(sorted(damaged))} could not be read. The rest is shown."]
    return View.model_validate(values), notes if damaged else []
