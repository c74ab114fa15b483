"""The Reconciliation Service API 0.2, by which OpenRefine maps a column of words to concepts."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from rapidfuzz import fuzz

from wosr_kg.names.lexicon import fold
from wosr_kg.records import MAX_NAME_LENGTH, listed
from wosr_kg.service.guard import TOKEN_PARAMETER
from wosr_kg.service.replies import Reply, RequestError
from wosr_kg.service.served_index import ServedIndex
from wosr_kg.service.state import parameters, response, service_of
from wosr_kg.vocabulary import SKOS, WOSR

router = APIRouter(include_in_schema=False)  # its contract is the specification's own schemas

_ANY_CONCEPT = {"id": SKOS + "Concept", "name": "Concept"}
_PAGE = 10
_CANDIDATES = 100


class Cell(BaseModel):
    """One query. Concepts have no properties to match, so any that are given are passed over."""

    query: str = Field("", max_length=MAX_NAME_LENGTH)
    type: str | list[str] | None = None  # concepts to stay at or below
    type_strict: Literal["any", "should", "all"] = "any"
    limit: float = Field(5, ge=0, allow_inf_nan=False)


_CELLS = TypeAdapter(dict[str, Cell])


@router.api_route("/reconcile", methods=["GET", "POST"])
async def reconcile(request: Request) -> Response:
    service, given = service_of(request), await parameters(request)
    if "queries" not in given:
        if request.method == "POST" or "extend" in given:
            raise RequestError(400, "send a form with the field 'queries'")
        return response(Reply.of(_manifest(request)), service.served)
    try:
        cells = _CELLS.validate_json(given["queries"][0])
    except ValidationError as error:
        fault = error.errors()[0]
        raise RequestError(400, f"{'.'.join(map(str, ['queries', *fault['loc']]))}: {fault['msg']}") from None
    if len(cells) > (most := service.config.limits.batch):
        raise RequestError(413, f"a batch takes at most {most:,} queries, not {len(cells):,}")
    return await service.answer(partial(_reconciled, cells), service.served)


@router.get("/reconcile/suggest/entity")
@router.get("/reconcile/suggest/type")
async def suggest(
    request: Request, prefix: str = Query("", max_length=500), cursor: int = Query(0, ge=0, le=_CANDIDATES)
) -> Response:
    served = service_of(request).served
    found = served.suggester.suggest(prefix, cursor + _PAGE)[cursor:]
    return response(Reply.of({"result": [_entity(concept, served) for concept, _ in found]}), served)


def _manifest(request: Request) -> dict[str, Any]:
    base, token = str(request.base_url), request.scope.get(TOKEN_PARAMETER)
    access = "?" + urlencode({TOKEN_PARAMETER: token}) if token else ""
    manifest = {
        "versions": ["0.2"],
        "name": "wosr concepts",
        "serviceVersion": request.app.version,
        "identifierSpace": "urn:ietf:rfc:3987",  # identifiers are whole IRIs
        "schemaSpace": WOSR,
        "defaultTypes": [_ANY_CONCEPT],
        "view": {"url": base + "?concept={{id}}"},
        "suggest": {
            kind: {"service_url": base + "reconcile", "service_path": f"/suggest/{kind}{access}"}
            for kind in ("entity", "type")
        },
    }
    if service_of(request).config.token:
        manifest["authentication"] = {"type": "apiKey", "in": "query", "name": TOKEN_PARAMETER}
    return manifest


def _reconciled(cells: Mapping[str, Cell], served: ServedIndex) -> Reply:
    return Reply.of({key: {"result": _candidates(cell, served)} for key, cell in cells.items()})


def _candidates(cell: Cell, served: ServedIndex) -> list[dict[str, Any]]:
    """Only a name that stands for one concept is a match. The others are scored by their spelling."""
    suggester, lexicon, text = served.suggester, served.index.snapshot.lexicon, cell.query
    bounds = served.index.numbers.concepts(set(listed(cell.type or ())) - {_ANY_CONCEPT["id"]})
    names = dict(suggester.suggest(text, _CANDIDATES))
    if not names and text.strip():
        names = {concept: label for label in lexicon.nearest(text) for concept in suggester.named(label)}
    if bounds:
        holds = all if cell.type_strict == "all" else any
        below = served.browser.is_at_or_below
        names = {one: name for one, name in names.items() if holds(below(one, bound) for bound in bounds)}
    exact = names.keys() & suggester.named(text)
    scores = {
        concept: 100.0 if concept in exact else min(round(fuzz.ratio(fold(text), fold(name)), 1), 99.0)
        for concept, name in names.items()
    }
    return [
        _entity(concept, served)
        | {"score": scores[concept], "match": exact == {concept}, "type": [_ANY_CONCEPT]}
        for concept in sorted(scores, key=lambda concept: -scores[concept])[: int(cell.limit)]
    ]


def _entity(concept: int, served: ServedIndex) -> dict[str, Any]:
    placed = served.browser.placed(concept)
    under = {"description": f"under {placed['under']}"} if placed["under"] else {}
    return {"id": placed["iri"], "name": placed["label"]} | under
