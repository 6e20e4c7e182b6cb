"""What the page asks for: one route for each tab that needs the model."""

import math
from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from seq2seq import figures, limits, probing
from seq2seq.data.text import tidy
from seq2seq.errors import InputError
from seq2seq.examples import MOST_SCORED, Order
from seq2seq.export import export
from seq2seq.result import Translation
from seq2seq.translator import Translator
from seq2seq.ui.lanes import Lanes, work
from seq2seq.ui.models import Models
from seq2seq.ui.view import Change, View, read_link

PAGE_SIZE = 10
Short = Annotated[str, Field(max_length=limits.TEXT_CHARACTERS)]


class Search(BaseModel):
    model: str = ""
    page: Annotated[int, Field(ge=0)] = 0
    text: Short = ""
    filtered: bool | None = None  # None: if any pair passes
    opening: Short = ""
    shortest: Annotated[int, Field(ge=0, le=10_000)] = 0
    longest: Annotated[int, Field(ge=0, le=10_000)] = 0
    held_out: bool = False
    order: Order = "corpus"
    near: Short = ""


def reading(result: Translation, view: View) -> dict[str, Any]:
    """All that the page needs to draw one sentence, and to answer a hover by itself."""
    shown = result.to_dict(view.view if view.view in result.views else None, view.pieces)
    return {
        **shown,
        "source": result.source_text,
        "confidence": result.confidence,
        "log_probability": result.log_probability,
        "spaced": {"source": result.source.spaced_words, "target": result.target.spaced_words},
        "owners": {"source": result.source.owners, "target": result.target.owners} if view.pieces else None,
        "figure": figures.attention(shown) if result.views else None,
    }


def changed(translator: Translator, sentence: str, change: Change, beam: int) -> Translation:
    if change.target.strip():
        return translator.align(sentence, change.target)
    return translator.translate(sentence, beam, change.prefix, dict(change.attend))


