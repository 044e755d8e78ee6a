// The part of an agent's story that the page holds. The server works the story out; this only keeps it up to date.
import { get, viewPath } from "./api.js";

const earlierStep = 300;
// Unless someone has loaded earlier items, a page that is left open holds no more than this.
const mostItems = 3000;

export class Story {
  // items is a new array whenever any of them has changed. An item that has not changed stays the same object.
  items = [];
  // seq is the last journal entry that it covers.
  seq = 0;
  // from is the n of the first item. It is undefined until the first load.
  from;
  counts;
  // cancel is one that is stored, and not yet acted on.
  cancel;
  // cancelling is one that a workflow has learnt of, and whose compensations are not over.
  cancelling;
  // agent is the summary that came with the last load.
  agent;

  #id;
  // #wantedFrom is set while earlier items are being loaded.
  #wantedFrom;
  #keepsEverything = false;
  // #skipped changes when a workflow's story begins at a later fresh start, and so numbers its items anew.
  #skipped;

  constructor(id) {
    this.#id = id;
  }

  // showEarlier has the next load go further back.
  showEarlier() {
    this.#keepsEverything = true;
    this.#wantedFrom = Math.max(this.from - earlierStep, 0);
  }

  // isBehind reports that a load may bring something new, given the agent's latest summary.
  isBehind(agent) {
    const held = this.agent;
    const isSame = held?.updated_at === agent.updated_at && this.seq === agent.seq && held.owner === agent.owner;
    // Steps also change with the clock, and a sub-agent's with the decisions that are stored for its root.
    const changesUnseen = agent.status === "running" || (agent.status === "waiting" && agent.root_agent_id);
    return !isSame || changesUnseen || this.#wantedFrom !== undefined;
  }

  async load(signal) {
    const isTooLong = this.items.length > mostItems && !this.#keepsEverything;
    const startsOver = this.from === undefined || isTooLong;
    const wantedFrom = this.#wantedFrom;
    let values = { from: this.from, after: this.seq };
    if (startsOver) values = {};
    if (wantedFrom !== undefined) values = { from: wantedFrom };
    let window = await get(viewPath(this.#id), values, signal);
    // An id can be deleted and used again, and a restore can take entries back.
    const isReplaced = window.seq < this.seq || window.agent.created_at !== this.agent?.created_at;
    const isAnotherJournal = isReplaced || window.skipped !== this.#skipped;
    if (values.after !== undefined && isAnotherJournal) window = await get(viewPath(this.#id), {}, signal);
    if (isAnotherJournal) this.items = [];
    if (this.#wantedFrom === wantedFrom) this.#wantedFrom = undefined;
    this.#merge(window);
  }

  #merge({ items, from, total, seq, skipped, counts, cancel, cancelling, agent }) {
    const byN = new Map(this.items.map((item) => [item.n, item]));
    for (const item of items) {
      const held = byN.get(item.n);
      if (!held || JSON.stringify(held) !== JSON.stringify(item)) byN.set(item.n, item);
    }
    const merged = [...byN.values()].filter(({ n }) => n >= from && n < total).sort((a, b) => a.n - b.n);
    const isSame = merged.length === this.items.length && merged.every((item, i) => item === this.items[i]);
    if (!isSame) this.items = merged;
    Object.assign(this, { from, seq, counts, cancel, cancelling, agent });
    this.#skipped = skipped;
  }

  // whole reads an item with nothing left out.
  whole(n) {
    return get(viewPath(this.#id, `/items/${n}`), {});
  }
}
