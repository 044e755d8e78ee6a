// Forms that send something, the one dialog, and what is announced afterwards.
import { draw, h, redraw } from "./dom.js";
import { button, failure, field } from "./parts.js";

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

// form calls send with its values and the value of the button that was pressed.
// What was typed stays until send has succeeded.
export function form(key, send, ...children) {
  async function onsubmit(event) {
    event.preventDefault();
    if (formStates.get(key)?.busy) return;
    const element = event.currentTarget;
    formStates.set(key, { busy: true });
    redraw();
    try {
      const values = Object.fromEntries(new FormData(element));
      await send(values, event.submitter?.value);
      formStates.delete(key);
      element.reset();
      moveFocusOutOfCard(element);
    } catch (error) {
      formStates.set(key, { error });
    }
    redraw();
  }

  const { busy, error } = formStates.get(key) ?? {};
  return h("form", { key, onsubmit, "aria-busy": busy && "true" }, children, error && failure(error));
}

// A card may go once its form is sent, and the keyboard's place would go with it.
function moveFocusOutOfCard(formElement) {
  const card = formElement.closest(".card");
  if (card?.contains(document.activeElement)) {
    formElement.closest("main").focus({ preventScroll: true });
  }
}

export function submitButton(text, { tone = "primary", value = text } = {}) {
  return h("button", { key: text, class: tone, value, onclick: ignoreSecondClick }, text);
}

// The second click of a double click could hit the next card, once this one has gone.
function ignoreSecondClick(event) {
  if (event.detail > 1) event.preventDefault();
}

const nameKey = "legion.by";

// attributionFields ask who decides, and why. The name is kept for the next decision.
export function attributionFields() {
  const name = h("input", {
    name: "by",
    value: localStorage.getItem(nameKey),
    placeholder: "Optional",
    autocomplete: "name",
    onchange: (event) => localStorage.setItem(nameKey, event.target.value),
  });
  const reason = h("input", { name: "reason", placeholder: "Optional", autocomplete: "off" });
  // Enter in a field presses the form's first button, which must not be Approve.
  const inertButton = h("input", { type: "submit", disabled: true, hidden: true });
  return [field("Your name", name), field("Reason", reason), inertButton];
}

// describeDialog is null while the dialog is closed.
let describeDialog = null;

// openDialog shows a form in a modal dialog, which closes once send has succeeded.
// action is the text of its submit button, and tone is that button's.
export function openDialog({ title, about, inputs, action, tone, send }) {
  async function sendAndClose(values) {
    await send(values);
    closeDialog();
  }

  formStates.delete("dialog");
  describeDialog = () => {
    const buttons = h("div.actions", button("Close", closeDialog), submitButton(action, { tone }));
    return [h("h2", { id: "dialog-title" }, title), h("p.muted", about), form("dialog", sendAndClose, inputs, buttons)];
  };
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
