import { button, el, hint, note, options, save } from "../dom.js";
import { app, send, view } from "../state.js";

export const title = "File";
export const needsNoSentence = true;

const SLICE = 50;
const ENCODINGS = ["utf-8", "windows-1252", "mac-roman"];

// Made once, so that pasted text and a running job outlast a visit to another tab.
const text = el("textarea", { id: "many", rows: 6, "aria-label": "Sentences, one a line" });
const file = el("input", { id: "upload", type: "file", "aria-label": "A text file", onchange: () => guarded(upload) });
const encoding = el("select", { onchange: () => guarded(upload) }, options(ENCODINGS, "utf-8", ENCODINGS));
const progress = el("progress", { value: 0, max: 1, "aria-label": "Progress" });
const start = button("Translate all", () => guarded(translateAll), { class: "primary" });
const outcome = el("div", { id: "outcome", role: "status" });

async function guarded(job) {
  start.disabled = true;
  outcome.replaceChildren();
  await job().catch((error) => outcome.prepend(note(error.message)));
  start.disabled = false;
}

function readLines(blob, encoding) {
  if (blob.size > app.limits.upload) throw new Error(`That is more than the limit of ${app.limits.upload >> 20} MB. Send it in parts.`);
  return send(`lines?encoding=${encoding}`, blob);
}

async function upload() {
  if (file.files.length) text.value = (await readLines(file.files[0], encoding.value)).join("\n");
}

async function translateAll() {
  const lines = await readLines(new Blob([text.value]), "utf-8");
  if (!lines.length) throw new Error("Paste some sentences or choose a file first.");
  const [rows, { model, beam }] = [[], view];
  try {
    while (rows.length < lines.length) {
      progress.value = rows.length / lines.length;
      rows.push(...(await send("batch", { lines: lines.slice(rows.length, rows.length + SLICE), model, beam })));
    }
    progress.value = 1;
  } finally {
    report(lines, rows); // what is done so far is kept, even if the rest fails
  }
}

function report(lines, rows) {
  const download = (name, parts) => () => save(name, new Blob(parts));
  outcome.replaceChildren(
    hint(`Translated ${rows.length} of ${lines.length} lines.`),
    ...rows.map((row, index) => row.note && note(`Line ${index + 1}: ${row.note}`)).filter(Boolean).slice(0, 10),
    el("div", { class: "row" },
      button("Download text", download("translations.txt", rows.map((row) => `${row.text}\n`))),
      button("Download CSV", download("translations.csv", ["\ufeffsource,translation,note\r\n", ...rows.map((row) => row.csv)]))),
    el("table", {}, rows.slice(0, 5).map((row, index) => el("tr", {}, el("td", {}, lines[index]), el("td", {}, row.text)))),
  );
}

export const draw = () => [
  hint("Paste sentences or choose a text file. Each line in gives one line out."),
  text,
  el("div", { class: "row" }, file, el("label", {}, "Encoding ", encoding)),
  el("div", { class: "row" }, start, progress),
  outcome,
];
