// The page of schedules: when each fires next, what its last tick started, and what a person can do to it.
import { get, post, remove } from "./api.js";
import { facts } from "./card.js";
import { alone, h, redraw } from "./dom.js";
import { randomID } from "./drafts.js";
import { announce, form, openDialog, submitButton } from "./form.js";
import { capitalize, count, joinParts, number, second } from "./format.js";
import { labelLinks, whose } from "./identity.js";
import { agentLink, badge, button, empty, loaded, pager, Rows, when } from "./parts.js";
import { Pages } from "./poll.js";
import { openAddScheduleDialog } from "./scheduleform.js";
import { box, errorBox, exact, prose } from "./values.js";

const pageSize = 25;

const states = {
  active: { tone: "good", meaning: "It has ticks to come." },
  paused: { tone: "warn", meaning: "It fires nothing until it is resumed." },
  finished: { tone: "", meaning: "Its single time has passed." },
  dormant: { tone: "warn", meaning: "No live process has it in its configuration." },
};

export function schedulesView() {
  const schedules = new Pages(load, [], 5 * second);
  const rows = new Rows(".schedules", ({ name }) => name);
  const refresh = () => schedules.refresh();
  let search = "";

  async function load(cursor, signal) {
    const used = search.trim();
    return { ...(await get("schedules", { search: used, limit: pageSize, cursor }, signal)), search: used };
  }

  function onSearch({ target }) {
    search = target.value;
    schedules.goTo([]);
    redraw();
  }

  function list(page) {
    const shown = rows.of(page.items, `${page.cursors} ${page.search}`);
    if (shown.length === 0) return h("div.panel", noSchedules(page));
    const listed = new Set(page.items.map(({ name }) => name));
    // One that is missing from a full page may only have moved to the next.
    const whyGone = page.next_cursor ? "No longer on this page" : "Removed";
    const card = (schedule) => scheduleCard(schedule, listed.has(schedule.name) ? "" : whyGone, refresh);
    return h("div.cards.schedules", shown.map((schedule) => alone(schedule.name, () => card(schedule))));
  }

  function describe() {
    const searchInput = { type: "search", value: search, oninput: onSearch };
    const heading = h(
      "header.heading",
      h("h1", "Schedules"),
      button("Add a schedule", () => openAddScheduleDialog(refresh), { tone: "primary" }),
    );
    return [
      heading,
      h("input", { ...searchInput, placeholder: "Search by name", "aria-label": "Search by name" }),
      loaded(schedules, "The schedules", list),
      pager(schedules, "Schedules"),
    ];
  }

  return { title: "Schedules", start: (signal) => schedules.start(signal), describe };
}

function noSchedules({ search, cursors }) {
  if (search || cursors.length > 0) return empty("No schedule matches", "Search looks for part of a name.");
  return empty("No schedules yet", "Add one here, or list it under ", h("code", "schedules"), " in legion.yaml.");
}

// A schedule that has been removed keeps its card for as long as the person is in the list.
function scheduleCard(schedule, whyGone, onChange) {
  const exists = !whyGone;
  const { name, state, queued, counts } = schedule;
  const { tone, meaning } = exists ? (states[state] ?? {}) : {};
  const header = h(
    "header",
    h("span.badge.dot", { class: tone }, whyGone || capitalize(state)),
    h("h2", name),
    h("span.from", schedule.from_config ? "From a configuration" : "Added at run time"),
  );
  const ticks = joinParts([
    `${number(counts.fired)} fired`,
    ...["missed", "skipped", "refused"].map((fate) => counts[fate] > 0 && `${number(counts[fate])} ${fate}`),
    queued > 0 && `${count(queued, "tick")} queued`,
  ]);
  const details = facts(
    ["When", timing(schedule)],
    ...whatItSends(schedule),
    whose(schedule) && ["For", whose(schedule)],
    labelLinks(schedule) && ["Labels", labelLinks(schedule)],
    ["Next", schedule.next?.length > 0 && exists ? nextTimes(schedule.next) : joinParts(["Nothing.", meaning], " ")],
    ["Last tick", lastTick(schedule.last)],
    ["Ticks", ticks],
    ["Rules", `missed: ${schedule.missed}, overlap: ${schedule.overlap}`],
    schedule.last_error && ["Refused", errorBox(schedule.last_error)],
  );
  const attributes = { key: name, tabindex: -1, class: !exists && "settled", "data-schedule": name };
  return h("article.card", attributes, header, details, controls(schedule, exists, onChange));
}

