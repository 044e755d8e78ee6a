// Draws a reply from the tree that the server has parsed. No markup is ever made from a string.
import { h } from "./dom.js";
import { prose } from "./values.js";

const tags = new Set([
  ...["p", "h3", "h4", "h5", "h6", "blockquote", "pre", "hr", "ul", "ol", "li"],
  ...["table", "thead", "tbody", "tr", "th", "td", "a", "code", "del", "em", "strong"],
]);

export function markdown(nodes) {
  return nodes.map(node);
}

function node({ tag, text = "", children = [], href, start, align }) {
  const content = [text && prose(text), markdown(children)].filter(Boolean);
  if (!tags.has(tag)) return content;
  if (tag === "a") return link(href, content, textOf(children));
  const element = h(tag, { start, class: align }, content);
  if (tag !== "table") return element;
  return h("div.table", { tabindex: 0, role: "group", "aria-label": "Table" }, element);
}

function textOf(nodes) {
  return nodes.map(({ text = "", children = [] }) => text + textOf(children)).join("");
}

// link also says where it leads, unless its text is its address. A model chose both.
function link(href, content, text) {
  if (!URL.canParse(href)) return [content, ` (${href})`];
  const { host, pathname } = new URL(href);
  const place = host || pathname;
  const textIsAddress = `${text.replace(/^https?:\/\//, "")}/`.startsWith(`${place}/`);
  const anchor = h("a", { href, target: "_blank", rel: "noopener noreferrer" }, content);
  return [anchor, !textIsAddress && h("span.muted", ` (${place})`)];
}
