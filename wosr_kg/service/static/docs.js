// The API page: each route of the OpenAPI document, with an example on this service's own data that can be sent.

import { failure, get, send, token } from "./api.js";
import { button, byId, element, fill } from "./dom.js";

const address = (path) => new URL(token() ? `${path}?access_token=YOUR_TOKEN` : path, location.href).href;

/** An example to edit, and the answer to it. `ask` sends the example's text. */
function trial(name, example, ask) {
  const field = element(
    "textarea",
    { "aria-label": name, spellcheck: false, rows: example.split("\n").length },
    example,
  );
  const answer = element("pre", { role: "status", tabindex: 0 });
  const run = async () => {
    try {
      const { response, text } = await ask(field.value);
      const isJson = response.headers.get("Content-Type")?.includes("json");
      answer.textContent = `HTTP ${response.status}\n${isJson ? JSON.stringify(JSON.parse(text), null, 2) : text}`;
    } catch (error) {
      answer.textContent = error.message;
    }
  };
  return element("div", { class: "trial" }, field, button("Send", run, { "aria-label": `Send ${name}` }), answer);
}

const posting = (path, headers) => (body) => send(path, { method: "POST", headers, body });

function typeText(schema) {
  if (schema.enum) return schema.enum.filter(Boolean).join(", ");
  if (schema.anyOf)
    return schema.anyOf
      .filter(({ type }) => type !== "null")
      .map(typeText)
      .join(" or ");
  return schema.type === "array" ? `list of ${typeText(schema.items)}s` : (schema.const ?? [schema.type].flat()[0] ?? "object");
}

function route(path, method, operation, contract, example = {}) {
  const body = operation.requestBody?.content["application/json"].schema.$ref.split("/").at(-1);
  const fields = body
    ? Object.entries(contract.components.schemas[body].properties)
    : (operation.parameters ?? []).map(({ name, schema }) => [name, schema]);
  const rows = fields.map(([name, schema]) => [
    element("dt", {}, element("code", {}, name)),
    element("dd", {}, schema.description, " ", element("small", {}, typeText(schema))),
  ]);
  const name = `${method.toUpperCase()} ${path}`;
  const query = new URLSearchParams(
    Object.entries(example).flatMap(([key, value]) => [value].flat().map((each) => [key, each])),
  );
  const tried = body
    ? trial(name, JSON.stringify(example, null, 2), posting(`.${path}`, { "Content-Type": "application/json" }))
    : trial(name, query.size ? `${path}?${query}` : path, (text) => send(`.${text.trim()}`));
  const described = operation.description
    .split("`")
    .map((text, place) => (place % 2 ? element("code", {}, text) : text));
  const summary = element("summary", {}, element("code", {}, name), element("span", {}, described));
  return element("details", { class: "route" }, summary, element("dl", {}, rows), tried);
}

async function show() {
  const [contract, about] = await Promise.all([get("openapi.json"), get("api/about")]);
  const [concepts] = about.examples;
  const [iris, labels] = ["iri", "label"].map((part) => concepts.map((concept) => concept[part]));
  const top = Math.min(3, about.limits.top);
  const examples = {
    "/api/search": { concept: labels, top },
    "/api/match": { requests: [{ request: "first", concept: labels }], top },
    "/api/lub": { concept: [labels[0], labels.at(-1)] },
    "/api/suggest": { text: labels[0].slice(0, 3) },
    "/api/lookup": { name: labels[0] },
    "/api/mentions": { text: `${labels.join(" and ")}.` },
    "/api/concept": { concept: labels[0], limit: 3 },
    "/api/resource": { resource: about.example_resource },
  };
  const paths = { ...contract.paths, "/openapi.json": { get: { description: "This contract, as OpenAPI." } } };
  const routes = Object.entries(paths).map(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => route(path, method, operation, contract, examples[path])),
  );
  const query = [
    "PREFIX wosr: <https://w3id.org/wosr#>",
    "SELECT ?rank ?resource ?score WHERE {",
    `  [] a wosr:Search ; wosr:top ${top} ;`,
    ...iris.map((iri) => `     wosr:concept <${iri}> ;`),
    "     wosr:result [ wosr:rank ?rank ; wosr:resource ?resource ; wosr:score ?score ]",
    "} ORDER BY ?rank",
  ];
  const sparql = posting("sparql", { "Content-Type": "application/sparql-query", Accept: "text/csv, */*;q=0.5" });
  const reconcile = (queries) => posting("reconcile")(new URLSearchParams({ queries }));
  fill(
    byId("message"),
    token() &&
      element(
        "p",
        { class: "notice" },
        "Every request needs the header “Authorization: Bearer YOUR_TOKEN”, or access_token in its URL.",
      ),
  );
  fill(byId("routes"), routes);
  fill(byId("sparql-trial"), trial("the SPARQL query", query.join("\n"), sparql));
  fill(byId("reconcile-trial"), trial("the batch of names", JSON.stringify({ q0: { query: labels[0] } }), reconcile));
  for (const path of ["sparql", "reconcile"]) fill(byId(`${path}-url`), address(path));
  byId(location.hash.slice(1))?.scrollIntoView();
}

const start = () => show().catch((error) => fill(byId("message"), failure(error, start)));
start();
