// The part of an agent's journal that the page holds: the latest page, what follows, and earlier pages on demand.
import { chat, events, get } from "./api.js";
import { redraw } from "./dom.js";
import { Story } from "./story.js";

const pageSize = 400;
// While nobody reads back, a page that is left open holds no more than this.
const mostFollowed = 5 * pageSize;

export class Journal {
  entries = [];
  // draft is the reply that the model is writing.
  draft = "";
  ready = false;
  #story;
  #stream;
  #readBack = false;

  // changed is called for each new entry.
  constructor(id, seq, signal, changed) {
    Object.assign(this, { id, signal, changed, last: seq, earlier: seq });
    // A browser has few connections to one server, so a hidden tab gives up its own.
    document.addEventListener("visibilitychange", () => document.hidden && this.#stream?.abort(), { signal });
  }

  get story() {
    return (this.#story ??= new Story(this.entries));
  }

  async #prepend() {
    const after = Math.max(this.earlier - pageSize, 0);
    if (this.earlier > 0) this.entries.unshift(...(await get(chat(this.id, "/journal"), { after, limit: this.earlier - after }, this.signal)).items);
    this.earlier = after;
    this.#story = undefined;
  }

  loadEarlier() {
    this.#readBack = true;
    return this.#prepend();
  }

  // keepUp is told the journal's length at each poll. It opens the stream if that has broken or stalled.
  async keepUp(seq) {
    if (!this.ready) await this.#prepend();
    this.ready = true;
    if (this.last < this.expected && this.last === this.lastPolled) this.#stream?.abort();
    [this.expected, this.lastPolled] = [seq, this.last];
    if (!this.#stream || this.#stream.signal.aborted) this.#follow((this.#stream = new AbortController()));
  }

  async #follow(stream) {
    this.draft = "";
    try {
      for await (const event of events(this.id, this.last, AbortSignal.any([this.signal, stream.signal]))) {
        if (!stream.signal.aborted) this.#take(event);
      }
    } catch {
      // The next poll says what is wrong, and opens another.
    }
    stream.abort();
  }

  #take(event) {
    if (event.type === "text_delta") this.draft += event.data.text;
    if (event.seq) {
      if (/^(model_|turn_|recovered)/.test(event.type)) this.draft = "";
      this.last = event.seq;
      this.entries.push(event);
      if (!this.#readBack && this.entries.length > mostFollowed) this.earlier += this.entries.splice(0, pageSize).length;
      this.#story = undefined;
      this.changed();
    }
    redraw();
  }
}
