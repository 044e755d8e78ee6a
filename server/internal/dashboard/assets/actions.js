// What a person can do to an agent, apart from settling its requests.
import { chat, post } from "./api.js";
import { h } from "./dom.js";
import { announce, ask, attribution, form, submit } from "./form.js";
import { agentHref, button, field, stateOf } from "./parts.js";
import { sentence } from "./format.js";

let unsent = {};

// sendMessage keeps its key until the message is stored, so that trying again cannot send it twice.
export async function sendMessage(body) {
  const text = JSON.stringify(body);
  if (unsent.text !== text) unsent = { text, key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
  const reply = await post("chat", body, { "Idempotency-Key": unsent.key, Prefer: "respond-async" });
  unsent = {};
  return reply;
}

export function startConversation(names) {
  ask({
    title: "New conversation", about: "The first message creates the agent.", action: "Send",
    inputs: [
      field("Agent", h("select", { name: "agent" }, names.map((name) => h("option", name)))),
      field("Id", h("input", { name: "id", placeholder: "Generated if left empty", autocomplete: "off" })),
      field("Message", h("textarea", { name: "message", rows: 4, required: true })),
    ],
    async send({ agent, id, message }) {
      location.hash = agentHref((await sendMessage({ agent, agent_id: id.trim() || null, message })).agent_id);
    },
  });
}

// carryOn waits only for a refusal, since the answer comes when the turn has ended.
function carryOn(agent, verb, changed) {
  return form(`${verb} ${agent.agent_id}`, async () => {
    const reply = post(chat(agent.agent_id, `/${verb}`));
    await Promise.race([reply, new Promise((resolve) => setTimeout(resolve, 1000))]);
    reply.catch((error) => announce(sentence(error.message)));
    announce(`Asked to ${verb} ${agent.agent_id}.`);
    changed();
  }, submit(sentence(verb)));
}

function cancel({ agent_id: id }, changed) {
  ask({
    title: "Cancel this turn?", action: "Cancel the turn", tone: "danger", inputs: attribution(),
    about: `The open turn of ${id} ends, with its sub-agents and background tasks. Queued messages still get their turns.`,
    async send(values) {
      await post(chat(id, "/cancel"), values);
      announce(`Cancelled the turn of ${id}.`);
      changed();
    },
  });
}

export function fork({ agent_id: id, turn: last }) {
  ask({
    title: "Fork this conversation", about: `A new agent starts with the history of ${id}, which stays as it is.`, action: "Create the fork",
    inputs: [
      field("Up to turn", h("input", { name: "turn", type: "number", min: 1, max: last, placeholder: "The last that has ended" })),
      field("New id", h("input", { name: "id", placeholder: "Generated if left empty", autocomplete: "off" })),
    ],
    async send(values) {
      location.hash = agentHref((await post(chat(id, "/fork"), { turn: Number(values.turn), agent_id: values.id.trim() })).agent_id);
    },
  });
}

// steering offers what applies to a root in its present state.
export function steering(agent, changed) {
  const state = stateOf(agent);
  return [
    state === "interrupted" && carryOn(agent, "recover", changed),
    (state === "failed" || state === "deferred") && carryOn(agent, "resume", changed),
    state !== "idle" && button("Cancel turn", () => cancel(agent, changed)),
  ];
}
