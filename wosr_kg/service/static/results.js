// The hits, a page at a time.

import { failure, get } from "./api.js";
import { addConcept } from "./chips.js";
import { button, byId, counted, element, fill, linked, number, worded } from "./dom.js";
import { remember } from "./names.js";
import { openKeys } from "./place.js";
import { PAGE, change, startOver } from "./request.js";
import { FEW_PAIRS, legendOf, picture, strip } from "./why.js";

const annotations = new Map(); // by resource
let hasChosen = false; // which hits are open; until then, the first is

export const forgetAnnotations = () => annotations.clear();

const frequencyText = (share) => ` in ${share > 0 && share < 0.01 ? "<1" : Math.round(100 * share)}%`;

function tag(concept, hit) {
  const properties = { class: "tag", title: "Add to the request", "data-key": `tag ${concept.iri} ${hit.resource}` };
  const frequency = element("small", { "data-frequency-of": concept.iri });
  return button([worded("span", {}, concept.label), frequency], () => addConcept(concept), properties);
}

/** Fill in an open hit's concepts and their frequencies. If they are known, that happens at once. */
async function annotate(details, hit) {
  const tags = details.querySelector(".tags");
  try {
    if (!annotations.has(hit.resource))
      annotations.set(hit.resource, (await get("api/resource", { resource: hit.resource })).annotations);
  } catch (error) {
    return fill(
      tags,
      failure(error, () => annotate(details, hit)),
    );
  }
  const concepts = annotations.get(hit.resource);
  const shares = new Map(concepts.map(({ iri, frequency }) => [iri, frequency]));
  fill(
    tags,
    concepts.map((concept) => tag(concept, hit)),
  );
  for (const slot of details.querySelectorAll("[data-frequency-of]")) {
    const share = shares.get(slot.dataset.frequencyOf) ?? null;
    if (share !== null) Object.assign(slot, { textContent: frequencyText(share), title: "How often it has this" });
  }
}

function result(hit, legend, open) {
  const name = hit.label ?? hit.resource;
  const fold = (kind, summary, ...content) => {
    const key = `${kind} ${hit.resource}`;
    const handle = element("summary", { "data-key": key, onclick: () => (hasChosen = true) }, summary);
    return element("details", { class: kind, open: open.includes(key) ? "" : null }, handle, content);
  };
  const details = fold("hit", [
    element("span", { class: "rank" }, String(hit.rank)),
    worded("span", { class: "name" }, name),
    strip(hit, legend),
    element("span", { class: "score" }, hit.score.toFixed(3)),
  ]);
  const draw = () => {
    if (!details.open || details.children.length > 1) return;
    const more = button("More like this", () => startOver({ like: [hit.resource] }), {
      "data-key": `like ${hit.resource}`,
    });
    const all = fold("annotations", "All its concepts", element("div", { class: "tags" }, "Loading…"));
    details.append(picture(hit, legend, fold), element("div", { class: "after" }, more, linked(hit.resource), all));
    annotate(details, hit);
  };
  details.addEventListener("toggle", draw);
  draw();
  return element("li", { "data-rank": hit.rank }, details);
}

function pager({ top, offset = 0 }, hasMore, most) {
  const turn = (id, text, to) => button(text, () => change({ offset: to }, { focus: "#status" }), { id });
  const grow = () =>
    change({ offset, top: Math.min(top + 2 * PAGE, most) }, { focus: `[data-rank="${offset + top + 1}"] summary` });
  return [
    offset > 0 && turn("previous", "‹ Previous", Math.max(0, offset - top)),
    hasMore && top < most && button("Show more", grow, { id: "more" }),
    hasMore && turn("next", "Next ›", offset + top),
  ];
}

function status({ results, total, scoring, weights }, hasMore) {
  const [first, last] = [results[0].rank, results.at(-1).rank];
  const range =
    first > 1 ? `${number(first)}–${number(last)}` : hasMore ? `Top ${number(last)}` : counted(last, "result");
  const whole = total !== undefined && (first > 1 || hasMore) ? ` of ${number(total)} above the threshold` : "";
  return `${range}${whole} · ${scoring}, ${weights} weights`;
}

/** `answer` may hold one hit past the page. `open` are the keys of what to open, if the user comes back to it. */
export function showResults(answer, search, most, { open, fresh }) {
  const results = answer.results.slice(0, search.top);
  const page = { ...answer, results };
  const hasMore =
    (answer.total ?? Infinity) > results.at(-1).rank && answer.results.length >= Math.min(search.top + 1, most);
  for (const [iri, label] of Object.entries(answer.labels)) remember(iri, label);
  hasChosen = !fresh && (hasChosen || Boolean(open));
  const first = results[0].matches.length <= FEW_PAIRS ? [`hit ${results[0].resource}`] : [];
  const opened = open ?? (hasChosen ? openKeys() : first);
  const legend = legendOf(page);
  byId("status").textContent = status(page, hasMore);
  fill(
    byId("results"),
    results.map((hit) => result(hit, legend, opened)),
  );
  fill(byId("pager"), pager(search, hasMore, most));
}

export function clearResults() {
  hasChosen = false;
  for (const id of ["status", "results", "pager"]) fill(byId(id));
}
