// Story reads journal entries as a conversation and as spans of work. It touches no page.
import { parse } from "./api.js";
import { plain, tail, tokens } from "./format.js";

function argumentsOf(text) {
  try {
    return parse(text || "{}");
  } catch {
    return text; // A model may write anything.
  }
}

const signed = ({ by, reason }) => `${by ? ` by ${by}` : ""}${reason ? `: ${reason}` : ""}`;
const decisions = { approve: "Approved", deny: "Denied", answer: "Answered", done: "Confirmed as done", retry: "Run again", fail: "Failed" };

const changes = ({ repair = [], budget }) =>
  [...repair.map((change) => change.replaceAll("_", " ")), budget && `shortened to ${budget} bytes`].filter(Boolean).join(", ");

function whatFollows(failure) {
  const model = failure.model ?? "The model";
  if (failure.fallback) return `${model} failed, and ${failure.fallback} takes over`;
  if (failure.deferred) return "Put off, since the model keeps failing";
  if (changes(failure)) return `Refused, and tried again with: ${changes(failure)}`;
  return failure.retry_at ? `${model} failed, and is asked again` : `${model} failed`;
}

export class Story {
  // items are the messages, calls and notes of the conversation.
  items = [];
  // spans are {lane, kind, from, to, step}, where from and to index the entries, and to is absent while it lasts.
  spans = [];
  // marks are the crashes and handovers.
  marks = [];
  #calls = new Map();
  #unanswered = new Set();
  #model = null;
  #i = 0;

  // The entries may begin anywhere in a journal, even inside a call.
  constructor(entries) {
    this.entries = entries;
    entries.forEach((entry, i) => {
      this.#i = i;
      this[entry.type]?.(entry.data ?? {}, entry);
    });
  }

  get thinking() {
    return Boolean(this.#model);
  }

  #add(kind, item) {
    const { seq, time } = this.entries[this.#i];
    this.items.push({ kind, key: `${kind}-${seq}`, time, ...item });
  }

  #note(tone, title, text) {
    this.#add("note", { tone, title, text });
  }

