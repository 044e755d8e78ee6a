// The picture of a story: a row for the model and for each tool and sub-agent, cut through by each crash.
import { h, widthOf } from "./dom.js";
import { clockTime, count, duration, joinParts, minute, number, shortID, totalTokens } from "./format.js";

// These are in pixels. The rule .row-names in charts.css repeats the first two.
const rowHeight = 28;
const topMargin = 30;
const bottomMargin = 24;
const sideMargin = 12;
// barInset is the space above and below a bar in its row.
const barInset = 7;

const mostRows = 9;

const kindNames = {
  model: "Model",
  code: "Code",
  tool: "Tool",
  agent: "Sub-agent",
  waiting: "Waiting",
  cut: "Interrupted",
  repeated: "Ran again",
  failed: "Failed",
};

// drawings holds each story's last picture, with the room that it was drawn for.
const drawings = new WeakMap();

// timeline calls reveal with the key of the step or crash that is chosen.
export function timeline(story, reveal) {
  const room = widthOf("timeline");
  if (drawings.get(story)?.room !== room) {
    drawings.set(story, { room, picture: picture(story, room, reveal) });
  }
  return drawings.get(story).picture;
}

function picture(story, room, reveal) {
  const { spans, marks, entries } = story;
  const xs = positions(story, room);
  const rows = rowsOf(spans);
  const height = topMargin + rows.length * rowHeight;
  // One pixel short of the margin, so that an error of rounding cannot make a picture that fits scroll.
  const width = Math.max(room, Math.floor(xs.at(-1) + (sideMargin - 1)));
  const layout = { entries, xs, rows, width, height, reveal };

  const svg = h(
    "svg",
    { width, height: height + bottomMargin },
    rowLines(layout),
    timeTicks(layout),
    takeoverMarks(marks, layout),
    bars(spans, layout),
  );
  const crashes = count(marks.filter((mark) => mark.crash).length, "crash", "crashes");
  const label = `${count(spans.length, "step")} and ${crashes}, as in the conversation below`;
  const scroller = h("div.scroll", { id: "timeline", tabindex: 0, role: "group", "aria-label": label }, svg);
  return [h("div.timeline", rowNames(rows), scroller), legend(spans, width > room)];
}

// The gap between two entries is in units, which positions scales to pixels. It grows with
// the logarithm of its time, so that milliseconds and a night's wait both show.
function gapOf(ms) {
  const msOfSecondUnit = 20;
  return 1 + Math.log2(1 + Math.max(ms, 0) / msOfSecondUnit);
}

// A picture that would need a smaller scale than this scrolls instead.
const leastPixelsPerUnit = 1.5;

// positions gives each entry an x, and adds one more for the present.
function positions({ entries, marks, spans }, room) {
  const times = entries.map((entry) => Date.parse(entry.time));
  // gaps[i] is the gap before entry i.
  const gaps = times.map((time, i) => (i === 0 ? 0 : gapOf(time - times[i - 1])));

  // The gaps on either side of a takeover are widened, so that it shows in a long story too.
  const noticeableGap = Math.max(sum(gaps) / 40, 2);
  for (const { at } of marks) {
    gaps[at] = Math.max(gaps[at], noticeableGap);
    if (at + 1 < gaps.length) gaps[at + 1] = Math.max(gaps[at + 1], noticeableGap);
  }
  gaps.push(spans.some(isOpen) ? 2 * noticeableGap : 0);

  const units = sum(gaps) || 1;
  const pixelsPerUnit = Math.max((room - 2 * sideMargin) / units, leastPixelsPerUnit);
  const xs = [];
  let x = sideMargin;
  for (const gap of gaps) {
    x += gap * pixelsPerUnit;
    xs.push(x);
  }
  return xs;
}

function sum(numbers) {
  return numbers.reduce((a, b) => a + b, 0);
}

function isOpen(span) {
  return span.to === undefined;
}

// rowsOf names the rows: the model, code, and then the rest in order of appearance.
function rowsOf(spans) {
  const used = new Set(spans.map((span) => span.row));
  const leading = ["Model", "Code"].filter((name) => used.has(name));
  const names = [...new Set([...leading, ...used])];
  if (names.length <= mostRows) return names;
  return [...names.slice(0, mostRows - 1), "Others"];
}

function rowNames(rows) {
  const names = rows.map((name) => h("div", { title: name }, name));
  return h("div.row-names", { "aria-hidden": "true" }, names);
}

function rowLines({ rows, width }) {
  return rows.map((_, i) => {
    const y = topMargin + (i + 0.5) * rowHeight;
    return h("line.rule", { x1: 0, x2: width, y1: y, y2: y });
  });
}

const tickSpacing = 150;
const tickLabelWidth = 80;

