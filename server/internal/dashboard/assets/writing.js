// The reply that a model is writing. Its text comes from the live connection, and the server parses it as it grows.
import { post, viewPath } from "./api.js";
import { redraw } from "./dom.js";

const leastPauseMs = 100;
const mostPauseMs = 2000;
// A long reply is parsed less often: the pause is so many times what the last took.
const slowFactor = 3;

export class Writing {
  #id;
  // #replies holds { text, shown } by the seq of the entry that the reply follows. shown is { text, markdown }.
  // The last but one is kept too, since it stays on the page until the story has its whole text.
  #replies = new Map();
  #isParsing = false;

  constructor(id) {
    this.#id = id;
  }

  // after gives what to show of the reply that follows an entry, or undefined.
  after(seq) {
    return this.#replies.get(seq)?.shown;
  }

  // receive takes all the text so far.
  receive(seq, text) {
    const reply = this.#replies.get(seq) ?? {};
    reply.text = text;
    this.#replies.set(seq, reply);
    if (this.#replies.size > 2) this.#replies.delete(this.#replies.keys().next().value);
    if (!this.#isParsing) this.#parseAll();
  }

  async #parseAll() {
    this.#isParsing = true;
    const next = () => [...this.#replies.values()].find(({ text, shown }) => text !== shown?.text);
    for (let reply = next(); reply; reply = next()) {
      const { text } = reply;
      const began = performance.now();
      // If this fails, the text is shown as it is.
      const markdown = await post(viewPath(this.#id, "/markdown"), { text }).catch(() => null);
      reply.shown = { text, markdown };
      redraw();
      const pauseMs = Math.max(leastPauseMs, slowFactor * (performance.now() - began));
      await new Promise((resolve) => setTimeout(resolve, Math.min(pauseMs, mostPauseMs)));
    }
    this.#isParsing = false;
  }
}
