// Type-ahead over labels and synonyms, as an ARIA combobox. A sentence offers all the concepts in it.

import { get, latestOnly } from "./api.js";
import { addConcept, removeLastChip } from "./chips.js";
import { byId, counted, direction, element, fill, toast, worded } from "./dom.js";
import { addMentions, mentionText, mentionsIn } from "./sentence.js";

const LONGEST_NAME = 200;
const NOTHING = "No concept has a name like this.";
const input = byId("typed");
const list = byId("suggestions");
const nextSignal = latestOnly();
let shown = { text: null, choices: [] }; // a choice has its `content` in the list, and a function to `take` it
let active = 0;
let entered = Promise.resolve(); // texts that were entered ahead of their suggestions are taken in order

function marked(name, typed) {
  if (direction(name) === "rtl") return name; // a mark inside a word would break the joins of its letters
  const starts = typed.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  return name.split(/([\p{L}\p{N}]+)/u).map((word) => {
    const start = starts.find((each) => word.toLowerCase().startsWith(each));
    return start ? [element("mark", {}, word.slice(0, start.length)), word.slice(start.length)] : word;
  });
}

function conceptChoice(concept, typed) {
  const isSynonym = concept.name.trim().toLowerCase() !== concept.label.toLowerCase();
  const context = [
    isSynonym && ["also “", worded("span", {}, concept.name, marked(concept.name, typed)), "”"],
    isSynonym && concept.under && " · ",
    concept.under && ["under ", worded("span", {}, concept.under)],
  ];
  const content = [
    worded("span", { class: "label" }, concept.label, marked(concept.label, typed)),
    element("span", { class: "count" }, counted(concept.resource_count, "resource")),
    element("small", {}, context),
  ];
  return { content, take: () => addConcept(concept) };
}

function sentenceChoice(text, mentions) {
  const names = [...new Set(mentions.map(mentionText))];
  const title = element("span", { class: "sentence" }, `Add the ${counted(names.length, "concept")} in this text`);
  return {
    content: [title, element("small", {}, names.join(" · "))],
    take: () => addMentions(text, mentions),
    isSentence: true,
  };
}

async function choicesFor(text, signal) {
  const [{ results }, mentions] = await Promise.all([
    text.length <= LONGEST_NAME ? get("api/suggest", { text, limit: 8 }, signal) : { results: [] },
    /\S[\s,;]+\S/.test(text) ? mentionsIn(text, signal) : [],
  ]);
  const choices = results.map((concept) => conceptChoice(concept, text));
  if (!mentions.length) return choices;
  // Someone who is halfway through a name may have passed a shorter one, and wants the longer.
  const words = text.toLowerCase().match(/[\p{L}\p{N}]+/gu);
  const isName = results.length > 0 && words.every((word) => results[0].name.toLowerCase().includes(word));
  const isSentence = mentions.length > 1 || mentions[0].negated || !results.length || words.length > 4;
  return isSentence ? choices.toSpliced(isName ? choices.length : 0, 0, sentenceChoice(text, mentions)) : choices;
}

function show(text, choices, note) {
  const row = (choice, place) =>
    element(
      "li",
      { id: `suggestion-${place}`, role: "option", onclick: () => take(choice), onpointermove: () => activate(place) },
      choice.content,
    );
  shown = { text, choices };
  fill(
    list,
    choices.map(row),
    !choices.length && note && element("li", { class: "none", role: "option", "aria-disabled": true }, note),
  );
  list.hidden = !list.firstChild;
  input.setAttribute("aria-expanded", !list.hidden);
  input.removeAttribute("aria-activedescendant");
  if (choices.length) activate(0);
}

function activate(place) {
  active = (place + shown.choices.length) % shown.choices.length;
  [...list.children].forEach((row, each) => row.setAttribute("aria-selected", each === active));
  input.setAttribute("aria-activedescendant", list.children[active].id);
  list.children[active].scrollIntoView({ block: "nearest" });
}

function close() {
  nextSignal();
  show(null, []);
}

function take(choice) {
  input.value = "";
  close();
  choice.take();
}

async function load(event) {
  const text = input.value.trim();
  if (!text) return close();
  const signal = nextSignal();
  try {
    const choices = await choicesFor(text, signal);
    if (signal.aborted) return;
    if (event?.inputType === "insertFromPaste" && choices[0]?.isSentence) take(choices[0]);
    else show(text, choices, NOTHING);
  } catch (error) {
    if (!signal.aborted) show(null, [], error.problem ? error.message : `${error.message} Press Enter to try again.`);
  }
}

/** A quick typist is ahead of the list. The text leaves the field at once, so that the next one starts clean. */
function takeFirst(text) {
  const giveBack = (reason) => {
    if (input.value) return toast(`“${text.slice(0, 60)}” was not added. ${reason}`);
    input.value = text;
    show(null, [], reason);
  };
  const pending = choicesFor(text).then(
    ([first]) => first?.take ?? (() => giveBack(NOTHING)),
    (error) => () => giveBack(error.message),
  );
  take({ take: () => (entered = entered.then(() => pending).then((finish) => finish())) });
}

function onKey(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const text = input.value.trim();
  if (event.isComposing) return;
  if (step) {
    event.preventDefault();
    if (!shown.choices.length) return load();
    activate(active + step);
    shown.text = text; // the user picks from what they see, even if it is behind
  } else if (event.key === "Enter" && text) {
    if (shown.text !== text) takeFirst(text);
    else if (shown.choices.length) take(shown.choices[active]);
  } else if (event.key === "Escape") close();
  else if (event.key === "Backspace" && !input.value && !event.repeat) removeLastChip();
}

export function startSuggesting() {
  input.addEventListener("input", load);
  input.addEventListener("focus", load);
  input.addEventListener("keydown", onKey);
  input.addEventListener("blur", close);
  list.addEventListener("mousedown", (event) => event.preventDefault()); // the field keeps the focus
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input, textarea")) return;
    event.preventDefault();
    input.focus();
  });
}
