// The threshold, the score and the buttons that copy the request.

import { byId, element, fill } from "./dom.js";
import { change } from "./request.js";
import { asSparql, copy } from "./sharing.js";

const SLIDER_PAUSE_MS = 100; // browsers refuse a flood of changes to the history
const slider = byId("threshold");
const menu = byId("score");
const showThreshold = (value) => (byId("threshold-value").textContent = value.toFixed(2));
let pause = null;
let copied = null;

export function showControls(request, search, about) {
  if (!menu.length)
    fill(
      menu,
      about.scores.map((name) => element("option", {}, name)),
    );
  menu.value = request.score ?? about.score;
  if (!pause) {
    slider.max = Math.max(slider.max, Math.ceil(request.threshold));
    slider.value = request.threshold;
    showThreshold(request.threshold);
  }
  copied = search;
  byId("copy-link").disabled = byId("copy-sparql").disabled = !search;
}

/** Not every score ends at 1. */
export const fitSlider = (best) => (slider.max = Math.max(1, Math.ceil(best)));

export function startControls() {
  let continues = false; // all that the slider does in one go is one step
  slider.addEventListener("input", () => {
    showThreshold(slider.valueAsNumber);
    clearTimeout(pause);
    pause = setTimeout(() => {
      pause = null;
      change({ threshold: slider.valueAsNumber }, { continues });
      continues = true;
    }, SLIDER_PAUSE_MS);
  });
  for (const event of ["step", "popstate"]) addEventListener(event, () => (continues = false));
  menu.addEventListener("change", () => change({ score: menu.value, measure: null, divisor: null, threshold: 0 }));
  byId("copy-link").addEventListener("click", () => copy(location.href, "Link"));
  byId("copy-sparql").addEventListener("click", () => copy(asSparql(copied), "SPARQL"));
}
