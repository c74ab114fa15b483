// What stands above the hits, or in their place: the welcome, notes, and the reason for a fault or an empty list.

import { failure, get, post } from "./api.js";
import { button, element, worded } from "./dom.js";
import { remember, withLabels } from "./names.js";
import { FILTERS, LISTS, change, current, joined, nameOf, split, startOver } from "./request.js";

const MOST_SUGGESTIONS = 10;
const box = (kind, text, ...cures) => element("div", { class: kind }, element("p", {}, text), cures);

export const note = (text) => (text instanceof Node ? text : box("notice", withLabels(text)));

/** Notes on the parts of a request that are not sent as they stand. */
export function unusedParts(request, search, { scores_taking: taking }) {
  const use = (score) => button(`Use ${score}`, () => change({ score, measure: null, divisor: null, threshold: 0 }));
  const unused = (what, scores) =>
    box("notice", `${what} only under the score ${scores.join(" or ")}.`, use(scores[0]));
  if (!request.concept.length && !request.like.length) {
    return note(
      "These are the resources that have every “must have” concept. Those that are nearest to them, by semsim, come first.",
    );
  }
  return [
    request.absent.length > 0 && !search.absent && unused("Ruled-out concepts count", taking.absent),
    request.concept.some((entry) => !search.concept.includes(entry)) && unused("Importance counts", taking.importance),
  ];
}

/** Why a search found nothing. It is asked again with one restriction after another lifted. */
export async function emptiness(search, signal) {
  const lifted = { ...search, top: 1, explain: false };
  const bestWithout = async (...parts) => {
    if (!parts.some((part) => part in lifted)) return null;
    for (const part of parts) delete lifted[part];
    return (await post("api/search", lifted, signal)).results[0];
  };
  if (await bestWithout("offset"))
    return box(
      "empty",
      "The results end before this page.",
      button("Go to the first page", () => change({})),
    );
  const best = await bestWithout("threshold");
  if (best) {
    const text = `Nothing scores above the threshold. The best score is ${best.score.toFixed(3)}.`;
    return box(
      "empty",
      text,
      button("Remove the threshold", () => change({ threshold: 0 })),
    );
  }
  if (await bestWithout(...FILTERS)) {
    const unfiltered = () => change(Object.fromEntries(FILTERS.map((part) => [part, []])));
    return box(
      "empty",
      "The filters leave out every resource that is near to this request.",
      button("Remove the filters", unfiltered),
    );
  }
  return box("empty", "Nothing is near to this request.");
}

/** A name that stands for several concepts comes with their IRIs, which are told apart by their parents. */
async function suggestionFor(name) {
  const concept = /^\S+:\S+$/.test(name) && (await get("api/concept", { concept: name, limit: 0 }).catch(() => null));
  if (!concept) return { name, text: name };
  remember(concept.iri, concept.label);
  return {
    name,
    text: concept.path.length > 1 ? `${concept.label}, under ${concept.path.at(-1).label}` : concept.label,
  };
}

export async function problem(error, retry) {
  if (!error.problem) return failure(error, retry);
  const { name, suggestions = [] } = error.problem;
  const choices = await Promise.all(suggestions.slice(0, MOST_SUGGESTIONS).map(suggestionFor));
  const isAtFault = (entry) => entry === name || nameOf(entry) === name;
  const part = LISTS.find((each) => current()[each].some(isAtFault));
  const replace = (...others) => {
    const replaced = (entry) =>
      isAtFault(entry) ? others.map((other) => joined(other, split(entry).importance)) : entry;
    change({ [part]: current()[part].flatMap(replaced) });
  };
  const isAmbiguous = choices.some((choice) => choice.name !== choice.text);
  const text = isAmbiguous ? `“${name}” names several concepts. Choose one:` : withLabels(error.message);
  const cures = part
    ? [
        choices.map((choice) => button(worded("span", {}, choice.text), () => replace(choice.name), { class: "tag" })),
        button("Remove it", () => replace()),
      ]
    : element("a", { href: "./" }, "Start over");
  return element("div", { class: "problem", role: "alert" }, element("p", {}, text), cures);
}

export function welcome(request, examples) {
  if (LISTS.some((part) => request[part].length)) {
    return box(
      "empty",
      "These chips only leave resources out. Add a concept to rank by, or make one “similar to” or “must have”.",
    );
  }
  const example = (concepts, place) => {
    const choose = () => {
      for (const { iri, label } of concepts) remember(iri, label);
      startOver({ concept: concepts.map(({ iri }) => iri) });
    };
    return button(
      concepts.map(({ label }) => worded("span", {}, label)),
      choose,
      { class: "example", "data-key": `example ${place}` },
    );
  };
  return element(
    "div",
    { class: "welcome" },
    element("h2", {}, "Search by meaning"),
    element(
      "p",
      {},
      "Add a few concepts, or paste a sentence. Near misses count too, and each result shows why it matched. Try one:",
    ),
    examples.map(example),
  );
}
