// The parts of the request, as chips.

import { button, byId, counted, element, fill, toast, worded } from "./dom.js";
import { labelOf, remember } from "./names.js";
import { LISTS, ROLES, change, current, joined, remove, roleOf, rolesWithout, split } from "./request.js";

const IMPORTANCES = [0.5, 1, 2, 3, 5];

/** A concept is in the request once, so one that has a role keeps it. */
export function addConcept({ iri, label }) {
  const role = roleOf(iri);
  remember(iri, label);
  if (role) return toast(`${label} is already in the request, as “${ROLES[role]}”.`);
  if (byId("typed").getBoundingClientRect().top < 0) toast(`${label} was added to the request.`); // out of sight
  change({ concept: [...current().concept, iri] });
}

function roleMenu(part, entry) {
  const { name, importance } = split(entry);
  const move = ({ target }) => {
    const chosen = split(target.value);
    const roles = rolesWithout(name);
    const place = chosen.name === part ? current()[part].indexOf(entry) : Infinity;
    roles[chosen.name].splice(place, 0, joined(name, chosen.importance));
    change(roles);
  };
  const option = (value, text) =>
    element("option", { value, selected: value === joined(part, importance) ? "" : null }, text);
  const importances = [...new Set([...IMPORTANCES, importance])].sort((a, b) => a - b);
  const options = Object.entries(ROLES).map(([role, text]) =>
    role === "concept"
      ? importances.map((each) => option(joined(role, each), each === 1 ? text : `${text}, importance ×${each}`))
      : option(role, text),
  );
  const properties = { "data-key": `role ${name}`, "aria-label": `Role of ${labelOf(name)}`, onchange: move };
  return element("span", { class: "menu" }, element("select", properties, options));
}

function chip(part, text, onRemove, isUsed, ...extras) {
  const drop = () => {
    byId("typed").focus({ preventScroll: true });
    onRemove();
  };
  return element(
    "li",
    { class: `chip ${part}${isUsed ? "" : " unused"}` },
    part !== "concept" && element("span", { class: "role" }, ROLES[part] ?? part),
    worded("span", { class: "label", title: text }, text),
    extras,
    button("×", drop, { "aria-label": `Remove ${text}`, "data-key": `remove ${part} ${text}` }),
  );
}

/** `search` is what is sent for the request; a chip that has no part in it is dimmed. */
export function showChips(request, search) {
  const chipFor = (part, entry) => {
    const { name, importance } = part === "concept" ? split(entry) : { name: entry, importance: 1 };
    const unused = search?.concept?.includes(entry) ? "" : " unused";
    const badge =
      importance !== 1 && element("span", { class: `importance${unused}`, title: "Importance" }, `×${importance}`);
    return chip(
      part,
      labelOf(name),
      () => remove(part, entry),
      !search || part in search,
      badge,
      part in ROLES && roleMenu(part, entry),
    );
  };
  const chipsOf = (part) =>
    part === "among" && request.among.length > 1
      ? chip(part, counted(request.among.length, "resource"), () => change({ among: [] }), true)
      : request[part].map((entry) => chipFor(part, entry));
  fill(byId("chips"), LISTS.map(chipsOf));
}

export const removeLastChip = () => byId("chips").lastChild?.querySelector("button").click();
