import { el, hint, titled } from "../dom.js";
import { readingView } from "../reading.js";

export const title = "Influence";
export const route = "influence";

export function draw(_, { attention, effects }) {
  return [
    hint("Attention is where the decoder looked. Influence is what it needed: each source word is hidden in turn, and "
      + "a cell shows how far an output word's probability falls. The two can differ, because the encoder spreads "
      + "each word's meaning over its neighbours."),
    el("div", { class: "halves" },
      titled("Attention", readingView(attention).node),
      titled("Fall in probability when hidden", readingView(effects, { quantity: "fall" }).node)),
  ];
}
