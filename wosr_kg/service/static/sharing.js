// The request as SPARQL, and the clipboard.

import { byId, toast } from "./dom.js";

// A name that is no IRI goes as a string, which the service resolves as it does here.
const term = (value) => (/^(https?|urn):[^\s<>"{}|^`\\]+$/.test(value) ? `<${value}>` : JSON.stringify(value));

export function asSparql(request) {
  const inputs = Object.entries(request)
    .map(([name, value]) => [name, [value].flat()])
    .filter(([, values]) => values.length)
    .map(([name, values]) => `       wosr:${name} ${values.map(term).join(", ")} ;`);
  return [
    "PREFIX wosr: <https://w3id.org/wosr#>",
    "SELECT ?rank ?resource ?score WHERE {",
    `  SERVICE <${new URL("sparql", location.href)}> {`,
    "    [] a wosr:Search ;",
    ...inputs,
    "       wosr:result [ wosr:rank ?rank ; wosr:resource ?resource ; wosr:score ?score ] .",
    "  }",
    "}",
    "ORDER BY ?rank",
    "",
  ].join("\n");
}

export async function copy(text, what) {
  try {
    await navigator.clipboard.writeText(text);
    toast(`${what} copied`);
  } catch {
    // Browsers keep the clipboard from pages that are neither local nor https.
    const area = byId("copy-by-hand").querySelector("textarea");
    area.value = text;
    byId("copy-by-hand").showModal();
    area.select();
  }
}
