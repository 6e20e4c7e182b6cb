import { button, el, hint, note, options, titled } from "../dom.js";
import { readingView } from "../reading.js";
import { canUndo, currentChange, intervene, moveAttention, undo, view } from "../state.js";

export const title = "Intervene";

function form(submit, label, ...fields) {
  function onsubmit(event) {
    event.preventDefault();
    submit();
  }
  return el("form", { class: "row", onsubmit }, fields, el("button", { id: `do-${fields.at(-1).id}` }, label));
}

function textForm(name, label, action) {
  const input = el("input", { id: name, type: "text", class: "grow", value: currentChange()[name] });
  const submit = () => intervene(input.value.trim() ? { [name]: input.value } : null);
  return form(submit, action, el("label", { for: name }, label), input);
}

function attentionForm(reading) {
  const last = currentChange().attend.at(-1) ?? [];
  const [row, column] = ["target", "source"].map((side, index) =>
    el("select", { id: `${side}-word` }, options(reading.spaced[side], last[index])));
  const label = (text, select) => el("label", { for: select.id }, text);
  const submit = () => moveAttention(reading, +row.value, +column.value);
  return form(submit, "Move attention", label("In place of", row), row, label("look at", column), column);
}

export function draw({ sentences }) {
  const { original, changed, note: problem } = sentences[view.sentence];
  const half = (name, reading) => {
    const onCell = (row, column) => moveAttention(reading, row, column);
    return titled(name, readingView(reading, { onCell }).node);
  };
  return [
    hint(original.attention
      ? "Click a cell to put all of that step's attention on that word. If attention matters there, the output follows it."
      : "This model has no attention to move, but you can still put words in its mouth."),
    problem && note(problem),
    el("div", { class: "halves" }, half("Original", original), changed && half("Changed", changed)),
    el("div", { class: "row" },
      button("Undo", undo, { id: "undo", disabled: !canUndo() }),
      button("Reset", () => intervene(null), { id: "reset", disabled: !(view.sentence in view.changes) })),
    textForm("prefix", "Start with", "Continue"),
    textForm("target", "Your own translation", "Score it"),
    original.attention && attentionForm(changed ?? original),
  ];
}
