// What a run waits for from other systems, and the signals that it keeps. None of it needs a person, so it gets no
// card. An operator can still stand in for the other system.
import { agentPath, get, post } from "./api.js";
import { h } from "./dom.js";
import { draft, dropSent, idempotencyKey } from "./drafts.js";
import { announce, openDialog } from "./form.js";
import { byWhomAndWhy, number } from "./format.js";
import { agentLink, button, field, panel, when } from "./parts.js";
import { exact, isBlank, jsonField, parseTyped, preview } from "./values.js";

const mostWaits = 20;

// outsidePanels takes an agent's overview. onChange has that read again.
export function outsidePanels(agent, onChange) {
  const waits = agent.pending.filter(({ kind }) => kind === "signal" || kind === "result");
  const waitRows = waits.slice(0, mostWaits).map((wait) => waitRow(agent, wait, onChange));
  const keptRows = agent.signals?.map(keptRow);
  return [
    waits.length > 0 && listPanel("Waiting for other systems", waitRows, waits.length),
    keptRows && listPanel("Signals that no wait has taken", keptRows, agent.signal_count),
  ];
}

function listPanel(title, rows, total) {
  const omitted = total > rows.length && h("li.muted", `And ${number(total - rows.length)} more.`);
  return panel(title, null, h("ul.outside", rows, omitted));
}

function waitRow(agent, wait, onChange) {
  const isSignal = wait.kind === "signal";
  const name = h("code", exact(isSignal ? wait.signal : wait.tool));
  const buttons = isSignal
    ? button("Send the signal", () => openSignalDialog(agent, wait, onChange))
    : [
        button("Post a result", () => openResultDialog(agent, wait, onChange)),
        button("Post an error", () => openErrorDialog(agent, wait, onChange)),
      ];
  return h(
    "li",
    { key: wait.id },
    h("p", isSignal ? "The signal " : "The result of ", name),
    wait.agent_id !== agent.agent_id && h("p.muted", "In ", agentLink(wait.agent_id, wait.agent)),
    h("p.muted", "It began to wait ", when(wait.since), wait.until && [", and times out ", when(wait.until)], "."),
    !isSignal && h("p.muted", "Key ", h("code.key", wait.key)),
    h("div.actions", buttons),
  );
}

function keptRow({ name, value, to, by, at }) {
  return h(
    "li",
    h("p", h("code", exact(name)), " ", h("span.muted", preview(value))),
    h("p.muted", "Sent ", when(at), exact(byWhomAndWhy({ by })), to && [", only for ", agentLink(to)], "."),
  );
}

// A signal would otherwise be kept for a later wait, and a result be taken for that of a later attempt.
async function checkIsAsSeen(seen, wait) {
  const now = await get(agentPath(seen.agent_id, "/overview"), {});
  if (now.created_at !== seen.created_at) throw new Error("That run was deleted, and another has its id.");
  if (wait && !now.pending.some(({ id }) => id === wait.id)) {
    throw new Error("That wait is over by now, so this press has sent nothing.");
  }
}

// openSignalDialog sends the signal that a wait is for. With no wait, it asks for the name.
export function openSignalDialog(agent, wait, onStored) {
  const id = wait?.agent_id ?? agent.agent_id;
  const nameKey = `signal name ${id}`;
  const valueKey = `signal ${id} ${wait?.signal ?? ""}`;
  const nameInput = () => h("input", { name: "name", required: true, autocomplete: "off", ...draft(nameKey) });
  openDialog({
    title: ["Send ", wait ? h("code", exact(wait.signal)) : "a signal", ` to ${id}`],
    about: "It is kept until a wait takes it. A workflow passes over a value that does not fit the type that it reads.",
    action: "Send it",
    inputs: () => [!wait && field("Name", nameInput()), jsonField("Value as JSON, if it has one", "value", valueKey)],
    async send(values) {
      const name = wait?.signal ?? values.name.trim();
      const value = isBlank(values.value) ? null : parseTyped(values.value, "The value");
      await checkIsAsSeen(agent, wait);
      const { key, forget } = idempotencyKey(JSON.stringify([id, wait?.id, name, value]));
      await post(agentPath(id, `/signals/${encodeURIComponent(name)}`), value, { "Idempotency-Key": key });
      forget();
      dropSent(valueKey, values.value);
      if (!wait) dropSent(nameKey, values.name);
      announce(`Stored: a signal to ${id}.`);
      onStored();
    },
  });
}

async function complete(agent, wait, outcome) {
  await checkIsAsSeen(agent, wait);
  await post(`calls/${encodeURIComponent(wait.key)}`, outcome);
  announce(`Stored: the outcome of ${wait.tool}.`);
}

const firstOutcomeCounts = "The first outcome counts, so the other system's own is refused if it differs.";

function openResultDialog(agent, wait, onStored) {
  const key = `result ${wait.id}`;
  openDialog({
    title: ["Post the result of ", h("code", exact(wait.tool))],
    about: `The call succeeds with this result. ${firstOutcomeCounts}`,
    action: "Post it",
    inputs: () => jsonField("Result as JSON", "result", key),
    async send({ result }) {
      await complete(agent, wait, { result: parseTyped(result, "The result") });
      dropSent(key, result);
      onStored();
    },
  });
}

function openErrorDialog(agent, wait, onStored) {
  const key = `error ${wait.id}`;
  openDialog({
    title: ["Post an error for ", h("code", exact(wait.tool))],
    about: `That does not stop the other system's work. ${firstOutcomeCounts}`,
    action: "Post it",
    tone: "danger",
    inputs: () => field("What went wrong", h("textarea", { name: "error", rows: 2, required: true, ...draft(key) })),
    async send({ error }) {
      await complete(agent, wait, { error });
      dropSent(key, error);
      onStored();
    },
  });
}
