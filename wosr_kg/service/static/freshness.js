// What the page says of its data: how much there is, when it was read, and whether the service has newer.

import { get } from "./api.js";
import { button, byId, counted, element, fill } from "./dom.js";
import { noticeText } from "./names.js";
import { steadily } from "./place.js";

const HEALTH_EVERY_MS = 5000;
const TROUBLES = {
  down: "The store cannot be reached, so old answers are being served",
  unreadable: "The source is unreadable, so old answers are being served",
  unreachable: "The service cannot be reached, so this page shows old answers",
};
let shownAsOf = null;
let latestAsOf = null;
let source = "up";
let drawn = null;
let update;

const timeText = (asOf) => new Date(asOf).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });

function draw() {
  const state = JSON.stringify([shownAsOf, latestAsOf > shownAsOf, source]);
  if (!shownAsOf || state === drawn) return;
  drawn = state;
  byId("freshness").textContent = `as of ${timeText(shownAsOf)}`;
  byId("freshness").classList.toggle("degraded", source !== "up");
  const trouble =
    source !== "up" && element("p", { class: "problem" }, `${TROUBLES[source]}, from ${timeText(shownAsOf)}.`);
  const newer =
    latestAsOf > shownAsOf &&
    element("p", { class: "notice" }, "The data has changed since this was shown.", button("Update", update));
  steadily(() => fill(byId("staleness"), trouble, newer));
}

export function showAbout(about) {
  const notices = about.notices.map((notice) => element("li", {}, noticeText(notice)));
  byId("about").textContent = `${counted(about.resources, "resource")} · ${counted(about.concepts, "concept")}`;
  byId("notices").hidden = !notices.length;
  fill(
    byId("notices"),
    element("summary", {}, `${counted(notices.length, "notice")} about the data`),
    element("ul", {}, notices),
  );
  shownAsOf = latestAsOf = about.as_of;
  draw();
}

/** `onUpdate` is called when the user asks for the newer data. */
export function watchFreshness(onUpdate) {
  const check = async () => {
    if (!document.hidden)
      source = await get("api/health").then(
        (health) => health.source,
        () => "unreachable",
      );
    draw();
    setTimeout(check, HEALTH_EVERY_MS);
  };
  update = onUpdate;
  addEventListener("dated", ({ detail }) => {
    if (!(latestAsOf > detail)) latestAsOf = detail;
    if (source === "unreachable") source = "up";
    draw();
  });
  check();
}
