// The cards on which a person settles a request, a failed or stalled run, or a failed delivery.
import { steering } from "./actions.js";
import { chat, parse, post } from "./api.js";
import { h } from "./dom.js";
import { announce, attribution, form, submit } from "./form.js";
import { count, plain, visible } from "./format.js";
import { agentLink, badge, field, fields, goesOn, stateOf, when } from "./parts.js";

function card(key, tone, label, title, id, since, ...body) {
  return h("article.card", { key, class: tone },
    h("header", badge(tone, label), h("h3", title), h("span.from", agentLink(id), when(since))), body);
}

function resultOf(text) {
  try {
    return parse(text);
  } catch {
    throw new Error('The result must be JSON, such as "done", {"id": 7} or null.');
  }
}

const kinds = {
  approval: {
    tone: "warn", label: "Approval",
    title: (request) => h("code", request.tool),
    body: (request) => [fields(request.arguments), request.until && h("p.muted", "Unless it is settled, it is denied ", when(request.until), ".")],
    buttons: [submit("Approve"), submit("Deny", "")],
    decide: (_, pressed) => [{ approved: pressed === "Approve" }, pressed === "Approve" ? "Approved" : "Denied"],
  },
  question: {
    tone: "info", label: "Question",
    title: () => "The agent asks",
    body: (request) => h("p.question", visible(plain(request.arguments?.question ?? request.arguments))),
    input: field("Your answer", h("textarea", { name: "answer", rows: 2, required: true })),
    buttons: submit("Answer"),
    decide: ({ answer }) => [{ answer }, "Answered"],
  },
  in_doubt: {
    tone: "bad", label: "In doubt",
    title: (request) => [h("code", request.tool), " may or may not have taken effect"],
    body: (request) => [
      fields(request.arguments),
      h("dl.facts", h("dt", "Cause"), h("dd", request.reason), h("dt", "Look it up by key"), h("dd", h("code.key", request.key)),
        request.until && [h("dt", "The reconciler is asked"), h("dd", when(request.until))]),
    ],
    input: field("If it took effect, its result as JSON", h("textarea.mono", { name: "result", rows: 1, placeholder: '"done"' })),
    buttons: [submit("It took effect", "primary", "result"), submit("Run it again", "", "retry"), submit("Fail the call", "", "fail")],
    decide: ({ result }, pressed) => [{ [pressed]: pressed === "result" ? resultOf(result) : true }, "Settled"],
  },
};

// queued comes before the decision, since a message may take the request back.
export function queued({ queued: messages, queued_count: all }) {
  return all > 0 && h("div.queued", h("strong", `${count(all, "message")} queued behind this turn`),
    messages.map((m) => h("blockquote", visible(m.content), m.cut && "…", m.images && ` (${count(m.images, "image")})`,
      m.files && ` (${count(m.files, "file")})`)),
    all > messages.length && h("p.muted", `And ${all - messages.length} more.`));
}

function requestCard(agent, request, changed) {
  const kind = kinds[request.kind];
  async function send(values, pressed) {
    const [decision, done] = kind.decide(values, pressed);
    await post(chat(agent.agent_id, `/requests/${request.id}`), { ...decision, by: values.by, reason: values.reason });
    announce(`${done}: ${request.tool}, in ${agent.agent_id}.`);
    changed();
  }
  return card(request.id, kind.tone, kind.label, kind.title(request), agent.agent_id, request.since,
    request.agent_id !== agent.agent_id && h("p.muted", "From sub-agent ", agentLink(request.agent_id)),
    kind.body(request), queued(agent),
    form(request.id, send, kind.input, h("div.decision", attribution(), h("div.actions", kind.buttons))));
}

export const requestCards = (agent, changed) =>
  agent.pending.filter((request) => kinds[request.kind]).map((request) => requestCard(agent, request, changed));

export function failedCard(agent, changed) {
  return card(agent.agent_id, "bad", "Failed run", `Turn ${agent.turn} of ${agent.agent} stopped`, agent.agent_id, agent.updated_at,
    h("pre.error", agent.last_error), queued(agent), h("div.actions", steering(agent, changed)));
}

// A run that is queued is mostly taken up within moments.
const patience = 30_000;

export function stalledCard(agent, changed) {
  const state = stateOf(agent);
  if (state === "queued" && Date.now() - Date.parse(agent.wake_at) < patience) return false;
  const [tone, title, ...about] = {
    interrupted: ["bad", "was interrupted", "No process is running it. One with recovery on takes it up, or you can recover it here."],
    deferred: ["warn", "is put off", "It ", goesOn(agent), "."],
    queued: ["warn", "waits for a process", "None that defines ", h("code", agent.agent), " has taken it up."],
  }[state];
  return card(`stalled ${agent.agent_id}`, tone, "Stalled run", `A turn of ${agent.agent} ${title}`, agent.agent_id, agent.updated_at,
    h("p.muted", about), agent.last_error && h("pre.error", agent.last_error), h("div.actions", steering(agent, changed)));
}

export function deliveryCard(delivery, changed) {
  async function send(_, verb) {
    await post(`deliveries/${delivery.id}/${verb}`);
    announce(`The delivery to ${delivery.channel} is ${verb === "retry" ? "being sent again" : "discarded"}.`);
    changed();
  }
  const title = ["To ", h("code", delivery.channel), `, after ${count(delivery.attempts, "attempt")}`];
  return card(delivery.id, "bad", "Failed delivery", title, delivery.agent_id, delivery.updated_at,
    h("pre.error", delivery.last_error),
    form(delivery.id, send, h("div.actions", h("span.muted", "If an attempt did arrive, it arrives twice."),
      submit("Send again", "primary", "retry"), submit("Discard", "", "discard"))));
}
