"""From a caller's query to the bytes of its result. It changes rdflib's globals, so only workers run it."""

import re
from collections.abc import Mapping
from itertools import islice

from pyparsing import ParseBaseException
from rdflib import BNode, Graph, Namespace, URIRef, Variable
from rdflib.namespace import RDF
from rdflib.plugins.sparql import CUSTOM_EVALS, parser
from rdflib.plugins.sparql.algebra import translateQuery
from rdflib.plugins.sparql.evaluate import evalQuery
from rdflib.plugins.sparql.parserutils import CompValue
from rdflib.plugins.sparql.processor import SPARQLResult
from rdflib.plugins.sparql.sparql import Query

from wosr_kg.errors import LimitError, WosrError
from wosr_kg.iris import escape_iri
from wosr_kg.service.config import Limits
from wosr_kg.service.replies import Reply, RequestError
from wosr_kg.service.served_index import ServedIndex
from wosr_kg.service.sparql.facts import CALLS, Facts
from wosr_kg.service.sparql.joining import evaluate_part, parts_of

READ_ONLY = "this endpoint is read-only: it runs no update or LOAD"
_REFUSED = {
    "ServiceGraphPattern": "this endpoint runs no SERVICE; call it from your own store instead",
    "DatasetClause": "this endpoint takes no FROM: it has one graph, its index",
}
# rdflib's name for each media type, the default first. N-Triples is Turtle too, and keeps doubles whole.
_TABLES = {
    "application/sparql-results+json": "json",
    "application/sparql-results+xml": "xml",
    "text/csv": "csv",
    "application/json": "json",
    "application/xml": "xml",
}
_BOOLEANS = {kind: name for kind, name in _TABLES.items() if name != "csv"}
_GRAPHS = {"text/turtle": "nt", "application/n-triples": "nt", "application/rdf+xml": "xml"}
_SD = Namespace("http://www.w3.org/ns/sparql-service-description#")
_FORMATS = Namespace("http://www.w3.org/ns/formats/")


def answer(text: str, url: str, accepted: Mapping[str, float], limits: Limits, edition: ServedIndex) -> Reply:
    CUSTOM_EVALS["wosr"] = evaluate_part
    try:
        query = _parsed(text, url)
        form = query.algebra.name
        offered = {"SelectQuery": _TABLES, "AskQuery": _BOOLEANS}.get(form, _GRAPHS)
        media_type = _negotiated(accepted, offered)
        found = dict(evalQuery(Graph(Facts(edition.index, limits), bind_namespaces="none"), query))
        if form == "SelectQuery":
            found["bindings"] = list(islice(found["bindings"], limits.rows + 1))
        if len(found.get("bindings") or found.get("graph") or ()) > limits.rows:
            raise LimitError(f"the result has more than {limits.rows:,} rows; add a LIMIT")
        body = SPARQLResult(found).serialize(format=offered[media_type], encoding="utf-8")
    except (WosrError, MemoryError):
        raise
    except RecursionError:
        raise LimitError("the query is too long or too deeply nested") from None
    except Exception as error:  # rdflib raises plain exceptions, as for an unknown prefix or a bad regex
        raise RequestError(400, f"the query cannot be evaluated: {str(error)[:300]}") from None
    return Reply(body or b"", media_type)


def describe(url: str, accepted: Mapping[str, float], edition: ServedIndex) -> Reply:
    """The SPARQL 1.1 Service Description."""
    media_type, graph, service = _negotiated(accepted, _GRAPHS), Graph(), BNode()
    formats = (
        "SPARQL_Results_JSON",
        "SPARQL_Results_XML",
        "SPARQL_Results_CSV",
        "Turtle",
        "N-Triples",
        "RDF_XML",
    )
    for link, value in [
        (RDF.type, _SD.Service),
        (_SD.endpoint, URIRef(escape_iri(url))),
        (_SD.supportedLanguage, _SD.SPARQL11Query),
        *((_SD.resultFormat, _FORMATS[name]) for name in formats),
        *((_SD.feature, kind) for kind in CALLS),
    ]:
        graph.add((service, link, value))
    return Reply(graph.serialize(format=_GRAPHS[media_type], encoding="utf-8"), media_type)


def _parsed(text: str, base: str) -> Query:
    try:
        tree = parser.parseQuery(text)
    except ParseBaseException as error:
        try:
            is_update = bool(parser.parseUpdate(text).request)
        except ParseBaseException:
            is_update = False
        if is_update:
            raise RequestError(403, READ_ONLY) from None
        raise RequestError(400, f"the query is not SPARQL 1.1: {error}") from None
    for part in parts_of(tree):
        if part.name in _REFUSED:
            raise RequestError(400, _REFUSED[part.name])
    selects_all = tree[1].name == "SelectQuery" and not tree[1].projection
    trailing = list(tree[1].valuesClause.var or ()) if tree[1].valuesClause else []
    query = translateQuery(tree, base)
    if selects_all:
        _complete_projection(query.algebra, trailing, text)
    return query


def _complete_projection(algebra: CompValue, trailing: list[Variable], text: str) -> None:
    """For SELECT *, rdflib leaves out the variables of a trailing VALUES, and has the rest in no order."""
    place = {name: n for n, name in enumerate(dict.fromkeys(re.findall(r"[?$](\w+)", text)))}
    variables = sorted({*algebra.PV, *trailing}, key=lambda variable: place.get(str(variable), len(place)))
    algebra["PV"] = next(part for part in parts_of(algebra) if part.name == "Project")["PV"] = variables


def _negotiated(accepted: Mapping[str, float], offered: Mapping[str, str]) -> str:
    def quality(kind: str) -> tuple[float, bool]:
        ranges = (kind, kind.partition("/")[0] + "/*", "*/*")
        return next((accepted[each] for each in ranges if each in accepted), 0.0), kind in accepted

    best = max(offered, key=quality)
    if not quality(best)[0]:
        raise RequestError(406, f"this result can be given as {', '.join(offered)}")
    return best
