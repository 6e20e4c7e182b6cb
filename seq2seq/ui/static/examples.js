// The table of example pairs. The server searches, and sends one page at a time.

import { $, button, el } from "./dom.js";
import { model, send, translate, view } from "./state.js";

const form = $("#search");
const fields = form.elements;
let page = 0, asked = "", filterIsChosen = false;

function row({ source, target, credit, trained, output, score, confidence }) {
  function onclick() {
    translate(source);
    $("#ask").scrollIntoView({ block: "nearest" });
  }
  const attempt = output != null && el("small", {}, `Model: ${output} (chrF ${score.toFixed(0)}, confidence ${confidence.toFixed(2)})`);
  return el("tr", { onclick },
    el("td", {}, button(source), credit && el("small", {}, credit)),
    el("td", {}, target, el("span", { class: "tag" }, trained ? "trained on" : "held out"), attempt));
}

export async function showExamples(nextPage = page) {
  const order = fields.order.value;
  const search = {
    model: view.model, page: (page = nextPage), order,
    text: fields.text.value, opening: fields.opening.value, near: order === "nearest" ? view.q : "",
    filtered: filterIsChosen ? fields.filtered.checked : null, held_out: fields.held_out.checked,
    shortest: Math.max(fields.shortest.value | 0, 0), longest: Math.max(fields.longest.value | 0, 0),
  };
  const key = JSON.stringify(search);
  if (key === asked) return;
  asked = key;
  if (["score", "confidence"].includes(order)) $("#found").textContent = "Translating the held-out pairs…";
  const found = await send("examples", search).catch((error) => ({ error }));
  if (key !== asked) return;
  if (found.error) {
    asked = "";
    return $("#found").replaceChildren(found.error.message);
  }
  if (page > 0 && page >= found.pages) return showExamples(0);
  const { languages, examples_credit } = model();
  fields.filtered.checked = found.filtered;
  $("#examples thead").replaceChildren(el("tr", {}, languages.map((name) => el("th", { scope: "col" }, name))));
  $("#examples tbody").replaceChildren(...found.rows.map(row));
  const total = `${found.capped ? "the first " : ""}${found.total.toLocaleString("en")} ${found.total === 1 ? "pair" : "pairs"}`;
  $("#found").textContent = found.total ? `Page ${page + 1} of ${found.pages.toLocaleString("en")}, ${total}` : "No pair matches.";
  $("#previous-page").disabled = page === 0;
  $("#next-page").disabled = page + 1 >= found.pages;
  $("#examples-credit").textContent = examples_credit && `Pairs: ${examples_credit}`;
}

form.addEventListener("input", (event) => {
  filterIsChosen ||= event.target === fields.filtered;
  showExamples(0);
});
form.addEventListener("submit", (event) => event.preventDefault());
$("#previous-page").addEventListener("click", () => showExamples(Math.max(page - 1, 0)));
$("#next-page").addEventListener("click", () => showExamples(page + 1));