  // A step is the model's next reply, or a call. It has one span open at a time.
  #begin(step, kind = step.work, lane = step.lane) {
    this.#end(step);
    this.spans.push((step.span = { lane, kind, step, from: this.#i }));
  }

  #end(step, kind) {
    if (step?.span) Object.assign(step.span, { to: this.#i }, kind && { kind });
    if (step) step.span = null;
  }

  #askModel() {
    if (this.#model || this.#unanswered.size) return;
    this.#begin((this.#model = { work: "model", lane: "Model", name: "Model call" }));
  }

  #stopModel(kind, more) {
    this.#end(this.#model, kind);
    Object.assign(this.#model ?? {}, more);
    this.#model = null;
  }

  #open(id, name, args, snippet) {
    const isCode = name === "run_code";
    const call = { kind: "call", key: `call-${id}`, id, name, args, notes: [], calls: [], began: this.entries[this.#i].time,
      work: isCode ? "code" : "tool", lane: isCode ? "Code" : name };
    this.#calls.set(id, call);
    this.#begin(call);
    (snippet?.calls ?? this.items).push(call);
    return call;
  }

  #answer(id) {
    if (this.#unanswered.delete(id)) this.#askModel();
  }

  #stopCalls() {
    for (const call of this.#calls.values()) if (!call.background) this.#end(call);
  }

  turn_started({ turn, content, images, files, task }) {
    this.#add("message", { role: task ? "Background task" : "User", turn, text: content, images, files });
    this.#askModel();
  }

  model_replied({ model, text, calls = [], usage, truncated, repair, budget }) {
    this.#stopModel(undefined, { usage, key: `message-${this.entries[this.#i].seq}` });
    if (repair || budget) this.#note("warn", "From here on, the model sees the earlier messages changed", changes({ repair, budget }));
    this.#add("message", { role: "Model", model, text, usage });
    if (truncated) this.#note("warn", "Cut short", "The reply reached the model's limit on output.");
    for (const { call, name, arguments: args } of calls) {
      this.#open(call, name, argumentsOf(args));
      this.#unanswered.add(call);
    }
  }

  model_failed(failure) {
    this.#stopModel("failed");
    this.#note("warn", whatFollows(failure), failure.error);
    this.#askModel();
  }

  model_probed({ usage }) {
    this.#stopModel(undefined, { usage, name: "Probe" });
    this.#note("", "A harmless request was taken, so the cause is in the conversation");
    this.#askModel();
  }

  reply_rejected({ reason }) {
    this.#note("warn", "The reply was sent back", reason);
    this.#askModel();
  }

  call_made({ call, snippet, tool, arguments: args, sleep }) {
    if (!this.#calls.has(snippet)) {
      this.#open(snippet, "run_code");
      this.#unanswered.add(snippet);
    }
    this.#open(call, sleep ? "sleep" : tool, args, this.#calls.get(snippet));
  }

  call_started({ call: id }) {
    const call = this.#calls.get(id);
    if (call?.retrying) this.call_reset({ call: id });
    if (call) call.marked = true;
  }

  attempt_failed({ call: id, error }) {
    const call = this.#calls.get(id);
    if (!call) return;
    this.#end(Object.assign(call, { marked: true, retrying: true }), "failed");
    call.notes.push(`An attempt failed: ${error}`);
  }

  call_reset({ call: id }) {
    const call = this.#calls.get(id);
    if (call) this.#repeat(Object.assign(call, { marked: false, retrying: false }));
  }

  #repeat(step) {
    step.repeated = true;
    step.onRepeat?.();
    step.onRepeat = null;
    this.#begin(step, "repeated");
  }

  child_started({ call: id, agent_id: child }) {
    const call = this.#calls.get(id);
    if (!call) return;
    Object.assign(call, { child, work: "agent" });
    if (call.span) call.span.kind = "agent";
  }

  task_started({ call }) {
    Object.assign(this.#calls.get(call) ?? {}, { background: true });
    this.#answer(call);
  }

  task_lost({ call, reason }, entry) {
    this.call_ended({ call, error: reason }, entry);
  }

  call_ended({ call: id, value, final, error, images, files, usage }, { time }) {
    const call = this.#calls.get(id);
    if (call) this.#end(Object.assign(call, { value: value ?? final, error, images, files, usage, ended: time, wait: null }), error && "failed");
    this.#answer(id);
  }

  wait_started({ call: id, kind, tool, reason }) {
    const call = this.#calls.get(id) ?? this.#open(id, tool);
    // Until it is approved, a call has not run.
    if (call.span && !call.marked && !call.repeated) this.spans.splice(this.spans.lastIndexOf(call.span), 1);
    call.wait = kind === "timer" && call.retrying ? "retry" : kind;
    if (reason && kind !== "timer") call.notes.push(`In doubt: ${reason}`);
    this.#begin(call, "waiting");
  }

  wait_ended(decided) {
    const call = this.#calls.get(decided.call);
    if (!call) return;
    call.wait = null;
    if (decided.decision === "resend") return this.call_reset(decided);
    call.notes.push(decisions[decided.decision] + signed(decided));
    if (decided.decision === "approve") this.#begin(call);
    else if (decided.decision === "retry") this.call_reset(decided);
    else this.#end(call);
  }

  recovered({ attempt, process, interrupted = [] }, { seq, time }) {
    const crash = attempt > 0;
    const steps = interrupted.map((id) => (id === "model" ? this.#model : this.#calls.get(id))).filter(Boolean);
    for (const step of steps) {
      if (step.span) Object.assign(step.span, { to: this.#i, kind: "cut" });
      step.span = null;
      // Later entries say whether a call with a marker runs again, or is in doubt.
      if (!step.marked) this.#repeat(step);
    }
    const again = steps.filter((step) => !step.marked).map((step) => step.name);
    const mark = { at: this.#i, seq, crash, process };
    this.marks.push(mark);
    const within = [...this.#calls.values()].filter((call) => call.child && call.span).slice(0, 5).map((call) => call.child);
    const snippet = [...this.#unanswered].map((id) => this.#calls.get(id)).find((call) => call.work === "code");
    const [tone, title] = crash ? ["bad", "Crash"] : ["info", "Handover"];
    const note = { kind: "note", key: `note-${seq}`, tone, title, within, time };
    (snippet?.calls ?? this.items).push(note);
    const describe = () => {
      const repeats = again.length ? `Ran again: ${again.join(", ")}.` : "No step of this agent ran again.";
      mark.text = note.text = `Process ${tail(process)} took over. ${repeats}`;
    };
    describe();
    for (const step of steps.filter((step) => step.marked)) {
      step.onRepeat = () => { again.push(step.name); describe(); };
    }
  }

  turn_failed({ error, refused }) {
    this.#stopModel("failed");
    this.#note("bad", refused ? "The turn was refused, and later requests leave it out" : "The turn failed", error);
  }

  resumed() {
    this.#note("info", "Resumed");
    this.#askModel();
  }

  turn_ended(ended) {
    // A final snippet ends the turn with no further model call.
    if (ended.outcome === "replied" && this.#model) this.spans.splice(this.spans.lastIndexOf(this.#model.span), 1);
    this.#stopModel();
    if (this.#unanswered.size) this.#stopCalls();
    this.#unanswered.clear();
    const text = plain(ended.result);
    if (ended.outcome !== "replied") this.#note("warn", `The turn ${ended.outcome === "failed" ? "failed" : `was ${ended.outcome}`}${signed(ended)}`);
    else if (!ended.truncated && this.items.at(-1)?.text !== text) this.#add("message", { role: "Result", text });
  }

  notice({ text }) {
    this.#note("", "Notice", text);
  }

  summarized({ through, text, usage, trial }) {
    this.#note("", `${trial ? "Tried a summary" : "Summarised"} up to turn ${through}, for ${tokens(usage)} tokens`, text);
  }

  forked({ from, turn }) {
    this.#note("info", `Forked from ${from} after turn ${turn}`);
  }
}
