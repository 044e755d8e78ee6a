// The client of the HTTP API. It also keeps the token.
import { redraw } from "./dom.js";

export const apiRoot = new URL("..", import.meta.url);
const tokenKey = `legion.token ${apiRoot.pathname}`;
const usualTimeoutMs = 15_000;

export const session = {
  token: sessionStorage.getItem(tokenKey) ?? "",
  // signInWith is null until the server refuses us. Then it is how to sign in: "token" or "application".
  signInWith: null,
};

export function setToken(token) {
  session.token = token;
  if (token) {
    sessionStorage.setItem(tokenKey, token);
  } else {
    sessionStorage.removeItem(tokenKey);
  }
}

// tokenFor trades a link's code for the token. It gives "" if the code has been used, or on any other failure.
export async function tokenFor(code) {
  try {
    const response = await fetch(new URL("sign-in", apiRoot), {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ code }),
    });
    const answer = await response.json();
    return answer.token ?? "";
  } catch {
    return "";
  }
}

// noAnswer is the status of a request that did not reach the server.
const noAnswer = 0;

// Problem is a request that failed.
export class Problem extends Error {
  constructor(status, detail, title = detail, type = "") {
    super(detail);
    this.status = status;
    this.title = title;
    this.type = type;
  }

  // temporary reports that the same request may work in a moment.
  get temporary() {
    return this.status === noAnswer || this.status >= 502;
  }
}

// parseJSON keeps each number as it was written, since a person approves the id that they see.
// JSON.parse alone would round 9007199254740993.
export function parseJSON(json) {
  return JSON.parse(json, (_, value, context) => {
    const changed = typeof value === "number" && context && String(value) !== context.source;
    return changed ? JSON.rawJSON(context.source) : value;
  });
}

// request returns the body of an answer that succeeded, and throws a Problem for any other.
// Every request ends by its timeout, so that none keeps one of the browser's few connections to the server.
async function request(path, { headers, signal, timeoutMs = usualTimeoutMs, ...options }) {
  if (session.token) {
    headers = { ...headers, Authorization: `Bearer ${session.token}` };
  }
  const signals = [AbortSignal.timeout(timeoutMs), signal].filter(Boolean);
  let response;
  let text;
  try {
    response = await fetch(new URL(path, apiRoot), { headers, signal: AbortSignal.any(signals), ...options });
    text = await response.text();
  } catch (error) {
    if (error.name === "AbortError") throw error;
    const timedOut = error.name === "TimeoutError";
    throw new Problem(noAnswer, timedOut ? "The server does not answer" : "The server cannot be reached");
  }
  if (response.status === 401) {
    const wantsToken = response.headers.get("WWW-Authenticate") === "Bearer";
    session.signInWith = wantsToken ? "token" : "application";
    redraw();
  }
  if (!response.ok) throw problemOf(response, text);
  return text === "" ? null : bodyOf(response, text);
}

function bodyOf(response, text) {
  // An application may answer with its sign-in page, once its session has ended.
  if (!response.headers.get("Content-Type")?.includes("json")) {
    session.signInWith = "application";
    redraw();
    throw new Problem(401, "You are not signed in.");
  }
  return parseJSON(text);
}

function problemOf(response, text) {
  const isOwn = response.headers.get("Content-Type") === "application/problem+json";
  const { detail, title, type } = isOwn ? JSON.parse(text) : { detail: `The server answered ${response.status}` };
  return new Problem(response.status, detail, title, type);
}

// query encodes parameters, and leaves out those that are empty.
export function query(values) {
  const given = Object.entries(values).filter(([, value]) => value || value === 0);
  return new URLSearchParams(given);
}

// agentPath returns the path of one of an agent's routes, as in agentPath(id, "/journal").
export function agentPath(id, rest = "") {
  return `chat/${encodeURIComponent(id)}${rest}`;
}

// viewPath is agentPath for the routes that only this page uses.
export function viewPath(id, rest = "") {
  return `dashboard/agents/${encodeURIComponent(id)}${rest}`;
}

export function get(path, values, signal, timeoutMs) {
  return request(`${path}?${query(values)}`, { signal, timeoutMs });
}

export function post(path, body = {}, headers = {}) {
  return request(path, {
    method: "POST",
    headers: { "Content-Type": "application/json", ...headers },
    body: JSON.stringify(body),
  });
}

export function remove(path) {
  return request(path, { method: "DELETE" });
}

// getUnlessGone gives null for what has been deleted, or may not be read.
export async function getUnlessGone(path, values, signal) {
  try {
    return await get(path, values, signal);
  } catch (error) {
    if (error.status === 403 || error.status === 404) return null;
    throw error;
  }
}

// A browser has six connections to a server, for all its tabs. A batch of requests leaves some free.
const mostAtOnce = 3;

// inBatch is map for a function that makes a request.
export async function inBatch(items, load) {
  const results = [];
  const remaining = items.entries();
  async function work() {
    for (const [i, item] of remaining) results[i] = await load(item);
  }
  await Promise.all(Array.from({ length: mostAtOnce }, work));
  return results;
}
