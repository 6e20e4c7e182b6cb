// One translated sentence: its two rows of words and its heatmap, which light up together.

import { el, hint, note } from "./dom.js";
import { colour, plotBox } from "./plot.js";
import { model, view } from "./state.js";

const percent = (share) => `${Math.round(100 * share)}%`;
const strongest = (values) => values.indexOf(Math.max(...values));

/**
 * `onCell(row, column, event)` gets clicks on the heatmap, counted in words.
 * `reveal(row)` on the result hides what comes after that row, and `show(reading)` swaps in another reading.
 */
export function readingView(first, { onCell, of = model(), quantity = "attention" } = {}) {
  let reading, rest = {};
  const rows = { source: el("div", { class: "words source" }), target: el("div", { class: "words target" }) };
  const [notes, links] = [el("div"), el("div")];
  const readout = el("p", { class: "hint readout" });
  const box = plotBox(`Heatmap of ${quantity}. Focus on a word above to hear its numbers.`, (plot) => {
    const cell = ({ points: [point] }) => ({ row: point.y, column: point.x });
    plot.on("plotly_hover", (event) => light(cell(event)));
    plot.on("plotly_unhover", () => light());
    plot.on("plotly_click", (event) => {
      const { row, column } = cell(event);
      const { owners } = reading;
      onCell?.(owners?.target[row] ?? row, owners?.source[column] ?? column, event.event);
    });
    if (rest.row != null) light();
  });
  const body = !first.attention ? note(of.about_attention) : view.lines ? links : box.node;
  const node = el("div", { class: "reading" }, rows.source, rows.target, readout, notes, body);

  function lightsUp(place) {
    const [on, off] = [() => light(place), () => light()];
    return { onmouseenter: on, onfocus: on, onmouseleave: off, onblur: off };
  }

  function word(side, text, index, all) {
    const isEnd = index === all.length - 1;
    const probability = side === "target" ? reading.probabilities[index] : 1;
    const isUnknown = side === "source" && reading.unknown_words.includes(text);
    return el("span", {
      class: `word${isEnd ? " end" : ""}${isUnknown ? " unknown" : ""}`,
      style: `--doubted: ${1 - probability}`,
      tabindex: 0,
      ...lightsUp(side === "target" ? { row: index } : { column: index }),
    }, text);
  }

  function drawLinks() {
    const y = (index) => 18 + 24 * index;
    const label = (x, anchor, key) => (text, index) =>
      el("text", { x, y: y(index) + 5, "text-anchor": anchor, ...lightsUp({ [key]: index }) }, text);
    const paths = reading.attention.flatMap((weights, row) => weights.map((weight, column) => weight > 0.02 && el("path", {
      d: `M130 ${y(column)}C200 ${y(column)} 200 ${y(row)} 270 ${y(row)}`,
      opacity: weight, "data-row": row, "data-column": column,
    })));
    const height = y(Math.max(reading.source_words.length, reading.target_words.length));
    links.replaceChildren(el(
      "svg", { class: "links", viewBox: `0 0 400 ${height}`, role: "img", "aria-label": `Lines of ${quantity}` },
      paths, reading.source_words.map(label(122, "end", "column")), reading.target_words.map(label(278, "start", "row")),
    ));
  }

  function light({ row, column } = rest) {
    const weights = reading.attention;
    const lit = { source: row != null && weights?.[row], target: column != null && weights?.map((each) => each[column] ?? 0) };
    node.classList.toggle("lit", Boolean(lit.source || lit.target));
    for (const [side, chosen] of [["source", column], ["target", row]]) {
      [...rows[side].children].forEach((each, index) => {
        each.style.setProperty("--weight", Math.max(lit[side]?.[index] ?? 0, 0));
        each.classList.toggle("chosen", index === chosen);
      });
    }
    for (const path of links.querySelectorAll("path")) {
      path.classList.toggle("on", +path.dataset.row === row || +path.dataset.column === column);
    }
    describe(row, column, lit);
    if (!box.plot.data) return;
    const line = { color: colour("--mark"), width: 1.5 };
    const shapes = [
      row != null && { xref: "paper", x0: 0, x1: 1, y0: row - 0.5, y1: row + 0.5, line },
      column != null && { yref: "paper", y0: 0, y1: 1, x0: column - 0.5, x1: column + 0.5, line },
    ];
    Plotly.relayout(box.plot, { shapes: shapes.filter(Boolean) });
  }

  function describe(row, column, lit) {
    readout.setAttribute("aria-live", node.contains(document.activeElement) ? "polite" : "off");
    if (lit.source) column ??= strongest(lit.source);
    if (lit.target) row ??= strongest(lit.target);
    if (row == null) return readout.replaceChildren();
    const partner = `${quantity} ${reading.attention?.[row][column]?.toFixed(3) ?? 0} on “${reading.source_words[column]}”`;
    const chance = `“${reading.target_words[row]}”: probability ${percent(reading.probabilities[row])}`;
    readout.textContent = reading.attention ? `${chance}, ${partner}` : chance;
  }

  function show(next) {
    reading = next;
    for (const side of ["source", "target"]) {
      rows[side].replaceChildren(...reading[`${side}_words`].map((...each) => word(side, ...each)));
    }
    notes.replaceChildren(...[
      reading.cut_off && note("Cut off: the model had not ended this sentence when it ran out of room."),
      reading.unknown_words.length > 0 && hint(`Unknown to this model: ${reading.unknown_words.join(", ")}`),
    ].filter(Boolean));
    if (reading.attention) view.lines ? drawLinks() : box.show(reading.figure);
  }

  function reveal(row) {
    rest = { row };
    [...rows.target.children].forEach((each, index) => each.classList.toggle("ahead", index > row));
    if (reading.attention && !view.lines) {
      const z = reading.attention.map((weights, index) => (index > row ? weights.map(() => null) : weights));
      box.show({ ...reading.figure, data: [{ ...reading.figure.data[0], z }] });
    }
    light();
  }

  show(first);
  return { node, show, reveal };
}
