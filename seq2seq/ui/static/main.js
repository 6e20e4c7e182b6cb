// Draws the view whenever it changes.

import { offerDownloads, showControls } from "./controls.js";
import { $, button, el, hint, note } from "./dom.js";
import { showExamples } from "./examples.js";
import { dark, replace } from "./plot.js";
import { app, changes, model, send, update, view } from "./state.js";
import * as attention from "./tabs/attention.js";
import * as beam from "./tabs/beam.js";
import * as compare from "./tabs/compare.js";
import * as file from "./tabs/file.js";
import * as influence from "./tabs/influence.js";
import * as intervene from "./tabs/intervene.js";
import * as steps from "./tabs/steps.js";
import * as training from "./tabs/training.js";

const TABS = { attention, steps, beam, intervene, influence, compare, training, file };
const names = Object.keys(TABS);

$("#tabs").append(...names.map((tab) =>
  button(TABS[tab].title, () => update({ tab }), { id: `tab-${tab}`, role: "tab", "aria-controls": "panel" })));
$("#tabs").addEventListener("keydown", ({ key }) => {
  const by = { ArrowRight: 1, ArrowLeft: names.length - 1 }[key];
  if (!by) return;
  update({ tab: names[(names.indexOf(view.tab) + by) % names.length] });
  $(`#tab-${view.tab}`).focus();
});

// The last answer of each route, so that what only changes the drawing asks the server nothing.
const answers = {};
function ask(route, fields) {
  const body = Object.fromEntries(fields.map((name) => [name, view[name]]));
  const key = JSON.stringify(body);
  if (answers[route]?.key !== key) {
    answers[route] = { key, answer: send(route, body) };
    answers[route].answer.catch(() => delete answers[route]);
  }
  return answers[route].answer;
}
const READ = ["q", "model", "beam", "view", "pieces", "changes"];

function showAnswer({ sentences, references, trained, error }) {
  if (error) return $("#answer").replaceChildren(note(error.message));
  if (!sentences.length) return $("#answer").replaceChildren(hint("Type a sentence and press Enter, or pick an example."));
  const readings = sentences.map(({ original, changed }) => changed ?? original);
  const tags = [
    sentences.some((each) => each.changed) && "changed by you",
    readings.some((each) => each.cut_off) && "cut off",
    trained && "trained on this sentence",
  ];
  const part = (id, caption, text) => el("div", {}, el("span", { class: "caption" }, caption), el("div", { id, dir: "auto" }, text));
  const caption = [model().languages[1], ...tags.filter(Boolean).map((tag) => el("span", { class: "tag" }, tag))];
  $("#answer").replaceChildren(part("translation", caption, readings.map((each) => each.text).join(" ")));
  if (references.length) $("#answer").append(part("reference", "Reference", references.slice(0, 3).join(" / ")));
}

function showTabs() {
  for (const name of names) {
    $(`#tab-${name}`).setAttribute("aria-selected", name === view.tab);
    $(`#tab-${name}`).tabIndex = name === view.tab ? 0 : -1;
  }
  $("#panel").setAttribute("aria-labelledby", `tab-${view.tab}`);
}

function showSentenceChoice(count) {
  const choose = (_, sentence) => button(`Sentence ${sentence + 1}`, () => update({ sentence, step: 0, hypothesis: 0 }), {
    id: `sentence-${sentence}`, "aria-pressed": `${sentence === view.sentence}`,
  });
  $("#sentences").replaceChildren(...(count > 1 ? Array.from({ length: count }, choose) : []));
}

async function read() {
  const fits = [...view.q].length <= app.limits.text;
  const advice = `The text is longer than the limit of ${app.limits.text.toLocaleString("en")} characters. Use the File tab.`;
  return (fits ? ask("read", READ) : Promise.reject(new Error(advice))).catch((error) => ({ error, sentences: [] }));
}

let latest = 0;
async function render() {
  const [turn, tab, panel] = [++latest, TABS[view.tab], $("#panel")];
  panel.setAttribute("aria-busy", true);
  tab.prepare?.();
  showControls();
  showTabs();
  showExamples();
  const answer = await read();
  if (turn !== latest) return;
  const { sentences } = answer;
  if (view.sentence >= sentences.length) view.sentence = 0;
  showAnswer(answer);
  offerDownloads(sentences[view.sentence]?.changed ?? sentences[view.sentence]?.original);

  const canDraw = sentences.length > 0 || tab.needsNoSentence;
  const fields = tab.needsNoSentence ? ["model"] : [...READ, "sentence", "left", "right", "q2"];
  const more = canDraw && tab.route && (await ask(tab.route, fields).catch((error) => ({ error })));
  if (turn !== latest) return;
  const focused = document.activeElement;
  showSentenceChoice(tab.showsEverySentence || tab.needsNoSentence ? 0 : sentences.length);
  panel.style.minHeight = `${panel.offsetHeight}px`; // or the page would jump while the plots are empty
  replace(panel, more?.error ? note(more.error.message) : canDraw ? tab.draw(answer, more) : hint("Nothing to show yet."));
  if (!focused.isConnected) (document.getElementById(focused.id) ?? $(`#tab-${view.tab}`)).focus({ preventScroll: true });
  await null; // plots draw in microtasks queued above
  panel.style.minHeight = "";
  panel.setAttribute("aria-busy", false);
}

view.q ??= model().opening;
$("#notes").append(...[...app.notes, ...app.models.map((each) => each.notice)].filter(Boolean).map(note));
changes.addEventListener("view", render);
dark.addEventListener("change", render);
let width = innerWidth;
addEventListener("resize", () => {
  if (width !== innerWidth) render();
  width = innerWidth;
});
render();
