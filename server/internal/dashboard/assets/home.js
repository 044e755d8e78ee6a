// The first screen: what needs a person, and the list of agents.
import { startConversation } from "./actions.js";
import { chat, get, query } from "./api.js";
import { deliveryCard, failedCard, requestCards, stalledCard } from "./cards.js";
import { h } from "./dom.js";
import { count, number, sentence, short, tokens } from "./format.js";
import { agentLink, button, empty, failure, goesOn, loaded, pager, stateOf, status, table, when } from "./parts.js";
import { Pages, Poll } from "./poll.js";

const headings = [["Id"], ["Agent", "wide"], ["Status"], ["Turns", "number wide"], ["Tokens", "number wide"], ["Updated", "number"]];

// overviews polls a page of roots. An overview costs its whole journal, so it is read again only once its root has changed.
function overviews(signal, filter) {
  let known = new Map();
  // A root may have been deleted since it was listed, or be another team's.
  const read = (id) => get(chat(id, "/overview"), {}, signal).catch((error) => ([403, 404].includes(error.status) ? null : Promise.reject(error)));
  return new Pages(signal, async (cursor) => {
    const page = await get("chat", { ...filter, cursor }, signal);
    known = new Map(await Promise.all(page.items.map(async ({ agent_id: id, seq, updated_at: at }) => {
      const version = `${id} ${seq} ${at}`;
      return [version, known.has(version) ? known.get(version) : await read(id)];
    })));
    return { ...page, items: [...known.values()].filter(Boolean) };
  });
}

function attention(signal, changed) {
  const lists = {
    "Requests": overviews(signal, { asking: true, limit: 20 }),
    "Failed runs": overviews(signal, { status: "failed", limit: 5 }),
    "Stalled runs": new Pages(signal, (cursor) => get("chat", { stalled: true, limit: 5, cursor }, signal)),
    "Failed deliveries": new Pages(signal, (cursor) => get("deliveries", { status: "failed", limit: 5, cursor }, signal)),
  };
  const all = Object.values(lists);
  const refresh = () => (all.forEach((list) => list.refresh()), changed());
  function cardsOf(item) {
    if (item.channel) return [deliveryCard(item, refresh)];
    if (!item.pending) return stalledCard(item, refresh) || [];
    return [...requestCards(item, refresh), ...(item.status === "failed" ? [failedCard(item, refresh)] : [])];
  }
  let order = [];
  return () => {
    // A failed run can have requests too, and so be in two lists.
    const found = new Map(all.flatMap((list) => list.value?.items.flatMap(cardsOf) ?? []).map((card) => [card.key, card]));
    // A new card goes last, so that it cannot take the place of one that is about to be clicked.
    if (all.every((list) => list.value || list.error)) order = [...new Set([...order, ...found.keys()])].filter((key) => found.has(key));
    const cards = order.map((key) => found.get(key));
    const error = all.find((list) => list.error)?.error;
    const partial = all.some((list) => list.value?.next_cursor || list.cursors.length);
    const calm = partial ? empty("Nothing on these pages needs you", "Older runs may: page on below.")
      : empty("Nothing needs you", "Approvals, questions, calls in doubt, stalled runs and failures appear here as they happen.");
    return h("section", { id: "attention" },
      h("header.heading", h("h1", "Needs attention"),
        h("span", { role: "status" }, cards.length > 0 && h("span.badge.warn", `${cards.length}${partial ? "+" : ""}`, h("span.unseen", " need attention")))),
      error && failure(error),
      h("div.cards", cards),
      !cards.length && !error && (all.every((list) => list.value) ? h("div.panel", calm) : h("p.loading", "Loading…")),
      Object.entries(lists).map(([label, list]) => pager(list, label)));
  };
}

// why says what a root that is not moving waits for.
function why(agent) {
  if (agent.in_doubt) return `${count(agent.in_doubt, "call")} in doubt`;
  if (agent.requests) return count(agent.requests, "request");
  return agent.wake_at && ["deferred", "waiting"].includes(stateOf(agent)) && goesOn(agent);
}

function row(agent) {
  return [agent.agent_id, agentLink(agent.agent_id), agent.agent, [status(agent), h("span.muted.wide", " ", why(agent))],
    number(agent.turn), short(tokens(agent.usage)), when(agent.updated_at)];
}

export function home(signal, parameters) {
  const filter = Object.fromEntries(["search", "status", "agent"].map((name) => [name, parameters.get(name) ?? ""]));
  const first = { ...filter };
  const agents = new Pages(signal, (cursor) =>
    get("chat", { ...filter, ...(filter.status === "stalled" && { status: "", stalled: true }), limit: 25, cursor }, signal));
  const definitions = new Poll(signal, () => get("definitions", {}, signal), 30_000);
  const needs = attention(signal, () => agents.refresh());

  function oninput({ target }) {
    filter[target.name] = target.value.trim();
    history.replaceState(null, "", `#/?${query(filter)}`);
    agents.first();
  }

  const filters = (names) => h("div.filters", { role: "search", oninput },
    h("input", { type: "search", name: "search", value: first.search, placeholder: "Search by id", "aria-label": "Search by id" }),
    h("input", { type: "search", name: "agent", value: first.agent, list: "names", placeholder: "Agent name", "aria-label": "Agent name" }),
    h("datalist", { id: "names" }, names.map((name) => h("option", name))),
    h("select", { name: "status", "aria-label": "Status" }, ["", "running", "stalled", "waiting", "failed", "idle"].map((value) =>
      h("option", { value, selected: value === first.status }, sentence(value || "any status")))));

  function list({ items }) {
    if (items.length) return table(headings, items.map(row));
    return Object.values(filter).some(Boolean) ? empty("No agent matches", "Search looks for part of an id. A name must match in full.")
      : empty("No agents yet", "Each conversation appears here with its first message: from your program, ", h("code", "legion run"), " or ", h("code", "POST /chat"), ".");
  }

  return {
    title: "Agents",
    describe() {
      const names = definitions.value?.items.map(({ name }) => name) ?? [];
      return [needs(), h("section", { id: "agents" },
        h("header.heading", h("h2", "Agents"), names.length > 0 && button("New conversation", () => startConversation(names), { tone: "primary" })),
        h("div.panel", filters(names), loaded(agents, list)), pager(agents, "Agents"))];
    },
  };
}
