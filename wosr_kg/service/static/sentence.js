// From a sentence to chips, and what was understood of it.

import { post } from "./api.js";
import { element, worded } from "./dom.js";
import { remember } from "./names.js";
import { change, current, restate, roleOf } from "./request.js";

export const mentionsIn = async (text, signal) =>
  (await post("api/mentions", { text }, signal)).mentions.filter(({ nested }) => !nested);

export const mentionText = ({ label, negated }) => (negated ? `not ${label}` : label);

/** The text with its mentions marked. Two may share words, as in "small hands and feet". */
function understood(text, mentions) {
  const letters = [...text]; // the service counts code points
  const cuts = [...new Set([0, ...mentions.flatMap(({ start, end }) => [start, end]), letters.length])].sort(
    (a, b) => a - b,
  );
  const pieces = cuts.slice(1).map((end, place) => {
    const piece = letters.slice(cuts[place], end).join("");
    const here = mentions.filter((mention) => mention.start < end && end <= mention.end);
    const properties = {
      class: here.every(({ negated }) => negated) ? "negated" : null,
      title: here.map(mentionText).join(", "),
    };
    return here.length ? element("mark", properties, piece) : piece;
  });
  return element(
    "div",
    { class: "understood" },
    element("h2", {}, "Understood from your text"),
    worded("p", {}, text, pieces),
  );
}

/** The request with the concepts of a text. A negated one is ruled out, and one that has a role keeps it. */
function withMentions(request, mentions) {
  for (const { concept, label, negated } of mentions) {
    const isContradicted = mentions.some((other) => other.concept === concept && other.negated !== negated);
    remember(concept, label);
    if (!isContradicted && !roleOf(concept, request)) request[negated ? "absent" : "concept"].push(concept);
  }
  return { ...request, offset: 0 };
}

export const addMentions = (text, mentions) =>
  change(withMentions(current(), mentions), { notes: [understood(text, mentions)] });

/** A link may hold a text, as the API's own URLs do. Gives the notes to show. */
export async function readLinkedText(signal) {
  const text = new URLSearchParams(location.search).get("text");
  if (!text) return [];
  const mentions = await mentionsIn(text, signal);
  restate(withMentions(current(), mentions));
  return [understood(text, mentions)];
}
