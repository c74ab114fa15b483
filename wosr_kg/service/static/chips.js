// The parts of the request, as chips.

import { get } from "./api.js";
import { byId, element } from "./dom.js";
import { LISTS, ROLES, change, current, remove } from "./request.js";

const labels = new Map();
export const remember = (name, label) => labels.set(name, label);

function label(part, name) {
  const text = element("span", { class: "label", title: name }, labels.get(name) ?? name);
  if (!labels.has(name) && part !== "type") {
    const kind = part === "like" ? "resource" : "concept";
    get(kind, kind === "concept" ? { concept: name, limit: 0 } : { resource: name }).then(
      (found) => remember(name, (text.textContent = found.label ?? name)),
      () => {}, // the search reports a bad name
    );
  }
  return text;
}

function roleMenu(part, name, title) {
  const move = ({ target: { value } }) => {
    const request = current();
    change({ [part]: request[part].filter((each) => each !== name), [value]: [...request[value], name] });
    [...byId("chips").querySelectorAll("select")].find((menu) => menu.name === name)?.focus();
  };
  const options = Object.entries(ROLES)
    .filter(([role]) => role !== "absent" || part === role || byId("score").value === "likelihood")
    .map(([role, text]) => element("option", { value: role, selected: role === part ? "" : null }, text));
  const menu = element("select", { name, "aria-label": `Role of ${title}`, onchange: move }, options);
  return element("span", { class: "menu" }, menu);
}

function chip(part, name) {
  const title = labels.get(name) ?? name;
  const drop = () => {
    remove(part, name);
    byId("typed").focus();
  };
  return element(
    "li",
    { class: `chip ${part}` },
    part !== "concept" && element("span", { class: "role" }, ROLES[part] ?? part),
    label(part, name),
    part in ROLES && roleMenu(part, name, title),
    element("button", { "aria-label": `Remove ${title}`, onclick: drop }, "×"),
  );
}

export function showChips(request) {
  byId("chips").replaceChildren(...LISTS.flatMap((part) => request[part].map((name) => chip(part, name))));
}

export function removeLastChip() {
  const part = LISTS.findLast((each) => current()[each].length);
  if (part) remove(part, current()[part].at(-1));
}
