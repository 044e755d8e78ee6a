// Numbers, times and JSON as words.

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export const number = (n) => n.toLocaleString("en");
export const short = (n) => (n < 10_000 ? number(n) : compact.format(n));
export const count = (n, one, many = `${one}s`) => `${number(n)} ${n === 1 ? one : many}`;
export const tokens = (usage) => (usage ? usage.input_tokens + usage.output_tokens : 0);
const [cents, fraction] = [{}, { maximumSignificantDigits: 2 }].map((digits) => new Intl.NumberFormat("en", { style: "currency", currency: "USD", ...digits }));
// cost is empty when no price is known. A small amount keeps two digits, so that it never reads as nothing.
export const cost = ({ cost_usd: dollars } = {}) => (dollars === undefined ? "" : (dollars < 0.1 ? fraction : cents).format(dollars));
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

const timeOfDay = { hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" };
const [today, exactly, otherDay] = [{}, { fractionalSecondDigits: 3 }, { month: "short", day: "numeric" }]
  .map((more) => new Intl.DateTimeFormat([], { ...timeOfDay, ...more }));

// clock has the date unless that is today's, and otherwise milliseconds if they are asked for.
export function clock(time, exact = false) {
  const date = new Date(time);
  if (date.toDateString() !== new Date().toDateString()) return otherDay.format(date);
  return (exact ? exactly : today).format(date);
}

// tail keeps the end of a UUID, which is where those of one cluster differ.
export const tail = (id) => id.slice(-8);

export function duration(ms) {
  const [size, unit] = [[864e5, "d"], [36e5, "h"], [6e4, "min"], [1e3, "s"]].find(([size]) => ms >= size) ?? [1, "ms"];
  const n = Math.max(ms, 0) / size;
  return `${unit === "s" && n < 10 ? +n.toFixed(1) : Math.floor(n)} ${unit}`;
}

export function relative(time) {
  const ms = new Date(time) - Date.now();
  if (ms > 1000) return `in ${duration(Math.round(ms / 1000) * 1000)}`;
  return ms > -10_000 ? "just now" : `${duration(-ms)} ago`;
}

export const plain = (value, indent = 2) => (typeof value === "string" ? value : JSON.stringify(value ?? null, null, indent));

export const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value) && !JSON.isRawJSON?.(value);

// visible spells out the characters that would hide or reorder what a person decides on.
export const visible = (text) =>
  text.replace(/[\0-\x08\x0b-\x1f\x7f\u200b\u202a-\u202e\u2066-\u2069\ufeff]/g, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);
