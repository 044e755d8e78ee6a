// Shows the items of a story as a conversation: messages, code, the calls inside it, and notes.
import { draw, h, redraw } from "./dom.js";
import {
  asText,
  clockTime,
  cost,
  count,
  duration,
  escapeHidden,
  isObject,
  joinParts,
  number,
  shortID,
  totalTokens,
} from "./format.js";
import { agentLink, argumentList, badge, button } from "./parts.js";

// Longer text is cut until someone asks for all of it, and longer code is not highlighted.
const mostCharacters = 6000;
const mostPreviewCharacters = 200;

export class Transcript {
  // These are the keys of the calls and long texts that were opened.
  #opened = new Set();
  // #description was made from #describedStory, which is null if it is out of date.
  #description;
  #describedStory = null;

  // describe does no work for the story that it saw last, which comes again with each piece of streamed text.
  describe(story) {
    if (story !== this.#describedStory) {
      this.#description = h("div.items", this.#items(story.items));
      this.#describedStory = story;
    }
    return this.#description;
  }

  // reveal scrolls to an item, and opens it if it is a call.
  reveal(key) {
    this.#setOpen(key, true);
    draw();
    const element = document.getElementById(key);
    if (!element) return;
    element.scrollIntoView({ block: "center" });
    const focusable = element.querySelector("summary") ?? element;
    focusable.focus({ preventScroll: true });
  }

  #setOpen(key, open) {
    if (open) {
      this.#opened.add(key);
    } else {
      this.#opened.delete(key);
    }
    this.#describedStory = null;
    redraw();
  }

  // #clipped cuts a long text short, with a button that shows all of it.
  #clipped(itemKey, text = "") {
    const key = `all ${itemKey}`;
    if (text.length <= mostCharacters || this.#opened.has(key)) return text;
    const showAll = button(`Show all ${number(text.length)} characters`, () => this.#setOpen(key, true));
    return [text.slice(0, mostCharacters), "… ", showAll];
  }

  #items(items) {
    return items.map((item) => this.#item(item));
  }

  #item(item) {
    if (item.kind === "message") return this.#message(item);
    if (item.kind === "note") return this.#note(item);
    if (item.work === "code") return this.#snippet(item);
    return this.#call(item);
  }

  // Only the message that starts a turn has a turn.
  #message({ key, role, turn, text, images, files, model, usage, time }) {
    const byline = h(
      "div.byline",
      h("strong", role),
      turn && h("span", `turn ${turn}`),
      model && h("span", model),
      h("span", clockTime(time)),
      usageLabel(usage),
    );
    return h(
      "div.message",
      { key, id: key, tabindex: -1, class: turn && "user" },
      byline,
      text && h("div.text", this.#clipped(key, text)),
      attachments(images, files),
    );
  }

  #note({ key, tone, title, text, subAgents = [], time }) {
    const links = subAgents.map((id) => [" See ", agentLink(id, `sub-agent ${shortID(id)}`), "."]);
    return h(
      "div.note",
      { key, id: key, tabindex: -1, class: tone },
      h("strong", title),
      h("span.text", this.#clipped(key, text), links),
      h("span.at", clockTime(time)),
    );
  }

  #call(call) {
    const { key } = call;
    const open = this.#opened.has(key);
    const ontoggle = (event) => this.#setOpen(key, event.target.open);
    const summary = h("summary", h("code", call.name), h("span.preview", preview(call.args)), outcome(call));
    return h("details.call", { key, id: key, open, ontoggle }, summary, open && this.#callDetails(call));
  }

  #callDetails(call) {
    return h(
      "div.body",
      call.args !== undefined && argumentList(call.args),
      call.notes.map((note) => h("p", note)),
      call.subAgent && h("p", "Handed to ", agentLink(call.subAgent)),
      this.#result(call),
    );
  }

  #snippet(snippet) {
    const { key, items } = snippet;
    const callCount = items.filter((item) => item.kind === "call").length;
    const header = h("header", h("strong", "Code"), h("span.preview", count(callCount, "call")), outcome(snippet));
    const calls = items.length > 0 && h("div.calls", h("div", this.#items(items)));
    return h("div.snippet", { key, id: key, tabindex: -1 }, header, source(snippet), calls, this.#result(snippet));
  }

  #result(call) {
    if (!call.ended) return null;
    const text = this.#clipped(call.key, call.error || asText(call.value));
    return [h("pre", { class: call.error && "error" }, text), attachments(call.images, call.files)];
  }
}

const waitLabels = {
  approval: "Needs approval",
  question: "Needs an answer",
  in_doubt: "In doubt",
  timer: "Sleeping",
  retry: "To be retried",
};

// outcome says in a few badges how a call went, or where it stands.
function outcome(call) {
  return h(
    "span.outcome",
    usageLabel(call.usage),
    call.subAgent && badge("agent", "Sub-agent"),
    call.repeated && badge("warn", "Ran again"),
    call.error && badge("bad", "Error"),
    call.wait && badge("warn", waitLabels[call.wait]),
    call.ended && duration(new Date(call.ended) - new Date(call.began)),
    !call.ended && !call.wait && badge("info", "No result yet"),
  );
}

function usageLabel(usage) {
  const spentTokens = totalTokens(usage) > 0;
  if (!spentTokens) return null;
  const parts = [`${number(usage.input_tokens)} in`, `${number(usage.output_tokens)} out`, cost(usage)];
  return h("span.usage", joinParts(parts));
}

// preview gives the beginning of a call's arguments, on one line.
function preview(args) {
  const pair = ([name, value]) => `${name}: ${asText(value, 0)}`;
  const text = isObject(args) ? Object.entries(args).map(pair).join(", ") : asText(args ?? "", 0);
  return escapeHidden(text.slice(0, mostPreviewCharacters));
}

function attachments(images = [], files = []) {
  return [images.map(image), files.map(file)];
}

// An image that is given by its URL is named and not fetched.
function image({ url, media_type: type, data }) {
  if (url) return h("p.muted", `Image: ${url}`);
  return h("img", { src: `data:${type};base64,${data}`, alt: "An attached image" });
}

// A file is named and never opened, since it may hold anything.
function file({ name, media_type: type }) {
  return h("p.muted", escapeHidden(`File: ${name ?? "no name"} (${type})`));
}

function source({ args }) {
  if (args === undefined) return h("p.muted", "The code is in an earlier part of the journal.");
  return h("pre.code", highlight(asText(args?.code ?? args)));
}

const comment = /\/\/.*/;
const string = /"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'/;
const keyword = /await|async|break|catch|const|continue|else|for|function|if|let|new|of|return|throw|try|while/;
const syntax = new RegExp(`(${comment.source})|(${string.source})|\\b(${keyword.source})\\b`);
// Splitting on syntax gives plain text and then its three groups, over and over. These are their classes.
const partClasses = [null, "comment", "string", "keyword"];

function highlight(code) {
  if (code.length > mostCharacters) return code;
  return code.split(syntax).map((part, i) => {
    const partClass = partClasses[i % partClasses.length];
    return part && partClass ? h(`span.${partClass}`, part) : part;
  });
}
