// The hierarchy browser, as an ARIA tree that loads children when they are first shown.

import { get } from "./api.js";
import { addConcept } from "./chips.js";
import { byId, counted, element, number, toast, worded } from "./dom.js";
import { steadily } from "./place.js";
import { change, current, roleOf, rolesWithout } from "./request.js";

const tree = byId("tree");
const ITEM = '[role="treeitem"]';
const FEW = 5;
const loads = new WeakMap(); // of each node's first children
let rootsLoaded = Promise.resolve();

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 2 }).format;
const weightText = (weight) =>
  weight >= 0.01 ? String(Number(weight.toPrecision(2))) : weight > 1e-14 ? `1/${compact(1 / weight)}` : "≈0";
const isOpen = (node) => node.ariaExpanded === "true";
const childOf = (group, iri) => [...group.children].find((child) => child.dataset.iri === iri);

/** A double click counts as one. */
let lastClicked;
const once = (action) => (event) => {
  if (event.detail < 2 || event.currentTarget !== lastClicked) action();
  lastClicked = event.currentTarget;
};

function item(concept) {
  const { iri, label, weight, resource_count: count } = concept;
  const about = `${label}: ${counted(count, "resource")}, weight ${weightText(weight)}`;
  const toggle = () => (roleOf(iri) === "concept" ? change(rolesWithout(iri)) : addConcept(concept));
  const node = element(
    "li",
    { role: "treeitem", tabindex: -1, "data-iri": iri, "data-key": `tree ${iri}`, "aria-label": about },
    element(
      "div",
      { class: count ? "row" : "row unused", title: about },
      element("span", { class: "twist", onclick: once(() => setOpen(node, !isOpen(node))) }),
      worded("span", { class: "label", onclick: once(toggle) }, label),
      element("span", { class: "count" }, number(count)),
      element("span", { class: "weight" }, weightText(weight)),
    ),
  );
  if (concept.child_count) node.ariaExpanded = false;
  node.ariaSelected = roleOf(iri) === "concept";
  return node;
}

/** A row that loads more of a group, and stays until that has worked. */
function loadingRow(text, iri, offset) {
  const load = async () => {
    if (node.ariaBusy) return;
    node.ariaBusy = true;
    const hadFocus = document.activeElement === node;
    const [first] = await extend(node.parentElement, iri, offset);
    if (first && node.tabIndex === 0) makeTabStop(first);
    node.remove();
    if (hadFocus) focusOn(first);
  };
  const label = element("span", { class: "label", onclick: load }, text);
  const node = element("li", { role: "treeitem", tabindex: -1 }, element("div", { class: "row rest" }, label));
  return node;
}

/** Add a page of a concept's children to its group, or else a row that tries again. Gives the new rows. */
async function extend(group, iri, offset = 0) {
  let rows;
  try {
    const concept = await get("api/concept", { ...(iri && { concept: iri }), offset });
    const shown = offset + concept.children.length;
    rows = concept.children.map((child) => childOf(group, child.iri) ?? item(child));
    if (shown < concept.child_count) rows.push(loadingRow(`${number(concept.child_count - shown)} more…`, iri, shown));
  } catch (error) {
    rows = [loadingRow(`${error.message} Try again`, iri, offset)];
  }
  group.append(...rows);
  return rows;
}

async function setOpen(node, open) {
  if (node.ariaExpanded === null) return;
  node.ariaExpanded = open;
  if (open && !loads.has(node))
    loads.set(node, extend(node.appendChild(element("ul", { role: "group" })), node.dataset.iri));
  await loads.get(node);
}

function makeTabStop(node) {
  for (const other of tree.querySelectorAll('[tabindex="0"]')) other.tabIndex = -1;
  node.tabIndex = 0;
}

function focusOn(node) {
  node?.focus({ preventScroll: true });
  node?.firstChild.scrollIntoView({ block: "nearest" });
}

function onKey(event) {
  const node = event.target.closest(ITEM);
  const visible = [...tree.querySelectorAll(ITEM)].filter((each) => each.offsetParent);
  const next = visible[visible.indexOf(node) + 1];
  const press = () => node.querySelector(".label").click();
  const action = {
    ArrowDown: () => focusOn(next),
    ArrowUp: () => focusOn(visible[visible.indexOf(node) - 1]),
    ArrowRight: () => (isOpen(node) ? focusOn(next) : setOpen(node, true)),
    ArrowLeft: () => (isOpen(node) ? setOpen(node, false) : focusOn(node.parentElement.closest(ITEM))),
    Home: () => focusOn(visible[0]),
    End: () => focusOn(visible.at(-1)),
    Enter: press,
    " ": press,
  }[event.key];
  if (!action || event.altKey || event.metaKey) return;
  event.preventDefault();
  action();
}

export function markChosen() {
  const request = current();
  for (const node of tree.querySelectorAll("[data-iri]"))
    node.ariaSelected = roleOf(node.dataset.iri, request) === "concept";
}

/** Open the tree down to a concept. */
export async function reveal(iri) {
  byId("hierarchy").open = true;
  try {
    const concept = await get("api/concept", { concept: iri, limit: 0 });
    let node = null;
    await rootsLoaded;
    for (const step of concept.path.length ? [...concept.path.slice(1), concept] : []) {
      if (node) await setOpen(node, true);
      const group = node?.lastChild ?? tree;
      node =
        childOf(group, step.iri) ??
        group.insertBefore(item(await get("api/concept", { concept: step.iri, limit: 0 })), group.firstChild);
    }
    focusOn(node);
    node?.firstChild.scrollIntoView({ block: "center" });
  } catch (error) {
    toast(error.message);
  }
}

async function reopen(group, iris) {
  const nodes = [...group.children].filter((node) => iris.includes(node.dataset.iri) && node.ariaExpanded);
  await Promise.all(nodes.map((node) => setOpen(node, true).then(() => reopen(node.lastChild, iris))));
}

/** Show more than a lone root, or than one branch that holds nearly everything. */
async function openFirstLevels(roots) {
  if (roots.length > FEW) return;
  await Promise.all(roots.map((root) => setOpen(root, true)));
  const branches = roots.length === 1 ? roots[0].querySelectorAll(ITEM) : [];
  if (branches.length) await setOpen(branches[0], true);
}

/** Read the tree, or read it again with the same branches open. The old one stays until the new one is whole. */
export function loadTree() {
  rootsLoaded = rootsLoaded.then(async () => {
    const group = element("ul");
    const opened = [...tree.querySelectorAll('[aria-expanded="true"]')].map((node) => node.dataset.iri);
    const roots = await extend(group, null);
    await (tree.querySelector("[data-iri]") ? reopen(group, opened) : openFirstLevels(roots));
    if (roots.length) roots[0].tabIndex = 0;
    steadily(() => tree.replaceChildren(...group.children));
    markChosen();
  });
}

export function startTree() {
  byId("hierarchy").open = matchMedia("(min-width: 901px)").matches;
  tree.addEventListener("keydown", onKey);
  tree.addEventListener("focusin", (event) => makeTabStop(event.target));
}
