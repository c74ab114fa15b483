// The request. It lives in the URL, under the API's own names, so a link or the back button restores it.

import { leave } from "./place.js";

export const ROLES = { concept: "similar to", require: "must have", without: "without", absent: "ruled out" };
export const FILTERS = ["require", "without", "type", "among", "where"];
export const LISTS = [...Object.keys(ROLES), "like", "type", "among", "where"];
export const PAGE = 10;
const DEFAULTS = { top: PAGE, offset: 0, threshold: 0, score: null, measure: null, divisor: null };
const NUMBERS = {
  top: [/^0*[1-9]\d{0,8}$|^all$/, "a whole number from 1, or “all”"],
  offset: [/^\d{1,9}$/, "a whole number"],
  threshold: [/^(\d{1,9}\.?\d*|\.\d+)(e-\d+)?$/, "a number from 0"],
};

const parameters = () => new URLSearchParams(location.search);
const isValid = (name, text) => NUMBERS[name]?.[0].test(text) ?? Boolean(text);

export function current() {
  const given = parameters();
  const request = Object.fromEntries(LISTS.map((part) => [part, [...new Set(given.getAll(part))].filter(Boolean)]));
  for (const [name, otherwise] of Object.entries(DEFAULTS)) {
    const text = given.get(name) ?? "";
    request[name] = !isValid(name, text) ? otherwise : name in NUMBERS && text !== "all" ? Number(text) : text;
  }
  return request;
}

/** A sentence for each number in the URL that cannot be used. */
export const faultsOfLink = () =>
  [...parameters()]
    .filter(([name, text]) => name in NUMBERS && !isValid(name, text))
    .map(([name, text]) => `The link's ${name}, “${text}”, was left out: it must be ${NUMBERS[name][1]}.`);

/** "Cotton^2" is Cotton with the importance 2. */
export function split(entry) {
  const [, name, importance] = /^(.+)\^(\d*\.?\d+(?:e[+-]?\d+)?)$/s.exec(entry) ?? [entry, entry, 1];
  return { name, importance: Number(importance) };
}
export const joined = (name, importance) => (importance === 1 ? name : `${name}^${importance}`);
export const nameOf = (entry) => split(entry).name;

export const roleOf = (iri, request = current()) =>
  Object.keys(ROLES).find((role) => request[role].some((entry) => nameOf(entry) === iri));

/** What to send for a request, or null if there is nothing to rank by. Parts that its score cannot use stay behind. */
export function searchFor(request, about) {
  const isFilterOnly = !request.concept.length && !request.like.length;
  if (isFilterOnly && !request.require.length) return null;
  const search = { ...request, where: request.where.length ? request.where.join("\n") : null };
  // Other scores may give 0 to a resource that is annotated below a concept, which must still be listed.
  if (isFilterOnly) Object.assign(search, { concept: request.require, score: "semsim", measure: null, divisor: null });
  const score = search.score ?? about.score;
  if (!about.scores_taking.absent.includes(score)) search.absent = [];
  if (!about.scores_taking.importance.includes(score)) search.concept = search.concept.map(nameOf);
  search.top = Math.min(request.top === "all" ? Infinity : request.top, about.limits.top);
  return Object.fromEntries(Object.entries(search).filter(([, value]) => value && value.length !== 0));
}

function urlOf(request) {
  const given = new URLSearchParams();
  for (const [name, value] of Object.entries(request)) {
    if (value !== DEFAULTS[name]) for (const each of [value].flat()) given.append(name, each);
  }
  return given.size ? `?${given}` : location.pathname;
}

/** Write the same request in other words, within the same step. */
export const restate = (changes) => history.replaceState(history.state, "", urlOf({ ...current(), ...changes }));

/**
 * Take a step, from the first page unless an offset is given.
 * `step.continues` keeps it in the last step's history entry, `step.focus` selects what gets the focus,
 * `step.fresh` closes the open hits, and `step.notes` are shown above the results.
 */
export function change(changes, step = {}) {
  const url = urlOf({ ...current(), offset: 0, ...changes });
  leave();
  const isSame = new URL(url, location.href).href === location.href;
  history[step.continues || isSame ? "replaceState" : "pushState"](null, "", url);
  dispatchEvent(new CustomEvent("step", { detail: step }));
}

export function startOver(parts) {
  const cleared = Object.fromEntries(LISTS.map((part) => [part, []]));
  change({ ...cleared, top: PAGE, threshold: 0, ...parts }, { fresh: true, focus: "#status" });
}

/** The request's roles without a concept. */
export const rolesWithout = (iri, request = current()) =>
  Object.fromEntries(Object.keys(ROLES).map((role) => [role, request[role].filter((entry) => nameOf(entry) !== iri)]));

export const remove = (part, entry) => change({ [part]: current()[part].filter((each) => each !== entry) });
