"""The plain way to build this demo: default gr.Interface and gr.Plot around the same model."""

import common  # noqa: F401
import gradio as gr

from seq2seq import Translator, plots

translator = Translator.load()


def translate(text):
    result = translator.translate(text)
    return result.text, plots.heatmap(result)


demo = gr.Interface(translate, "text", ["text", gr.Plot()], api_name="translate", analytics_enabled=False)
print("Open", demo.launch(prevent_thread_lock=True, quiet=True)[1], flush=True)
demo.block_thread()
