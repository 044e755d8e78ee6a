// What a person has typed and not sent. It is kept apart from the page's elements, in the tab's own storage,
// so that it outlives a refresh, another page, a reload and a new sign-in.
import { apiRoot } from "./api.js";
import { draw, redraw } from "./dom.js";

const storageKey = `legion.drafts ${apiRoot.pathname}`;
const mostDrafts = 200;

// drafts has the last that was typed in at its end.
const drafts = new Map(JSON.parse(sessionStorage.getItem(storageKey)));

function setDraft(key, text) {
  drafts.delete(key);
  if (text) drafts.set(key, text);
  if (drafts.size > mostDrafts) drafts.delete(drafts.keys().next().value);
  try {
    sessionStorage.setItem(storageKey, JSON.stringify([...drafts]));
  } catch {
    // The storage is full. The draft still lasts until the page is reloaded.
  }
  redraw();
}

// draft returns the attributes that tie a control to the draft with this key.
export function draft(key, initial = "") {
  return { value: drafts.get(key) ?? initial, oninput: ({ target }) => setDraft(key, target.value) };
}

// dropSent takes out of a draft the text that has been sent. What was typed since then stays.
export function dropSent(key, sent) {
  const text = drafts.get(key) ?? "";
  if (!text.startsWith(sent)) return;
  setDraft(key, text.slice(sent.length).trimStart());
  // The control must change at once. A key pressed before the next frame would put its old text back in the draft.
  draw();
}

// idempotencyKey gives the same key for a request until forget is called, also after a reload.
export function idempotencyKey(json) {
  const draftKey = `unsent ${json}`;
  if (!drafts.has(draftKey)) setDraft(draftKey, randomID());
  return { key: drafts.get(draftKey), forget: () => setDraft(draftKey, "") };
}

export function randomID() {
  const words = [...crypto.getRandomValues(new Uint32Array(4))];
  return words.map((word) => word.toString(16).padStart(8, "0")).join("-");
}

// nameKey is the draft of the person's name, which every decision shares.
export const nameKey = "name";

export function forgetName() {
  if (drafts.has(nameKey)) setDraft(nameKey, "");
}

export function forgetDrafts() {
  drafts.clear();
  sessionStorage.removeItem(storageKey);
}
