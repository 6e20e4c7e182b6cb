"""The models that the app was started with. A visitor can reach no other."""

import zlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from seq2seq.card import how_attention_was_trained
from seq2seq.data.corpus import Corpus
from seq2seq.data.pair import group_references
from seq2seq.errors import InputError
from seq2seq.examples import Examples, PairIndex
from seq2seq.result import NO_ATTENTION, VIEWS
from seq2seq.translator import Translator
from seq2seq.ui.view import View


class Model:
    def __init__(self, name: str, translator: Translator, shared: PairIndex | None, credit: str) -> None:
        self.name, self.translator, self.shared, self.credit = name, translator, shared, credit

    @cached_property
    def examples(self) -> Examples:
        return Examples(self.translator, self.shared)

    @cached_property
    def references(self) -> dict[str, list[str]]:
        return self.shared.references if self.shared else group_references(self.translator.checkpoint.examples)

    @cached_property
    def revision(self) -> str:
        """From the weights, so it is the same on every copy of the app, wherever the model was loaded from."""
        checksum = 0
        for weight in self.translator.checkpoint.network.parameters():
            checksum = zlib.crc32(weight.detach().cpu().numpy().data, checksum)
        return f"{checksum:08x}"

    @cached_property
    def description(self) -> dict[str, Any]:
        translator = self.translator
        settings, data = translator.settings, translator.checkpoint.data
        return {
            "name": self.name,
            "revision": self.revision,
            "languages": [settings.source_language, settings.target_language],
            "views": {view: VIEWS[view] for view in translator.views},
            "about_attention": how_attention_was_trained(settings) if translator.views else NO_ATTENTION,
            "units": settings.units,
            "parameters": translator.checkpoint.network.parameter_count,
            "credit": data.get("credit", ""),
            "examples_credit": self.credit if self.shared else data.get("examples_credit", ""),
            "opening": next(iter(translator.readable_samples(translator.checkpoint.examples[:2000], 1)), ""),
            "notice": translator.notice and f"{self.name} could not be pulled, so its last whole copy is shown.",
        }


class Models:
    def __init__(self, translators: Sequence[Translator], corpus: Corpus | None) -> None:
        shared, settings = None, translators[0].settings
        if corpus:
            corpus.orient(settings.swap, settings.autoencode)
            shared = PairIndex(corpus.pairs, settings.source_language)
        self.by_name: dict[str, Model] = {}
        for translator in translators:
            name = translator.name
            while name in self.by_name:
                name += "-2"
            self.by_name[name] = Model(name, translator, shared, corpus.credit if corpus else "")
        self.first = next(iter(self.by_name.values()))
        if shared:
            self.first.examples.find()  # now, so that the first visitor does not wait for it

    def __getitem__(self, name: str) -> Model:
        if name and name not in self.by_name:
            raise InputError(f"This app has no model {name[:100]!r}. It has: {', '.join(self.by_name)}.")
        return self.by_name.get(name, self.first)

    def settle(self, view: View) -> list[str]:
        """Point a link's view at models that are here. Returns notes on what had to change."""
        notes = []
        named = self.by_name.get(view.model)
        same = [model for model in (named, *self.by_name.values()) if model and model.revision == view.revision]
        model = same[0] if same else named or self.first
        if not same and not named and view.model:
            notes.append(f"This link is for a model that this app was not started with. {model.name} is shown instead.")
        elif not same and view.revision:
            notes.append(f"This link was made with another revision of {model.name}, so the results may differ.")
        view.model, view.revision = model.name, model.revision
        if {view.left, view.right} - {"", *self.by_name}:
            notes.append("This link compares a model that this app was not started with. Others are shown instead.")
            view.left = view.right = ""
        return notes
