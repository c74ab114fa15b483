// The picture of why a resource matched: each pair of concepts, joined through its least upper bound.

import { element } from "./dom.js";
import { reveal } from "./tree.js";

const kindOf = (match) => (!match.matched ? "unpaired" : match.matched === match.requested ? "same" : "related");

function pair(match, labels, scale) {
  const kind = kindOf(match);
  const node = (role, iri) =>
    element(
      "button",
      { class: `node ${role}`, title: "Show in the hierarchy", onclick: () => reveal(iri) },
      labels[iri],
    );
  const joint = {
    related: () => node("lub", match.lub),
    same: () => element("span", { class: "note" }, "same"),
    unpaired: () => element("span", { class: "note" }, "no match"),
  }[kind]();
  return element(
    "li",
    { class: `pair ${kind}` },
    node("requested", match.requested),
    element("span", { class: "joint" }, joint),
    match.matched ? node("matched", match.matched) : element("span"),
    element("span", { class: "similarity", "--share": match.similarity / scale }, match.similarity.toFixed(2)),
  );
}

export function picture(matches, labels, scale) {
  const titles = ["You asked for", "They meet at", "It has", "Similarity"];
  return element(
    "div",
    { class: "why" },
    element("div", { class: "titles" }, titles.map((title) => element("span", {}, title))),
    element("ul", {}, matches.map((match) => pair(match, labels, scale))),
  );
}

/** The same in small: a cell for each pair, filled by its similarity. */
export function strip(matches, labels, scale) {
  const cell = (match) =>
    element("span", {
      class: kindOf(match),
      title: `${labels[match.requested]}: ${match.similarity.toFixed(2)}`,
      "--share": match.similarity / scale,
    });
  return element("span", { class: "strip", "aria-hidden": true }, matches.slice(0, 24).map(cell));
}
