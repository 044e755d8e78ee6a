// The HTTP API, the token, and whether the server can be reached.
import { redraw } from "./dom.js";

const root = new URL("..", import.meta.url);
const tokenKey = `legion.token ${root.pathname}`;

export const session = {
  token: sessionStorage.getItem(tokenKey) ?? "",
  // refused is null, or how the server wants to be signed in to: "token" or "application".
  refused: null,
  // outage says why the server is not answering, if it is not.
  outage: "",
};

export function setToken(token) {
  session.token = token;
  if (token) sessionStorage.setItem(tokenKey, token);
  else sessionStorage.removeItem(tokenKey);
}

// tokenFor trades a link's code for the token. It gives "" if the code has been used, or on any other failure.
export async function tokenFor(code) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify({ code }) };
  const answer = await fetch(new URL("sign-in", root), options).then((response) => response.json()).catch(() => ({}));
  return answer.token ?? "";
}

export class Problem extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }

  // passing reports that the same request may work in a moment.
  get passing() {
    return this.status === 0 || this.status >= 502;
  }
}

// parse keeps each number as it was written, since a person approves the id that they see.
export function parse(json) {
  return JSON.parse(json, (_, value, context) =>
    typeof value === "number" && context && String(value) !== context.source ? JSON.rawJSON(context.source) : value);
}

function setOutage(outage) {
  if (session.outage !== outage) redraw();
  session.outage = outage;
}

function lost(error) {
  if (error.name === "AbortError") throw error;
  setOutage("The server cannot be reached.");
  throw new Problem(0, "The server cannot be reached. Try again when it is back.");
}

async function request(path, { headers, ...options }) {
  if (session.token) headers = { ...headers, Authorization: `Bearer ${session.token}` };
  const response = await fetch(new URL(path, root), { headers, ...options }).catch(lost);
  if (response.ok) {
    setOutage("");
    return response;
  }
  const body = await response.json().catch(() => ({}));
  const problem = new Problem(response.status, body.detail ?? `The server answered ${response.status}.`);
  setOutage(problem.passing ? `${body.title ?? "The server is not ready"}.` : "");
  if (response.status === 401) {
    session.refused = response.headers.get("WWW-Authenticate") === "Bearer" ? "token" : "application";
    redraw();
  }
  throw problem;
}

async function bodyOf(response) {
  return response.status === 204 ? null : parse(await response.text().catch(lost));
}

// query leaves out the parameters that are empty.
export const query = (values) => new URLSearchParams(Object.entries(values).filter(([, value]) => value));

export const chat = (id, rest = "") => `chat/${encodeURIComponent(id)}${rest}`;

export async function get(path, values, signal) {
  const patience = AbortSignal.timeout(20_000);
  return bodyOf(await request(`${path}?${query(values)}`, { signal: signal ? AbortSignal.any([signal, patience]) : patience }));
}

export async function post(path, body = {}, headers = {}) {
  headers = { "Content-Type": "application/json", ...headers };
  return bodyOf(await request(path, { method: "POST", headers, body: JSON.stringify(body) }));
}

// events yields an agent's events after a seq, until the stream ends or breaks.
export async function* events(id, after, signal) {
  const response = await request(chat(id, `/events?after=${after}`), { signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let partial = ""; ; ) {
    const { done, value } = await reader.read().catch(lost);
    if (done) return;
    const lines = value.split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop();
    for (const line of lines) if (line.startsWith("data: ")) yield parse(line.slice(6));
  }
}
