// Works out where the timeline's bars and marks go. It draws nothing.

// A span is an attempt or a wait of a step: { item, kind, from, to, attempt }. to is undefined while it lasts.
// layOut gives it x, endX, y and height. A mark is a crash or a handover: { item }, and gets stopX and x.

const rowOfKind = { model: "Model", code: "Code" };
const mostRows = 9;

// These are in pixels.
export const topMargin = 30;
const sideMargin = 12;
const rowPadding = 7;
const barHeight = 14;
const leastBarHeight = 3;
const laneGap = 2;
// The bars of a row get thinner once they would need more height than this.
const roomyRowHeight = 110;
// A picture that would need a smaller scale than this scrolls instead.
const leastPixelsPerUnit = 2;

const kindOfWork = { model: "model", code: "code", call: "tool", sub_agent: "agent" };

function kindOf(item, { end, again }) {
  if (end === "interrupted" || end === "stopped") return "cut";
  if (again) return "repeated";
  if (end === "no_effect") return "void";
  if (end === "erred" || end === "no_answer") return "failed";
  if (item.step.compensation) return "undo";
  return item.step.kind === "step" ? "step" : kindOfWork[item.kind];
}

function spansOf(item) {
  const { attempts = [], waits = [] } = item.step ?? {};
  function span(kind, { from, to }, attempt) {
    return { item, kind, attempt, from: Date.parse(from), to: to && Date.parse(to) };
  }
  const spans = [
    ...attempts.map((attempt) => span(kindOf(item, attempt), attempt, attempt)),
    ...waits.map((wait) => span("waiting", wait)),
  ];
  return spans.toSorted((a, b) => a.from - b.from || (a.to ?? Infinity) - (b.to ?? Infinity));
}

// layOut returns null if nothing has run. room is the width that the picture can have without scrolling.
export function layOut(items, room) {
  const spans = items.flatMap(spansOf);
  if (spans.length === 0) return null;
  const marks = items.filter((item) => item.takeover).map((item) => ({ item }));
  const { points, width } = placeInTime(spans, marks, room);
  const rows = placeInRows(spans);
  return { spans, marks, points, rows, width, height: rows.at(-1).y + rows.at(-1).height };
}

// A point is a start, an end, or a side of a mark. These ranks order the points of one millisecond.
const rank = { endOfEarlier: 0, stop: 1, takeover: 2, inOrderOfItems: 3 };

function pointsOf(spans, marks) {
  const points = [];
  for (const span of spans) {
    points.push({ time: span.from, rank: rank.inOrderOfItems, of: span, sets: "x" });
    if (span.to === undefined) continue;
    const endRank = span.to > span.from ? rank.endOfEarlier : rank.inOrderOfItems;
    points.push({ time: span.to, rank: endRank, of: span, sets: "endX" });
  }
  for (const mark of marks) {
    const time = Date.parse(mark.item.at);
    points.push({ time, rank: rank.stop, of: mark, sets: "stopX" }, { time, rank: rank.takeover, of: mark, sets: "x" });
  }
  return points.sort((a, b) => a.time - b.time || a.rank - b.rank);
}

// The gap before a point is in units, which are scaled to pixels. It grows with the logarithm
// of its time, so that milliseconds and a night's wait both show. Even a step of no time has a width.
function gapBefore(point, previous) {
  const msOfFirstUnit = 20;
  const leastWidth = 2;
  if (!previous) return 0;
  const ms = point.time - previous.time;
  const gap = ms > 0 ? 1 + Math.log2(1 + ms / msOfFirstUnit) : 0;
  const endsWhatJustBegan = point.sets === "endX" && previous.sets === "x";
  return endsWhatJustBegan ? Math.max(gap, leastWidth) : gap;
}

function placeInTime(spans, marks, room) {
  const points = pointsOf(spans, marks);
  const gaps = points.map((point, i) => gapBefore(point, points[i - 1]));
  // A takeover is widened, so that it shows in a long story too.
  const noticeableGap = Math.max(sum(gaps) / 40, 2);
  points.forEach((point, i) => {
    if (point.rank === rank.takeover) gaps[i] = noticeableGap;
  });
  const open = spans.filter((span) => span.to === undefined);
  const units = sum(gaps) + (open.length > 0 ? 2 * noticeableGap : 0);
  const pixelsPerUnit = Math.max((room - 2 * sideMargin) / units, leastPixelsPerUnit);

  let x = sideMargin;
  points.forEach((point, i) => {
    x += gaps[i] * pixelsPerUnit;
    point.x = x;
    point.of[point.sets] = x;
  });
  const endX = sideMargin + units * pixelsPerUnit;
  for (const span of open) span.endX = endX;
  // One pixel short of the margin, so that an error of rounding cannot make a picture that fits scroll.
  return { points, width: Math.max(room, Math.floor(endX + sideMargin - 1)) };
}

function sum(numbers) {
  return numbers.reduce((a, b) => a + b, 0);
}

// placeInRows has a row for the model, for code, and for each tool in order of appearance.
function placeInRows(spans) {
  const nameOf = ({ item }) => rowOfKind[item.kind] ?? item.step.name ?? "";
  const used = new Set(spans.map(nameOf));
  let names = [...new Set([...["Model", "Code"].filter((name) => used.has(name)), ...used])];
  if (names.length > mostRows) names = [...names.slice(0, mostRows - 1), "Others"];
  const byRow = Map.groupBy(spans, (span) => (names.includes(nameOf(span)) ? nameOf(span) : "Others"));

  let y = topMargin;
  return names.map((name) => {
    const row = { name, y, height: placeInLanes(byRow.get(name), y) };
    y += row.height;
    return row;
  });
}

// placeInLanes puts the spans of a row that overlap in time below each other, and returns the row's height.
function placeInLanes(spans, rowTop) {
  // laneEnds has where the last span of each lane ends.
  const laneEnds = [];
  const lanes = new Map();
  for (const span of spans.toSorted((a, b) => a.x - b.x)) {
    const free = laneEnds.findIndex((endX) => endX <= span.x);
    const lane = free < 0 ? laneEnds.length : free;
    laneEnds[lane] = span.endX;
    lanes.set(span, lane);
  }
  const height = Math.max(Math.min(Math.floor(roomyRowHeight / laneEnds.length) - laneGap, barHeight), leastBarHeight);
  for (const [span, lane] of lanes) {
    span.y = rowTop + rowPadding + lane * (height + laneGap);
    span.height = height;
  }
  return 2 * rowPadding + laneEnds.length * (height + laneGap) - laneGap;
}
