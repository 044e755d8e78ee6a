// The top of the first screen: a card for each thing that needs a person.
import { Board } from "./board.js";
import { deliverySources } from "./deliveries.js";
import { h } from "./dom.js";
import { badge, empty, loading, skipLink } from "./parts.js";
import { allRequests } from "./requests.js";
import { failedRuns, stalledRuns } from "./runs.js";

// attentionBoard calls onChange when a card has changed something.
export function attentionBoard(onChange) {
  return new Board([allRequests(), failedRuns, stalledRuns, ...deliverySources()], onChange);
}

export function attentionSection(board) {
  const cards = board.describe();
  const counts = board.isLoading ? [] : board.counts();
  const heading = h(
    "header.heading",
    h("h1", "Needs attention"),
    h("span.counts", { role: "status" }, counts.map((text) => badge("warn", text))),
    board.hasCards && board.clearButton(),
  );
  const advice = "Approvals, questions, calls in doubt, held or stalled runs and failures appear here at once.";
  return h(
    "section",
    { id: "attention" },
    skipLink("Skip to the agents", "[name=search]"),
    heading,
    cards,
    board.isLoading && loading(),
    board.isClear && h("div.panel", empty("Nothing needs you", advice)),
  );
}
