// The request. It lives in the URL, under the API's own names, so a link or the back button restores it.

export const ROLES = { concept: "similar to", require: "must have", without: "without", absent: "ruled out" };
export const LISTS = [...Object.keys(ROLES), "like", "type"];
export const PAGE = 10;
const NUMBERS = ["top", "threshold"];
const TEXTS = ["score", "measure", "divisor"];

export function current() {
  const given = new URLSearchParams(location.search);
  const request = Object.fromEntries(LISTS.map((part) => [part, [...new Set(given.getAll(part))].filter(Boolean)]));
  for (const name of NUMBERS) if (Number(given.get(name)) > 0) request[name] = Number(given.get(name));
  for (const name of TEXTS) if (given.get(name)) request[name] = given.get(name);
  return { top: PAGE, ...request };
}

export const isComplete = (request) => request.concept.length + request.like.length > 0;

/** `refining` replaces the entry in the history, as suits a slider. */
export function change(changes, { refining = false } = {}) {
  const parameters = new URLSearchParams();
  for (const [name, value] of Object.entries({ ...current(), ...changes })) {
    if (name === "top" && value === PAGE) continue;
    for (const each of [value].flat()) if (each) parameters.append(name, each);
  }
  history[refining ? "replaceState" : "pushState"](null, "", parameters.size ? `?${parameters}` : location.pathname);
  dispatchEvent(new Event("request"));
}

export const startOver = (parts) =>
  change({ ...Object.fromEntries(LISTS.map((part) => [part, []])), top: PAGE, threshold: 0, ...parts });

export function add(part, name) {
  if (!current()[part].includes(name)) change({ [part]: [...current()[part], name] });
}

export const remove = (part, name) => change({ [part]: current()[part].filter((each) => each !== name) });

export function onChange(listener) {
  addEventListener("request", listener);
  addEventListener("popstate", listener);
}
