// The tab's one live connection. It is a WebSocket, which takes none of the browser's six connections to a server.
// It brings only the text of a reply, and word that an agent has changed. Everything else is read over
// HTTP, so the page still works, a little later, where a proxy refuses the socket.
import { apiRoot, session, viewPath } from "./api.js";
import { second } from "./format.js";

// A socket that stays behind the journal for so long is taken for dead.
const silenceMs = 5 * second;
const firstRetryMs = second;
const longestRetryMs = 30 * second;

// Live follows one agent, until signal aborts.
export class Live {
  #id;
  #signal;
  #onEntry;
  #onText;
  #socket = null;
  // #seq is that of the last entry that has come.
  #seq = 0;
  // #seqAtLastPoll is how long the journal was when keepUp was last called.
  #seqAtLastPoll = 0;
  // #upToDateAt is when the socket had last brought all that a poll had found.
  #upToDateAt = 0;
  #failures = 0;
  #retryAt = 0;

  // onText is given the seq of the entry that a reply follows, and all of its text so far.
  constructor(id, signal, { onEntry, onText }) {
    this.#id = id;
    this.#signal = signal;
    this.#onEntry = onEntry;
    this.#onText = onText;
    signal.addEventListener("abort", () => this.#close());
  }

  // keepUp is told the journal's length at each poll. It connects if the socket has closed or fallen silent.
  keepUp(storedSeq) {
    const now = performance.now();
    if (this.#seq >= this.#seqAtLastPoll) this.#upToDateAt = now;
    this.#seqAtLastPoll = storedSeq;
    if (now - this.#upToDateAt > silenceMs) this.#close();
    if (!this.#socket && now >= this.#retryAt && !this.#signal.aborted) this.#open(storedSeq);
  }

  #open(after) {
    const url = new URL(viewPath(this.#id, "/live"), apiRoot);
    url.protocol = url.protocol.replace("http", "ws");
    const socket = new WebSocket(url, protocols());
    this.#socket = socket;
    this.#seq = after;
    this.#upToDateAt = performance.now();
    let text = "";

    socket.onopen = () => {
      socket.send(JSON.stringify({ type: "subscribe", agent_id: this.#id, after, whole_reply: true }));
    };
    socket.onclose = () => this.#close();
    socket.onmessage = ({ data }) => {
      const event = JSON.parse(data);
      if (event.type === "subscribed") {
        this.#failures = 0;
      } else if (event.type === "problem") {
        this.#close();
      } else if (event.type === "text_delta") {
        text += event.data.text;
        this.#onText(this.#seq, text);
      } else if (event.seq) {
        this.#seq = event.seq;
        text = "";
        this.#onEntry();
      }
    };
  }

  #close() {
    const socket = this.#socket;
    if (!socket) return;
    socket.onclose = null;
    socket.onmessage = null;
    socket.close();
    this.#socket = null;
    this.#retryAt = performance.now() + Math.min(firstRetryMs * 2 ** this.#failures, longestRetryMs);
    this.#failures++;
  }
}

// A browser's WebSocket can set no header, so the token goes as a subprotocol.
function protocols() {
  if (!session.token) return ["legion"];
  const encoded = btoa(session.token).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  return ["legion", `legion.bearer.${encoded}`];
}
