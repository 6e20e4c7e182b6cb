// The view: everything a visitor has chosen. It lives here and in the link, never on the server.

export async function send(path, body) {
  const request = body && { method: "POST", body };
  if (body && !(body instanceof Blob)) {
    Object.assign(request, { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } });
  }
  const response = await fetch(`page/${path}`, request).catch(() => {
    throw new Error("The server cannot be reached. Is the app still running?");
  });
  const isJson = response.headers.get("Content-Type")?.includes("json");
  const answer = await (isJson ? response.json() : response.blob());
  if (answer.error || !response.ok) throw new Error(answer.error ?? `The server failed (${response.status}). Try again.`);
  return answer;
}

export const app = await send(`open${location.search}`);
export const view = app.view;
export const model = (name = view.model) => app.models.find((each) => each.name === name);
export const changes = new EventTarget();

/** Change the view and draw it. */
export function update(values) {
  Object.assign(view, values);
  changes.dispatchEvent(new Event("view"));
}

export function translate(q) {
  undoStack.length = 0;
  update({ q, changes: {}, sentence: 0, step: 0, hypothesis: 0 });
}

/** Built from the page's own address, which inside a Space's frame is the app's and not the Hub's. */
export function link() {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(view)) {
    // The beam is always written, so that a link outlives a change of its default.
    if (name !== "beam" && JSON.stringify(value) === JSON.stringify(app.defaults[name])) continue;
    query.set(name, typeof value === "object" ? JSON.stringify(value) : value);
  }
  return `${location.origin}${location.pathname}?${query}`;
}

const undoStack = [];
export const currentChange = () => ({ prefix: "", attend: [], target: "", ...view.changes[view.sentence] });

/** Replace the change to the current sentence; with nothing, go back to the model's own translation. */
export function intervene(change) {
  undoStack.push(view.changes);
  const all = { ...view.changes, [view.sentence]: change };
  if (!change) delete all[view.sentence];
  update({ changes: all, tab: "intervene", hypothesis: 0 });
}

export const canUndo = () => undoStack.length > 0 || view.sentence in view.changes;
export const undo = () => update({ changes: undoStack.pop() ?? {} });

/** The words before `row` stay, and whatever was forced or edited from there on is let go. */
export function moveAttention(reading, row, column) {
  const { prefix, target, attend } = currentChange();
  const before = reading.spaced.target.slice(0, row).join("").trim();
  intervene({
    prefix: target || prefix.length > before.length ? before : prefix,
    attend: [...attend.filter(([word]) => word < row), [row, column]],
  });
}
