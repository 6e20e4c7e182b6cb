import { hint } from "../dom.js";
import { readingView } from "../reading.js";
import { model, moveAttention, view } from "../state.js";

export const title = "Attention";
export const showsEverySentence = true;

export function draw({ sentences }) {
  const readings = sentences.map(({ original, changed }, sentence) => {
    const reading = changed ?? original;
    function onCell(row, column, event) {
      if (event.pointerType === "touch" || matchMedia("(hover: none)").matches) return; // there, a tap is a hover
      view.sentence = sentence;
      moveAttention(reading, row, column);
    }
    return readingView(reading, { onCell }).node;
  });
  const guide = "Each row shows where the decoder looked for one output word. Hover to follow a word, drag to zoom, "
    + "or click a cell to make it look there. Orange words are those it was unsure of.";
  return [...readings, Object.keys(model().views).length > 0 && hint(guide)];
}
