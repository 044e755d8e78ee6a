// What every page knows of the server: whether it answers, how much needs a person, and which agents it defines.
import { get } from "./api.js";
import { second } from "./format.js";
import { Poll } from "./poll.js";

// A server that is frozen takes connections and never answers, so only a timeout shows it.
const heartbeatTimeoutMs = 5 * second;

// totals doubles as the heartbeat. Even a refusal shows that the server is there.
export const totals = new Poll((signal) => get("totals", {}, signal, heartbeatTimeoutMs));

const definitions = new Poll((signal) => get("definitions", {}, signal), 30 * second);

export function watchServer(signal) {
  totals.start(signal);
  definitions.start(signal);
}

// outage says why the server is not answering, and is empty if it is.
export function outage() {
  return totals.error?.temporary ? totals.error.title : "";
}

export function definedAgents() {
  return definitions.value?.items.map(({ name }) => name) ?? [];
}

// isDefinedElsewhere reports that this server is known not to define an agent, and so cannot run it.
export function isDefinedElsewhere(name) {
  return definitions.value !== undefined && !definedAgents().includes(name);
}
