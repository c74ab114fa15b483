"""The Reconciliation Service API 0.2, by which OpenRefine maps a column of words to concepts."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from wosr_kg.arguments import listed
from wosr_kg.request import MAX_NAME_LENGTH
from wosr_kg.service.guard import TOKEN_PARAMETER
from wosr_kg.service.replies import Reply, RequestError
from wosr_kg.service.served_index import ServedIndex
from wosr_kg.service.state import parameters, response, service_of
from wosr_kg.vocabulary import SKOS, WOSR

router = APIRouter(include_in_schema=False)  # its contract is the specification's own schemas

_ANY_CONCEPT = {"id": SKOS + "Concept", "name": "Concept"}
_PAGE = 10
_CANDIDATES = 100
_LIGHT_CELL = 100  # the cost of a look-up, counted in characters of its name


class Cell(BaseModel):
    """One query. Concepts have no properties to match, so any that are given are passed over."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    query: str = ""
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
    light = sum(_LIGHT_CELL + len(cell.query) for cell in cells.values()) <= 3 * _LIGHT_CELL
    return await service.answer(partial(_reconciled, cells), service.served, light=light)


@router.get("/reconcile/suggest/entity")
@router.get("/reconcile/suggest/type")
async def suggest(
    request: Request, prefix: str = "", cursor: int = Query(0, ge=0, le=_CANDIDATES)
) -> Response:
    served = service_of(request).served
    found = served.browser.suggest(prefix[:500], cursor + _PAGE)[cursor:]
    return response(Reply.of({"result": list(map(_entity, found))}), served)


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
        "view": {"url": base + "#view={{id}}"},  # clients may put the IRI in as it is, with its own # or &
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
    """A cell that cannot be a name has no candidates, and does not fail its batch."""
    if len(cell.query) > MAX_NAME_LENGTH:
        return []
    bounds = [name for name in listed(cell.type or ()) if name != _ANY_CONCEPT["id"]]
    limit, below_all = int(min(cell.limit, _CANDIDATES)), cell.type_strict == "all"
    return [
        _entity(found)
        | {"score": round(100 * found["score"], 1), "match": found["certain"], "type": [_ANY_CONCEPT]}
        for found in served.browser.candidates(cell.query, limit, bounds, below_all=below_all)
    ]


def _entity(found: Mapping[str, Any]) -> dict[str, Any]:
    under = {"description": f"under {found['under']}"} if found["under"] else {}
    return {"id": found["iri"], "name": found["label"]} | under
