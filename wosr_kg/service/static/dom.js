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
  node.append(...children.flat().filter(Boolean));
  return node;
}

/** A link for an http(s) IRI, and plain text for any other. */
export function linked(iri) {
  return /^https?:\/\//i.test(iri)
    ? element("a", { href: iri, target: "_blank", rel: "noopener noreferrer" }, iri)
    : element("span", {}, iri);
}

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const weightText = (weight) =>
  weight >= 0.001 ? String(Number(weight.toPrecision(weight < 0.1 ? 2 : 3))) : weight.toExponential(0);

let toastTimer;
export function toast(text) {
  byId("toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").textContent = ""), 2500);
}
