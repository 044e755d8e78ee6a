// The page of usage: what each tenant, agent or model has spent, and which tenants have used up their budgets.
import { get } from "./api.js";
import { h, redraw } from "./dom.js";
import { capitalize, cost, count, minute, number, shortNumber } from "./format.js";
import { listLink } from "./identity.js";
import { badge, empty, loaded, Rows, table, when } from "./parts.js";
import { Poll } from "./poll.js";
import { exact } from "./values.js";

const groups = ["tenant", "agent", "model"];
const periods = { "1h": "hour", "24h": "24 hours", "7d": "7 days", "30d": "30 days" };
const mostRows = 200;

export function usageView() {
  const choice = { by: "tenant", since: "24h", search: "" };
  // The use of conversations with no tenant is read from their journals, which can take long.
  const usage = new Poll(load, minute);
  const rows = new Rows("#usage tbody", ({ name }) => name);

  async function load(signal) {
    const { by, since } = choice;
    return { ...(await get("usage", { by, since }, signal, 2 * minute)), period: since };
  }

  function onInput({ target }) {
    choice[target.name] = target.value;
    if (target.name !== "search") usage.refresh();
    redraw();
  }

  function list(report) {
    const period = `The last ${periods[report.period]}`;
    if (report.items.length === 0) return empty("Nothing was spent", `${period} had no model call.`);
    const wanted = choice.search.trim().toLowerCase();
    const matches = report.items.filter(({ name }) => name.toLowerCase().includes(wanted));
    const shown = rows.of(matches.slice(0, mostRows), `${report.by} ${report.period} ${wanted}`);
    const total = `${period}: ${count(report.total.model_calls, "model call")}. Cost: ${costOf(report.total)}.`;
    const more = matches.length > mostRows && ` These are the dearest ${mostRows} of ${number(matches.length)}.`;
    return [
      h("p.total", total, more),
      table(columnsOf(report.by), shown.map((spending) => spendingRow(report.by, spending))),
    ];
  }

  function describe() {
    return [
      h("header.heading", h("h1", "Usage")),
      h("div.panel", { id: "usage" }, controls(choice, onInput), loaded(usage, "The usage", list)),
    ];
  }

  return { title: "Usage", start: (signal) => usage.start(signal), describe };
}

function controls(choice, oninput) {
  const groupOptions = groups.map((value) => h("option", { value }, `By ${value}`));
  const periodOptions = Object.entries(periods).map(([value, text]) => h("option", { value }, `Last ${text}`));
  const search = { type: "search", name: "search", value: choice.search };
  return h(
    "div.filters",
    { oninput },
    h("input", { ...search, placeholder: "Search by name", "aria-label": "Search by name" }),
    h("select", { name: "by", value: choice.by, "aria-label": "Group" }, groupOptions),
    h("select", { name: "since", value: choice.since, "aria-label": "Period" }, periodOptions),
  );
}

function columnsOf(by) {
  return [
    { title: capitalize(by) },
    { title: "Calls", classes: "number wide" },
    { title: "Input", classes: "number wide" },
    { title: "Output", classes: "number wide" },
    { title: "Cost", classes: "number" },
    ...(by === "tenant" ? [{ title: "Budget" }] : []),
  ];
}

function spendingRow(by, spending) {
  return {
    key: `${by} ${spending.name}`,
    cells: [
      nameOf(by, spending.name),
      number(spending.model_calls),
      shortNumber(spending.input_tokens),
      shortNumber(spending.output_tokens),
      costOf(spending),
      ...(by === "tenant" ? [budgetOf(spending)] : []),
    ],
  };
}

function nameOf(by, name) {
  if (!name) return h("span.muted", by === "tenant" ? "No tenant" : "No name");
  return by === "model" ? exact(name) : listLink({ [by]: name }, name);
}

function costOf(spending) {
  if (spending.cost_usd !== undefined) return cost(spending);
  return spending.known_cost_usd > 0 ? `at least ${cost({ cost_usd: spending.known_cost_usd })}` : "unknown";
}

function budgetOf({ budget }) {
  if (!budget) return "";
  const spent = budget.spent_until && [" ", badge("bad", "Spent"), " Has room again ", when(budget.spent_until)];
  return [`${cost({ cost_usd: budget.usd })} in ${budget.window}`, spent];
}