def change_work(sentence: str, change: Change, rows: int) -> int:
    return work(max(sentence, change.prefix, change.target, key=len), rows) * (1 + len(change.attend) // 4)


class Page:
    def __init__(self, models: Models, lanes: Lanes) -> None:
        self.models, self.lanes = models, lanes

    def routes(self) -> APIRouter:
        router = APIRouter(prefix="/page")
        router.get("/open")(self.open)
        for tab in (self.read, self.steps, self.beam, self.influence, self.compare, self.training, self.examples):
            router.post(f"/{tab.__name__}")(tab)
        router.post("/export/{kind}")(self.export)
        return router

    async def open(self, request: Request) -> Response:
        view, notes = read_link(request.query_params)
        notes += self.models.settle(view)
        return JSONResponse(
            {
                "view": view.model_dump(),
                "defaults": View().model_dump(),
                "notes": notes,
                "models": [model.description for model in self.models.by_name.values()],
                "config": figures.CONFIG,
                "limits": {"beam": limits.BEAM, "upload": limits.UPLOAD_BYTES, "text": limits.TEXT_CHARACTERS},
            }
        )

    async def read(self, view: View) -> Response:
        """Each sentence's translation and, where the visitor has changed it, the changed one."""
        model, text = self.models[view.model], view.q or ""
        result = await self.lanes.translate(model.translator, text, view.beam)
        sentences: list[dict[str, Any]] = [{"original": reading(each, view)} for each in result.sentences]
        for index in view.changes.keys() & range(len(sentences)):
            try:
                sentences[index]["changed"] = await self._about(view, index, lambda _, each: reading(each, view))
            except InputError as error:
                sentences[index]["note"] = f"This change cannot be applied. {error}"
        known = model.references.get(tidy(text), [])
        trained = bool(model.translator.trained_on([text])[0])
        return JSONResponse({"sentences": sentences, "references": known, "trained": trained})

    async def steps(self, view: View) -> Response:
        def answer(translator: Translator, result: Translation) -> Any:
            words = [[each._asdict() for each in step] for step in probing.next_words(translator, result)]
            return {"reading": reading(result, view.model_copy(update={"pieces": False})), "next_words": words}

        return JSONResponse(await self._about(view, view.sentence, answer, rows=20))

    async def beam(self, view: View) -> Response:
        change = view.changes.get(view.sentence, Change())

        def answer(translator: Translator, result: Translation) -> Any:
            found = translator.hypotheses(result.source_text, view.beam, change.prefix, dict(change.attend))
            return [reading(each, view) for each in found]

        return JSONResponse(await self._about(view, view.sentence, answer, rows=2 * view.beam))

    async def influence(self, view: View) -> Response:
        def answer(translator: Translator, result: Translation) -> Any:
            shown = reading(result, view.model_copy(update={"pieces": False}))
            falls = probing.word_effects(translator, result).round(6).tolist()
            figure = figures.effects(falls, result.source_words[:-1], result.target_words)
            return {"attention": shown, "effects": {**shown, "attention": falls, "figure": figure}}

        return JSONResponse(await self._about(view, view.sentence, answer, rows=15))

    async def compare(self, view: View) -> Response:
        sides: list[dict[str, Any]] = []
        models = [self.models[name or view.model] for name in (view.left, view.right)]
        for model, text in zip(models, (view.q or "", view.q2.strip() or view.q or ""), strict=True):
            try:
                result = await self.lanes.translate(model.translator, text, view.beam)
                sides.append({"readings": [reading(each, view) for each in result.sentences]})
            except InputError as error:
                sides.append({"readings": [], "note": str(error)})
        checkpoints = {model.name: model.translator.checkpoint for model in models}
        scores = {name: each.scores["validation"] for name, each in checkpoints.items() if each.scores}
        tests = {(c.data["name"], c.data["validation_pairs"], c.settings.normalize) for c in checkpoints.values()}
        chart = figures.bleu_by_length(scores) if scores else None
        return JSONResponse({"sides": sides, "chart": chart, "comparable": len(tests) == 1})

    async def training(self, view: View) -> Response:
        history = self.models[view.model].translator.checkpoint.history
        frames = [
            {
                **frame,
                "sentences": [{**s, "figure": s["attention"] and figures.attention(s)} for s in frame["sentences"]],
            }
            for frame in history["probes"]
        ]
        return JSONResponse({"frames": frames, "loss": figures.loss_curve(history["loss"])})

    async def examples(self, search: Search) -> Response:
        model, ranks = self.models[search.model], search.order in ("score", "confidence")

        def answer() -> Any:
            terms = search.model_dump(exclude={"model", "page"})
            if search.filtered is None:
                terms["filtered"] = bool(model.examples.index.filtered.sum() >= PAGE_SIZE)
            total, found = model.examples.find(**terms, start=search.page * PAGE_SIZE, count=PAGE_SIZE)
            rows = [
                {**each.pair._asdict(), "trained": each.trained, **(each.attempt._asdict() if each.attempt else {})}
                for each in found
            ]
            counts = {"total": total, "pages": math.ceil(total / PAGE_SIZE), "capped": ranks and total == MOST_SCORED}
            return {"rows": rows, "filtered": terms["filtered"], **counts}

        return JSONResponse(await self.lanes.run(answer, math.inf if ranks else 0))

    async def export(self, kind: str, view: View) -> Response:
        if kind not in ("html", "csv", "json"):
            raise InputError("The server exports html, csv and json. The page draws images by itself.")

        def answer(_: Translator, result: Translation) -> bytes:
            return export(result, kind, view.view if view.view in result.views else None, view.pieces)

        return Response(await self._about(view, view.sentence, answer), media_type="application/octet-stream")

    async def _about(
        self, view: View, index: int, answer: Callable[[Translator, Translation], Any], rows: int = 0
    ) -> Any:
        """Answer a question about one sentence of the view, as the visitor has changed it."""
        translator = self.models[view.model].translator
        sentences = translator.sentences(view.q or "")
        if index >= len(sentences):
            raise InputError("Type a sentence first.")
        sentence, change = sentences[index], view.changes.get(index, Change())
        size = change_work(sentence, change, max(rows, view.beam))
        return await self.lanes.run(lambda: answer(translator, changed(translator, sentence, change, view.beam)), size)
