// Keeps a person's place while the page changes around them: what they point at, their focus, and what they read.
//
// Two attributes take part. data-follow marks a scroller that stays at its end as it grows, until the person leaves
// the end. data-loose marks a control that is meant to move when it is used, such as "Show more".

const controls = "a, button, input, select, summary, textarea";

// pointer is where the mouse is, or null if it is outside the window or there is none.
let pointer = null;
let usesKeyboard = false;

function notePointer(event) {
  usesKeyboard = false;
  pointer = event.pointerType === "touch" ? null : { x: event.clientX, y: event.clientY };
}

addEventListener("pointermove", notePointer, { capture: true, passive: true });
addEventListener("pointerdown", notePointer, { capture: true, passive: true });
addEventListener("keydown", () => (usesKeyboard = true), { capture: true });
document.documentElement.addEventListener("pointerleave", () => (pointer = null));

// holdStill calls change, and then scrolls so that what the person was about to use is where it was.
export function holdStill(change) {
  const focusPath = focusableAncestors(document.activeElement);
  const anchor = placeOf(anchorElement());
  const reading = readingPlace(anchor?.element);
  const buttonRows = buttonRowsInView().map(placeOf);
  change();
  restoreFocus(focusPath);
  restoreReading(reading);
  if (anchor?.element.isConnected) scrollPageBy(topOf(anchor.element) - anchor.top);
  const hasMoved = ({ element, top }) => element.isConnected && Math.abs(topOf(element) - top) > nudgePx;
  if (buttonRows.some(hasMoved)) movedAt = performance.now();
}

function buttonRowsInView() {
  return [...document.querySelectorAll(".card .actions")].filter(isInView);
}

// A finger gives no sign of where it is about to land, and not every button can be held still.
// So for a moment after any has moved by more than a nudge, a tap on one is not taken.
const nudgePx = 20;
const reactionMs = 1500;
let movedAt = -Infinity;

// mayHaveMissed reports that a click is a tap on a card which may have been aimed at something else.
export function mayHaveMissed(click) {
  const isTap = click.pointerType === "touch" || click.pointerType === "pen";
  return isTap && Boolean(click.target.closest(".card")) && performance.now() - movedAt < reactionMs;
}

function topOf(element) {
  return element.getBoundingClientRect().top;
}

function placeOf(element) {
  return element ? { element, top: topOf(element) } : null;
}

// anchorElement is the control under the pointer, or else the one with the focus, or else what the pointer is in.
// With none of those, as on a phone, it is the last row of a card's buttons that is in view.
function anchorElement() {
  const pointedAt = pointer && document.elementFromPoint(pointer.x, pointer.y);
  const focused = document.activeElement;
  const candidates = [
    pointedAt?.closest(controls),
    usesKeyboard && focused?.matches(`${controls}, .card`) && isInView(focused) && focused,
    pointedAt?.closest(".card, .rows li, #agents tr"),
    buttonRowsInView().at(-1),
  ];
  return candidates.find((element) => element && element.closest("main") && !element.closest("[data-loose]"));
}

function isInView(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

// scrollPageBy adds blank room above or below the page where it could not otherwise scroll so far.
function scrollPageBy(distance) {
  if (Math.abs(distance) < 1) return;
  const { style } = document.querySelector("main");
  const roomAbove = parseFloat(style.marginTop) || 0;
  const wanted = scrollY + distance - roomAbove;
  style.marginTop = `${Math.max(-wanted, 0)}px`;
  if (wanted > document.documentElement.scrollHeight - innerHeight) style.minHeight = `${wanted + innerHeight}px`;
  scrollTo(scrollX, Math.max(wanted, 0));
}

function focusableAncestors(element) {
  const path = [];
  while (element && element !== document.body) {
    path.push(element);
    element = element.parentElement?.closest("[tabindex]");
  }
  return path;
}

// If the focused element has moved or gone, the focus goes back to it, or to the nearest thing that held it.
function restoreFocus(path) {
  if (document.activeElement !== document.body) return;
  path.find((element) => element.isConnected)?.focus({ preventScroll: true });
}

function follower() {
  return document.querySelector("[data-follow]");
}

// following holds, for a scroller, whether it is to stay at its end, and where it was last left.
const following = new WeakMap();

const nearEndPx = 24;

function isAtEnd(scroller) {
  return scroller.scrollHeight - scroller.clientHeight - scroller.scrollTop < nearEndPx;
}

// readingPlace returns what must stay where it is inside the scroller, or null if that goes on to its end.
function readingPlace(anchor) {
  const scroller = follower();
  const state = scroller && following.get(scroller);
  if (!state) return null;
  const personScrolled = Math.abs(scroller.scrollTop - state.scrollTop) >= 1;
  if (personScrolled) state.follows = isAtEnd(scroller);
  const isInUse = anchor && scroller.contains(anchor);
  if (state.follows && !isInUse) return null;
  const top = topOf(scroller);
  const isInSight = (item) => item.getBoundingClientRect().bottom > top;
  const element = isInUse ? anchor : [...scroller.querySelectorAll("[data-item]")].find(isInSight);
  return element && { element, offset: topOf(element) - top };
}

function restoreReading(place) {
  const scroller = follower();
  if (!scroller) return;
  const follows = following.get(scroller)?.follows ?? true;
  if (place?.element.isConnected) {
    scroller.scrollTop += topOf(place.element) - topOf(scroller) - place.offset;
  } else if (follows) {
    scroller.scrollTop = scroller.scrollHeight;
  }
  following.set(scroller, { follows, scrollTop: scroller.scrollTop });
  markEnd(scroller);
}

// markEnd lets the style sheet offer a way to the end, when that is out of sight.
function markEnd(scroller) {
  scroller.toggleAttribute("data-behind", !isAtEnd(scroller));
}

addEventListener("scroll", ({ target }) => target === follower() && markEnd(target), { capture: true, passive: true });

// setFollowing has the scroller go to its end and stay there, or stay where it is.
export function setFollowing(follows) {
  const scroller = follower();
  if (!scroller) return;
  if (follows) scroller.scrollTop = scroller.scrollHeight;
  following.set(scroller, { follows, scrollTop: scroller.scrollTop });
}

// savePlace returns where the person is on this page, for returnTo.
export function savePlace() {
  const scroller = follower();
  const main = document.querySelector("main");
  return {
    pageTop: scrollY - (parseFloat(main?.style.marginTop) || 0),
    scrollerTop: scroller && !isAtEnd(scroller) ? scroller.scrollTop : null,
    linkIndex: [...document.querySelectorAll("main a")].indexOf(document.activeElement),
  };
}

// returnTo goes to a place that was saved, or with none to the top.
export function returnTo(place) {
  const link = document.querySelectorAll("main a")[place?.linkIndex];
  (link ?? document.querySelector("main")).focus({ preventScroll: true });
  scrollTo(0, place?.pageTop ?? 0);
  if (place?.scrollerTop != null && follower()) {
    follower().scrollTop = place.scrollerTop;
    setFollowing(false);
  }
}
