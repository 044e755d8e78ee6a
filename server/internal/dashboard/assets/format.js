// Writes numbers, times and JSON values as text.

export function number(n) {
  return n.toLocaleString("en");
}

const compactFormat = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

// shortNumber abbreviates a large number, as in "12.3K".
export function shortNumber(n) {
  return n < 10_000 ? number(n) : compactFormat.format(n);
}

// count gives a number with its noun, as in "1 call" and "2 calls".
export function count(n, singular, plural = `${singular}s`) {
  return `${number(n)} ${n === 1 ? singular : plural}`;
}

export function totalTokens(usage) {
  return usage ? usage.input_tokens + usage.output_tokens : 0;
}

const inDollars = { style: "currency", currency: "USD" };
const centsFormat = new Intl.NumberFormat("en", inDollars);
const smallCostFormat = new Intl.NumberFormat("en", { ...inDollars, maximumSignificantDigits: 2 });

// cost is empty when no price is known. A small amount keeps two digits, so that it never reads as nothing.
export function cost({ cost_usd: dollars } = {}) {
  if (dollars === undefined) return "";
  const format = dollars < 0.1 ? smallCostFormat : centsFormat;
  return format.format(dollars);
}

export function capitalize(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

// joinParts joins the parts that are not empty or false.
export function joinParts(parts, separator = " · ") {
  return parts.filter(Boolean).join(separator);
}

const timeOfDay = { hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" };
const todayFormat = new Intl.DateTimeFormat([], timeOfDay);
const exactFormat = new Intl.DateTimeFormat([], { ...timeOfDay, fractionalSecondDigits: 3 });
const otherDayFormat = new Intl.DateTimeFormat([], { ...timeOfDay, month: "short", day: "numeric" });

// clockTime gives the time of day. On another day than today it adds the date.
// Otherwise, if exact is set, it adds milliseconds.
export function clockTime(time, exact = false) {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  if (!isToday) return otherDayFormat.format(date);
  return exact ? exactFormat.format(date) : todayFormat.format(date);
}

// shortID keeps the end of a UUID, which is where those of one cluster differ.
export function shortID(id) {
  return id.slice(-8);
}

// These are in milliseconds.
export const second = 1000;
export const minute = 60 * second;
const hour = 60 * minute;
const day = 24 * hour;

// duration gives milliseconds in the largest unit that fits, as in "2.5 s" and "3 h".
export function duration(ms) {
  if (ms >= day) return `${Math.floor(ms / day)} d`;
  if (ms >= hour) return `${Math.floor(ms / hour)} h`;
  if (ms >= minute) return `${Math.floor(ms / minute)} min`;
  if (ms >= 10 * second) return `${Math.floor(ms / second)} s`;
  if (ms >= second) return `${Number((ms / second).toFixed(1))} s`;
  return `${Math.floor(Math.max(ms, 0))} ms`;
}

// relativeTime gives "in 5 min", "just now" or "3 h ago".
export function relativeTime(time) {
  const msAhead = new Date(time) - Date.now();
  if (msAhead > second) {
    const wholeSeconds = Math.round(msAhead / second);
    return `in ${duration(wholeSeconds * second)}`;
  }
  if (msAhead > -10 * second) return "just now";
  return `${duration(-msAhead)} ago`;
}

// asText gives a string as it is, and any other value as JSON.
export function asText(value, indent = 2) {
  if (typeof value === "string") return value;
  return JSON.stringify(value ?? null, null, indent);
}

// isObject reports whether a value came from a JSON object. A number that parseJSON kept as written did not.
export function isObject(value) {
  if (typeof value !== "object" || value === null) return false;
  return !Array.isArray(value) && !JSON.isRawJSON?.(value);
}

// fileSize gives bytes as in "12 kB".
export function fileSize(bytes) {
  if (bytes < 1000) return count(bytes, "byte");
  return bytes < 1e6 ? `${Math.round(bytes / 1000)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

// byWhomAndWhy gives " by ann: it was found", or as much of that as is known.
export function byWhomAndWhy({ by, reason }) {
  const who = by ? ` by ${by}` : "";
  const why = reason ? `: ${reason}` : "";
  return who + why;
}
