// Draws the page. Views describe it with h, and draw changes only what differs from the last description.
// So focus, scroll positions and typed text outlive a refresh. A string only ever becomes a text node.
import { holdStill } from "./steady.js";

const svgNamespace = "http://www.w3.org/2000/svg";

// h describes an element, as in h("a.button", { href }, "Open"). The attributes are optional.
// The attribute key tells an element from its siblings, so that it keeps its node when they change.
// Children may be nested arrays; null, undefined and booleans are left out.
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const given = isAttributes(children[0]) ? children.shift() : {};
  const { key = selector, ...attributes } = given;
  attributes.class = [...classes, attributes.class].filter(Boolean).join(" ") || undefined;
  return { tag, key, attributes, children };
}

function isAttributes(value) {
  return value?.constructor === Object && !value.tag;
}

// alone describes one of many things, such as a card. If that throws, the fault takes its place and the rest is drawn.
export function alone(key, describe) {
  try {
    return describe();
  } catch (error) {
    return h("p.failure", { key: `${key} fault` }, `This cannot be shown (${key}): ${error.message}`);
  }
}

// An item is a result of h, or a piece of text. lastItems holds the one that each node was last drawn from.
const lastItems = new WeakMap();

// A node is used again for an item that has the same identity.
function identityOf(item) {
  return item?.tag ? `${item.tag} ${item.key}` : "text";
}

function isDrawn(child) {
  return child != null && typeof child !== "boolean";
}

// patchChildren makes the nodes in parent match the described children.
function patchChildren(parent, children) {
  const items = children.flat(Infinity).filter(isDrawn);

  // Each group is in reverse, so that pop takes its first node.
  const reversed = [...parent.childNodes].reverse();
  const spare = Map.groupBy(reversed, (node) => identityOf(lastItems.get(node)));
  const nodes = items.map((item) => spare.get(identityOf(item))?.pop() ?? createNode(parent, item));

  // Removing first means that what stays is not moved, which would take its focus.
  for (const unused of spare.values()) {
    unused.forEach((node) => node.remove());
  }

  let next = parent.firstChild;
  nodes.forEach((node, i) => {
    updateNode(node, items[i]);
    if (node === next) {
      next = node.nextSibling;
    } else {
      parent.insertBefore(node, next);
    }
  });
}

function createNode(parent, item) {
  if (!item.tag) return document.createTextNode("");
  const isSVG = item.tag === "svg" || parent.namespaceURI === svgNamespace;
  return isSVG ? document.createElementNS(svgNamespace, item.tag) : document.createElement(item.tag);
}

function updateNode(node, item) {
  const before = lastItems.get(node);
  if (before === item) return;
  lastItems.set(node, item);
  if (!item.tag) {
    node.data = item;
    return;
  }
  for (const name in { ...before?.attributes, ...item.attributes }) {
    const value = item.attributes[name];
    const isControlValue = name === "value" && isControl(node);
    if (value !== before?.attributes[name] && !isControlValue) setAttribute(node, name, value);
  }
  patchChildren(node, item.children);
  // An attribute would only set the first value of a control. Setting the same one again would move the caret.
  const { value } = item.attributes;
  if (isControl(node) && value !== undefined && node.value !== value) node.value = value;
}

function isControl(node) {
  return node.matches("input, textarea, select");
}

function setAttribute(node, name, value) {
  if (name.startsWith("on")) {
    node[name] = value ? withoutResult(value) : null;
  } else if (value == null || value === false) {
    node.removeAttribute(name);
  } else {
    node.setAttribute(name, value === true ? "" : value);
  }
}

// withoutResult wraps a handler, since one that happened to return false would cancel its event.
function withoutResult(handler) {
  return (event) => {
    handler(event);
  };
}

let describePage;
let drawScheduled = false;

// mount sets the function that describes the whole page.
export function mount(describe) {
  describePage = describe;
  addEventListener("resize", redraw);
}

// draw brings the page up to date at once.
export function draw() {
  drawScheduled = false;
  holdStill(() => patchChildren(document.getElementById("app"), [describePage()]));
}

// redraw brings the page up to date before the next frame.
export function redraw() {
  if (!drawScheduled) requestAnimationFrame(draw);
  drawScheduled = true;
}

const guessedWidth = 600;

// widthOf returns the room for a chart inside the element with this id.
// If that is not drawn yet, it returns a guess, and has the page drawn once more.
export function widthOf(id) {
  const element = document.getElementById(id);
  if (!element) redraw();
  return element?.clientWidth || guessedWidth;
}
