// The user's place: the open hits, the scroll position and the focus. Each history entry keeps its own.
// An element that is drawn anew is known again by its data-key.

import { byId } from "./dom.js";

const MOST_KEPT = 100;
const places = new Map(JSON.parse(sessionStorage.getItem("places") ?? "[]"));
const notes = new Map(); // that an entry's step gave rise to, such as what was understood of a text
let shown = null; // the entry that the page shows; null between two

const keyOf = (node) => node?.dataset?.key ?? node?.id;
const withKey = (key) =>
  key &&
  (byId(key) ??
    [...document.querySelectorAll("[data-key]")].find((node) => node.dataset.key === key && node.offsetParent));

export const openKeys = () => [...byId("results").querySelectorAll("details[open] > summary")].map(keyOf);

/** Where the user was when they last left this entry. */
export const savedPlace = () => places.get(history.state?.entry);

export const savedNotes = () => notes.get(history.state?.entry) ?? [];

export function leave() {
  if (shown) places.set(shown, { open: openKeys(), scroll: scrollY, focus: keyOf(document.activeElement) });
  shown = null;
  sessionStorage.setItem("places", JSON.stringify([...places].slice(-MOST_KEPT)));
}

/** The entry is drawn. With a `place`, go back to it. */
export function arrive(place, shownNotes) {
  if (!history.state?.entry) history.replaceState({ entry: Math.random().toString(36) }, "");
  shown = history.state.entry;
  notes.set(shown, shownNotes);
  if (!place) return;
  withKey(place.focus)?.focus?.({ preventScroll: true });
  scrollTo(0, place.scroll);
}

/** Draw, and keep the focus on what had it. What was pressed in a list stays where it was on the screen. */
export function steadily(draw) {
  const before = document.activeElement;
  const top = before.closest("#results, #tree") && before.getBoundingClientRect().top;
  draw();
  if (before === document.body) return;
  const after = before.checkVisibility() ? before : withKey(keyOf(before));
  if (!after || !after.checkVisibility()) return byId("status").focus();
  after.focus({ preventScroll: true });
  if (top !== null) scrollBy(0, after.getBoundingClientRect().top - top);
}

history.scrollRestoration = "manual";
addEventListener("popstate", leave);
addEventListener("pagehide", () => {
  const entry = shown;
  leave();
  shown = entry; // the browser may bring the page back as it is
});
