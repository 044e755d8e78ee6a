// The conversation: messages, code, the calls inside it, and notes.
import { draw, h, redraw } from "./dom.js";
import { clock, cost, count, duration, isObject, number, plain, tail, tokens, visible } from "./format.js";
import { agentLink, badge, button, fields } from "./parts.js";

const mostText = 6000;
const waits = { approval: "Needs approval", question: "Needs an answer", in_doubt: "In doubt", timer: "Sleeping", retry: "To be retried" };
const syntax = /(\/\/.*)|("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|\b(await|async|break|catch|const|continue|else|for|function|if|let|new|of|return|throw|try|while)\b/;

function highlight(code) {
  // Splitting on three groups gives plain text, then a comment, a string or a keyword.
  return code.length > mostText ? code : code.split(syntax).map((part, i) => part && (i % 4 ? h(`span.${["comment", "string", "keyword"][(i % 4) - 1]}`, part) : part));
}

// An image that is given by its URL is named and not fetched.
const pictures = (images = []) => images.map(({ url, media_type: type, data }) =>
  (url ? h("p.muted", `Image: ${url}`) : h("img", { src: `data:${type};base64,${data}`, alt: "An attached image" })));

// A file is named and never opened, since it may hold anything.
const documents = (files = []) => files.map(({ name, media_type: type }) => h("p.muted", visible(`File: ${name ?? "no name"} (${type})`)));

const spent = (usage) => tokens(usage) > 0 &&
  h("span.usage", [`${number(usage.input_tokens)} in`, `${number(usage.output_tokens)} out`, cost(usage)].filter(Boolean).join(" · "));

function preview(args) {
  const text = isObject(args) ? Object.entries(args).map(([name, value]) => `${name}: ${plain(value, 0)}`).join(", ") : plain(args ?? "", 0);
  return visible(text.slice(0, 200));
}

export class Transcript {
  // The keys of the calls and long texts that were opened.
  #opened = new Set();
  #story;
  #described;

  // describe does no work for a story that it has seen, as for each piece of streamed text.
  describe(story) {
    if (story !== this.#story) this.#described = h("div.items", story.items.map((item) => this.#item(item)));
    this.#story = story;
    return this.#described;
  }

  // reveal scrolls to an item, and opens it if it is a call.
  reveal(key) {
    this.#open(key, true);
    draw();
    const element = document.getElementById(key);
    element?.scrollIntoView({ block: "center" });
    (element?.querySelector("summary") ?? element)?.focus({ preventScroll: true });
  }

  #open(key, open) {
    this.#opened[open ? "add" : "delete"](key);
    this.#story = null;
    redraw();
  }

  #clipped(key, text = "") {
    if (text.length <= mostText || this.#opened.has(`all ${key}`)) return text;
    return [text.slice(0, mostText), "… ", button(`Show all ${number(text.length)} characters`, () => this.#open(`all ${key}`, true))];
  }

  #item(item) {
    if (item.kind === "message") return this.#message(item);
    if (item.kind === "note") return this.#note(item);
    return item.work === "code" ? this.#snippet(item) : this.#call(item);
  }

  #message({ key, role, turn, text, images, files, model, usage, time }) {
    return h("div.message", { key, id: key, tabindex: -1, class: turn && "user" },
      h("div.byline", h("strong", role), turn && h("span", `turn ${turn}`), model && h("span", model), h("span", clock(time)), spent(usage)),
      text && h("div.text", this.#clipped(key, text)), pictures(images), documents(files));
  }

  #note({ key, tone, title, text, within = [], time }) {
    const links = within.map((id) => [" See ", agentLink(id, `sub-agent ${tail(id)}`), "."]);
    return h("div.note", { key, id: key, tabindex: -1, class: tone },
      h("strong", title), h("span.text", this.#clipped(key, text), links), h("span.at", clock(time)));
  }

  #outcome(call) {
    return h("span.outcome", spent(call.usage), call.child && badge("agent", "Sub-agent"), call.repeated && badge("warn", "Ran again"),
      call.error && badge("bad", "Error"), call.wait && badge("warn", waits[call.wait]),
      call.ended ? duration(new Date(call.ended) - new Date(call.began)) : !call.wait && badge("info", "No result yet"));
  }

  #result(call) {
    return call.ended && [h("pre", { class: call.error && "error" }, this.#clipped(call.key, call.error || plain(call.value))),
      pictures(call.images), documents(call.files)];
  }

  #call(call) {
    const open = this.#opened.has(call.key);
    return h("details.call", { key: call.key, id: call.key, open, ontoggle: (event) => this.#open(call.key, event.target.open) },
      h("summary", h("code", call.name), h("span.preview", preview(call.args)), this.#outcome(call)),
      open && h("div.body", call.args !== undefined && fields(call.args), call.notes.map((note) => h("p", note)),
        call.child && h("p", "Handed to ", agentLink(call.child)), this.#result(call)));
  }

  #snippet(call) {
    const made = call.calls.filter((item) => item.kind === "call").length;
    return h("div.snippet", { key: call.key, id: call.key, tabindex: -1 },
      h("header", h("strong", "Code"), h("span.preview", count(made, "call")), this.#outcome(call)),
      call.args === undefined ? h("p.muted", "The code is in an earlier part of the journal.") : h("pre.code", highlight(plain(call.args?.code ?? call.args))),
      call.calls.length > 0 && h("div.calls", h("div", call.calls.map((item) => this.#item(item)))), this.#result(call));
  }
}
