import { redraw } from "./dom.js";

// Poll keeps the value of an async function fresh while the tab is visible, until signal aborts.
// Through an outage it keeps the last value, and goes on trying.
export class Poll {
  value;
  // error is a refusal that waiting will not cure.
  error;
  #stale = false;
  #wake = () => {};

  constructor(signal, load, every = 2000) {
    document.addEventListener("visibilitychange", () => this.refresh(), { signal });
    this.#run(signal, load, every);
  }

  // refresh loads again now, or right after the load that is under way.
  refresh() {
    this.#stale = true;
    this.#wake();
  }

  async #run(signal, load, every) {
    while (!signal.aborted) {
      this.#stale = false;
      const began = performance.now();
      if (!document.hidden) await this.#load(load);
      // A slow answer is asked for less often.
      const pause = Math.max(every, Math.min(4 * (performance.now() - began), 5000));
      if (this.#stale) continue;
      await new Promise((resolve) => {
        this.#wake = resolve;
        setTimeout(resolve, pause);
      });
    }
  }

  async #load(load) {
    try {
      this.value = await load();
      this.error = undefined;
    } catch (error) {
      if (!error.passing && error.name !== "AbortError") this.error = error;
    }
    redraw();
  }
}

// Pages polls one page of a list at a time. load is given the page's cursor.
export class Pages extends Poll {
  constructor(signal, load, every) {
    const cursors = [];
    super(signal, () => load(cursors.at(-1)), every);
    this.cursors = cursors;
  }

  older() {
    const next = this.value.next_cursor;
    if (next && next !== this.cursors.at(-1)) this.cursors.push(next);
    this.refresh();
  }

  newer() {
    this.cursors.pop();
    this.refresh();
  }

  first() {
    this.cursors.length = 0;
    this.refresh();
  }
}
