// Finds the open requests for a board, and what became of one that is open no longer.
import { agentPath, get, getUnlessGone, inBatch } from "./api.js";
import { mostNews } from "./board.js";
import { gone, settled } from "./card.js";
import { outcomeOf } from "./decisions.js";
import { asksAPerson, requestCard, unreadableCard } from "./requestcard.js";
import { totals } from "./server.js";

// The data of a request's card is { root, request }, where root is the overview of its conversation.
// That of a conversation whose requests cannot be read is { root, error }, where root is only its summary.

const common = {
  noun: ["request", "requests"],
  size: 50,
  follow,
  describe: (card) => (card.data.request ? requestCard(card) : unreadableCard(card)),
};

function entriesOf(root) {
  const entryOf = (request) => ({ key: request.id, data: { root, request }, since: Date.parse(request.since) });
  return root.pending.filter(asksAPerson).map(entryOf);
}

// requestsOf is the source of one agent's requests. load gives the overview of its root, with only those in pending.
export function requestsOf(load) {
  const list = async (_, signal) => ({ entries: entriesOf(await load(signal)), hasMore: false });
  return { ...common, list };
}

// allRequests is the source of every request, the longest waiting first.
export function allRequests() {
  // An overview costs its whole journal, so it is read again only once its root has changed.
  let entriesByVersion = new Map();
  // newsAfter is when the last request began to wait that was there when the page opened.
  let newsAfter;

  async function read(summary, signal) {
    const version = `${summary.agent_id} ${summary.seq} ${summary.updated_at}`;
    const known = entriesByVersion.get(version);
    if (known && !known[0]?.data.error) return [version, known];
    try {
      const root = await getUnlessGone(agentPath(summary.agent_id, "/overview"), {}, signal);
      return [version, root ? entriesOf(root) : []];
    } catch (error) {
      if (signal.aborted || error.status === 401) throw error;
      const since = Date.parse(summary.asking_since);
      return [version, [{ key: `unreadable ${summary.agent_id}`, data: { root: summary, error }, since }]];
    }
  }

  // latestRoots gives those that have begun to ask since the page opened. At first it gives the last that did.
  async function latestRoots(signal) {
    const isFirst = newsAfter === undefined;
    const { items } = await get("chat", { order: "latest_waiting", limit: isFirst ? 1 : mostNews }, signal);
    return items.filter((root) => isFirst || Date.parse(root.asking_since) > newsAfter);
  }

  async function list(size, signal) {
    const page = await get("chat", { order: "longest_waiting", limit: size }, signal);
    const hasMore = Boolean(page.next_cursor);
    const latest = hasMore ? await latestRoots(signal) : [];
    const summaries = new Map([...page.items, ...latest].map((root) => [root.agent_id, root]));
    entriesByVersion = new Map(await inBatch([...summaries.values()], (summary) => read(summary, signal)));

    const all = [...entriesByVersion.values()].flat().toSorted((a, b) => a.since - b.since);
    newsAfter ??= all.at(-1)?.since ?? 0;
    return { entries: all.map((entry) => ({ ...entry, isNews: entry.since > newsAfter })), hasMore };
  }

  return { ...common, list, total: () => totals.value?.requests };
}

async function follow({ root, request }, signal) {
  if (!request) {
    const readable = await getUnlessGone(agentPath(root.agent_id, "/overview"), {}, signal);
    return { outcome: readable ? settled("good", "It can be read again.") : gone };
  }
  return { outcome: await outcomeOf(request, signal) };
}
