// Views describe the page with h, and draw changes only what differs. So focus,
// scroll positions and typed text outlive a refresh. A string only ever becomes a text node.

const svgNamespace = "http://www.w3.org/2000/svg";

// h describes an element, as in h("a.button", {href}, "Open"). The attributes are optional.
// Children may be nested arrays; null, undefined and booleans are left out.
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const first = children[0];
  const attributes = first?.constructor === Object && !first.tag ? { ...children.shift() } : {};
  const { key = selector, ...rest } = attributes;
  rest.class = [...classes, rest.class].filter(Boolean).join(" ") || undefined;
  return { tag, key, attributes: rest, children };
}

const described = new WeakMap();
const keyOf = (item) => (item.tag ? `${item.tag} ${item.key}` : "text");

function patch(parent, children) {
  const wanted = children.flat(Infinity).filter((c) => c != null && typeof c !== "boolean");
  const spare = Map.groupBy([...parent.childNodes].reverse(), (node) => keyOf(described.get(node) ?? ""));
  const nodes = wanted.map((item) => spare.get(keyOf(item))?.pop() ?? create(parent, item));
  // Removing first means that what stays is not moved, which would take its focus.
  for (const unused of spare.values()) unused.forEach((node) => node.remove());
  let next = parent.firstChild;
  nodes.forEach((node, i) => {
    update(node, wanted[i]);
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
  });
}

function create(parent, item) {
  if (!item.tag) return document.createTextNode("");
  const isSVG = item.tag === "svg" || parent.namespaceURI === svgNamespace;
  return isSVG ? document.createElementNS(svgNamespace, item.tag) : document.createElement(item.tag);
}

function update(node, item) {
  const before = described.get(node);
  if (before === item) return;
  described.set(node, item);
  if (!item.tag) {
    node.data = item;
    return;
  }
  for (const name in { ...before?.attributes, ...item.attributes }) {
    const value = item.attributes[name];
    if (value === before?.attributes[name]) continue;
    // A handler that happened to return false would cancel its event.
    if (name.startsWith("on")) node[name] = value ? (event) => void value(event) : null;
    else if (value == null || value === false) node.removeAttribute(name);
    else node.setAttribute(name, value === true ? "" : value);
  }
  patch(node, item.children);
}

let page;
let scheduled = false;

// mount sets the function that describes the whole page.
export function mount(describe) {
  page = describe;
  addEventListener("resize", redraw);
}

// draw brings the page up to date at once.
export function draw() {
  scheduled = false;
  patch(document.getElementById("app"), [page()]);
}

// redraw brings the page up to date before the next frame.
export function redraw() {
  if (!scheduled) requestAnimationFrame(draw);
  scheduled = true;
}

// widthOf is the room for a chart inside the element with this id, which may not be drawn yet.
export function widthOf(id) {
  const element = document.getElementById(id);
  if (!element) redraw();
  return element?.clientWidth || 600;
}
