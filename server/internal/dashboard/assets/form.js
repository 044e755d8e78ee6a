// Forms that send something, the one dialog, and what is announced afterwards.
import { draw, h, redraw } from "./dom.js";
import { draft, nameKey } from "./drafts.js";
import { button, failure, field } from "./parts.js";
import { mayHaveMissed } from "./steady.js";

const announcementMs = 5000;
let announcement = "";
let announcementTimer;

// announce shows a line at the foot of the page for a few seconds.
export function announce(text) {
  announcement = text;
  clearTimeout(announcementTimer);
  announcementTimer = setTimeout(clearAnnouncement, announcementMs);
  redraw();
}

function clearAnnouncement() {
  announcement = "";
  redraw();
}

// formStates holds, by key, { busy } for a form that is being sent and { error } for one that was refused.
const formStates = new Map();

export function forgetError(key) {
  if (formStates.get(key)?.error) formStates.delete(key);
}

// form calls send with its values and the value of the button that was pressed.
export function form(key, send, ...children) {
  async function onsubmit(event) {
    event.preventDefault();
    if (formStates.get(key)?.busy) return;
    const values = Object.fromEntries(new FormData(event.currentTarget));
    formStates.set(key, { busy: true });
    redraw();
    try {
      await send(values, event.submitter?.value);
      formStates.delete(key);
    } catch (error) {
      formStates.set(key, { error: error.temporary ? unanswered : error });
      draw();
      // A dialog that is taller than the window would hide the error below its buttons.
      document.querySelector("dialog[open] .failure")?.scrollIntoView({ block: "nearest" });
    }
    redraw();
  }

  const { busy, error } = formStates.get(key) ?? {};
  return h("form", { onsubmit, "aria-busy": busy && "true" }, children, error && failure(error));
}

// This stays true once the server is back. Every form names what it acts on, or has a key, so a second try is safe.
const unanswered = new Error("No answer came, so this may or may not be stored. It is safe to try again.");

// submitButton does not use the disabled attribute, which would drop the keyboard's focus.
export function submitButton(text, { tone = "primary", value = text, disabled = false } = {}) {
  function onclick(event) {
    // The second click of a double click was not aimed at whatever the first has brought about.
    if (disabled || event.detail > 1) {
      event.preventDefault();
    } else if (mayHaveMissed(event)) {
      event.preventDefault();
      announce("The cards have just moved, so that tap was not taken. Look, and tap again.");
    }
  }
  return h("button", { key: value, class: tone, value, "aria-disabled": disabled && "true", onclick }, text);
}

// attributionFields ask who decides, and why. The name is kept for the next decision.
export function attributionFields(key) {
  const name = h("input", { name: "by", placeholder: "Optional", autocomplete: "name", ...draft(nameKey) });
  const reason = h("input", { name: "reason", placeholder: "Optional", autocomplete: "off", ...draft(`why ${key}`) });
  return [field("Your name", name), field("Reason", reason)];
}

// describeDialog is null while the dialog is closed.
let describeDialog = null;

// openDialog shows a form in a modal dialog, which closes once send has succeeded.
// inputs is a function that describes its fields. action is the text of its submit button, and tone is that button's.
export function openDialog({ title, about, inputs = () => null, action, tone, send }) {
  // Each opening has a key of its own, so that a slow answer neither closes the next dialog nor shows in it.
  const key = Symbol(title);

  async function sendAndClose(values) {
    await send(values);
    if (describeDialog === describe) closeDialog();
  }

  function describe() {
    const buttons = h("div.actions", button("Close", closeDialog), submitButton(action, { tone }));
    const heading = h("h2", { id: "dialog-title" }, title);
    return [heading, h("p.muted", about), form(key, sendAndClose, inputs(), buttons)];
  }

  describeDialog = describe;
  draw();
  document.querySelector("dialog").showModal();
}

export function closeDialog() {
  document.querySelector("dialog")?.close();
}

function onDialogClosed({ target }) {
  // The event comes late, so the dialog may have been opened again.
  if (!target.open) describeDialog = null;
  redraw();
}

// overlays describes what lies over the page: the dialog and the announcement.
export function overlays() {
  return [
    h("dialog", { "aria-labelledby": "dialog-title", onclose: onDialogClosed }, describeDialog?.()),
    h("div.toast", { role: "status" }, announcement && h("p", announcement)),
  ];
}
