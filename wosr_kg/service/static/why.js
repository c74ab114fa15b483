// The picture of why a resource matched: each pair of concepts, joined through its least upper bound.

import { counted, element, worded } from "./dom.js";
import { labelOf } from "./names.js";
import { reveal } from "./tree.js";

export const FEW_PAIRS = 12;
const MOST_CELLS = 24;

/** What is needed to draw the matches of one answer. */
export function legendOf(answer) {
  const asked = new Set(answer.request);
  const kindOf = ({ requested, matched }) =>
    !asked.has(requested) ? "against" : !matched ? "unpaired" : matched === requested ? "same" : "related";
  const most = answer.results
    .flatMap((hit) => hit.matches)
    .reduce((most, match) => Math.max(most, Math.abs(match.similarity)), 1);
  const title = answer.scoring === "likelihood" ? "Evidence" : "Similarity";
  return { kindOf, title, share: (match) => Math.abs(match.similarity) / most };
}

const valueText = ({ similarity }) => similarity.toFixed(2).replace("-", "−");

function pair(match, hit, legend) {
  const kind = legend.kindOf(match);
  const node = (role, iri, ...extras) =>
    element(
      "button",
      {
        class: `node ${role}`,
        title: "Show in the hierarchy",
        "data-key": `${role} ${match.requested} ${hit.resource}`,
        onclick: () => reveal(iri),
      },
      worded("span", { class: "label" }, labelOf(iri)),
      extras,
    );
  const note = { same: "same", unpaired: "no match", against: "counts against" }[kind];
  const importance =
    (match.importance ?? 1) !== 1 && element("small", { title: "Importance" }, ` ×${match.importance}`);
  return element(
    "li",
    { class: `pair ${kind}` },
    node("requested", match.requested, importance),
    element("span", { class: "joint" }, note ? element("span", { class: "note" }, note) : node("lub", match.lub)),
    match.matched
      ? node("matched", match.matched, element("small", { "data-frequency-of": match.matched }))
      : element("span"),
    element("span", { class: "similarity", "--share": legend.share(match) }, valueText(match)),
  );
}

/** Of a long list, the first pairs are shown and the rest are folded. `fold` makes the element for that. */
export function picture(hit, legend, fold) {
  const titles = (...texts) =>
    element(
      "div",
      { class: "titles" },
      texts.map((text) => element("span", {}, text)),
    );
  const pairs = (matches) =>
    element(
      "ul",
      {},
      matches.map((match) => pair(match, hit, legend)),
    );
  const against = hit.matches.filter((match) => legend.kindOf(match) === "against");
  const asked = hit.matches.filter((match) => !against.includes(match));
  const rest = asked.length > FEW_PAIRS ? asked.sort((a, b) => b.similarity - a.similarity).splice(FEW_PAIRS / 2) : [];
  return element(
    "div",
    { class: "why" },
    titles("You asked for", "They meet at", "It has", legend.title),
    pairs(asked),
    rest.length > 0 && fold("pairs", counted(rest.length, "more pair"), pairs(rest)),
    against.length > 0 && [titles("You ruled out", "", "It has", legend.title), pairs(against)],
  );
}

/** The same in small: a cell for each pair, filled by its value. */
export function strip({ matches }, legend) {
  const cell = (match) =>
    element("span", {
      class: legend.kindOf(match),
      title: `${labelOf(match.requested)}: ${valueText(match)}`,
      "--share": legend.share(match),
    });
  return element("span", { class: "strip", "aria-hidden": true }, matches.slice(0, MOST_CELLS).map(cell));
}
