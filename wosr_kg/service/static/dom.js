// Building elements. Data only ever becomes text, never markup.

export const byId = (id) => document.getElementById(id);

/** Keys that start with "on" are listeners, those with "--" are CSS variables, and the rest attributes. */
export function element(tag, properties = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) node.style.setProperty(name, value);
    else if (value !== null && value !== undefined) node.setAttribute(name, value);
  }
  return fill(node, ...children);
}

/** Replace what a node holds. Children that are false are left out. */
export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return node;
}

const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/u;

/** By most of its words: dir="auto" goes by the first letter, which may be that of "DNA" in an Arabic label. */
export function direction(text) {
  const words = text.match(/\p{L}+/gu) ?? [];
  return words.length && 2 * words.filter((word) => RIGHT_TO_LEFT.test(word)).length >= words.length ? "rtl" : "ltr";
}

/** An element for text from the data, which reads in its own direction. */
export const worded = (tag, properties, text, ...children) =>
  element(tag, { dir: direction(text), ...properties }, children.length ? children : text);

export const button = (text, onclick, properties = {}) => element("button", { onclick, ...properties }, text);

/** A link for an http(s) IRI, and plain text for any other. */
export function linked(iri) {
  return /^https?:\/\//i.test(iri)
    ? element("a", { href: iri, target: "_blank", rel: "noopener noreferrer", "data-key": `link ${iri}` }, iri)
    : element("span", {}, iri);
}

export const number = (count) => count.toLocaleString("en");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

let toastTimer;
export function toast(text) {
  byId("toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").textContent = ""), 4000);
}
