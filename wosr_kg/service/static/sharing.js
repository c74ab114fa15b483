// The request as SPARQL, and the clipboard.

import { token } from "./api.js";
import { byId, toast } from "./dom.js";

// A name that is no IRI goes as a string, which the service resolves as it does here.
const term = (value) =>
  /^(https?:|urn:|\w+:\/\/)[^\s<>"{}|^`\\]+$/.test(value) ? `<${value}>` : JSON.stringify(value);

/** `search` is what the page sent for the hits that it shows. */
export function asSparql(search) {
  const inputs = Object.entries(search).map(
    ([name, value]) => `       wosr:${name} ${[value].flat().map(term).join(", ")} ;`,
  );
  return [
    ...(token() ? ["# Put the service's token in the place of YOUR_TOKEN."] : []),
    "PREFIX wosr: <https://w3id.org/wosr#>",
    "SELECT ?rank (COALESCE(?identifier, ?iri) AS ?resource) ?score WHERE {",
    `  SERVICE <${new URL(token() ? "sparql?access_token=YOUR_TOKEN" : "sparql", location.href)}> {`,
    "    [] a wosr:Search ;",
    ...inputs,
    "       wosr:result [ wosr:rank ?rank ; wosr:resource ?iri ; wosr:score ?score ] .",
    "    OPTIONAL { ?iri wosr:identifier ?identifier }",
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
