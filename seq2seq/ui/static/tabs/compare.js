import { el, hint, note, options, titled } from "../dom.js";
import { plotBox } from "../plot.js";
import { readingView } from "../reading.js";
import { app, model, update, view } from "../state.js";

export const title = "Compare";
export const route = "compare";
export const showsEverySentence = true;

/** Start with attention against none, where the app has two such models. */
export function prepare() {
  const names = app.models.map((each) => each.name);
  const pair = ["small-attention", "small-no-attention"];
  const [left, right] = pair.every((name) => names.includes(name)) ? pair : [view.model, names.find((name) => name !== view.model)];
  view.left ||= left;
  view.right ||= right ?? left;
}

export function draw(_, { sides, chart, comparable }) {
  const names = app.models.map((each) => each.name);
  const half = (side, label, { readings, note: problem }) => {
    const onchange = (event) => update({ [side]: event.target.value });
    const select = el("select", { id: side, "aria-label": label, onchange }, options(names, view[side], names));
    const views = readings.map((reading) => readingView(reading, { of: model(view[side]) }).node);
    return el("div", {}, el("div", { class: "row" }, select), problem && note(problem), views);
  };
  const onchange = (event) => update({ q2: event.target.value });
  const second = el("input", { id: "q2", type: "text", class: "grow", value: view.q2, placeholder: "the same", onchange });
  const bars = plotBox("BLEU by sentence length");
  if (chart) bars.show(chart);
  return [
    hint("Two models on one sentence, or one model on two. Try a long sentence: without attention, its end gets lost."),
    el("div", { class: "row" }, el("label", { for: "q2" }, "Second sentence"), second),
    el("div", { class: "halves" }, half("left", "First model", sides[0]), half("right", "Second model", sides[1])),
    chart && titled("BLEU on validation pairs, by length", bars.node),
    chart && !comparable && hint("These models were scored on different sentences, so their bars cannot be compared."),
  ];
}
