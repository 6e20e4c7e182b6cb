// Everything around the tabs: the text box, the options, downloads and the link.

import { $, button, el, note, options, save } from "./dom.js";
import { app, link, model, send, translate, update, view } from "./state.js";

const text = $("#text");
let shownText = null, current = null;

$("#ask").addEventListener("submit", (event) => {
  event.preventDefault();
  translate(text.value);
});
text.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  $("#ask").requestSubmit();
});

const names = app.models.map((each) => each.name);
$("#model").append(...options(names, view.model, names));
$("#model-choice").hidden = names.length < 2;
$("#model").addEventListener("change", ({ target }) => {
  const { name, revision, opening, languages } = model(target.value);
  Object.assign(view, { q: languages[0] === model().languages[0] ? view.q : opening, model: name, revision, frame: null });
  translate(view.q);
});
$("#view").addEventListener("change", ({ target }) => update({ view: target.value }));
for (const name of ["pieces", "lines"]) $(`#${name}`).addEventListener("change", ({ target }) => update({ [name]: target.checked }));
$("#beam").max = app.limits.beam;
$("#beam").addEventListener("change", ({ target }) => update({ beam: Math.min(Math.max(target.value | 0, 1), app.limits.beam) }));

$("#copy-link").addEventListener("click", async ({ target }) => {
  const field = el("input", { id: "link", type: "text", class: "grow", readonly: true, value: link(), "aria-label": "Link" });
  try {
    await navigator.clipboard.writeText(field.value);
    target.textContent = "Copied";
    setTimeout(() => (target.textContent = "Copy link"), 1500);
  } catch {
    // A frame or a plain-HTTP address may not be allowed the clipboard.
    $("#notes").replaceChildren(el("div", { class: "row note" }, "Copy this address:", field));
    field.select();
  }
});

async function download(kind) {
  const name = `attention.${kind}`;
  if (!["svg", "png"].includes(kind)) return save(name, await send(`export/${kind}`, view));
  const { width, height } = current.figure.layout;
  save(name, await Plotly.toImage(structuredClone(current.figure), { format: kind, width, height, scale: kind === "png" ? 3 : 1 }));
}
const downloads = ["svg", "png", "html", "csv", "json"].map((kind) =>
  button(kind.toUpperCase(), () => download(kind).catch((error) => $("#notes").replaceChildren(note(error.message)))));
$("#downloads .row").append(...downloads);

export function showControls() {
  const { languages, views, about_attention, parameters, credit, name, revision } = model();
  if (view.q !== shownText) text.value = shownText = view.q;
  $("#languages").textContent = languages[0];
  const chosen = view.view in views ? view.view : Object.keys(views)[0];
  $("#view").replaceChildren(...options(Object.keys(views), chosen, Object.keys(views)));
  $("#view-choice").hidden = Object.keys(views).length < 2;
  $("#options summary").textContent = `Display and search${$("#view-choice").hidden ? "" : ` (“${chosen}” attention)`}`;
  $("#about-attention").textContent = `${views[chosen] ?? ""} ${about_attention}`;
  [$("#pieces").checked, $("#lines").checked, $("#beam").value] = [view.pieces, view.lines, view.beam];
  const size = `${(parameters / 1e6).toFixed(1)} million parameters, trained from scratch`;
  $("#about-model").textContent = `${name} (revision ${revision}): ${size}.${credit && ` Data: ${credit}.`}`;
}

export function offerDownloads(reading) {
  current = reading;
  $("#downloads").hidden = !reading;
  downloads.forEach((each) => (each.disabled = !reading?.figure && each.textContent !== "JSON"));
}
