// Keeps values from the API fresh, by asking for them again and again.
import { redraw } from "./dom.js";

const usualIntervalMs = 2000;
// A slow answer is asked for less often: the pause is so many times what it took, up to a bound.
const slowFactor = 4;
const mostSlowPauseMs = 5000;

// Poll keeps the value of an async function fresh while the tab is visible, until signal aborts.
// Through an outage it keeps the last value, and goes on trying.
export class Poll {
  // value is undefined until a load has succeeded.
  value;
  // error is a refusal that waiting will not cure.
  error;
  #refreshWanted = false;
  #endPause = () => {};

  constructor(signal, load, intervalMs = usualIntervalMs) {
    document.addEventListener("visibilitychange", () => this.refresh(), { signal });
    this.#run(signal, load, intervalMs);
  }

  // refresh loads again now, or right after the load that is under way.
  refresh() {
    this.#refreshWanted = true;
    this.#endPause();
  }

  async #run(signal, load, intervalMs) {
    while (!signal.aborted) {
      this.#refreshWanted = false;
      const began = performance.now();
      if (!document.hidden) await this.#load(load);
      if (this.#refreshWanted) continue;
      const tookMs = performance.now() - began;
      const slowPauseMs = Math.min(slowFactor * tookMs, mostSlowPauseMs);
      await this.#pause(Math.max(intervalMs, slowPauseMs));
    }
  }

  #pause(ms) {
    return new Promise((resolve) => {
      this.#endPause = resolve;
      setTimeout(resolve, ms);
    });
  }

  async #load(load) {
    try {
      this.value = await load();
      this.error = undefined;
    } catch (error) {
      if (!error.temporary && error.name !== "AbortError") this.error = error;
    }
    redraw();
  }
}

// Pages polls one page of a list at a time. load is given the page's cursor.
export class Pages extends Poll {
  constructor(signal, load, intervalMs) {
    // These lead to the present page, whose cursor is the last. The first page has none.
    const cursors = [];
    super(signal, () => load(cursors.at(-1)), intervalMs);
    this.cursors = cursors;
  }

  older() {
    const next = this.value.next_cursor;
    // A second click can come before the page has loaded, and finds the same cursor.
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
