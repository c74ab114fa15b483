// Comunica's engine over a store in memory, behind a few lines of HTTP.
// Arguments: PORT, and a folder whose node_modules holds @comunica/query-sparql and rdf-stores.

import { createServer } from "node:http";
import { createRequire } from "node:module";
import { text } from "node:stream/consumers";

const [port, packages] = process.argv.slice(2);
const require = createRequire(`${packages}/`);
const engine = new (require("@comunica/query-sparql").QueryEngine)();
const store = require("rdf-stores").RdfStore.createDefault();

async function answer(request) {
  const body = await text(request);
  const direct = request.headers["content-type"]?.match(/^application\/sparql-/);
  const form = new URLSearchParams(direct ? "" : body);
  const result = await engine.query(direct ? body : (form.get("query") ?? form.get("update")), { sources: [store] });
  if (result.resultType === "void") return result.execute().then(() => ["text/plain", "done"]);
  const type = request.headers.accept?.includes("text/csv") ? "text/csv" : "application/sparql-results+json";
  return [type, await text((await engine.resultToString(result, type)).data)];
}

createServer(async (request, response) => {
  try {
    const [type, body] = await answer(request);
    response.writeHead(200, { "Content-Type": type }).end(body);
  } catch (error) {
    response.writeHead(400, { "Content-Type": "text/plain" }).end(String(error));
  }
}).listen(Number(port), "127.0.0.1");