function timing({ cron, every, at, time_zone: zone }) {
  if (cron) return [h("code", exact(cron)), ` in ${zone || "UTC"}`];
  return every ? `Every ${every}` : `Once, at ${zonedTime(at)}`;
}

function whatItSends({ agent, agent_id: id, message, tenant, user }) {
  // An identity's conversation is stored under a longer id, to which the last tick leads.
  const conversation = id && (tenant || user ? h("code", id) : agentLink(id));
  return [
    ["To", [h("strong", agent), id && [", in ", conversation]]],
    ["Message", box(message, { label: "Message", reveal: prose })],
  ];
}

// zonedTime keeps a time in the zone that the server gave it in, as in "2027-03-01 09:00:00 +01:00".
function zonedTime(time) {
  return time.replace("T", " ").replace(/(\.\d+)?(Z|[+-]\d\d:\d\d)$/, " $2").replace("Z", "UTC");
}

function nextTimes(times) {
  return h("ul", times.map((time, i) => h("li", zonedTime(time), i === 0 && [" · ", when(time)])));
}

function lastTick(last) {
  if (!last) return "None yet";
  const heldUp = last.held_up > 0 && [" ", badge("warn", `Has held up ${count(last.held_up, "tick")}`)];
  return [when(last.time), last.manual && ", by hand", ": ", agentLink(last.agent_id), heldUp];
}

// controls has the same buttons in every state, so that Pause never turns into Resume under the pointer.
function controls(schedule, exists, onChange) {
  async function change(_, verb) {
    await checkIsAsSeen(schedule);
    await post(pathOf(schedule, `/${verb}`));
    announce(`${schedule.name} is ${verb === "pause" ? "paused" : "resumed"}.`);
    onChange();
  }
  const isPaused = schedule.state === "paused";
  const mayPause = exists && !isPaused && schedule.state !== "finished";
  const mayRemove = exists && (!schedule.from_config || schedule.state !== "active");
  const buttons = h(
    "div.actions",
    submitButton("Pause", { value: "pause", tone: "", disabled: !mayPause }),
    submitButton("Resume", { value: "resume", tone: "", disabled: !exists || !isPaused }),
    button("Run now", () => confirmRun(schedule, onChange), { disabled: !exists }),
    button("Remove", () => confirmRemove(schedule, onChange), { disabled: !mayRemove }),
  );
  return form(`schedule ${schedule.name}`, change, buttons);
}

function pathOf({ name }, rest = "") {
  return `schedules/${encodeURIComponent(name)}${rest}`;
}

const definingKeys = ["cron", "every", "at", "time_zone", "agent", "agent_id", "message", "tenant", "user"];

// An action names only the schedule, so this checks that the name has not gone to another.
async function checkIsAsSeen(seen) {
  const now = await get(pathOf(seen), {});
  if (definingKeys.some((key) => now[key] !== seen[key])) {
    throw new Error("The schedule has changed since you looked, so nothing was done.");
  }
}

function confirmRun(schedule, onChange) {
  // If an answer is lost, a second press in the same dialog sends no second message.
  const key = randomID();
  openDialog({
    title: `Run ${schedule.name} now?`,
    about: "Its message is sent once, even if it is paused or its last tick has not ended. Its own times do not move.",
    inputs: () => facts(...whatItSends(schedule)),
    action: "Run it",
    async send() {
      await checkIsAsSeen(schedule);
      const tick = await post(pathOf(schedule, "/run"), {}, { "Idempotency-Key": key });
      announce(`Stored: a message to ${tick.agent_id}.`);
      onChange();
    },
  });
}

function confirmRemove(schedule, onChange) {
  openDialog({
    title: `Remove ${schedule.name}?`,
    about: "It fires no more. What its ticks have started stays.",
    inputs: () => facts(["When", timing(schedule)], ...whatItSends(schedule)),
    action: "Remove it",
    tone: "danger",
    async send() {
      await checkIsAsSeen(schedule);
      await remove(pathOf(schedule));
      announce(`${schedule.name} is removed.`);
      onChange();
    },
  });
}
