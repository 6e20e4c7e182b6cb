import csv
import io
import json
import re
import struct
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from toy import ROOT, python

from seq2seq import Translator, evaluation, plots, probing
from seq2seq.data.pair import Pair
from seq2seq.errors import DeviceError, InputError
from seq2seq.examples import Examples
from seq2seq.export import export

CAR = "J'ai une voiture verte."
LONG = " et ".join(["le vieux chien noir dort dans le jardin de ma tante"] * 4)


def test_rows_peak_where_a_reader_expects(translator):
    result = translator.translate(CAR)
    assert result.text == "I have a green car."
    assert result.source_words == ["J'", "ai", "une", "voiture", "verte", ".", "<EOS>"]
    for view in result.views:
        assert list(result.weights(view).argmax(1)[3:5]) == [4, 3]


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("mon voisin est fatigue", "My neighbor('s| is) tired"),
        ("MON VOISIN EST FATIGUÉ", "My neighbor('s| is) tired"),
        ("Mon voisin est FATIGUÉ.", "My neighbor('s| is) tired"),
        ("jai achete une voiture verte", "I bought a green car"),
        ("Sa sœur a 58 ans.", "sister is 58"),
        ("Gwenaël habite à Ploumanac.", "lives in Ploumanac"),
    ],
)
def test_untidy_input_names_and_numbers(translator, typed, expected):
    assert re.search(expected, translator.translate(typed).text)


@settings(max_examples=25)
@given(st.text(max_size=25))
def test_any_text_gives_a_whole_result(translator, text):
    result = translator.translate(text, beam=2)
    assert result.attention.shape == (len(result.target_words), len(result.source_words))
    np.testing.assert_allclose(result.attention.sum(1), 1, atol=1e-4)
    assert len(result.text.splitlines()) <= 1


def test_alone_in_a_batch_and_in_threads(translator):
    sentences = [CAR, LONG, "", "Vous vous êtes bien bien cachés", "J’ai  une voiture\u00a0verte."]
    with ThreadPoolExecutor(3) as pool:
        alone = list(pool.map(translator.translate, sentences))
    for single, batched in zip(alone, translator.translate_batch(sentences), strict=True):
        assert single.text == batched.text
        np.testing.assert_allclose(single.attention, batched.attention, atol=1e-4)
    assert alone[4].text == alone[0].text and alone[2].text == ""
    assert len(alone[1].target_words) > 20 and alone[3].source_words.count("bien") == 2


def test_several_sentences(translator):
    sentences = ["Le lac est froid.", "Où est ton chapeau vert ?", CAR]
    result = translator.translate(" ".join(sentences))
    assert result.text == " ".join(translator.translate(each).text for each in sentences)
    np.testing.assert_allclose(result.attention[-7:, -7:], translator.translate(CAR).attention, atol=1e-4)


def test_pieces_merge_into_words(translator):
    result = translator.align(["Voilà", "l'", "ornithorynque", "."], ["Here", "is", "the", "platypus", "."])
    assert result.source_words[:-1] == ["Voilà", "l'", "ornithorynque", "."]
    rows, columns = np.equal(result.target.owners, 3), np.equal(result.source.owners, 2)
    assert rows.sum() > 1 and columns.sum() > 1
    assert result.attention[3, 2] == pytest.approx(result.weights(pieces=True)[rows][:, columns].sum(1).mean())


def test_align_replays_translate(translator):
    result = translator.translate(CAR)
    for replay in (translator.align(result.source_words, result.target_words), translator.align(CAR, result.text)):
        np.testing.assert_allclose(replay.attention, result.attention, atol=1e-4)
        np.testing.assert_allclose(replay.probabilities(), result.probabilities(), atol=1e-4)


def test_prefix_and_edit(translator):
    assert translator.translate(CAR, prefix="I own").text == "I own a green car."
    moved = translator.translate(CAR, attend={3: 3})
    assert moved.text.startswith("I have a car") and moved.attention[3, 3] == 1


def test_next_words_have_their_true_probabilities(translator):
    result = translator.translate(CAR)
    for word, probability, prefix in probing.next_words(translator, result)[1]:
        assert translator.align(CAR, prefix).probabilities()[1] == pytest.approx(probability, abs=1e-4), word


def test_hiding_a_word_lowers_its_translation(translator):
    falls = probing.word_effects(translator, translator.translate(CAR))
    assert falls.shape == (7, 6) and list(falls.argmax(1)[3:5]) == [4, 3]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["mot " * 250_000], "limit is 5,000"),
        (["mot " * 300], "limit is 200 words"),
        ([CAR, 0], "beam"),
        ([CAR, 2.5], "beam"),
        ([None], "Expected text"),
        ([CAR, 1, "", {40: 0}], "Cannot move"),
    ],
)
def test_refusals(translator, arguments, message):
    with pytest.raises(InputError, match=message):
        translator.translate(*arguments)


def test_the_tutorials_model_names_its_limits():
    tutorial = Translator.load("tutorial")
    assert tutorial.translate("Je suis un ornithorynque.").unknown_words == ["ornithorynque"]
    with pytest.raises(InputError, match="fixed length: 9 words"):
        tutorial.translate(LONG)


def test_a_missing_or_full_gpu(translator, monkeypatch, cli):
    def full(*_):
        raise torch.OutOfMemoryError("CUDA out of memory")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert "--device cpu" in cli("translate", "--device", "cuda")[2]
    monkeypatch.setattr("seq2seq.translator.search", full)
    with pytest.raises(DeviceError, match="out of memory"):
        translator.translate(CAR)


