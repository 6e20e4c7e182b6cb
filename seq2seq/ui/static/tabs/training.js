import { el, hint, note, options, player, titled } from "../dom.js";
import { colour, plotBox } from "../plot.js";
import { readingView } from "../reading.js";
import { update, view } from "../state.js";

export const title = "Training";
export const route = "training";
export const needsNoSentence = true;

export function draw(_, { frames, loss }) {
  const sources = frames[0]?.sentences.map((each) => each.source) ?? [];
  if (!sources.length) return [note("This model's training has recorded no probe sentences yet.")];
  const probe = Math.min(view.probe, sources.length - 1);
  const shown = readingView(frames[0].sentences[probe]);
  const curve = plotBox("Training loss");
  const moment = el("p", { id: "moment", class: "hint" });
  function show(frame) {
    view.frame = frame;
    const { step, seconds, sentences } = frames[frame];
    moment.textContent = `Step ${step.toLocaleString("en")}, after ${Math.round(seconds).toLocaleString("en")} seconds`;
    shown.show(sentences[probe]);
    const marker = { type: "line", x0: step, x1: step, yref: "paper", y0: 0, y1: 1, line: { color: colour("--mark") } };
    curve.show({ ...loss, layout: { ...loss.layout, shapes: [marker] } });
  }
  const onchange = (event) => update({ probe: +event.target.value });
  return [
    hint("Training translated these sentences as it went. Watch the words and the attention come out of the noise."),
    el("div", { class: "row" }, el("select", { id: "probe", "aria-label": "Probe sentence", onchange }, options(sources, probe))),
    player("Moment in training", frames.length, view.frame ?? frames.length - 1, show),
    el("div", { class: "halves" }, shown.node, titled("Loss", moment, curve.node)),
  ];
}