// timeTicks labels some entries with their times: those that have room, and read differently from the last.
function timeTicks({ entries, xs, height }) {
  const isBrief = msBetween(entries[0], entries.at(-1)) < minute;
  const ticks = [];
  let nextFreeX = 0;
  let lastLabel = "";
  for (const [i, entry] of entries.entries()) {
    const x = xs[i];
    const hasRoom = x >= nextFreeX && x <= xs.at(-1) - tickLabelWidth;
    if (!hasRoom) continue;
    const label = clockTime(entry.time, isBrief);
    if (label === lastLabel) continue;
    ticks.push(h("line.rule", { x1: x, x2: x, y1: topMargin, y2: height + 4 }));
    ticks.push(h("text", { x, y: height + 17 }, label));
    nextFreeX = x + tickSpacing;
    lastLabel = label;
  }
  return ticks;
}

function msBetween(earlier, later) {
  return Date.parse(later.time) - Date.parse(earlier.time);
}

// bars puts the repeats last, so that they are drawn over the others.
function bars(spans, layout) {
  const repeats = spans.filter((span) => span.kind === "repeated");
  const others = spans.filter((span) => span.kind !== "repeated");
  return [...others, ...repeats].map((span) => bar(span, layout));
}

function bar(span, { entries, xs, rows, reveal }) {
  const { from, to, kind, step } = span;
  // A span whose row did not fit goes in the last, which is "Others".
  const row = rows.includes(span.row) ? rows.indexOf(span.row) : rows.length - 1;
  const endX = kind === "cut" ? crashX(xs, to) : xs[to ?? entries.length];
  const leastWidth = kind === "repeated" ? 6 : 2.5;
  const attributes = {
    class: isOpen(span) ? `${kind} open` : kind,
    x: xs[from],
    y: topMargin + row * rowHeight + barInset,
    rx: 3,
    width: Math.max(endX - xs[from] - 1, leastWidth),
    height: rowHeight - 2 * barInset,
    onclick: () => reveal(step.key),
  };
  const tokens = totalTokens(step.usage);
  const tooltip = joinParts([
    step.name,
    kindNames[kind],
    timeTaken(span, entries),
    tokens && `${number(tokens)} tokens`,
  ]);
  return h("rect.span", attributes, h("title", tooltip));
}

// timeTaken is empty for a span that a crash cut, since nobody knows when that was.
function timeTaken(span, entries) {
  if (isOpen(span)) return "not over";
  if (span.kind === "cut") return "";
  return duration(msBetween(entries[span.from], entries[span.to]));
}

// crashX is halfway between a takeover and the entry before it, since the process died somewhere in between.
function crashX(xs, takeover) {
  const before = Math.max(takeover - 1, 0);
  return (xs[before] + xs[takeover]) / 2;
}

// A mark names the process that took over only if the next mark is more than this many pixels away.
const processLabelRoom = 190;

function takeoverMarks(marks, layout) {
  const { entries, xs } = layout;
  return marks.map((mark, i) => {
    const nextAt = marks[i + 1]?.at ?? entries.length;
    const namesProcess = xs[nextAt] - xs[mark.at] > processLabelRoom;
    return takeoverMark(mark, namesProcess, layout);
  });
}

// takeoverMark draws a line where a process stopped and one where another took over, under a flag.
function takeoverMark({ at, seq, crash, text, process }, namesProcess, { xs, height, reveal }) {
  const name = crash ? "Crash" : "Handover";
  const stopX = crashX(xs, at);
  const takeoverX = xs[at];
  const lineTop = topMargin - 8;

  const letterWidth = 7;
  const flagWidth = name.length * letterWidth + 10;
  // The flag is centred on the first line, unless that would push it out of the picture.
  const rightmostFlagX = xs.at(-1) - flagWidth + 10;
  const flagX = Math.min(Math.max(stopX - flagWidth / 2, 0), rightmostFlagX);
  const textY = 16.5;

  function showNote() {
    reveal(`note-${seq}`);
  }

  function onkeydown(event) {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    showNote();
  }

  const attributes = {
    class: crash ? "crash" : "handover",
    tabindex: 0,
    role: "button",
    "aria-label": `${name}. ${text}`,
    onclick: showNote,
    onkeydown,
  };
  return h(
    "g.mark",
    attributes,
    h("title", text),
    h("rect.gap", { x: stopX, y: lineTop, width: takeoverX - stopX, height: height - lineTop }),
    h("line.down", { x1: stopX, x2: stopX, y1: lineTop, y2: height }),
    h("line.up", { x1: takeoverX, x2: takeoverX, y1: lineTop, y2: height }),
    h("rect.flag", { x: flagX, y: 3, width: flagWidth, height: 19, rx: 9.5 }),
    h("text.name", { x: flagX + flagWidth / 2, y: textY }, name),
    namesProcess && h("text", { x: flagX + flagWidth + 6, y: textY }, `${shortID(process)} took over`),
  );
}

function legend(spans, scrolls) {
  const used = new Set(spans.map((span) => span.kind));
  const kinds = Object.keys(kindNames).filter((kind) => used.has(kind));
  const keys = kinds.map((kind) => h("li", { class: kind }, kindNames[kind]));
  const scale = h("li.scale", scrolls && "Scroll left for earlier steps. ", "Long gaps are shortened");
  return h("ul.legend", keys, scale);
}
