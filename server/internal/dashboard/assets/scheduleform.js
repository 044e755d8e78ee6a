// The dialog that adds a schedule. The server checks every value, and its refusal names the key.
import { post } from "./api.js";
import { h } from "./dom.js";
import { draft, dropSent } from "./drafts.js";
import { announce, openDialog } from "./form.js";
import { field } from "./parts.js";
import { definedNames } from "./server.js";

// timings has each way to give the times, by its key in a schedule.
const timings = {
  cron: { choice: "By a cron expression", label: "Cron expression", example: "0 9 * * MON-FRI" },
  every: { choice: "At an interval", label: "Interval", example: "10m" },
  at: { choice: "Once", label: "Time, with its offset", example: "2027-03-01T09:00:00+01:00" },
};

const missedChoices = { latest: "Fire the latest", skip: "Fire none", all: "Fire all, up to 100" };
const overlapChoices = { skip: "Leave it out", queue: "Queue it" };

function keyOf(name) {
  return `new schedule ${name}`;
}

function input(name, attributes, initial) {
  return h("input", { key: name, name, autocomplete: "off", ...attributes, ...draft(keyOf(name), initial) });
}

// select starts on the first of its choices, which are texts by value.
function select(name, choices) {
  const options = Object.entries(choices).map(([value, text]) => h("option", { value }, text));
  return h("select", { name, ...draft(keyOf(name), Object.keys(choices)[0]) }, options);
}

function inputs() {
  const timing = draft(keyOf("timing"), "cron").value;
  const { label, example } = timings[timing];
  const timingChoices = Object.fromEntries(Object.entries(timings).map(([key, { choice }]) => [key, choice]));
  const message = h("textarea", { name: "message", rows: 2, required: true, ...draft(keyOf("message")) });
  return [
    field("Name", input("name", { required: true })),
    field("Agent or workflow", input("agent", { required: true, list: "defined" })),
    h("datalist", { id: "defined" }, definedNames().map((name) => h("option", name))),
    field("Message, or a workflow's input as JSON", message),
    h(
      "div.pair",
      field("Fires", select("timing", timingChoices)),
      field(label, input(timing, { required: true, placeholder: example })),
      timing === "cron" && field("Time zone", input("time_zone", { placeholder: "UTC" })),
    ),
    field("Conversation that gets every tick", input("agent_id", { placeholder: "A new one each time" })),
    h(
      "div.pair",
      field("For the tenant", input("tenant", { placeholder: "None" })),
      field("For the user", input("user", { placeholder: "None" })),
    ),
    h(
      "div.pair",
      field("Missed ticks", select("missed", missedChoices)),
      field("A tick that overlaps", select("overlap", overlapChoices)),
    ),
  ];
}

export function openAddScheduleDialog(onStored) {
  openDialog({
    title: "Add a schedule",
    about: "Any process fires it from then on, until it is paused or removed.",
    action: "Add it",
    inputs,
    async send({ timing: _, ...typed }) {
      const trimmed = Object.entries(typed).map(([key, text]) => [key, text.trim() || null]);
      const added = await post("schedules", { ...Object.fromEntries(trimmed), message: typed.message });
      for (const [key, text] of Object.entries(typed)) dropSent(keyOf(key), text);
      announce(`${added.name} is added.`);
      onStored();
    },
  });
}
