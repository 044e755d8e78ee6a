// Keeps values from the API fresh, by asking for them again and again.
import { redraw } from "./dom.js";

const usualIntervalMs = 2000;
// A slow answer is asked for less often: the pause is so many times what it took, up to a bound.
const slowFactor = 4;
const mostSlowPauseMs = 5000;

// Poll keeps the value of an async function fresh while the tab is visible.
// Through an outage it keeps the last value, and goes on trying.
export class Poll {
  // value is undefined until a load has succeeded.
  value;
  // error is why the last load failed, if it did.
  error;
  #load;
  #intervalMs;
  #refreshWanted = false;
  #endPause = () => {};

  // load is given a signal that aborts its requests.
  constructor(load, intervalMs = usualIntervalMs) {
    this.#load = load;
    this.#intervalMs = intervalMs;
  }

  // start polls until signal aborts. It may then be called again, and the last value is kept meanwhile.
  async start(signal) {
    document.addEventListener("visibilitychange", () => this.refresh(), { signal });
    while (!signal.aborted) {
      this.#refreshWanted = false;
      const began = performance.now();
      if (!document.hidden) await this.#loadOnce(signal);
      if (this.#refreshWanted || signal.aborted) continue;
      const tookMs = performance.now() - began;
      const slowPauseMs = Math.min(slowFactor * tookMs, mostSlowPauseMs);
      await this.#pause(Math.max(this.error ? usualIntervalMs : this.#intervalMs, slowPauseMs));
    }
  }

  // refresh loads again now, or right after the load that is under way.
  refresh() {
    this.#refreshWanted = true;
    this.#endPause();
  }

  #pause(ms) {
    return new Promise((resolve) => {
      this.#endPause = resolve;
      setTimeout(resolve, ms);
    });
  }

  async #loadOnce(signal) {
    try {
      this.value = await this.#load(signal);
      this.error = undefined;
    } catch (error) {
      if (!signal.aborted) this.error = error;
    }
    redraw();
  }
}

// Pages polls one page of a list at a time. Its value has the cursors that led to it, so that
// the number of a page is never shown over the rows of another.
export class Pages extends Poll {
  // load is given the page's cursor, and a signal. cursors lead to the first page to show.
  constructor(load, cursors = [], intervalMs = usualIntervalMs) {
    const wanted = { cursors };
    super(async (signal) => {
      const { cursors } = wanted;
      return { ...(await load(cursors.at(-1), signal)), cursors };
    }, intervalMs);
    this.wanted = wanted;
  }

  // goTo takes the cursors that lead to a page. The first has none.
  goTo(cursors) {
    this.wanted.cursors = cursors;
    this.refresh();
  }

  older() {
    this.goTo([...this.value.cursors, this.value.next_cursor]);
  }

  newer() {
    this.goTo(this.value.cursors.slice(0, -1));
  }
}
