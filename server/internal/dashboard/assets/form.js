// Forms that send something, the one dialog, and what is announced afterwards.
import { draw, h, redraw } from "./dom.js";
import { button, failure, field } from "./parts.js";

// The forms that are being sent or were refused, by key.
const outcomes = new Map();
let announcement = "";
let announcementTimer;
let dialog = null;

export function announce(text) {
  announcement = text;
  clearTimeout(announcementTimer);
  announcementTimer = setTimeout(() => ((announcement = ""), redraw()), 5000);
  redraw();
}

// form calls send with its values and the value of the button that was pressed.
// What was typed stays until send has succeeded.
export function form(key, send, ...children) {
  const { busy, error } = outcomes.get(key) ?? {};
  async function onsubmit(event) {
    event.preventDefault();
    if (outcomes.get(key)?.busy) return;
    const element = event.currentTarget;
    outcomes.set(key, { busy: true });
    redraw();
    try {
      await send(Object.fromEntries(new FormData(element)), event.submitter?.value);
      outcomes.delete(key);
      element.reset();
      // The form may be about to go, and the keyboard's place with it.
      if (element.closest(".card")?.contains(document.activeElement)) element.closest("main").focus({ preventScroll: true });
    } catch (error) {
      outcomes.set(key, { error });
    }
    redraw();
  }
  return h("form", { key, onsubmit, "aria-busy": busy && "true" }, children, error && failure(error));
}

// The second click of a double click could land on the next card, once this one has gone.
const firstClickOnly = (event) => event.detail > 1 && event.preventDefault();

export const submit = (text, tone = "primary", value = text) => h("button", { key: text, class: tone, value, onclick: firstClickOnly }, text);

// attribution asks who decides, and why. The name is kept for the next decision.
export const attribution = () => [
  field("Your name", h("input", {
    name: "by", value: localStorage.getItem("legion.by"), placeholder: "Optional", autocomplete: "name",
    onchange: (event) => localStorage.setItem("legion.by", event.target.value),
  })),
  field("Reason", h("input", { name: "reason", placeholder: "Optional", autocomplete: "off" })),
  // Enter in a field presses the form's first button, which must not be Approve.
  h("input", { type: "submit", disabled: true, hidden: true }),
];

export function closeDialog() {
  document.querySelector("dialog")?.close();
}

// ask opens a form in a modal dialog, which closes once send has succeeded.
export function ask({ title, about, inputs, action, tone, send }) {
  outcomes.delete("dialog");
  const sendAndClose = async (values) => (await send(values), closeDialog());
  dialog = () => [h("h2", { id: "dialog-title" }, title), h("p.muted", about),
    form("dialog", sendAndClose, inputs, h("div.actions", button("Close", closeDialog), submit(action, tone)))];
  draw();
  document.querySelector("dialog").showModal();
}

function onclose({ target }) {
  if (!target.open) dialog = null;
  redraw();
}

export const overlays = () => [
  h("dialog", { "aria-labelledby": "dialog-title", onclose }, dialog?.()),
  h("div.toast", { role: "status" }, announcement && h("p", announcement)),
];
