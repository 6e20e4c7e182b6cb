// Small helpers. Text only ever enters the page as text nodes.

export const $ = (selector) => document.querySelector(selector);

export function el(tag, attributes = {}, ...children) {
  const isSvg = ["svg", "path", "text"].includes(tag);
  const node = isSvg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.flat().filter((child) => child != null && child !== false));
  return node;
}

export const hint = (text) => el("p", { class: "hint" }, text);
export const note = (text) => el("p", { class: "note" }, text);
export const button = (text, onclick, attributes = {}) => el("button", { type: "button", onclick, ...attributes }, text);
export const titled = (title, ...children) => el("div", {}, el("h2", { class: "caption" }, title), ...children);
export const options = (labels, chosen, values = labels.keys()) =>
  [...values].map((value, index) => el("option", { value, selected: value === chosen }, labels[index]));

/** A button that is also a bar, filled to `share`. */
export function choice(label, share, number, onclick, attributes = {}) {
  const parts = [el("span", {}, label), el("span", { class: "number" }, number)];
  return button(parts, onclick, { style: `--share: ${100 * share}%`, ...attributes });
}

export function save(name, url) {
  el("a", { href: url instanceof Blob ? URL.createObjectURL(url) : url, download: name }).click();
}

/** A slider with a play button. It calls `show` for each position, and never the server. */
export function player(label, count, start, show) {
  let timer = null;
  const slider = el("input", { type: "range", min: 0, max: count - 1, "aria-label": label, oninput: () => go(+slider.value) });
  const play = button("Play", () => (timer ? stop() : begin()));
  function go(position) {
    slider.value = position;
    show(+slider.value);
  }
  function stop() {
    timer = clearInterval(timer);
    play.textContent = "Play";
  }
  function begin() {
    if (+slider.value === count - 1) go(0);
    play.textContent = "Pause";
    timer = setInterval(() => (slider.isConnected && +slider.value < count - 1 ? go(+slider.value + 1) : stop()), 650);
  }
  go(start);
  const nudge = (name, by) => button(name, () => go(+slider.value + by));
  return el("div", { class: "row" }, play, nudge("Back", -1), nudge("Forward", 1), slider);
}