def test_command_line_keeps_every_line_in_its_place(translator):
    typed = f"\ufeff{CAR}\r\n \r\n{'mot ' * 250_000}\n\udce9t\udce9\nUn\u2028chat.\n{CAR}"
    done = python("-m", "seq2seq", "translate", input=typed, errors="surrogateescape")
    car = translator.translate(CAR).text
    assert done.stdout.split("\n") == [car, "", "", "", translator.translate("Un\u2028chat.").text, car, ""]
    assert done.returncode == 1 and "line 3" in done.stderr and "line 4: It is not utf-8" in done.stderr


def test_command_line_json(translator, cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(CAR.encode("utf-16"))))
    assert json.loads(cli("translate", "--json", "--beam", 2)[1]) == translator.translate(CAR, 2).to_dict()


def test_help_loads_nothing_heavy():
    loaded = python("-X", "importtime", ROOT / "train.py", "--help").stderr
    assert "seq2seq.cli" in loaded and not any(f" {name}\n" in loaded for name in ("gradio", "plotly", "torch"))


def test_evaluate(translator, tmp_path, cli):
    (tmp_path / "pairs.tsv").write_text(f"Nothing like it.\t{CAR}\nI have a green car.\t{CAR}\n", "utf-8")
    (tmp_path / "gold.tsv").write_text("a green car\tune voiture verte\t1-1 2p3 3-1\n", "utf-8")
    out = cli("evaluate", tmp_path / "pairs.tsv", "--alignments", tmp_path / "gold.tsv", "--faithfulness", "--json")[1]
    scores = json.loads(out)
    assert (scores["bleu"], scores["sentences"]) == (100, 1)
    assert scores["aer"]["written"] == 40  # 1 - (1 sure + 2 possible) / (3 links + 2 sure)
    assert scores["faithfulness"]["written"] > 60
    assert f"> {CAR}\n= Nothing like it.\n< I have a green car." in cli("evaluate", tmp_path / "pairs.tsv")[1]
    assert "line 1" in cli("evaluate", "--alignments", tmp_path / "pairs.tsv")[2]
    assert evaluation.score(["a b c d e"], [["A B C D E"]], lowercase=True)["bleu"] == 100


def test_exports_keep_text_as_text(translator):
    result = translator.align(["=1+1", "</script>", "@x"], ["<b>", "-2"])
    rows = list(csv.reader(io.StringIO(export(result, "csv").decode("utf-8-sig"))))
    assert rows[0] == ["", "'=1+1", "</script>", "'@x", "<EOS>"] and rows[2][0] == "'-2"
    np.testing.assert_allclose([[float(cell) for cell in row[1:]] for row in rows[1:]], result.attention, atol=1e-6)
    assert plots.heatmap(result).layout.yaxis.ticktext[0] == "&lt;b&gt;"
    assert b"<script src" not in export(result, "html")[:2000]


def test_plot_command(tmp_path, cli):
    for kind in ("svg", "png"):
        assert cli("plot", CAR, "--out", tmp_path / f"a.{kind}")[0] == 0
    assert ">voiture<" in (tmp_path / "a.svg").read_text("utf-8")
    assert struct.unpack(">I", (tmp_path / "a.png").read_bytes()[16:20])[0] > 1000
    assert "one of: html" in cli("plot", CAR, "--out", tmp_path / "a.gif")[2]
    assert "no attention" in cli("plot", CAR, "--model", "small-no-attention", "--out", tmp_path / "a.html")[2]


def test_notebook_figures(translator):
    result, plain = translator.translate(CAR), Translator.load("small-no-attention")
    np.testing.assert_allclose(plots.heatmap(result, "choosing").data[0].z, result.weights("choosing"))
    assert len(plots.lines(result).data) == (result.attention > 0.02).sum() + 2
    np.testing.assert_allclose(plots.probabilities(result).data[0].y, result.probabilities())
    assert plots.next_words(translator, result, 3).layout.xaxis.ticktext[0] == "green"
    np.testing.assert_allclose(plots.effects(translator, result).data[0].z, probing.word_effects(translator, result))
    assert len(plots.side_by_side(*translator.hypotheses(CAR, 3), plain.translate(CAR)).data) == 4
    assert [bar.name for bar in plots.bleu_by_length(translator, plain).data] == ["fra-eng", "small-no-attention"]
    assert len(plots.training(translator).frames) == len(translator.checkpoint.history["probes"])
    assert plots.loss(translator).data[0].y[-1] < plots.loss(translator).data[0].y[0]


def test_examples(tiny):
    translator = Translator.load(tiny)
    examples = Examples(translator, [*translator.checkpoint.examples, Pair("Un zèbre rayé.", "A striped zebra.")])
    assert examples.find(filtered=True).total == 672
    assert examples.find("ZEBRE").total == examples.find(longest=3).total == 1
    assert examples.find(opening="she is").total == examples.find(opening="elle").total == 168
    assert examples.find(held_out=True).total == translator.checkpoint.data["validation_pairs"] + 1
    assert examples.find(order="score").examples[0].pair.source == "Un zèbre rayé."
    nearest = examples.find(order="nearest", near="il est sur le chat gris et roux").examples[0]
    assert nearest.pair.source == "Il est sur le chat gris."
