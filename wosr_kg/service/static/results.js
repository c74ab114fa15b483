// The hits, and what stands in their place when there are none.

import { get } from "./api.js";
import { remember } from "./chips.js";
import { byId, counted, element, linked, toast } from "./dom.js";
import { LISTS, add, change, current, remove, startOver } from "./request.js";
import { picture, strip } from "./why.js";

let opened = null; // the resources whose pictures are shown; until someone chooses, the first hit's

function conceptButton({ iri, label }) {
  const choose = () => {
    remember(iri, label);
    add("concept", iri);
  };
  return element("button", { class: "tag", title: "Add to the request", onclick: choose }, label);
}

function annotations(hit) {
  const tags = element("div", { class: "tags" });
  const load = () =>
    get("resource", { resource: hit.resource }).then(
      (found) => tags.replaceChildren(...found.annotations.map(conceptButton)),
      (error) => toast(error.message),
    );
  return element("details", { class: "annotations", ontoggle: load }, element("summary", {}, "All its concepts"), tags);
}

function body(hit, labels, scale) {
  const moreLikeThis = () => {
    remember(hit.resource, hit.label ?? hit.resource);
    opened = null;
    startOver({ like: [hit.resource] });
    byId("status").focus();
    scrollTo(0, 0);
  };
  const actions = [element("button", { onclick: moreLikeThis }, "More like this"), linked(hit.resource)];
  return [picture(hit.matches, labels, scale), element("div", { class: "after" }, actions, annotations(hit))];
}

function result(hit, labels, scale) {
  const rememberChoice = () => {
    opened = new Set([...byId("results").querySelectorAll(".hit[open]")].map((each) => each.dataset.resource));
    opened[details.open ? "delete" : "add"](hit.resource);
  };
  const draw = () => details.open && details.children.length === 1 && details.append(...body(hit, labels, scale));
  const details = element(
    "details",
    { class: "hit", "data-resource": hit.resource, ontoggle: draw },
    element(
      "summary",
      { onclick: rememberChoice },
      element("span", { class: "rank" }, String(hit.rank)),
      element("span", { class: "name" }, hit.label ?? hit.resource),
      strip(hit.matches, labels, scale),
      element("span", { class: "score" }, hit.score.toFixed(3)),
    ),
  );
  details.open = opened ? opened.has(hit.resource) : hit.rank === 1;
  draw();
  return element("li", {}, details);
}

function show(status, hits, ...message) {
  byId("status").textContent = status;
  byId("results").replaceChildren(...hits);
  byId("message").replaceChildren(...message);
}

export function showResults(answer, request) {
  const scale = answer.results.flatMap((hit) => hit.matches).reduce((most, m) => Math.max(most, m.similarity), 1);
  const hits = answer.results.map((hit) => result(hit, answer.labels, scale));
  const count = hits.length === request.top ? `Top ${hits.length}` : counted(hits.length, "result");
  const advice = request.threshold ? "Nothing scores above the threshold." : "Nothing is near to this request.";
  const notes = answer.notices.filter((notice) => notice.code === "deprecated-concept");
  show(
    `${count} · ${answer.scoring}, ${answer.weights} weights`,
    hits,
    ...notes.map((notice) => element("p", { class: "notice" }, `${notice.message}: ${notice.examples.join(", ")}`)),
    ...(hits.length ? [] : [element("p", { class: "empty" }, advice)]),
  );
}

export function showProblem(error) {
  const { name, suggestions = [] } = error.problem ?? {};
  const part = LISTS.find((each) => current()[each].includes(name));
  const use = (other) => change({ [part]: current()[part].map((each) => (each === name ? other : each)) });
  const choices = [
    ...suggestions.slice(0, 10).map((other) => element("button", { class: "tag", onclick: () => use(other) }, other)),
    element("button", { onclick: () => remove(part, name) }, "Remove it"),
  ];
  const cure = part && element("div", { class: "tags" }, choices);
  show("", [], element("div", { class: "problem", role: "alert" }, element("p", {}, error.message), cure));
}

export function showWelcome(examples) {
  const example = (concepts) => {
    const choose = () => {
      for (const { iri, label } of concepts) remember(iri, label);
      startOver({ concept: concepts.map(({ iri }) => iri) });
    };
    return element("button", { class: "example", onclick: choose }, concepts.map(({ label }) => element("span", {}, label)));
  };
  opened = null;
  show(
    "",
    [],
    element(
      "div",
      { class: "welcome" },
      element("h2", {}, "Search by meaning"),
      element("p", {}, "Add a few concepts. Near misses count too, and each result shows why it matched. Try one:"),
      examples.map(example),
    ),
  );
}
