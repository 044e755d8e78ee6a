// The entry point, and the frame of the page: routing, signing in, and the state of the connection.
import { agentView } from "./agent.js";
import { get, session, setToken, tokenFor } from "./api.js";
import { clusterView } from "./cluster.js";
import { draw, h, mount } from "./dom.js";
import { closeDialog, form, overlays, submitButton } from "./form.js";
import { homeView } from "./home.js";
import { button, empty, field } from "./parts.js";

// view is what the address shows, as { title, describe }.
let view;
// viewRequests is aborted to stop the view's polls and streams.
let viewRequests = new AbortController();
// visits is the key of the main element, so that each visit starts with new elements and nothing typed.
let visits = 0;

// route shows the view that the address names.
function route() {
  viewRequests.abort();
  viewRequests = new AbortController();
  visits++;
  view = viewOfAddress(viewRequests.signal);
  document.title = `${view.title} · Legion`;
  closeDialog();
  draw();
}

function viewOfAddress(signal) {
  const [path, search] = location.hash.slice(1).split("?");
  const escapedID = path.match(/^\/agents\/(.+)/)?.[1];
  if (escapedID) {
    // Of the characters that an id can have, a link escapes only ":" and "@".
    const id = escapedID.replace(/%3A|%40/gi, decodeURIComponent);
    return agentView(signal, id);
  }
  if (path === "/cluster") return clusterView(signal);
  return homeView(signal, new URLSearchParams(search));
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
  route();
}

function signOut() {
  setToken("");
  session.signInWith = "token";
  draw();
}

function applicationSignIn() {
  return h(
    "div.panel.gate",
    empty("You are not signed in", "Sign in to the application that serves this page, and then try again."),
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
  if (!session.signInWith) return view.describe();
  // The view's requests would only be refused.
  viewRequests.abort();
  return session.signInWith === "application" ? applicationSignIn() : tokenSignIn();
}

function navigation() {
  const inCluster = location.hash === "#/cluster";
  const link = (href, text, isCurrent) => h("a", { href, "aria-current": isCurrent && "page" }, text);
  return h("nav", { "aria-label": "Main" }, link("#/", "Agents", !inCluster), link("#/cluster", "Cluster", inCluster));
}

function connectionBadge() {
  const { tone, text } = session.outage ? { tone: "warn", text: "Offline" } : { tone: "good", text: "Live" };
  return h("span.badge.dot.link", { class: tone }, text);
}

function topBar() {
  const icon = h("img", { src: new URL("icon.svg", import.meta.url).href, alt: "" });
  const brand = h("a.brand", { href: "#/" }, icon, "Legion");
  const signOutButton = session.token !== "" && button("Sign out", signOut);
  const controls = !session.signInWith && [navigation(), connectionBadge(), signOutButton];
  const outage = session.outage && h("p", `${session.outage} Reconnecting… What you see may be out of date.`);
  return h("header.top", h("div", brand, controls), h("div.outage", { role: "alert" }, outage));
}

function page() {
  return [topBar(), h("main", { key: visits, tabindex: -1 }, mainContent()), overlays()];
}

await signInFromLink();
mount(page);
route();
addEventListener("hashchange", async () => {
  await signInFromLink();
  route();
  scrollTo(0, 0);
  document.querySelector("main").focus({ preventScroll: true });
});
