// Says whom a root or a schedule belongs to.
import { query } from "./api.js";
import { h } from "./dom.js";
import { exact } from "./values.js";

// listLink leads to the list of agents under a filter.
export function listLink(filter, text) {
  return h("a", { href: `#/?${query(filter)}` }, exact(text));
}

// whose names the user and the tenant, as in "ann of acme". It is null if there is neither.
export function whose({ tenant, user }) {
  if (!tenant && !user) return null;
  const userLink = user && listLink({ tenant, user }, user);
  const tenantLink = tenant && listLink({ tenant }, tenant);
  return h("span.whose", userLink, user && tenant && " of ", tenantLink);
}

// labelLinks is null if there are no labels.
export function labelLinks({ labels = {} }) {
  const pairs = Object.entries(labels).map(([name, value]) => `${name}=${value}`);
  return pairs.length > 0 ? pairs.map((label, i) => [i > 0 && ", ", listLink({ label }, label)]) : null;
}
