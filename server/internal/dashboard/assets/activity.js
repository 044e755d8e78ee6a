// The bar chart of a process's recent activity, on the cluster's page.
import { h, widthOf } from "./dom.js";
import { clockTime, count, number, shortNumber } from "./format.js";

// These are in pixels.
const plotHeight = 150;
const topMargin = 10;
const leftMargin = 44;
const bottomMargin = 22;
const timeLabelSpacing = 130;
const timeLabelWidth = 56;

// A quarter of an hour has so many samples. A process that is younger has fewer, which go at the right.
const fullSamples = 180;

// activityPlot draws one measure of each sample: "steps", "turns" or "tokens".
export function activityPlot(samples, measure) {
  const values = samples.map((sample) => sample[measure]);
  const width = widthOf("activity");
  const barSpacing = (width - leftMargin) / fullSamples;
  const startX = leftMargin + (fullSamples - samples.length) * barSpacing;
  const isYoung = samples.length < fullSamples;
  // The top of the scale is even, so that its middle is a whole number.
  const top = Math.max(2, ...values.map((value) => value + (value % 2)));
  const yOf = (value) => plotHeight - (value / top) * (plotHeight - topMargin);
  const samplesPerLabel = Math.ceil(timeLabelSpacing / barSpacing);

  function gridLine(value) {
    const y = yOf(value);
    return [
      h("line.rule", { x1: leftMargin, x2: width, y1: y, y2: y }),
      h("text.end", { x: leftMargin - 8, y: y + 4 }, shortNumber(value)),
    ];
  }

  function bar(sample, x) {
    const value = sample[measure];
    const y = yOf(value);
    const shape = { x, y, width: Math.max(barSpacing - 1, 1), height: plotHeight - y, rx: 1 };
    return h("rect.span.model", shape, h("title", `${clockTime(sample.at)}: ${number(value)} ${measure}`));
  }

  function column(sample, i) {
    const x = startX + i * barSpacing;
    const hasLabel = i % samplesPerLabel === 0 && x < width - timeLabelWidth;
    return [
      sample[measure] > 0 && bar(sample, x),
      hasLabel && h("text", { x, y: plotHeight + 17 }, clockTime(sample.at)),
    ];
  }

  const sum = values.reduce((a, b) => a + b, 0);
  const total = count(sum, measure.slice(0, -1), measure);
  const period = isYoung ? `since it started, at about ${clockTime(samples[0].at)}` : "in the last 15 minutes";
  const caption = h("p.muted", h("strong", total), ` in this process ${period}. A bar is five seconds.`);
  const unknown = isYoung && unknownTime(startX);
  const chart = h(
    "svg",
    { width, height: plotHeight + bottomMargin, role: "img", "aria-label": `A plot of ${total}` },
    [0, top / 2, top].map(gridLine),
    unknown,
    samples.map(column),
  );
  return h("div.plot", caption, h("div", { id: "activity" }, chart));
}

// unknownTime covers the time before the process started. Others may have worked then, so it is not drawn as none.
function unknownTime(endX) {
  const width = endX - leftMargin;
  const labelWidth = 230;
  const label = { x: leftMargin + width / 2, y: plotHeight / 2 };
  return [
    h("rect.unknown", { x: leftMargin, y: 0, width, height: plotHeight + 1 }),
    width > labelWidth && h("text.middle", label, "Not known: before this process started"),
  ];
}
