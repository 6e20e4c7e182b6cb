"""The documented endpoints, served by Gradio to `gradio_client` and curl."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import gradio as gr

from seq2seq import limits
from seq2seq.errors import InputError, Seq2SeqError
from seq2seq.result import Translation
from seq2seq.ui.bulk import check_batch, translate_lines
from seq2seq.ui.lanes import Lanes
from seq2seq.ui.models import Models

# Twice what the lanes admit, so that it is they who say "busy", in the same words everywhere.
MOST_REQUESTS = 2 * limits.WAITING_REQUESTS


class Api(gr.Blocks):
    async def preprocess_data(self, block_fn: Any, inputs: list[Any], *others: Any, **options: Any) -> Any:
        """Gradio fills in defaults for named arguments only, and curl sends a list."""
        defaults = [None, limits.DEFAULT_BEAM, ""]
        return await super().preprocess_data(block_fn, [*inputs, *defaults[len(inputs) :]], *others, **options)


def make_api(models: Models, lanes: Lanes, zero_gpu: bool) -> gr.Blocks:
    async def translate(text: str, beam: int = limits.DEFAULT_BEAM, model: str = "") -> dict[str, Any]:
        """Translate a text: text, source_words, target_words and attention."""
        with _as_gradio_error():
            return (await lanes.translate(models[str(model)].translator, text, beam)).to_dict()

    async def translate_batch(sentences: list[str], beam: int = limits.DEFAULT_BEAM, model: str = "") -> list[dict]:
        """Translate a list of texts. One that is refused has an error in its place."""
        with _as_gradio_error():
            check_batch(sentences, beam)
            results = await translate_lines(lanes, models[str(model)].translator, sentences, beam)
            return await lanes.slow.start(lambda: _as_dicts(results))

    with Api(analytics_enabled=False, title="seq2seq-attention") as blocks:
        gr.api(translate, api_name="translate", concurrency_limit=None)
        if zero_gpu:
            gr.api(_batch_on_zero_gpu(models), api_name="translate_batch", concurrency_limit=2)
        else:
            gr.api(translate_batch, api_name="translate_batch", concurrency_limit=None)
    return blocks.queue(max_size=limits.WAITING_LARGE_REQUESTS if zero_gpu else MOST_REQUESTS, api_open=not zero_gpu)


def _batch_on_zero_gpu(models: Models) -> Callable[..., Any]:
    import copy

    import spaces

    from seq2seq.devices import choose_device
    from seq2seq.translator import Translator

    @spaces.GPU
    def on_gpu(sentences: list[str], beam: int, model: str) -> list[dict]:
        # A copy, since the page goes on using the model on the CPU.
        checkpoint = copy.copy(models[model].translator.checkpoint)
        checkpoint.network = copy.deepcopy(checkpoint.network).to(choose_device())
        return _as_dicts(Translator(checkpoint).translate_each(sentences, beam))

    def translate_batch(sentences: list[str], beam: int = limits.DEFAULT_BEAM, model: str = "") -> list[dict]:
        """Translate a list of texts. One that is refused has an error in its place."""
        with _as_gradio_error():
            check_batch(sentences, beam)
            return list(on_gpu(sentences, beam, models[str(model)].name))

    return translate_batch


def _as_dicts(results: list[Translation | InputError]) -> list[dict]:
    return [{"error": str(each)} if isinstance(each, InputError) else each.to_dict() for each in results]


@contextmanager
def _as_gradio_error() -> Iterator[None]:
    try:
        yield
    except Seq2SeqError as error:
        raise gr.Error(str(error), print_exception=False) from None
