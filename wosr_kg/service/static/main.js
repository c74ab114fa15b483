// Wires the parts together: whenever the request changes, show it and search.

import { get, latestOnly, post } from "./api.js";
import { showChips } from "./chips.js";
import { byId, counted, element, toast } from "./dom.js";
import { PAGE, change, current, isComplete, onChange } from "./request.js";
import { showProblem, showResults, showWelcome } from "./results.js";
import { asSparql, copy } from "./sharing.js";
import { startSuggesting } from "./suggest.js";
import { markChosen, startTree } from "./tree.js";

const HEALTH_EVERY_MS = 15_000;
const SLIDER_PAUSE_MS = 100; // browsers refuse a flood of changes to the history
const nextSignal = latestOnly();
const slider = byId("threshold");
const showThreshold = () => (byId("threshold-value").textContent = slider.valueAsNumber.toFixed(2));

function showFreshness(asOf, trouble) {
  const when = new Date(asOf).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  byId("freshness").textContent = `${trouble ? `${trouble} · ` : ""}as of ${when}`;
  byId("freshness").classList.toggle("degraded", Boolean(trouble));
}

function watchHealth(asOf) {
  const check = () =>
    get("health").then(
      (health) => showFreshness((asOf = health.as_of), health.status !== "ok" && `source ${health.source}`),
      () => showFreshness(asOf, "service unreachable"),
    );
  check();
  setInterval(() => document.hidden || check(), HEALTH_EVERY_MS);
}

function showControls(request, about) {
  byId("score").value = request.score ?? about.score;
  slider.max = Math.max(slider.max, Math.ceil(request.threshold ?? 0));
  slider.value = request.threshold ?? 0;
  showThreshold();
  showChips(request);
  markChosen(request.concept);
  byId("copy-link").disabled = byId("copy-sparql").disabled = !isComplete(request);
}

async function search(about) {
  const request = current();
  const signal = nextSignal();
  showControls(request, about);
  byId("results").ariaBusy = true;
  let hasMore = false;
  try {
    if (isComplete(request)) {
      const top = Math.min(request.top, about.limits.top);
      const answer = await post("search", { ...request, top }, signal);
      showResults(answer, request);
      markChosen(answer.request);
      // Not every score ends at 1.
      if (answer.results.length) slider.max = Math.max(1, Math.ceil(answer.results[0].score));
      hasMore = answer.results.length === top && top < about.limits.top;
    } else showWelcome(about.examples);
  } catch (error) {
    if (signal.aborted) return;
    showProblem(error);
  }
  byId("more").hidden = !hasMore;
  byId("results").ariaBusy = false;
}

function startControls(about) {
  let pause;
  slider.addEventListener("input", () => {
    const threshold = slider.valueAsNumber;
    showThreshold();
    clearTimeout(pause);
    pause = setTimeout(() => change({ threshold }, { refining: true }), SLIDER_PAUSE_MS);
  });
  byId("score").append(...about.scores.map((name) => element("option", {}, name)));
  byId("score").addEventListener("change", ({ target }) =>
    change({ score: target.value, measure: null, divisor: null, threshold: 0, absent: [] }),
  );
  byId("more").addEventListener("click", () =>
    change({ top: Math.min(current().top + 2 * PAGE, about.limits.top) }, { refining: true }),
  );
  byId("copy-link").addEventListener("click", () => copy(location.href, "Link"));
  byId("copy-sparql").addEventListener("click", () => copy(asSparql(current()), "SPARQL"));
}

startSuggesting();
try {
  const about = await get("about");
  byId("about").textContent = `${counted(about.resources, "resource")} · ${counted(about.concepts, "concept")}`;
  startControls(about);
  watchHealth(about.as_of);
  onChange(() => search(about));
  search(about);
  startTree().catch((error) => toast(error.message));
} catch (error) {
  showProblem(error);
}
