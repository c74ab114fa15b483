// Wires the parts together: at each step, show the request and search.

import { get, latestOnly, post } from "./api.js";
import { showChips } from "./chips.js";
import { fitSlider, showControls, startControls } from "./controls.js";
import { byId, fill } from "./dom.js";
import { showAbout, watchFreshness } from "./freshness.js";
import { emptiness, note, problem, unusedParts, welcome } from "./messages.js";
import { forgetLabels, noticeText, resolveNames } from "./names.js";
import { arrive, openKeys, savedNotes, savedPlace, steadily } from "./place.js";
import { current, faultsOfLink, searchFor } from "./request.js";
import { clearResults, forgetAnnotations, showResults } from "./results.js";
import { readLinkedText } from "./sentence.js";
import { startSuggesting } from "./suggest.js";
import { loadTree, markChosen, startTree } from "./tree.js";

const nextSignal = latestOnly();
let about = null;

/** All that the page knows of the data is read again together, so that it never mixes two readings. */
async function loadData(signal) {
  const hadData = about !== null;
  about = await get("api/about", {}, signal);
  if (hadData) forgetLabels();
  forgetAnnotations();
  showAbout(about);
  loadTree();
}

function showRequest() {
  const request = current();
  const search = searchFor(request, about);
  steadily(() => {
    showChips(request, search);
    showControls(request, search, about);
  });
  markChosen();
  return [request, search];
}

/** Gives the messages to show, and a function that draws the hits if there are any. It adds to `notes`. */
async function outcome(step, notes, signal) {
  notes.push(...faultsOfLink());
  if (!about || step.update) await loadData(signal);
  notes.push(...(await readLinkedText(signal)), ...(await resolveNames(signal)));
  const [request, search] = showRequest();
  if (!search) return { messages: welcome(request, about.examples) };

  const most = about.limits.top;
  const answer = await post("api/search", { ...search, top: Math.min(search.top + 1, most) }, signal);
  if (answer.as_of !== about.as_of && !step.update) return outcome({ ...step, update: true }, notes, signal);
  const ofData = about.notices.map(noticeText);
  const ofRequest = answer.notices.map(noticeText).filter((text) => !ofData.includes(text));
  const messages = [ofRequest.map(note), unusedParts(request, search, about)];
  if (!answer.results.length) return { messages: [messages, await emptiness(search, signal)] };
  if (!search.offset) fitSlider(answer.results[0].score);
  return { messages, drawHits: () => showResults(answer, search, most, { open: step.place?.open, ...step }) };
}

async function show(step) {
  const signal = nextSignal();
  const notes = [...(step.notes ?? savedNotes())];
  byId("results").ariaBusy = true;
  const { messages, drawHits = clearResults } = await outcome(step, notes, signal).catch(async (error) => {
    if (signal.aborted) return {};
    if (about) showRequest();
    return { messages: await problem(error, () => show(step)) };
  });
  if (signal.aborted) return;
  steadily(() => {
    fill(byId("message"), [...new Set(notes)].map(note), messages);
    drawHits();
  });
  byId("results").ariaBusy = false;
  arrive(step.place, notes);
  if (step.focus === "#status") scrollTo(0, 0);
  if (step.focus && !byId("typed").value) document.querySelector(step.focus)?.focus();
}

startSuggesting();
startControls();
startTree();
watchFreshness(() => show({ update: true, open: openKeys() }));
addEventListener("step", ({ detail }) => show(detail));
addEventListener("popstate", () => show({ place: savedPlace() }));
if (!savedPlace()) byId("typed").focus();
show({ place: savedPlace() });
