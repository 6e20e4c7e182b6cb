import { choice, el, hint, player, titled } from "../dom.js";
import { readingView } from "../reading.js";
import { currentChange, intervene, view } from "../state.js";

export const title = "Steps";
export const route = "steps";

export function draw(_, { reading, next_words }) {
  const shown = readingView(reading);
  const choices = el("div", { class: "choices" });
  function show(step) {
    view.step = step;
    shown.reveal(step);
    choices.replaceChildren(...next_words[step].map(({ word, probability, prefix }) => {
      const attend = currentChange().attend.filter(([row]) => row <= step);
      const goOn = () => intervene(word === "<EOS>" ? { target: prefix } : { prefix, attend });
      const attributes = { "aria-pressed": `${word === reading.target_words[step]}` };
      return choice(word, probability, `${(100 * probability).toFixed(1)}%`, goOn, attributes);
    }));
  }
  return [
    hint("The decoder writes one word at a time. Watch for steps where two words come close, and click the other one."),
    player("Step", next_words.length, view.step, show),
    el("div", { class: "halves" }, shown.node, titled("Likeliest words at this step", choices)),
  ];
}
