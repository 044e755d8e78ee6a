// The small pieces that every view is made of. A tone is a class that sets a colour, such as "good" or "bad".
import { h } from "./dom.js";
import { asText, capitalize, escapeHidden, isObject, relativeTime, second } from "./format.js";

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

// loaded describes a poll's last value, with its error if it has one.
export function loaded({ value, error }, describe) {
  if (value) return [error && failure(error), describe(value)];
  return error ? failure(error) : loading();
}

// states are what stateOf returns.
const states = {
  idle: { tone: "", meaning: "No turn is open" },
  running: { tone: "info", meaning: "A process is running it" },
  waiting: { tone: "warn", meaning: "It waits for a person or a timer" },
  failed: { tone: "bad", meaning: "Its turn stopped with an error" },
  interrupted: { tone: "bad", meaning: "It has work to do, and no process is running it" },
  deferred: { tone: "warn", meaning: "It is put off until later" },
  queued: { tone: "info", meaning: "It waits for a process that defines its agent and has room" },
};

// stateOf returns an agent's status, except for a running root that no process owns.
// That is interrupted, deferred or queued, as its wake-up time tells.
export function stateOf(agent) {
  const stalled = agent.status === "running" && !agent.owner && !agent.parent_agent_id;
  if (!stalled) return agent.status;
  if (!agent.wake_at) return "interrupted";
  const putOff = Date.parse(agent.wake_at) > Date.parse(agent.updated_at);
  return putOff ? "deferred" : "queued";
}

export function stateBadge(agent) {
  const state = stateOf(agent);
  const { tone, meaning } = states[state];
  return h("span.badge.dot", { class: tone, title: meaning }, capitalize(state));
}

// wakeUpPhrase gives "goes on in 5 min" or "was due 2 min ago".
export function wakeUpPhrase(agent) {
  const isAhead = Date.parse(agent.wake_at) > Date.now() + second;
  return [isAhead ? "goes on " : "was due ", when(agent.wake_at)];
}

// argumentList lays out all of a call's arguments.
export function argumentList(args) {
  if (!isObject(args)) return h("pre", escapeHidden(asText(args)));
  const rows = Object.entries(args).map(([name, value]) => [
    h("dt", escapeHidden(name)),
    h("dd", escapeHidden(asText(value))),
  ]);
  return rows.length > 0 ? h("dl.fields", rows) : h("p.muted", "No arguments.");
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
  const page = pages.cursors.length + 1;
  const isFirst = page === 1;
  const isLast = !pages.value?.next_cursor;
  if (isFirst && isLast) return null;
  return h(
    "nav.pager",
    { key: label, "aria-label": label },
    h("span.muted", `${label}, page ${page}`),
    button("Newer", () => pages.newer(), { disabled: isFirst }),
    button("Older", () => pages.older(), { disabled: isLast }),
  );
}
