// The small pieces that every view is made of. A tone is a class that sets a colour, such as "good" or "bad".
import { h } from "./dom.js";
import { capitalize, relativeTime, second } from "./format.js";
import { outage } from "./server.js";

export function agentHref(id) {
  return `#/agents/${encodeURIComponent(id)}`;
}

export function agentLink(id, text = id) {
  return h("a.id", { href: agentHref(id) }, text);
}

export function badge(tone, text) {
  return h("span.badge", { class: tone }, text);
}

// when shows how long ago or how far off a time is, with the time itself as a tooltip.
export function when(time) {
  return h("time", { datetime: time, title: new Date(time).toLocaleString() }, relativeTime(time));
}

// empty stands where there is nothing to list.
export function empty(title, ...advice) {
  return h("div.empty", h("strong", title), h("p", advice));
}

export function failure(error) {
  return h("p.failure", { role: "alert" }, capitalize(error.message));
}

export function loading() {
  return h("p.loading", "Loading…");
}

export function field(label, control) {
  return h("label.field", h("span", label), control);
}

// panel is a box with a title. controls, unless null, stand beside the title.
export function panel(title, controls, ...body) {
  const header = h("header", h("h2", title), controls);
  return h("section.panel", { key: title }, header, body);
}

// button does not use the disabled attribute, which would drop the keyboard's focus.
export function button(text, onclick, { disabled = false, tone = "" } = {}) {
  const attributes = {
    type: "button",
    key: text,
    class: tone,
    "aria-disabled": disabled && "true",
    onclick: disabled ? null : onclick,
  };
  return h("button", attributes, text);
}

// pollFailure shows why a poll failed. An outage is said once, at the top of the page, and not by every poll.
export function pollFailure({ error }, what) {
  if (!error || (error.temporary && outage())) return null;
  return failure(new Error(`${what} could not be read: ${error.message}`));
}

// loaded describes a poll's last value, and below that its failure, so that the value does not move.
export function loaded(poll, what, describe) {
  const failed = pollFailure(poll, what);
  return poll.value ? [describe(poll.value), failed] : (failed ?? loading());
}

// note is a line about something that has happened, or about how things stand.
export function note(tone, title, text) {
  return h("div.note", { key: title, class: tone }, h("strong", title), text && h("span.text", text));
}

// skipLink lets the keyboard pass a long list. It is seen only while it has the focus.
export function skipLink(text, selector) {
  return button(text, () => document.querySelector(selector)?.focus(), { tone: "skip" });
}

// states are what stateOf returns.
const states = {
  idle: { tone: "", meaning: "No turn is open" },
  running: { tone: "info", meaning: "A process is running it" },
  waiting: { tone: "warn", meaning: "It waits for a person, a timer or another system" },
  failed: { tone: "bad", meaning: "Its turn stopped with an error" },
  interrupted: { tone: "bad", meaning: "It has work to do, and no process is running it" },
  deferred: { tone: "warn", meaning: "It is put off until later" },
  queued: { tone: "info", meaning: "It waits for a process that defines its agent and has room" },
  held: { tone: "bad", meaning: "A workflow's code does not fit its journal, or panics" },
  replied: { tone: "good", text: "Done", meaning: "The workflow has its result" },
  undone: { tone: "bad", text: "Failed", meaning: "The workflow returned an error, and its compensations are over" },
  cancelled: { tone: "", meaning: "The workflow was cancelled, and its compensations are over" },
};

// stateOf returns an agent's status or, for a running one that no process owns, why none does.
// For a workflow that has ended it says how. One that failed is "undone", since a "failed" turn can be resumed.
export function stateOf(agent) {
  if (agent.outcome) return agent.outcome === "failed" ? "undone" : agent.outcome;
  if (agent.held) return "held";
  return agent.unowned ?? agent.status;
}

export function stateBadge(agent) {
  const state = stateOf(agent);
  const { tone, meaning, text = capitalize(state) } = states[state] ?? {};
  const needsNobody = state === "waiting" && agent.waits_for && !agent.requests;
  return h("span.badge.dot", { class: needsNobody ? "info" : tone, title: meaning }, text);
}

export function workflowBadge(agent) {
  return agent.workflow && badge("agent", "Workflow");
}

// wakeUpPhrase gives "goes on in 5 min" or "was due 2 min ago".
export function wakeUpPhrase(agent) {
  const isAhead = Date.parse(agent.wake_at) > Date.now() + second;
  return [isAhead ? "goes on " : "was due ", when(agent.wake_at)];
}

// table takes columns as { title, classes }, and rows as { key, cells }.
// The class "number" aligns a column to the right, and "wide" hides it on a phone.
export function table(columns, rows) {
  const headings = columns.map(({ title, classes }) => h("th", { scope: "col", class: classes }, title));
  const cell = (content, i) => h("td", { class: columns[i].classes }, content);
  const body = rows.map(({ key, cells }) => h("tr", { key }, cells.map(cell)));
  return h("table", h("thead", h("tr", headings)), h("tbody", body));
}

// pager moves through Pages, and is absent when there is only one.
export function pager(pages, label) {
  if (!pages.value) return null;
  const page = pages.value.cursors.length + 1;
  const isFirst = page === 1;
  const isLast = !pages.value.next_cursor;
  if (isFirst && isLast) return null;
  return h(
    "nav.pager",
    { key: label, "aria-label": `Pages of ${label.toLowerCase()}` },
    h("span.muted", { role: "status" }, `${label}, page ${page}`),
    button("Newer", () => pages.newer(), { disabled: isFirst }),
    button("Older", () => pages.older(), { disabled: isLast }),
  );
}

// Rows keeps the rows of a list in place while a person is in it. They are brought up to date, but none comes or goes.
export class Rows {
  #selector;
  #idOf;
  #shown = [];
  #page;
  // isBehind reports that the list would have other rows if the person left it.
  isBehind = false;

  // selector finds the element that holds the rows. idOf tells the things in them apart, if they are not agents.
  constructor(selector, idOf = (agent) => agent.agent_id) {
    this.#selector = selector;
    this.#idOf = idOf;
  }

  // of returns the things to show. page stands for the page and the filter that the person has asked for.
  of(things, page) {
    const selector = this.#selector;
    const isInUse = document.querySelector(`${selector}:hover, ${selector} :focus-visible`);
    const fresh = new Map(things.map((thing) => [this.#idOf(thing), thing]));
    const holds = isInUse && page === this.#page;
    this.#shown = holds ? this.#shown.map((thing) => fresh.get(this.#idOf(thing)) ?? thing) : things;
    this.#page = page;
    const idsOf = (list) => list.map(this.#idOf).join(" ");
    this.isBehind = idsOf(this.#shown) !== idsOf(things);
    return this.#shown;
  }
}
