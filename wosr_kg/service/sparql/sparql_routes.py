"""The SPARQL 1.1 Protocol: a query by GET, form POST or direct POST, and a service description."""

import re
from functools import partial

from fastapi import APIRouter, Request, Response

from wosr_kg.service.replies import RequestError
from wosr_kg.service.sparql.answering import READ_ONLY, answer, describe
from wosr_kg.service.state import FORM, media_type, parameters, service_of

router = APIRouter(include_in_schema=False)  # the service description is its contract

_DIRECT = "application/sparql-query"


@router.api_route("/sparql", methods=["GET", "POST"])
async def sparql(request: Request) -> Response:
    service, given = service_of(request), await parameters(request)
    if "update" in given or media_type(request) == "application/sparql-update":
        raise RequestError(403, READ_ONLY)
    if "default-graph-uri" in given or "named-graph-uri" in given:
        raise RequestError(400, "this endpoint has one graph, its index; a request cannot name others")
    queries = given.get("query", [])
    if request.method == "POST" and media_type(request) != FORM:
        if media_type(request) != _DIRECT:
            raise RequestError(415, f"post a query as {_DIRECT}, or as a form")
        try:
            queries = [*queries, (await request.body()).decode("utf-8-sig")]
        except UnicodeDecodeError:
            raise RequestError(400, "the query is not in UTF-8") from None

    accepted = _accepted(request.headers.get("accept") or "*/*")
    url = str(request.url.replace(query=""))
    if len(queries) == 1:
        job = partial(answer, queries[0], url, accepted, service.config.limits)
    elif not queries and request.method == "GET":
        job = partial(describe, url, accepted)
    else:
        raise RequestError(400, "give exactly one query")
    response = await service.answer(job, service.served)
    response.headers["Vary"] = "Accept"
    return response


def _accepted(header: str) -> dict[str, float]:
    """The quality of each media range."""
    ranges = (part.lower().partition(";") for part in header.split(","))
    found = ((kind.strip(), re.search(r"\bq=(\d?\.?\d+)", rest)) for kind, _, rest in ranges)
    return {kind: float(quality[1]) if quality else 1.0 for kind, quality in found}
