// The small pieces that every view is made of.
import { h } from "./dom.js";
import { isObject, plain, relative, sentence, visible } from "./format.js";

export const agentHref = (id) => `#/agents/${encodeURIComponent(id)}`;
export const agentLink = (id, text = id) => h("a.id", { href: agentHref(id) }, text);
export const badge = (tone, text, title) => h("span.badge", { class: tone, title }, text);
export const when = (time) => h("time", { datetime: time, title: new Date(time).toLocaleString() }, relative(time));
export const empty = (title, ...advice) => h("div.empty", h("strong", title), h("p", advice));
export const failure = (error) => h("p.failure", { role: "alert" }, sentence(error.message));
export const field = (label, control) => h("label.field", h("span", label), control);
export const panel = (title, aside, ...body) => h("section.panel", { key: title }, h("header", h("h2", title), aside), body);

// button does not use the disabled attribute, which would drop the keyboard's focus.
export const button = (text, onclick, { off = false, tone = "" } = {}) =>
  h("button", { type: "button", key: text, class: tone, "aria-disabled": off && "true", onclick: off ? null : onclick }, text);

// loaded describes a poll's last value, with its error if it has one.
export function loaded({ value, error }, describe) {
  return [error && failure(error), value ? describe(value) : !error && h("p.loading", "Loading…")];
}

// stateOf tells apart the kinds of running root: owned, left by a dead process, put off, and ready for the next process with room.
export function stateOf(agent) {
  if (agent.status !== "running" || agent.owner || agent.parent_agent_id) return agent.status;
  if (!agent.wake_at) return "interrupted";
  return Date.parse(agent.wake_at) > Date.parse(agent.updated_at) ? "deferred" : "queued";
}

export const goesOn = ({ wake_at: at }) => [Date.parse(at) > Date.now() + 1000 ? "goes on " : "was due ", when(at)];

const states = {
  idle: ["", "No turn is open"],
  running: ["info", "A process is running it"],
  waiting: ["warn", "It waits for a person or a timer"],
  failed: ["bad", "Its turn stopped with an error"],
  interrupted: ["bad", "It has work to do, and no process is running it"],
  deferred: ["warn", "It is put off until later"],
  queued: ["info", "It waits for a process that defines its agent and has room"],
};

export function status(agent) {
  const state = stateOf(agent);
  return h("span.badge.dot", { class: states[state][0], title: states[state][1] }, sentence(state));
}

// fields lays out all of a call's arguments.
export function fields(value) {
  if (!isObject(value)) return h("pre", visible(plain(value)));
  const rows = Object.entries(value).map(([name, v]) => [h("dt", visible(name)), h("dd", visible(plain(v)))]);
  return rows.length ? h("dl.fields", rows) : h("p.muted", "No arguments.");
}

export function table(headings, rows) {
  return h("table", h("thead", h("tr", headings.map(([text, style]) => h("th", { scope: "col", class: style }, text)))),
    h("tbody", rows.map(([key, ...cells]) => h("tr", { key }, cells.map((cell, i) => h("td", { class: headings[i][1] }, cell))))));
}

// pager moves through Pages, and is absent when there is only one.
export function pager(pages, label) {
  const page = pages.cursors.length + 1;
  const more = Boolean(pages.value?.next_cursor);
  return (more || page > 1) && h("nav.pager", { key: label, "aria-label": label }, h("span.muted", `${label}, page ${page}`),
    button("Newer", () => pages.newer(), { off: page === 1 }), button("Older", () => pages.older(), { off: !more }));
}
