// Type-ahead over labels and synonyms, as an ARIA combobox.

import { get, latestOnly } from "./api.js";
import { remember, removeLastChip } from "./chips.js";
import { byId, counted, element } from "./dom.js";
import { add } from "./request.js";

const input = byId("typed");
const list = byId("suggestions");
const nextSignal = latestOnly();
let found = [];
let active = 0;
let loading = Promise.resolve();

function marked(text) {
  const starts = input.value.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  return text.split(/([\p{L}\p{N}]+)/u).flatMap((word) => {
    const start = starts.find((each) => word.toLowerCase().startsWith(each));
    return start ? [element("mark", {}, word.slice(0, start.length)), word.slice(start.length)] : word;
  });
}

function option(concept, place) {
  const isSynonym = concept.name.trim().toLowerCase() !== concept.label.toLowerCase();
  const context = [
    isSynonym && ["also “", ...marked(concept.name), "”"],
    isSynonym && concept.under && " · ",
    concept.under && `under ${concept.under}`,
  ];
  return element(
    "li",
    { id: `suggestion-${place}`, role: "option", onclick: () => choose(concept), onpointermove: () => activate(place) },
    element("span", { class: "label" }, marked(concept.label)),
    element("span", { class: "count" }, counted(concept.resource_count, "resource")),
    element("small", {}, context.flat()),
  );
}

function show(rows) {
  list.replaceChildren(...rows);
  list.hidden = !rows.length;
  input.setAttribute("aria-expanded", !list.hidden);
  input.removeAttribute("aria-activedescendant");
  if (found.length) activate(0);
}

function activate(place) {
  active = (place + found.length) % found.length;
  [...list.children].forEach((row, each) => row.setAttribute("aria-selected", each === active));
  input.setAttribute("aria-activedescendant", list.children[active].id);
  list.children[active].scrollIntoView({ block: "nearest" });
}

function close() {
  nextSignal();
  found = [];
  show([]);
}

function choose(concept) {
  input.value = "";
  close();
  remember(concept.iri, concept.label);
  add("concept", concept.iri);
}

async function load() {
  if (!input.value.trim()) return close();
  const note = (text) => [element("li", { class: "none", role: "option", "aria-disabled": true }, text)];
  try {
    found = (await get("suggest", { text: input.value, limit: 8 }, nextSignal())).results;
    show(found.length ? found.map(option) : note("No concept has a name like this."));
  } catch (error) {
    if (error.name === "AbortError") return;
    found = [];
    show(note(error.message));
  }
}

async function onKey(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.isComposing) return;
  if (step) {
    event.preventDefault();
    if (found.length) activate(active + step);
    else loading = load();
  } else if (event.key === "Enter") {
    await loading; // a quick typist is ahead of the list
    if (found.length) choose(found[active]);
  } else if (event.key === "Escape") close();
  else if (event.key === "Backspace" && !input.value && !event.repeat) removeLastChip();
}

export function startSuggesting() {
  input.addEventListener("input", () => (loading = load()));
  input.addEventListener("keydown", onKey);
  input.addEventListener("blur", close);
  list.addEventListener("mousedown", (event) => event.preventDefault()); // the field keeps the focus
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input, textarea")) return;
    event.preventDefault();
    input.focus();
  });
}
