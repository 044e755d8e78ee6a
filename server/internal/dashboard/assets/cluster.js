// The cluster: its processes, and this one's activity, supervision tree and sweeps.
import { get } from "./api.js";
import { h, redraw, widthOf } from "./dom.js";
import { clock, count, duration, number, sentence, short, tail } from "./format.js";
import { agentLink, badge, empty, loaded, panel, table, when } from "./parts.js";
import { Poll } from "./poll.js";

function processes({ processes: all, now }) {
  return table([["Process"], ["Host", "wide"], ["Started", "wide"], ["Lease"], ["Runs", "number"]], (all ?? []).map((p) => {
    const left = new Date(p.lease_ends) - new Date(now);
    return [p.id, [h("code", { title: p.id }, tail(p.id)), " ", p.self && badge("info", "This one")], `${p.host} · pid ${p.pid}`, when(p.started_at),
      left > 0 ? badge("good", `${duration(left)} left`) : badge("bad", "Expired"), p.runs >= 1000 ? "1,000+" : number(p.runs)];
  }));
}

function plot(activity, measure) {
  const [width, height, left] = [widthOf("activity"), 150, 44];
  const most = Math.max(2, ...activity.map((a) => a[measure] + (a[measure] % 2)));
  const step = (width - left) / activity.length;
  const y = (value) => height - (value / most) * (height - 10);
  const total = `${number(activity.reduce((sum, a) => sum + a[measure], 0))} ${measure}`;
  const every = Math.ceil(130 / step);
  return h("div.plot", h("p.muted", h("strong", total), " in this process in the last 15 minutes. A bar is five seconds."),
    h("div", { id: "activity" }, h("svg", { width, height: height + 22, role: "img", "aria-label": `A plot of ${total}` },
      [0, most / 2, most].map((value) => [h("line.rule", { x1: left, x2: width, y1: y(value), y2: y(value) }), h("text.end", { x: left - 8, y: y(value) + 4 }, short(value))]),
      activity.map((a, i) => [
        a[measure] > 0 && h("rect.span.model", { x: left + i * step, y: y(a[measure]), width: Math.max(step - 1, 1), height: height - y(a[measure]), rx: 1 },
          h("title", `${clock(a.at)}: ${number(a[measure])} ${measure}`)),
        i % every === 0 && left + i * step < width - 56 && h("text", { x: left + i * step, y: height + 17 }, clock(a.at))]))));
}

function actor({ name, agent_id: id, restarts, children = [], omitted }) {
  return h("li", { key: id ?? name }, h("div", id ? agentLink(id) : name, restarts > 0 && badge("warn", count(restarts, "restart"))),
    (children.length > 0 || omitted) && h("ul", children.map(actor), omitted && h("li.muted", h("div", `${number(omitted)} more`))));
}

function sweeps(all) {
  if (!all?.length) return empty("No sweeps yet", "A process with recovery on looks for interrupted runs when it starts, and then at intervals.");
  const outcomes = (s) => Object.entries(s.outcomes ?? {}).map(([name, n]) => [badge({ finished: "good", failed: "bad" }[name], `${n} ${name}`), " "]);
  return table([["When"], ["Store", "wide"], ["Found", "number"], ["Outcomes"]], all.map((s) =>
    [s.at + s.store, when(s.at), s.store, number(s.found), s.error ? h("span.failure", s.error) : s.found ? outcomes(s) : h("span.muted", "Nothing to recover")]));
}

export function cluster(signal) {
  const inspection = new Poll(signal, () => get("cluster", {}, signal));
  let measure = "steps";
  const choice = () => h("div.choice", { role: "group", "aria-label": "What to plot" }, ["steps", "turns", "tokens"].map((name) =>
    h("button", { type: "button", "aria-pressed": String(name === measure), onclick: () => ((measure = name), redraw()) }, sentence(name))));
  return {
    title: "Cluster",
    describe: () => [h("header.heading", h("h1", "Cluster")), loaded(inspection, (found) => [
      panel("Processes", null, processes(found)),
      panel("Activity", choice(), found.activity?.length ? plot(found.activity, measure) : empty("No activity yet", "Steps appear here as they are committed.")),
      h("div.halves", panel("Supervision tree", null, h("ul.tree", actor(found.tree))), panel("Sweeps", null, sweeps(found.sweeps))),
    ])],
  };
}
