// The hierarchy browser, as an ARIA tree that loads children when they are first shown.

import { get } from "./api.js";
import { remember } from "./chips.js";
import { byId, counted, element, toast, weightText } from "./dom.js";
import { add, current, remove } from "./request.js";

const tree = byId("tree");
const ITEM = '[role="treeitem"]';
const FEW = 5;
const loads = new WeakMap();
const report = (error) => toast(error.message);

function toggleChosen({ iri, label }) {
  remember(iri, label);
  (current().concept.includes(iri) ? remove : add)("concept", iri);
}

function item(concept) {
  const about = `${concept.label}: weight ${weightText(concept.weight)}, ${counted(concept.resource_count, "resource")}`;
  const node = element(
    "li",
    { role: "treeitem", tabindex: -1, "data-iri": concept.iri, "aria-label": about },
    element(
      "div",
      { class: concept.resource_count ? "row" : "row unused", title: about },
      element("span", { class: "twist", onclick: () => setOpen(node, !isOpen(node)) }),
      element("span", { class: "label", onclick: () => toggleChosen(concept) }, concept.label),
      element("span", { class: "weight" }, weightText(concept.weight)),
    ),
  );
  if (concept.child_count) node.ariaExpanded = false;
  node.ariaSelected = current().concept.includes(concept.iri);
  return node;
}

const isOpen = (node) => node.ariaExpanded === "true";
const childOf = (group, iri) => [...group.children].find((child) => child.dataset.iri === iri);

async function fill(group, iri, offset = 0) {
  const concept = await get("concept", { ...(iri && { concept: iri }), offset });
  const items = concept.children.map((child) => childOf(group, child.iri) ?? item(child));
  group.append(...items);
  const shown = offset + items.length;
  if (shown < concept.child_count) {
    const more = async () => {
      const following = fill(group, iri, shown);
      node.remove();
      focusOn((await following)[0]);
    };
    const text = `${(concept.child_count - shown).toLocaleString("en")} more…`;
    const label = element("span", { class: "label", onclick: () => more().catch(report) }, text);
    const node = element("li", { role: "treeitem", tabindex: -1 }, element("div", { class: "row rest" }, label));
    group.append(node);
  }
  return items;
}

async function setOpen(node, open) {
  if (node.ariaExpanded === null) return;
  node.ariaExpanded = open;
  if (open && !loads.has(node)) {
    const group = node.appendChild(element("ul", { role: "group" }));
    const failed = (error) => {
      loads.delete(node);
      group.remove();
      node.ariaExpanded = false;
      report(error);
    };
    loads.set(node, fill(group, node.dataset.iri).catch(failed));
  }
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

export function markChosen(iris) {
  for (const node of tree.querySelectorAll("[data-iri]")) node.ariaSelected = iris.includes(node.dataset.iri);
}

/** Open the tree down to a concept. */
export async function reveal(iri) {
  byId("hierarchy").open = true;
  try {
    const concept = await get("concept", { concept: iri, limit: 0 });
    let node = null;
    for (const step of [...concept.path.slice(1), concept]) {
      if (node) await setOpen(node, true);
      const group = node?.lastChild ?? tree;
      node =
        childOf(group, step.iri) ??
        group.insertBefore(item(await get("concept", { concept: step.iri, limit: 0 })), group.firstChild);
    }
    focusOn(node);
    node.firstChild.scrollIntoView({ block: "center" });
  } catch (error) {
    report(error);
  }
}

export async function startTree() {
  byId("hierarchy").open = matchMedia("(min-width: 901px)").matches;
  tree.addEventListener("keydown", onKey);
  tree.addEventListener("focusin", (event) => makeTabStop(event.target));
  const roots = await fill(tree, null);
  if (roots.length) makeTabStop(roots[0]);
  // Show more than a lone root, or than one branch that holds nearly everything.
  if (roots.length > FEW) return;
  await Promise.all(roots.map((root) => setOpen(root, true)));
  const mainBranch = roots.length === 1 && roots[0].querySelector(ITEM);
  if (mainBranch) await setOpen(mainBranch, true);
}
