"""The routes of the JSON API."""

from dataclasses import asdict
from functools import partial
from typing import Any

from fastapi import APIRouter, Request, Response
from prometheus_client import generate_latest

from wosr_kg.api.browser import scores_taking
from wosr_kg.api.models import CHOICES
from wosr_kg.errors import LimitError, UnknownConceptError, UnknownResourceError
from wosr_kg.records import Lub
from wosr_kg.service import schemas, searching
from wosr_kg.service.query_strings import get_route
from wosr_kg.service.replies import PROBLEM, Reply, problem_for
from wosr_kg.service.served_index import ServedIndex
from wosr_kg.service.state import response, service_of

_PROBLEM = {
    "description": "Problem details.",
    "content": {PROBLEM: {"schema": schemas.Problem.model_json_schema()}},
}
_MALFORMED = {
    "description": "Problem details; or plain text, for a URL too long for the HTTP parser.",
    "content": {PROBLEM: {"schema": schemas.Problem.model_json_schema()}, "text/plain": {}},
}
router = APIRouter(responses={"400": _MALFORMED, "4XX": _PROBLEM, "503": _PROBLEM})

_LIGHT_TEXT = 2000  # characters
_HEALTH = {
    "up": "the sources could be read at the last check",
    "down": "the store is unreachable or locked, so answers come from the last index",
    "unreadable": "the sources cannot be indexed, so answers come from the last index; see the log",
}


@get_route(router, "/api/search", schemas.Search, schemas.Results)
async def search(request: Request, asked: schemas.Search) -> Response:
    """Rank resources, as `wosr search --format json` does."""
    service, options = service_of(request), asked.as_request()
    served = service.served
    job = partial(searching.search, options, asked.explain, service.config.limits)
    return await service.answer(job, served, light=searching.is_light(served, options))


@router.post("/api/search", response_model=schemas.Results)
async def search_by_post(request: Request, asked: schemas.PostedSearch) -> Response:
    """The same, for a request that is too long for a URL."""
    return await search(request, asked)


@router.post("/api/match", response_model=schemas.Answers)
async def match(request: Request, batch: schemas.Batch) -> Response:
    """Answer many requests from one index. A bad request gets an error of its own."""
    service = service_of(request)
    limits = service.config.limits
    if len(batch.requests) > limits.batch:
        raise LimitError(f"a batch takes at most {limits.batch:,} requests, not {len(batch.requests):,}")
    requests = [(one.request or str(n), one.as_request()) for n, one in enumerate(batch.requests, 1)]
    return await service.answer(
        partial(searching.match, requests, batch.as_request(), batch.explain, limits), service.served
    )


@get_route(router, "/api/lub", schemas.Pair, Lub)
async def lub(request: Request, pair: schemas.Pair) -> Response:
    """The least upper bound of two concepts, and their similarity."""
    service = service_of(request)
    served, job = service.served, partial(searching.lub, pair.concept[0], pair.concept[1], pair.measure)
    return await service.answer(job, served, light=all(map(served.knows, pair.concept)))


@get_route(router, "/api/suggest", schemas.Typed, schemas.Suggestions)
async def suggest(request: Request, typed: schemas.Typed) -> Response:
    """Concepts for the start of a label or synonym."""
    served = service_of(request).served
    results = served.browser.suggest(typed.text, typed.limit)
    return response(_dated({"results": results}, served), served)


@get_route(router, "/api/lookup", schemas.Names, schemas.Candidates)
async def lookup(request: Request, asked: schemas.Names) -> Response:
    """The concepts that a name may mean, each with its chance of being right, as `wosr lookup` gives them."""
    service = service_of(request)
    return await service.answer(
        partial(_lookup, asked.name, asked.top), service.served, light=len(asked.name) == 1
    )


@get_route(router, "/api/mentions", schemas.Text, schemas.Mentions)
async def mentions(request: Request, asked: schemas.Text) -> Response:
    """The concepts that a text mentions, with their places in it and whether they are negated."""
    service = service_of(request)
    return await service.answer(
        partial(_mentions, asked.text), service.served, light=len(asked.text) <= _LIGHT_TEXT
    )


@router.post("/api/mentions", response_model=schemas.Mentions)
async def mentions_by_post(request: Request, asked: schemas.Text) -> Response:
    """The same, for a text that is too long for a URL."""
    return await mentions(request, asked)


@get_route(router, "/api/concept", schemas.ConceptPage, schemas.Concept)
async def concept(request: Request, page: schemas.ConceptPage) -> Response:
    """A concept with its weight, synonyms, parents and children."""
    service = service_of(request)
    served, job = service.served, partial(_concept, page.concept, page.offset, page.limit)
    return await service.answer(job, served, light=not page.concept or served.knows(page.concept))


@get_route(router, "/api/resource", schemas.ResourceName, schemas.Resource)
async def resource(request: Request, named: schemas.ResourceName) -> Response:
    """A resource's annotations."""
    service = service_of(request)
    return await service.answer(partial(_resource, named.resource), service.served)


@router.get("/api/about", response_model=schemas.About)
async def about(request: Request) -> Response:
    """What the index holds, and what may be asked of it."""
    service = service_of(request)
    index = (served := service.served).index
    described = {
        "version": request.app.version,
        "concepts": len(index.concepts) - 1,  # without the top
        "resources": len(index.resources),
        "annotations": served.browser.annotation_count,
        "weights": index.weights,
        "score": index.settings.scoring().choices[0],
        "scores": list(CHOICES["score"]),
        "scores_taking": {"importance": scores_taking("importance"), "absent": scores_taking("absent")},
        "limits": asdict(service.config.limits),
        "examples": served.browser.examples(),
        "example_resource": index.resources[0],
        "notices": index.notices,
    }
    return response(_dated(described, served), served)


@router.get("/api/health", response_model=schemas.Health)
async def health(request: Request) -> Response:
    """Whether the index is fresh. The status is 200 even if not, since the service still answers."""
    refresher = service_of(request).refresher
    served, source = refresher.served, refresher.source
    described = {
        "status": "ok" if source == "up" else "degraded",
        "source": source,
        "detail": _HEALTH[source],
        "refreshing": refresher.refreshing,
        "checked_at": refresher.checked_at,
    }
    return response(_dated(described, served), served)


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def metrics(request: Request) -> Response:
    """Metrics in Prometheus's text format."""
    text = generate_latest(request.app.state.registry)
    return response(Reply(text, "text/plain; version=0.0.4"), service_of(request).served)


def _dated(described: dict[str, Any], served: ServedIndex) -> Reply:
    return Reply.of(described | {"as_of": served.index.as_of})


def _lookup(names: list[str], top: int, served: ServedIndex) -> Reply:
    return _dated({"results": served.index.lookup(names, top=top)}, served)


def _mentions(text: str, served: ServedIndex) -> Reply:
    return _dated({"mentions": served.index.mentions(text)}, served)


def _concept(name: str | None, offset: int, limit: int, served: ServedIndex) -> Reply:
    try:
        return _dated(served.browser.concept(name, offset, limit), served)
    except UnknownConceptError as error:
        return problem_for(error, 404)


def _resource(name: str, served: ServedIndex) -> Reply:
    try:
        return _dated(served.browser.resource(name), served)
    except UnknownResourceError as error:
        return problem_for(error, 404)
