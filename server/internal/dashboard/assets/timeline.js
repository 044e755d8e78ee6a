// The picture of a story: a lane for the model and for each tool and sub-agent, cut through by each crash.
import { h, widthOf } from "./dom.js";
import { clock, count, duration, number, tail, tokens } from "./format.js";

const laneHeight = 28;
const top = 30;
const mostLanes = 9;
const kinds = { model: "Model", code: "Code", tool: "Tool", agent: "Sub-agent", waiting: "Waiting", cut: "Interrupted", repeated: "Ran again", failed: "Failed" };

// positions gives each entry an x, and one more for now. A gap grows with the
// logarithm of its time, so that milliseconds and a night's wait both show.
function positions({ entries, marks, spans }, room) {
  const times = entries.map((entry) => Date.parse(entry.time));
  const gaps = times.map((time, i) => (i ? 1 + Math.log2(1 + Math.max(time - times[i - 1], 0) / 20) : 0));
  const sum = (all) => all.reduce((a, b) => a + b, 0);
  const least = Math.max(sum(gaps) / 40, 2);
  for (const { at } of marks) for (const i of [at, at + 1]) if (i < gaps.length) gaps[i] = Math.max(gaps[i], least);
  gaps.push(spans.some((span) => span.to === undefined) ? 2 * least : 0);
  const scale = Math.max((room - 24) / (sum(gaps) || 1), 1.5);
  let x = 12;
  return gaps.map((gap) => (x += gap * scale));
}

function lanesOf(spans) {
  const rank = (name) => ["Code", "Model"].indexOf(name);
  const names = [...new Set(spans.map((span) => span.lane))].sort((a, b) => rank(b) - rank(a));
  return names.length > mostLanes ? [...names.slice(0, mostLanes - 1), "Others"] : names;
}

function bar(span, { xs, lanes, entries, reveal }) {
  const { from, to, kind, step } = span;
  const lane = lanes.includes(span.lane) ? lanes.indexOf(span.lane) : lanes.length - 1;
  const end = kind === "cut" ? crashAt(xs, to) : xs[to ?? entries.length];
  const took = to === undefined ? "not over" : kind !== "cut" && duration(Date.parse(entries[to].time) - Date.parse(entries[from].time));
  const about = [step.name, kinds[kind], took, tokens(step.usage) && `${number(tokens(step.usage))} tokens`].filter(Boolean).join(" · ");
  return h("rect.span", {
    class: `${kind}${to === undefined ? " open" : ""}`, x: xs[from], y: top + lane * laneHeight + 7, rx: 3,
    width: Math.max(end - xs[from] - 1, kind === "repeated" ? 6 : 2.5), height: laneHeight - 14, onclick: () => reveal(step.key),
  }, h("title", about));
}

// A process died somewhere between its last entry and the takeover.
const crashAt = (xs, at) => (xs[Math.max(at - 1, 0)] + xs[at]) / 2;

function mark({ at, seq, crash, text, process }, room, { xs, height, reveal }) {
  const [from, to, name] = [crashAt(xs, at), xs[at], crash ? "Crash" : "Handover"];
  const width = name.length * 7 + 10;
  const left = Math.min(Math.max(from - width / 2, 0), xs.at(-1) - width + 10);
  const show = () => reveal(`note-${seq}`);
  return h("g.mark", { class: crash ? "crash" : "handover", tabindex: 0, role: "button", "aria-label": `${name}. ${text}`,
    onclick: show, onkeydown: (event) => ["Enter", " "].includes(event.key) && (event.preventDefault(), show()) },
  h("title", text),
  h("rect.gap", { x: from, y: top - 8, width: to - from, height: height - top + 8 }),
  h("line.down", { x1: from, x2: from, y1: top - 8, y2: height }), h("line.up", { x1: to, x2: to, y1: top - 8, y2: height }),
  h("rect.flag", { x: left, y: 3, width, height: 19, rx: 9.5 }), h("text.name", { x: left + width / 2, y: 16.5 }, name),
  room > 190 && h("text", { x: left + width + 6, y: 16.5 }, `${tail(process)} took over`));
}

function ticks({ xs, entries, height }) {
  const brief = Date.parse(entries.at(-1).time) - Date.parse(entries[0].time) < 60_000;
  let [next, last] = [0, ""];
  return entries.map((entry, i) => {
    if (xs[i] < next || xs[i] > xs.at(-1) - 80 || clock(entry.time, brief) === last) return null;
    [next, last] = [xs[i] + 150, clock(entry.time, brief)];
    return [h("line.rule", { x1: xs[i], x2: xs[i], y1: top, y2: height + 4 }), h("text", { x: xs[i], y: height + 17 }, last)];
  });
}

function picture(story, room, reveal) {
  const { spans, marks, entries } = story;
  const [xs, lanes] = [positions(story, room), lanesOf(spans)];
  const height = top + lanes.length * laneHeight;
  const layout = { xs, lanes, entries, height, reveal };
  const width = Math.max(room, Math.floor(xs.at(-1) + 11));
  const label = `${count(spans.length, "step")} and ${count(marks.filter((m) => m.crash).length, "crash", "crashes")}, as in the conversation below`;
  return [
    h("div.timeline", h("div.lanes", { "aria-hidden": "true" }, lanes.map((name) => h("div", { title: name }, name))),
      h("div.scroll", { id: "timeline", tabindex: 0, role: "group", "aria-label": label }, h("svg", { width, height: height + 24 },
        lanes.map((_, i) => h("line.rule", { x1: 0, x2: width, y1: top + (i + 0.5) * laneHeight, y2: top + (i + 0.5) * laneHeight })),
        ticks(layout), marks.map((m, i) => mark(m, xs[marks[i + 1]?.at ?? entries.length] - xs[m.at], layout)),
        spans.toSorted((a, b) => (a.kind === "repeated") - (b.kind === "repeated")).map((span) => bar(span, layout))))),
    h("ul.legend", Object.entries(kinds).map(([kind, name]) => spans.some((span) => span.kind === kind) && h("li", { class: kind }, name)),
      h("li.scale", width > room && "Scroll left for earlier steps. ", "Long gaps are shortened")),
  ];
}

const drawn = new WeakMap();

// timeline calls reveal with the key of the step or crash that is chosen.
export function timeline(story, reveal) {
  const room = widthOf("timeline");
  if (drawn.get(story)?.room !== room) drawn.set(story, { room, picture: picture(story, room, reveal) });
  return drawn.get(story).picture;
}
