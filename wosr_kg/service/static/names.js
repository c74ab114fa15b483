// What the names in a request stand for, so that the page shows labels and holds each concept once.

import { get } from "./api.js";
import { number } from "./dom.js";
import { ROLES, current, joined, nameOf, restate, roleOf, split } from "./request.js";

const labels = new Map(); // by IRI

export const remember = (iri, label) => labels.set(iri, label);
export const forgetLabels = () => labels.clear();
export const labelOf = (name) => labels.get(name) ?? name;

/** A message of the service, with labels in the place of IRIs. */
export const withLabels = (text) =>
  text.replace(/[a-z][\w+.-]*:[^\s"<>]+/gi, (word) => {
    const iri = [word, word.replace(/['.,;:)]+$/, "")].find((each) => labels.has(each));
    return iri ? labels.get(iri) + word.slice(iri.length) : word;
  });

export const noticeText = ({ message, count, examples }) =>
  examples.length
    ? `${message}: ${examples.join(", ")}${count > examples.length ? `, and ${number(count - examples.length)} more` : ""}`
    : message;

/** The IRI for a name, or null if there is none. */
async function iriOf(part, name, notes, signal) {
  if (labels.has(name)) return name;
  try {
    const found = await (part === "like"
      ? get("api/resource", { resource: name }, signal)
      : get("api/concept", { concept: name, limit: 0 }, signal));
    remember(found.iri, found.label ?? found.resource);
    notes.push(...(found.notices ?? []).map(noticeText));
    return found.iri;
  } catch (error) {
    if (error.problem) return null; // the search says what is wrong with it
    throw error;
  }
}

async function entryFor(part, entry, notes, signal) {
  const { name, importance } = split(entry);
  const iri = part === "concept" && name !== entry && (await iriOf(part, name, notes, signal));
  return iri ? joined(iri, importance) : ((await iriOf(part, entry, notes, signal)) ?? entry);
}

/** OpenRefine links to #view=IRI, with the IRI encoded or as it is. */
async function viewed(signal) {
  const given = location.hash.slice("#view=".length);
  const decoded = (decode) =>
    given.replace(/(%[\da-f]{2})+/gi, (code) => decode(new URLSearchParams(`=${code}`).get(""), code));
  const spellings = [given, decoded((text, code) => (/^[\0-\x7f]/.test(text) ? code : text)), decoded((text) => text)];
  for (const name of new Set(spellings)) if (await iriOf("concept", name, [], signal)) return name;
  return spellings.at(-1);
}

/** Put IRIs in the place of the URL's other names. Gives a sentence for each thing that this changed. */
export async function resolveNames(signal) {
  if (location.hash.startsWith("#view=")) restate({ concept: [await viewed(signal)] });
  const request = current();
  const notes = [];
  const parts = [...Object.keys(ROLES), "like"];
  const lists = await Promise.all(
    parts.map((part) => Promise.all(request[part].map((entry) => entryFor(part, entry, notes, signal)))),
  );
  signal.throwIfAborted();
  const resolved = Object.fromEntries(parts.map((part) => [part, []]));
  for (const [place, part] of parts.entries()) {
    for (const entry of lists[place]) {
      const role = part === "like" ? null : roleOf(nameOf(entry), resolved);
      const isNew = !resolved[part].map(nameOf).includes(nameOf(entry));
      if (isNew && (!role || (role === "concept" && part === "require"))) resolved[part].push(entry);
      else if (isNew)
        notes.push(
          `${labelOf(entry)} cannot be both “${ROLES[role]}” and “${ROLES[part]}”, so it stays “${ROLES[role]}”.`,
        );
    }
  }
  restate(resolved);
  return notes;
}
