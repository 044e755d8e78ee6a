// The first screen: what needs a person, and below that the list of agents.
import { openNewConversationDialog, openStartWorkflowDialog } from "./actions.js";
import { get, query } from "./api.js";
import { attentionBoard, attentionSection } from "./attention.js";
import { alone, h, redraw } from "./dom.js";
import { capitalize, cost, count, number, shortNumber, totalTokens } from "./format.js";
import { whose } from "./identity.js";
import { agentLink, button, empty, loaded, pager, Rows, stateBadge, stateOf, table } from "./parts.js";
import { wakeUpPhrase, when, workflowBadge } from "./parts.js";
import { Pages } from "./poll.js";
import { definedNames } from "./server.js";
import { exact } from "./values.js";

const pageSize = 25;
const filterNames = ["search", "status", "agent", "tenant", "user", "label"];

export function isAtHome() {
  return /^(#\/?)?(\?|$)/.test(location.hash);
}

// homeView keeps its filter and its page in the parameters of the address.
export function homeView(parameters) {
  // filter is as it was typed.
  const filter = Object.fromEntries(filterNames.map((name) => [name, parameters.get(name) ?? ""]));
  const agents = new Pages(loadAgents, parameters.get("pages")?.split(",") ?? []);
  const rows = new Rows("#agents tbody");
  const board = attentionBoard(() => agents.refresh());

  async function loadAgents(cursor, signal) {
    const used = Object.fromEntries(filterNames.map((name) => [name, filter[name].trim()]));
    const address = `#/?${query({ ...used, pages: agents.wanted.cursors.join(",") })}`.replace(/\?$/, "");
    if (isAtHome() && address !== (location.hash || "#/")) history.replaceState(history.state, "", address);
    const page = await get("chat", { ...apiFilter(used), limit: pageSize, cursor }, signal);
    return { ...page, filter: used, address };
  }

  function onFilterInput({ target }) {
    filter[target.name] = target.value;
    agents.goTo([]);
    redraw();
  }

  function list(page) {
    const shown = rows.of(page.items, page.address);
    return shown.length > 0 ? table(columns, shown.map(agentRow)) : noAgents(page);
  }

  function agentsSection() {
    const agentNames = definedNames(({ workflow }) => !workflow);
    const workflowNames = definedNames(({ workflow }) => workflow);
    const newButton = button("New conversation", () => openNewConversationDialog(agentNames), { tone: "primary" });
    const startButton = button("Start a workflow", () => openStartWorkflowDialog(workflowNames));
    const buttons = [workflowNames.length > 0 && startButton, agentNames.length > 0 && newButton];
    const listed = loaded(agents, "The agents", list);
    const behind = h("span.muted.behind", rows.isBehind && "The list is held still while you are in it.");
    return h(
      "section",
      { id: "agents" },
      h("header.heading", h("h2", "Agents"), behind, buttons),
      h("div.panel", filterBar(filter, definedNames(), onFilterInput), listed),
      pager(agents, "Agents"),
    );
  }

  return {
    title: "Agents",
    start(signal) {
      board.start(signal);
      agents.start(signal);
    },
    describe: () => [attentionSection(board), agentsSection()],
  };
}

// The page offers "stalled" as a status, but the API has a parameter of its own for it.
// A label that is still being typed is taken for one with an empty value, which the API does not refuse.
function apiFilter(filter) {
  const label = filter.label && !filter.label.includes("=") ? `${filter.label}=` : filter.label;
  if (filter.status !== "stalled") return { ...filter, label };
  return { ...filter, label, status: "", stalled: true };
}

const statusChoices = ["", "running", "stalled", "waiting", "failed", "idle"];

function filterBar(filter, names, oninput) {
  const input = (name, words, more) =>
    h("input", { type: "search", name, value: filter[name], placeholder: words, "aria-label": words, ...more });
  const nameOptions = names.map((name) => h("option", name));
  const statusOptions = statusChoices.map((value) => h("option", { value }, capitalize(value || "any status")));
  return h(
    "div.filters",
    { role: "search", oninput },
    input("search", "Search by id"),
    input("agent", "Agent name", { list: "names" }),
    h("datalist", { id: "names" }, nameOptions),
    h("select", { name: "status", value: filter.status, "aria-label": "Status" }, statusOptions),
    input("tenant", "Tenant"),
    input("user", "User"),
    input("label", "Label: name=value"),
  );
}

const columns = [
  { title: "Id" },
  { title: "Agent", classes: "wide" },
  { title: "Status" },
  { title: "Turns", classes: "number wide" },
  { title: "Tokens", classes: "number wide" },
  { title: "Cost", classes: "number wide" },
  { title: "Updated", classes: "number" },
];

function noAgents({ filter, cursors }) {
  if (cursors.length > 0) return empty("This page is empty now", "The agents that it had are gone. Go to a newer one.");
  const isFiltered = Object.values(filter).some(Boolean);
  if (isFiltered) return empty("No agent matches", "Search looks for part of an id. All else must match in full.");
  return empty(
    "No agents yet",
    "Each conversation appears here with its first message: from your program, ",
    h("code", "legion run"),
    " or ",
    h("code", "POST /chat"),
    ".",
  );
}

function agentRow(agent) {
  return {
    key: agent.agent_id,
    cells: [
      [agentLink(agent.agent_id), " ", workflowBadge(agent), whose(agent)],
      agent.agent,
      alone(agent.agent_id, () => [stateBadge(agent), h("span.muted.wide", " ", waitsFor(agent))]),
      agent.workflow ? "" : number(agent.turn),
      shortNumber(totalTokens(agent.usage)),
      cost(agent.usage),
      when(agent.updated_at),
    ],
  };
}

// waitsFor says what a root that is not moving waits for.
function waitsFor(agent) {
  if (agent.stalled) return "stalled";
  if (agent.in_doubt) return `${count(agent.in_doubt, "call")} in doubt`;
  if (agent.requests) return count(agent.requests, "request");
  if (agent.waits_for) return ["for ", exact(agent.waits_for)];
  const state = stateOf(agent);
  const isPaused = state === "deferred" || state === "waiting";
  return isPaused && agent.wake_at ? wakeUpPhrase(agent) : null;
}
