// The frame of the page: routing, signing in, and the state of the connection.
import { agentView } from "./agent.js";
import { get, session, setToken, tokenFor } from "./api.js";
import { cluster } from "./cluster.js";
import { draw, h, mount } from "./dom.js";
import { closeDialog, form, overlays, submit } from "./form.js";
import { home } from "./home.js";
import { button, empty, field } from "./parts.js";

let view;
let leaving = new AbortController();
let visits = 0;

// A header can hold nothing else.
const wellFormed = (token) => /^[!-~]+$/.test(token);

// signInFromLink reads an address that ends in #code=CODE or #token=TOKEN, and then perhaps /PAGE.
// It first rewrites the address, so that the secret stays neither in sight nor in the tab's history.
async function signInFromLink() {
  const link = location.hash.match(/^#((?:code|token)=[^/]*)(.*)/);
  if (!link) return;
  const [, parameter, page] = link;
  history.replaceState(null, "", `#${page || "/"}`);
  const given = new URLSearchParams(parameter);
  const token = given.get("token") ?? (await tokenFor(given.get("code")));
  if (!wellFormed(token)) return;
  setToken(token);
  session.refused = null;
}

function route() {
  leaving.abort();
  leaving = new AbortController();
  visits++;
  const [path, search] = location.hash.slice(1).split("?");
  // An id has only these two characters that a link escapes.
  const id = path.match(/^\/agents\/(.+)/)?.[1].replace(/%3A|%40/gi, decodeURIComponent);
  if (id) view = agentView(leaving.signal, id);
  else view = path === "/cluster" ? cluster(leaving.signal) : home(leaving.signal, new URLSearchParams(search));
  document.title = `${view.title} · Legion`;
  closeDialog();
  draw();
}

async function signIn({ token }) {
  const wrong = new Error("That is not this server's token.");
  if (!wellFormed(token.trim())) throw wrong;
  setToken(token.trim());
  try {
    await get("definitions", {});
  } catch (error) {
    setToken("");
    throw error.status === 401 ? wrong : error;
  }
  session.refused = null;
  route();
}

function signOut() {
  setToken("");
  session.refused = "token";
  draw();
}

function gate() {
  leaving.abort();
  if (session.refused === "application") {
    return h("div.panel.gate", empty("You are not signed in", "Sign in to the application that serves this page, and then try again."),
      button("Try again", () => ((session.refused = null), route()), { tone: "primary" }));
  }
  return h("div.panel.gate", h("h1", "Sign in"),
    h("p.muted", "Enter this server's token, which ", h("code", "legion token"), " prints. ",
      "It is kept in this tab only, until the tab closes."),
    form("sign in", signIn, field("Token", h("input", { name: "token", type: "password", required: true, autofocus: true, autocomplete: "current-password" })), submit("Sign in")));
}

function frame() {
  const inCluster = location.hash === "#/cluster";
  const link = (href, text, current) => h("a", { href, "aria-current": current && "page" }, text);
  return [
    h("header.top", h("div",
      h("a.brand", { href: "#/" }, h("img", { src: new URL("icon.svg", import.meta.url).href, alt: "" }), "Legion"),
      !session.refused && [
        h("nav", { "aria-label": "Main" }, link("#/", "Agents", !inCluster), link("#/cluster", "Cluster", inCluster)),
        h("span.badge.dot.link", { class: session.outage ? "warn" : "good" }, session.outage ? "Offline" : "Live"),
        session.token !== "" && button("Sign out", signOut),
      ]),
    h("div.outage", { role: "alert" }, session.outage && h("p", `${session.outage} Reconnecting… What you see may be out of date.`))),
    h("main", { key: visits, tabindex: -1 }, session.refused ? gate() : view.describe()),
    overlays(),
  ];
}

await signInFromLink();
mount(frame);
route();
addEventListener("hashchange", async () => {
  await signInFromLink();
  route();
  scrollTo(0, 0);
  document.querySelector("main").focus({ preventScroll: true });
});
