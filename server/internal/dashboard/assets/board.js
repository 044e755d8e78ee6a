// A board holds the cards of what needs a person. A card never moves or leaves by itself: a new one goes last, and
// one that is settled, by anyone, says so in its place until the person clears it.
//
// Cards come from sources. A source has:
//
//   noun        what its things are called, as [singular, plural]
//   size        how many open cards it may have, until the person asks for more
//   list        (size, signal) => { entries, hasMore }. An entry is { key, data, isNews }, and
//               the first ones get cards. One that isNews gets its card even when the source has its fill.
//   follow      (data, signal) => { data, outcome } for a card that is no longer listed. With no outcome it is open.
//   describe    (card) => the card's description
//   total       () => how many things there are in the whole store, if that is known
//
// An outcome is { text, tone, isFinal }. One that is not final, such as a decision that is only stored, is followed on.
import { inBatch } from "./api.js";
import { alone, h, redraw } from "./dom.js";
import { forgetError } from "./form.js";
import { count, number } from "./format.js";
import { button, pollFailure } from "./parts.js";
import { Poll } from "./poll.js";

// mostNews is how many cards a source may have beyond its size, for what arrives while the person looks.
export const mostNews = 50;
const mostFollowedAtOnce = 10;
// mostSize is the longest page of the API.
const mostSize = 1000;
// A page that is left open clears its oldest settled cards, past so many.
const mostSettled = 100;
// The first cards wait so long for every source, so that they come in the order of the sources.
const firstWaitMs = 2000;

class Card {
  // outcome is null while the card is open.
  outcome = null;
  // changedAt is when the person last acted on it. What was read before then is out of date.
  changedAt = 0;
  followedAt = 0;

  constructor(key, data, feed, onChange) {
    this.key = key;
    this.data = data;
    this.feed = feed;
    this.onChange = onChange;
  }

  // acted says that the person has done something to the card. outcome is what is known so far, if anything.
  acted(outcome) {
    this.changedAt = performance.now();
    this.update(this.data, outcome);
    this.onChange();
  }

  update(data, outcome = null) {
    // The outcome says more than any error of the card's form.
    if (outcome) forgetError(this.key);
    this.data = data;
    this.outcome = outcome;
  }
}

export class Board {
  // #cards holds them by key, in the order in which they are shown.
  #cards = new Map();
  // A feed is a source, with its poll and its present size.
  #feeds;
  #isShown = false;
  #onChange;

  // onChange is called when a card has changed something.
  constructor(sources, onChange) {
    this.#onChange = onChange;
    this.#feeds = sources.map((source) => {
      const feed = { source, size: source.size };
      feed.poll = new Poll((signal) => this.#load(feed, signal), source.intervalMs);
      return feed;
    });
  }

  start(signal) {
    for (const { poll } of this.#feeds) poll.start(signal);
    setTimeout(() => {
      this.#show();
      redraw();
    }, firstWaitMs);
  }

  refresh() {
    for (const { poll } of this.#feeds) poll.refresh();
  }

  async #load(feed, signal) {
    const began = performance.now();
    const listing = await feed.source.list(feed.size, signal);
    for (const { key, data } of listing.entries) {
      const card = this.#cards.get(key);
      if (card && card.changedAt < began) card.update(data);
    }
    this.#admit(feed, listing.entries);
    redraw();
    await this.#followUnlisted(feed, new Set(listing.entries.map(({ key }) => key)), signal);
    return listing;
  }

  #cardsOf(feed) {
    return [...this.#cards.values()].filter((card) => card.feed === feed);
  }

  #admit(feed, entries) {
    let open = this.#cardsOf(feed).filter((card) => !card.outcome).length;
    const onChange = () => {
      this.refresh();
      this.#onChange();
    };
    for (const { key, data, isNews } of entries) {
      const room = isNews ? feed.size + mostNews : feed.size;
      if (this.#cards.has(key) || open >= room) continue;
      this.#cards.set(key, new Card(key, data, feed, onChange));
      open++;
    }
    for (const card of this.#settled().slice(0, -mostSettled)) this.#cards.delete(card.key);
  }

  async #followUnlisted(feed, listed, signal) {
    const unlisted = this.#cardsOf(feed).filter((card) => !listed.has(card.key) && !card.outcome?.isFinal);
    const due = unlisted.toSorted((a, b) => a.followedAt - b.followedAt).slice(0, mostFollowedAtOnce);
    await inBatch(due, async (card) => {
      const began = performance.now();
      card.followedAt = began;
      // A card that cannot be read stays as it is. Its actions name what it shows, so they are refused if that is old.
      const found = await feed.source.follow(card.data, signal).catch(() => null);
      if (found && card.changedAt < began) card.update(found.data ?? card.data, found.outcome);
    });
  }

  #show() {
    if (this.#isShown) return;
    this.#isShown = true;
    const cards = this.#feeds.flatMap((feed) => this.#cardsOf(feed));
    this.#cards = new Map(cards.map((card) => [card.key, card]));
  }

  #settled() {
    return [...this.#cards.values()].filter((card) => card.outcome?.isFinal);
  }

  // isClear reports that every source has answered, and has nothing.
  get isClear() {
    const hasNothing = ({ poll }) => poll.value && !poll.error && !poll.value.hasMore;
    return this.#cards.size === 0 && this.#feeds.every(hasNothing);
  }

  get isLoading() {
    return !this.#isShown || (this.#cards.size === 0 && this.#feeds.some(({ poll }) => !poll.value && !poll.error));
  }

  // counts says how many things of each kind are open, in the whole store, as in "23 requests".
  counts() {
    const counted = new Set();
    return this.#feeds.flatMap(({ source, poll }) => {
      if (!poll.value) return [];
      const isNew = ({ key }) => !counted.has(key) && !this.#cards.get(key)?.outcome;
      const listed = poll.value.entries.filter(isNew);
      listed.forEach(({ key }) => counted.add(key));
      const total = poll.value.hasMore ? source.total?.() : listed.length;
      if (total === undefined) return [`${number(listed.length)} or more ${source.noun.at(-1)}`];
      return total > 0 ? [count(total, ...source.noun)] : [];
    });
  }

  // clearButton is always there, so that it moves nothing by appearing.
  clearButton() {
    const settled = this.#settled();
    const clear = () => {
      settled.forEach(({ key }) => this.#cards.delete(key));
      redraw();
    };
    return button("Clear settled", clear, { disabled: settled.length === 0 });
  }

  get hasCards() {
    return this.#cards.size > 0;
  }

  describe() {
    if (this.#feeds.every(({ poll }) => poll.value || poll.error)) this.#show();
    if (!this.#isShown) return null;
    const cards = [...this.#cards.values()].map((card) => alone(card.key, () => card.feed.source.describe(card)));
    return [
      h("div.cards", cards),
      h("div.actions.more", { "data-loose": true }, this.#feeds.map((feed) => this.#moreButton(feed))),
      this.#feeds.map(({ poll, source }) => pollFailure(poll, `The ${source.noun.at(-1)}`)),
    ];
  }

  #moreButton(feed) {
    const { source, poll } = feed;
    const hasMore = poll.value?.hasMore || poll.value?.entries.some(({ key }) => !this.#cards.has(key));
    if (!hasMore || feed.size >= mostSize) return null;
    return button(`Show more ${source.noun.at(-1)}`, () => {
      feed.size = Math.min(feed.size + source.size, mostSize);
      poll.refresh();
    });
  }
}
