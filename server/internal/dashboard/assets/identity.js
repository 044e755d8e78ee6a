// Says whom a root or a schedule belongs to.
import { query } from "./api.js";
import { h } from "./dom.js";
import { exact } from "./values.js";

// listLink leads to the list of agents under a filter.
export function listLink(filter, text) {
  return h("a", { href: `#/?${query(filter)}` }, exact(text));
}

// whose names the user and the tenant, as in "ann of acme". It is null if there is neither.
// show is given a filter of the list and a name, and may make a link of them.
export function whose({ tenant, user }, show = (filter, name) => exact(name)) {
  if (!tenant && !user) return null;
  const parts = [user && show({ tenant, user }, user), user && tenant && " of ", tenant && show({ tenant }, tenant)];
  return h("span.whose", parts);
}

// labelLinks is null if there are no labels.
export function labelLinks({ labels = {} }) {
  const pairs = Object.entries(labels).map(([name, value]) => `${name}=${value}`);
  return pairs.length > 0 ? pairs.map((label, i) => [i > 0 && ", ", listLink({ label }, label)]) : null;
}
