// The entry point, and the frame of the page: routing, signing in, and the state of the connection.
import { agentView } from "./agent.js";
import { get, session, setToken, tokenFor } from "./api.js";
import { clusterView } from "./cluster.js";
import { draw, h, mount } from "./dom.js";
import { forgetDrafts, forgetName } from "./drafts.js";
import { closeDialog, form, overlays, submitButton } from "./form.js";
import { number } from "./format.js";
import { homeView, isAtHome } from "./home.js";
import { button, field } from "./parts.js";
import { schedulesView } from "./schedules.js";
import { outage, totals, watchServer } from "./server.js";
import { returnTo, savePlace } from "./steady.js";
import { usageView } from "./usage.js";

// A visit is an entry of the tab's history: { id, view, place }. Its view is { title, start, describe }.
// The last few are kept, so that Back finds a page as it was left.
const visits = new Map();
const mostVisits = 5;
let visit;
// requests is aborted to stop the present page's polls and its live connection.
let requests = new AbortController();

// route shows the view that the address names.
function route() {
  requests.abort();
  requests = new AbortController();
  if (visit) visit.place = savePlace();
  visit = visitOfAddress();
  document.title = `${visit.view.title} · Legion`;
  watchServer(requests.signal);
  visit.view.start(requests.signal);
  closeDialog();
  draw();
}

function visitOfAddress() {
  const [page, search] = location.hash.slice(1).split("?");
  const known = visits.get(history.state?.visit);
  const found = known ?? { id: Math.random(), view: viewOf(page, new URLSearchParams(search)) };
  history.replaceState({ visit: found.id }, "");
  visits.delete(found.id);
  visits.set(found.id, found);
  if (visits.size > mostVisits) visits.delete(visits.keys().next().value);
  return found;
}

function viewOf(page, parameters) {
  const escapedID = page.match(/^\/agents\/(.+)/)?.[1];
  if (escapedID) {
    // Of the characters that an id can have, a link escapes only ":" and "@".
    return agentView(escapedID.replace(/%3A|%40/gi, decodeURIComponent));
  }
  if (page === "/schedules") return schedulesView();
  if (page === "/usage") return usageView();
  return page === "/cluster" ? clusterView() : homeView(parameters);
}

// A token is printable ASCII with no space. A header could not carry most other text.
function couldBeToken(text) {
  return /^[!-~]+$/.test(text);
}

// signInFromLink reads an address that ends in #code=CODE or #token=TOKEN, and then perhaps /PAGE.
// It first rewrites the address, so that the secret stays neither in sight nor in the tab's history.
async function signInFromLink() {
  const link = location.hash.match(/^#((?:code|token)=[^/]*)(.*)/);
  if (!link) return;
  const [, parameter, page] = link;
  history.replaceState(null, "", `#${page || "/"}`);
  const given = new URLSearchParams(parameter);
  const token = given.get("token") ?? (await tokenFor(given.get("code")));
  if (!couldBeToken(token)) return;
  setToken(token);
  session.signInWith = null;
}

async function signIn(values) {
  const token = values.token.trim();
  const wrongToken = new Error("That is not this server's token.");
  if (!couldBeToken(token)) throw wrongToken;
  setToken(token);
  try {
    // Only the full token may read this.
    await get("definitions", {});
  } catch (error) {
    setToken("");
    throw error.status === 401 ? wrongToken : error;
  }
  leaveSignIn();
}

function leaveSignIn() {
  session.signInWith = null;
  // What was read under the last sign-in may not be this one's to see.
  visits.clear();
  route();
  returnTo();
}

function signOut() {
  setToken("");
  forgetDrafts();
  session.signInWith = "token";
  draw();
  document.querySelector("[name=token]").focus();
}

function applicationSignIn() {
  // The application has signed the person out, and the next may be another.
  forgetName();
  return h(
    "div.panel.gate",
    h("h1", "You are not signed in"),
    h("p.muted", "Sign in to the application that serves this page, and then try again."),
    button("Try again", leaveSignIn, { tone: "primary" }),
  );
}

function tokenSignIn() {
  const input = h("input", {
    name: "token",
    type: "password",
    required: true,
    autofocus: true,
    autocomplete: "current-password",
  });
  return h(
    "div.panel.gate",
    h("h1", "Sign in"),
    h(
      "p.muted",
      "Enter this server's token, which ",
      h("code", "legion token"),
      " prints. ",
      "It is kept in this tab only, until the tab closes.",
    ),
    form("sign in", signIn, field("Token", input), submitButton("Sign in")),
  );
}

function mainContent() {
  if (!session.signInWith) return visit.view.describe();
  // The view's requests would only be refused.
  requests.abort();
  return session.signInWith === "application" ? applicationSignIn() : tokenSignIn();
}

function navigation() {
  const pages = { "#/": "Agents", "#/schedules": "Schedules", "#/usage": "Usage", "#/cluster": "Cluster" };
  const current = Object.hasOwn(pages, location.hash) ? location.hash : "#/";
  const link = ([href, text]) => h("a", { href, "aria-current": href === current && "page" }, text);
  return h("nav", { "aria-label": "Main" }, Object.entries(pages).map(link));
}

// attentionLink leads from any other page to what needs a person.
function attentionLink() {
  const { requests: open = 0, failed = 0, failed_deliveries: undelivered = 0 } = totals.value ?? {};
  const total = open + failed + undelivered;
  if (total === 0 || isAtHome()) return null;
  const words = total === 1 ? " needs attention" : " need attention";
  return h("a.badge.warn.attention", { href: "#/" }, number(total), h("span.roomy", words));
}

function connectionBadge() {
  const hasAnswered = totals.value || totals.error;
  if (!hasAnswered) return h("span.badge.dot.link", "Connecting");
  return outage() ? h("span.badge.dot.link.warn", "Offline") : h("span.badge.dot.link.good", "Live");
}

function topBar() {
  const icon = h("img", { src: new URL("icon.svg", import.meta.url).href, alt: "" });
  const brand = h("a.brand", { href: "#/" }, icon, h("span.roomy", "Legion"));
  const signOutButton = session.token !== "" && button("Sign out", signOut);
  const isSignedIn = !session.signInWith;
  const controls = isSignedIn && [navigation(), attentionLink(), connectionBadge(), signOutButton];
  const warning = isSignedIn && outage() && h("p", `${outage()}. Reconnecting… What you see may be out of date.`);
  return h("header.top", h("div", brand, controls), h("div.outage", { role: "alert" }, warning));
}

function page() {
  return [topBar(), h("main", { key: visit.id, tabindex: -1 }, mainContent()), overlays()];
}

history.scrollRestoration = "manual";
await signInFromLink();
mount(page);
route();
addEventListener("hashchange", async () => {
  await signInFromLink();
  route();
  returnTo(visit.place);
});
