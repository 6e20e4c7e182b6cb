"""Milliseconds from an action in a real browser to the frame that shows its result."""

import statistics

from common import arguments, header, row
from running import chromium, point_at_cell, running_app, settled

from seq2seq.data.corpus import read_corpus

# Starts at the visitor's event, and ends once the frame after the awaited change has been painted.
WATCH = """([event, selector]) => {
  window.waited = new Promise((done) => addEventListener(event, ({ timeStamp }) => {
    const watched = document.querySelector(selector);
    const observer = new MutationObserver(() => {
      if (watched.getAttribute("aria-busy") === "true") return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => done(performance.now() - timeStamp)));
    });
    observer.observe(watched, { attributes: true, childList: true });
  }, { once: true, capture: true }));
}"""

args = arguments(__doc__).parse_args()
sentences = [pair.source for pair in read_corpus([args.data / "tatoeba/test.tsv"]).pairs if pair.source.count(" ") > 3]
sentences = sentences[:: len(sentences) // 11]
times = {}


def timed(name, event, act, selector="#panel"):
    page.evaluate(WATCH, [event, selector])
    act()
    times.setdefault(name, []).append(page.evaluate("waited"))


def enter(name, field, text):
    page.fill(field, text)
    timed(name, "keydown", lambda: page.press(field, "Enter"))


with running_app("--pairs", args.data / "tatoeba/fra-eng.zip") as app, chromium() as browser:
    page = browser.new_page(viewport={"width": 1280, "height": 1000})
    page.goto(app.url)
    settled(page).click("#search summary")
    page.uncheck("[name=filtered]")
    for sentence in sentences:
        page.click("#tab-attention")
        settled(page)
        enter("Enter to heatmap", "#text", sentence)
        point_at_cell(page, 1, 3)
        timed("Move attention", "mouseup", lambda: (page.mouse.down(), page.mouse.up()))
        enter("Type a prefix", "#prefix", "Well,")
        enter("Own translation", "#target", "This is what I would have said.")
        timed("Undo", "click", lambda: page.click("#undo"))
        timed("Open Influence", "click", lambda: page.click("#tab-influence"))
        timed("Open Steps", "click", lambda: page.click("#tab-steps"))
        timed("Choose another word", "click", lambda: page.click(".choices button >> nth=1"))
        word = max(sentence.split(), key=len)
        timed("Search 160,584 pairs", "input", lambda word=word: page.fill("[name=text]", word), "#found")
    for sentence in sentences[:6]:
        page.click("#tab-attention")
        settled(page)
        enter("Enter to heatmap, 40 words", "#text", " ".join((sentence.rstrip(".?! ").split() * 10)[:40]))

header("Action", "Median, ms")
for name, measured in times.items():
    row(name, round(statistics.median(measured[1:])))
