// One agent: where it stands, its timeline and its conversation.
import { fork, sendMessage, steering } from "./actions.js";
import { chat, get } from "./api.js";
import { deliveryCard, queued, requestCards } from "./cards.js";
import { h } from "./dom.js";
import { form, submit } from "./form.js";
import { cost, count, number, short, tail, tokens } from "./format.js";
import { Journal } from "./journal.js";
import { agentLink, button, empty, goesOn, loaded, pager, panel, stateOf, status, when } from "./parts.js";
import { Pages, Poll } from "./poll.js";
import { timeline } from "./timeline.js";
import { Transcript } from "./transcript.js";

const stat = (label, value, detail, tone) => h("div", h("dt", label), h("dd", h("strong", { class: tone }, value), h("span", detail)));

function stats({ usage, turn, seq }, { story, earlier }) {
  const crashes = story.marks.filter((mark) => mark.crash).length;
  const repeated = story.spans.filter((span) => span.kind === "repeated").length;
  const scope = earlier > 0 && `in the last ${number(story.entries.length)} entries`;
  const cached = usage.cached_tokens ? ` · ${short(usage.cached_tokens)} cached` : "";
  const priced = cost(usage) && ` · ${cost(usage)}`;
  return h("dl.stats.panel",
    stat("Tokens", short(tokens(usage)), `${short(usage.input_tokens)} in · ${short(usage.output_tokens)} out${cached}${priced}`),
    stat("Turns", number(turn), count(seq, "journal entry", "journal entries")),
    stat("Crashes survived", number(crashes), scope || count(story.marks.length - crashes, "handover"), crashes && "bad"),
    stat("Steps run again", number(repeated), scope || "not counting sub-agents", repeated && "warn"));
}

function explanation(agent) {
  const note = (tone, title, ...text) => h("div.note", { class: tone, role: "status" }, h("strong", title), h("span.text", text));
  const timer = agent.pending.find((request) => request.kind === "timer");
  switch (stateOf(agent)) {
    case "interrupted": return note("bad", "Interrupted", "No process is running this agent. A process with recovery on takes it up, or you can recover it here.");
    case "deferred": return note("warn", "Put off", "It ", goesOn(agent), ". ", agent.last_error);
    case "failed": return note("bad", "Failed", agent.last_error);
    default:
      if (timer?.reason) return note("warn", "To be retried", `${timer.tool} runs again `, when(timer.until), `, since ${timer.reason}`);
      return timer && note("info", "Sleeping", "It wakes ", when(timer.until), ".");
  }
}

function heading(agent, changed) {
  const parent = agent.parent_agent_id;
  return h("header.title",
    h("div", h("div.heading", h("h1.id", agent.agent_id), status(agent)),
      h("p.muted", h("strong", agent.agent), parent && [" · sub-agent of ", agentLink(parent)], " · started ", when(agent.created_at),
        agent.owner && [" · on process ", h("a.id", { href: "#/cluster" }, tail(agent.owner))])),
    !parent && h("div.actions", steering(agent, changed), button("Fork", () => fork(agent))));
}

function composer(agent, changed) {
  function onkeydown(event) {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    event.target.form.requestSubmit();
  }
  async function send({ message }) {
    await sendMessage({ agent: agent.agent, agent_id: agent.agent_id, message });
    changed();
  }
  const placeholder = { idle: "Send a message", failed: "Send a message, which abandons the failed turn" }[agent.status] ?? "Queue a message";
  return form(`message ${agent.agent_id}`, send,
    h("div.composer", h("textarea", { name: "message", rows: 1, required: true, placeholder, "aria-label": "Message", onkeydown }), submit("Send")));
}

function subAgents(pages) {
  const rows = pages.value?.items.map((a) => h("li", { key: a.agent_id }, agentLink(a.agent_id, `${a.agent} ${tail(a.agent_id)}`), status(a)));
  return (rows?.length > 0 || pages.cursors.length > 0) && h("aside", panel("Sub-agents", null, h("ul.rows", rows)), pager(pages, "Sub-agents"));
}

export function agentView(signal, id) {
  const transcript = new Transcript();
  let journal, created, following, soon;
  // A busy run's entries are taken together, since an overview reads the whole journal.
  const entered = () => (soon ??= setTimeout(() => ((soon = null), changed()), 400));
  const overview = new Poll(signal, async () => {
    const agent = await get(chat(id, "/overview"), {}, signal);
    // An id can be deleted and used again.
    if (agent.created_at !== created) {
      following?.abort();
      [created, following] = [agent.created_at, new AbortController()];
      journal = new Journal(id, agent.seq, AbortSignal.any([signal, following.signal]), entered);
    }
    await journal.keepUp(agent.seq);
    return agent;
  });
  const children = new Pages(signal, (cursor) => get("chat", { root: id, limit: 12, cursor }, signal));
  const definitions = new Poll(signal, () => get("definitions", {}, signal), 30_000);
  const undelivered = new Poll(signal, () => get("deliveries", { agent_id: id, status: "failed", limit: 5 }, signal), 5000);
  const changed = () => [overview, children, undelivered].forEach((poll) => poll.refresh());

  function conversation(agent) {
    const { story, earlier, draft } = journal;
    const writing = story.thinking && stateOf(agent) === "running";
    return panel("Conversation", null,
      h("div.conversation", { tabindex: 0, role: "log", "aria-label": "Conversation" }, h("div",
        earlier > 0 && form("earlier", () => journal.loadEarlier(), h("div.earlier", submit("Load earlier", ""), h("span.muted", `${number(earlier)} more entries`))),
        story.items.length ? transcript.describe(story) : empty("Nothing has happened yet", "The first turn appears here when it starts."),
        (draft || writing) && h("div.message.draft", { "aria-hidden": "true" }, h("div.byline", h("strong", "Model")), h("div.text", draft)),
        queued(agent))),
      !agent.parent_agent_id && (definitions.value?.items.some(({ name }) => name === agent.agent) === false
        ? h("p.composer.muted", ["Another program runs the agent ", h("code", agent.agent), ", so send it messages there."]) : composer(agent, changed)));
  }

  const page = (agent) => [
    heading(agent, changed), explanation(agent),
    h("div.cards", requestCards(agent, changed), undelivered.value?.items.map((item) => deliveryCard(item, changed))), stats(agent, journal),
    journal.story.spans.length > 0 && panel("Timeline", null, timeline(journal.story, (key) => transcript.reveal(key))),
    h("div.columns", conversation(agent), subAgents(children)),
  ];
  const missing = () => h("div.panel", empty("There is no such agent", h("code", id), " is not in this store. If it is about to start, it appears here. ", h("a", { href: "#/" }, "See all agents")));

  return { title: id, describe: () => ([400, 404].includes(overview.error?.status) ? missing() : loaded(overview, page)) };
}
