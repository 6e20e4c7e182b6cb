"""Each interaction in a real browser, checked against the Python result."""

import json
import re

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from running import click_cell, drawn, point_at_cell, running_app, settled
from toy import train_tiny, write_pairs

from seq2seq import Translator, probing
from seq2seq.data.pair import Pair
from seq2seq.examples import Examples
from seq2seq.export import export
from seq2seq.presets import PRESETS

CAR = "J'ai une voiture verte."
TABS = ["attention", "steps", "beam", "intervene", "influence", "compare", "training", "file"]


def type_in(page, text, field="#text"):
    page.fill(field, text)
    page.press(field, "Enter")
    return settled(page)


def click(page, selector):
    page.click(selector)
    return settled(page)


def words(page, side, index=0):
    return page.locator(f"#panel .words.{side}").nth(index).locator(".word")


def lit(page, side, name="--weight"):
    return words(page, side).evaluate_all(f"all => all.map(word => +word.style.getPropertyValue('{name}'))")


def close(shown, expected):
    np.testing.assert_allclose(shown, expected, atol=1e-4)


def shows(page, result, index=0):
    assert words(page, "target", index).all_inner_texts() == result.target_words
    close(drawn(page, index), result.attention)


def downloaded(page, label):
    with page.expect_download() as download:
        page.get_by_role("button", name=label, exact=True).click()
    return download.value.path().read_bytes()


def test_it_opens_translated_and_an_example_brings_its_reference(visit, translator):
    page = visit()
    shows(page, translator.translate(page.input_value("#text")))
    source, target, _ = translator.checkpoint.examples[3]
    click(page, f"#examples >> text={source}")
    shows(page, translator.translate(source))
    assert page.inner_text("#reference") == target
    shows(type_in(page, CAR), translator.translate(CAR))
    assert page.inner_text("#translation") == "I have a green car." and not page.locator("#reference").count()


def test_awkward_sentences(visit, translator):
    page = visit(q="  ")
    assert "Type a sentence" in page.inner_text("#answer")
    assert "limit" in type_in(page, "mot " * 5000).inner_text("#answer")
    assert "limit" in type_in(page, "mot " * 300).inner_text("#answer")
    for text in ("vous vous êtes bien bien cachés", "<img src=x> </s> &amp; =2+2"):
        ticks = type_in(page, text).locator("#panel .xtick").all_text_contents()
        assert ticks == translator.translate(text).source_words
    assert not page.locator("main img").count()
    three = "Le lac est froid. Où est ton chapeau vert ? Il neige !"
    type_in(page, three)
    for index, sentence in enumerate(translator.translate(three).sentences):
        shows(page, sentence, index)
    shows(click(click(page, "#tab-intervene"), "#sentence-2"), sentence)
    page.select_option("#model", "tutorial")
    assert type_in(page, "Je suis un ornithorynque.").inner_text(".word.unknown") == "ornithorynque"


def test_hover_and_focus_light_up_partners_without_the_server(visit, translator):
    page, result = visit(q=CAR), translator.translate(CAR)
    page.wait_for_selector("#examples td")
    page.requests.clear()
    close(lit(page, "target", "--doubted"), 1 - result.probabilities())
    words(page, "target").nth(3).hover()
    close(lit(page, "source"), result.attention[3])
    assert page.locator("#panel .shapelayer path").count() == 1
    words(page, "source").nth(3).focus()
    close(lit(page, "target"), result.attention[:, 3])
    point_at_cell(page, 3, 4)
    assert page.locator("#panel .chosen").all_inner_texts() == ["verte", "green"]
    assert page.text_content("#panel .hovertext") == f"green ← verteattention {result.attention[3, 4]:.3f}"
    page.mouse.down()
    page.mouse.move(400, 600, steps=3)
    page.mouse.up()
    page.wait_for_function("() => !document.querySelector('#panel .plot').layout.xaxis.autorange")
    assert not page.requests


def test_views_pieces_and_lines(visit, translator):
    text = "Le boulanger éternue."
    page, result = visit(q=text), translator.translate(text)
    page.click("#options summary")
    page.select_option("#view", "choosing")
    close(drawn(settled(page)), result.weights("choosing"))
    weights = result.weights("choosing", pieces=True)
    close(drawn(click(page, "#pieces")), weights)
    lines = click(page, "#lines").locator(".links path").evaluate_all("all => all.map(p => +p.getAttribute('opacity'))")
    close(lines, weights[weights > 0.02])


