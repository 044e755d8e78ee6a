// The picture of a story: a row for the model and for each tool and sub-agent, cut through by each crash.
// It draws only what the story says has begun, or may have.
import { h, widthOf } from "./dom.js";
import { clockTime, count, duration, joinParts, minute, number, shortID, totalTokens } from "./format.js";
import { layOut, topMargin } from "./layout.js";
import { endWords } from "./steps.js";

// These are in pixels.
const bottomMargin = 24;
const namesWidth = 104;

const kindNames = {
  model: "Model",
  code: "Code",
  tool: "Tool",
  step: "Step",
  undo: "Compensation",
  agent: "Sub-agent",
  waiting: "Waiting",
  cut: "Interrupted",
  repeated: "Started again",
  failed: "Failed",
  void: "Had no effect",
};

// drawings holds the last picture of some items, with the room that it was drawn for.
const drawings = new WeakMap();

// timeline calls reveal with the n of the step or crash that is chosen. It gives null if nothing has run.
export function timeline(items, reveal) {
  if (!items.some(({ step }) => step?.attempts || step?.waits)) return null;
  const room = widthOf("timeline");
  if (drawings.get(items)?.room !== room) {
    drawings.set(items, { room, picture: picture(layOut(items, room), room, reveal) });
  }
  return drawings.get(items).picture;
}

function picture(layout, room, reveal) {
  const { spans, marks, width, height } = layout;
  const svg = h(
    "svg",
    { width, height: height + bottomMargin },
    layout.rows.slice(1).map(({ y }) => h("line.rule", { x1: 0, x2: width, y1: y, y2: y })),
    timeTicks(layout),
    marks.map((mark, i) => takeoverMark(mark, marks[i + 1]?.stopX ?? width, layout, reveal)),
    spans.map((span) => bar(span, reveal)),
  );
  const steps = count(new Set(spans.map(({ item }) => item)).size, "step");
  const crashes = count(marks.filter(({ item }) => item.kind === "crash").length, "crash", "crashes");
  const label = `${steps} and ${crashes}, as in the conversation`;
  const scroller = h("div.scroll", { id: "timeline", tabindex: 0, role: "group", "aria-label": label }, svg);
  return [h("div.timeline", rowNames(layout), scroller), legend(spans, width > room)];
}

function rowNames({ rows, height }) {
  const mostLetters = 15;
  function rowName({ name, y }) {
    const short = name.length > mostLetters ? `${name.slice(0, mostLetters - 1)}…` : name;
    return h("text", { x: 0, y: y + 18 }, short, h("title", name));
  }
  return h("svg.row-names", { width: namesWidth, height, "aria-hidden": "true" }, rows.map(rowName));
}

const tickSpacing = 150;
const tickLabelWidth = 80;

// timeTicks labels some points with their times: those that have room, and read differently from the last.
function timeTicks({ points, width, height }) {
  const isBrief = points.at(-1).time - points[0].time < minute;
  const ticks = [];
  let nextFreeX = 0;
  let lastLabel = "";
  // The end of an interrupted span has the time of the takeover, so only starts are labelled.
  for (const { x, time } of points.filter(({ sets }) => sets === "x")) {
    const hasRoom = x >= nextFreeX && x <= width - tickLabelWidth;
    if (!hasRoom) continue;
    const label = clockTime(time, isBrief);
    if (label === lastLabel) continue;
    ticks.push(h("line.rule", { x1: x, x2: x, y1: topMargin, y2: height + 4 }));
    ticks.push(h("text", { x, y: height + 17 }, label));
    nextFreeX = x + tickSpacing;
    lastLabel = label;
  }
  return ticks;
}

function bar(span, reveal) {
  const { item, kind, attempt, x, endX, y, height } = span;
  const isUnderWay = span.to === undefined && item.step.state === "running";
  const attributes = {
    class: isUnderWay ? `${kind} open` : kind,
    x,
    y,
    rx: Math.min(3, height / 2),
    width: Math.max(endX - x - 1, 1),
    height,
    onclick: () => reveal(item.n),
  };
  const tokens = attempt && totalTokens(item.step.usage);
  const tooltip = joinParts([
    item.step.name || "Model call",
    attempt ? endWords[attempt.end] : kindNames[kind],
    attempt?.again && kindNames.repeated,
    timeTaken(span),
    tokens && `${number(tokens)} tokens`,
  ]);
  return h("rect.span", attributes, h("title", tooltip));
}

// timeTaken is empty for a span that a crash cut, since nobody knows when that was.
function timeTaken({ from, to, attempt }) {
  if (to === undefined) return "not over";
  return attempt?.end === "interrupted" ? "" : duration(to - from);
}

// A mark names the process that took over only if the next mark is more than this many pixels away.
const processLabelRoom = 190;

// takeoverMark draws a line where a process stopped and one where another took over, under a flag.
function takeoverMark({ item, stopX, x }, nextX, { width, height }, reveal) {
  const lineTop = topMargin - 8;
  const letterWidth = 7;
  const flagWidth = item.title.length * letterWidth + 10;
  // The flag is centred on the first line, unless that would push it out of the picture.
  const flagX = Math.min(Math.max(stopX - flagWidth / 2, 0), width - flagWidth);
  const textY = 16.5;
  const tookOver = `${shortID(item.takeover.process)} took over`;

  function onkeydown(event) {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    reveal(item.n);
  }

  const attributes = {
    class: item.kind,
    tabindex: 0,
    role: "button",
    "aria-label": `${item.title}. ${item.text}`,
    onclick: () => reveal(item.n),
    onkeydown,
  };
  return [
    h(
      "g.mark",
      attributes,
      h("title", item.text),
      h("rect.gap", { x: stopX, y: lineTop, width: x - stopX, height: height - lineTop }),
      h("line.down", { x1: stopX, x2: stopX, y1: lineTop, y2: height }),
      h("line.up", { x1: x, x2: x, y1: lineTop, y2: height }),
      h("rect.flag", { x: flagX, y: 3, width: flagWidth, height: 19, rx: 9.5 }),
      h("text.name", { x: flagX + flagWidth / 2, y: textY }, item.title),
    ),
    nextX - x > processLabelRoom && h("text", { x: flagX + flagWidth + 6, y: textY }, tookOver),
  ];
}

function legend(spans, scrolls) {
  const used = new Set(spans.map((span) => span.kind));
  const kinds = Object.keys(kindNames).filter((kind) => used.has(kind));
  const keys = kinds.map((kind) => h("li", { class: kind }, kindNames[kind]));
  const scale = h("li.scale", scrolls && "Scroll left for earlier steps. ", "Long gaps are shortened");
  return h("ul.legend", keys, scale);
}
