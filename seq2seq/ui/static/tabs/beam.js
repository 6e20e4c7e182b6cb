import { choice, el, hint, titled } from "../dom.js";
import { readingView } from "../reading.js";
import { view } from "../state.js";

export const title = "Beam";
export const route = "beam";

export function draw(_, hypotheses) {
  const shown = readingView(hypotheses[0]);
  const buttons = hypotheses.map(({ text, confidence, log_probability }, index) =>
    choice(text, confidence, confidence.toFixed(3), () => show(index), { title: `Log probability ${log_probability.toFixed(3)}` }));
  function show(index) {
    view.hypothesis = index;
    buttons.forEach((each, other) => each.setAttribute("aria-pressed", other === index));
    shown.show(hypotheses[index]);
  }
  show(Math.min(view.hypothesis, hypotheses.length - 1));
  return [
    hint(view.beam === 1
      ? "A beam of 1 is greedy search, which keeps one hypothesis. Widen it under “Display and search”."
      : "The search keeps several hypotheses, and scores each by the geometric mean of its tokens' probabilities. "
        + "See whether they differ in meaning or only in wording."),
    el("div", { class: "halves" }, titled("Hypotheses and scores", el("div", { class: "choices" }, buttons)), shown.node),
  ];
}