def test_stepping_and_choosing_another_word(visit, translator):
    page, result = visit(q=CAR, tab="steps"), translator.translate(CAR)
    page.wait_for_selector("#examples td")
    page.requests.clear()
    page.click("text=Forward")
    expected = probing.next_words(translator, result)[1]
    shown = [text.split("\n") for text in page.locator(".choices button").all_inner_texts()]
    assert shown == [[word, f"{100 * probability:.1f}%"] for word, probability, _ in expected] and len(shown) == 5
    close(drawn(page)[:2], result.attention[:2])
    assert drawn(page)[2][0] is None
    page.click("text=Play")
    expect(page.locator("[type=range]")).to_have_value("2")
    page.click("text=Pause")
    page.locator("[type=range]").fill("1")
    assert not page.requests
    shows(click(page, ".choices button >> nth=2"), translator.translate(CAR, prefix=expected[2].prefix), 1)


def test_the_beams_hypotheses(visit, translator):
    page, expected = visit(q=CAR, tab="beam", beam=4), translator.hypotheses(CAR, 4)
    assert page.locator(".choices button").all_inner_texts() == [f"{h.text}\n{h.confidence:.3f}" for h in expected]
    shows(click(page, ".choices button >> nth=3"), expected[3])


def test_moving_attention_with_undo(visit, translator):
    page, other = visit(q=CAR), visit(q=CAR)
    click_cell(page, 3, 3)
    shows(page, translator.translate(CAR))
    shows(page, translator.translate(CAR, attend={3: 3}), 1)
    page.select_option("#target-word", "4")
    page.select_option("#source-word", "0")
    page.press("#do-source-word", "Enter")
    shows(settled(page), translator.translate(CAR, attend={3: 3, 4: 0}), 1)
    assert click(other, "#tab-intervene").locator(".reading").count() == 1
    shows(click(page, "#undo"), translator.translate(CAR, attend={3: 3}), 1)
    assert click(page, "#undo").locator(".reading").count() == 1


def test_a_prefix_and_ones_own_translation(visit, translator):
    page = visit(q=CAR, tab="intervene")
    shows(type_in(page, "My car", "#prefix"), translator.translate(CAR, prefix="My car"), 1)
    own = translator.align(CAR, "I drive a blue car.")
    shows(type_in(page, "I drive a blue car.", "#target"), own, 1)
    words(page, "target", 1).nth(3).focus()
    assert f"“blue”: probability {own.probabilities()[3]:.0%}" in page.inner_text(".readout >> nth=1")


def test_influence(visit, translator):
    page, result = visit(q=CAR, tab="influence"), translator.translate(CAR)
    shows(page, result)
    close(drawn(page, 1), probing.word_effects(translator, result))


def test_comparing_models_and_sentences(visit, translator):
    page, small = visit(q=CAR, tab="compare"), Translator.load("small-attention")
    shows(page, small.translate(CAR))
    assert (
        words(page, "target", 1).all_inner_texts() == Translator.load("small-no-attention").translate(CAR).target_words
    )
    assert "no attention, so there is no heatmap" in page.inner_text("#panel")
    bars = page.locator("#panel .plot").last.evaluate("plot => plot.data[0].y")
    assert bars == [part["bleu"] for part in small.checkpoint.scores["validation"]["by_length"].values()]
    page.select_option("#right", "fra-eng")
    shows(type_in(settled(page), "Le lac est froid.", "#q2"), translator.translate("Le lac est froid."), 1)


def test_watching_attention_form(visit, translator):
    page, frames = visit(tab="training", probe=1), translator.checkpoint.history["probes"]
    page.wait_for_selector("#examples td")
    page.requests.clear()
    for frame in (0, 9):
        page.locator("[type=range]").fill(str(frame))
        assert drawn(page) == frames[frame]["sentences"][1]["attention"]
        assert f"Step {frames[frame]['step']:,}," in page.inner_text("#moment")
    assert not page.requests


def test_downloads(visit, translator):
    page, result = visit(q=CAR), translator.translate(CAR)
    page.click("#downloads summary")
    assert json.loads(downloaded(page, "JSON")) == result.to_dict()
    assert downloaded(page, "CSV") == export(result, "csv")
    assert b">voiture<" in downloaded(page, "SVG")
    assert downloaded(page, "PNG").startswith(b"\x89PNG")
    html, offline = downloaded(page, "HTML").decode(), page.context.new_page()
    offline.context.set_offline(True)
    offline.set_content(html)
    assert offline.locator(".xtick").all_text_contents() == result.source_words


def test_translating_a_file(visit, translator):
    lines = [f"J'ai {number} livres." for number in range(60)] + ["", "=1+1", "mot " * 300, "Il a été élu."]
    page = visit(tab="file")
    upload = {"name": "a.txt", "mimeType": "text/plain", "buffer": "\r\n".join(lines).encode("cp1252")}
    page.set_input_files("#upload", upload)
    expect(page.locator("#outcome")).to_contain_text("not UTF-8")
    page.get_by_label("Encoding").select_option("windows-1252")
    expect(page.locator("#many")).to_have_value("\n".join(lines))
    page.click("text=Translate all")
    expect(page.locator("#outcome")).to_contain_text("Line 63", timeout=30_000)
    expected = [getattr(result, "text", "") for result in translator.translate_each(lines)]
    assert downloaded(page, "Download text").decode().splitlines() == expected
    assert "\n'=1+1," in downloaded(page, "Download CSV").decode()


def test_a_link_holds_the_whole_view(visit, translator):
    page = type_in(visit(q=f"Il neige & gèle. {CAR}", tab="intervene", sentence=1, beam=3), "I own", "#prefix")
    click_cell(page, 3, 3, 1).click("#copy-link")
    link = page.evaluate("navigator.clipboard.readText()")
    assert "revision=" in link
    with running_app("--model", "tutorial", "fra-eng") as elsewhere:
        address = f"{elsewhere.url}?{link.partition('?')[2]}"
        again = visit(address)
        shows(again, translator.translate(CAR, 3, "I own", {3: 3}), 1)
        assert not again.inner_text("#notes")

        # As in a Space or a blog: inside a frame, with no clipboard.
        host = again.context.new_page()
        again.context.clear_permissions()
        host.set_content(f'<iframe src="{address}" width="900" height="700"></iframe>')
        frame = host.frame_locator("iframe")
        expect(frame.locator("#translation")).to_have_text(again.inner_text("#translation"))
        frame.locator("#copy-link").click()
        shows(visit(frame.locator("#link").input_value()), translator.translate(CAR, 3, "I own", {3: 3}), 1)


def test_damaged_and_foreign_links(visit, app):
    page = visit(q=CAR, beam="many", changes='{"0":{"pre', model="learner/other", tab="steps")
    assert re.search(r"damaged: its beam, changes.*not started with", page.inner_text("#notes"), re.DOTALL)
    assert page.inner_text("#translation") == "I have a green car."
    page = visit(q=CAR, revision="0", tab="intervene", changes='{"0":{"attend":[[90,0]]},"7":{}}', sentence=4)
    assert "another revision" in page.inner_text("#notes") and "cannot be applied" in page.inner_text("#panel")


def test_searching_the_examples(visit, tiny, tmp_path):
    translator = Translator.load(tiny)
    pairs = [pair[:2] for pair in translator.checkpoint.examples] + [("Un <b>zèbre</b>.", "A zebra.")]
    examples = Examples(translator, [Pair(*pair) for pair in pairs])

    def lists(**terms):
        found = examples.find(**terms).examples
        expect(page.locator("#examples td button")).to_have_text([each.pair.source for each in found])
        expect(page.locator("#examples .tag")).to_have_text(["trained on" if e.trained else "held out" for e in found])

    with running_app("--model", tiny, "--pairs", write_pairs(tmp_path / "all.tsv", pairs)) as app:
        page = visit(app.url, q="Il est sur le chat gris et roux.")
        expect(page.locator("#found")).to_contain_text("672 pairs")
        page.click("#next-page")
        lists(start=10)
        page.click("#search summary")
        page.uncheck("[name=filtered]")
        page.fill("[name=text]", "zebre")
        lists(text="zebre")
        page.fill("[name=text]", "")
        for order in ("score", "confidence", "nearest"):
            page.select_option("[name=order]", order)
            lists(order=order, near=page.input_value("#text"))
        page.fill("[name=opening]", "We are")
        page.fill("[name=shortest]", "6")
        page.check("[name=held_out]")
        lists(order="nearest", near=page.input_value("#text"), opening="We are", shortest=6, held_out=True)


def test_every_view_with_every_preset(visit, corpus, tmp_path):
    folders = [train_tiny(corpus, tmp_path / name, name, validation_pairs=2) for name in PRESETS]
    folders.append(train_tiny(corpus, tmp_path / "characters", units="characters", validation_pairs=2))
    with running_app("--model", *folders) as app:
        page = visit(app.url, q="Il est sur le lit.")
        for folder in folders:
            page.select_option("#model", folder.name)
            translator = Translator.load(folder)
            result = translator.translate(settled(page).input_value("#text"))
            assert ("cut off" in page.inner_text("#answer")) == result.cut_off
            for tab in ("attention", "steps", "beam", "intervene", "influence", "training"):
                click(page, f"#tab-{tab}")
                assert (
                    page.locator("#panel .hm").count()
                    if translator.views
                    else "no attention" in page.inner_text("#panel")
                )


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (390, "dark")])
def test_accessible_by_keyboard_and_on_a_phone(visit, width, scheme):
    long = " et ".join(["le vieux chien noir dort dans le jardin"] * 5)
    page = visit(width=width, scheme=scheme, q=long, changes='{"0":{"prefix":"The"}}')
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    page.focus("#tab-attention")
    for tab in TABS:
        assert settled(page).get_attribute(f"#tab-{tab}", "aria-selected") == "true"
        assert page.evaluate("document.documentElement.scrollWidth") <= width, tab
        findings = Axe().run(page).response["violations"]
        assert not [(each["id"], each["nodes"][0]) for each in findings if each["impact"] in ("serious", "critical")]
        page.keyboard.press("ArrowRight")
