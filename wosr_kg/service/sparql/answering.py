"""From a caller's query to the bytes of its result. Only workers run it: they can be stopped."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from pyoxigraph import BlankNode, NamedNode, QueryResultsFormat, RdfFormat, serialize
from pyoxigraph import Triple as Statement

from wosr_kg.errors import LimitError
from wosr_kg.iris import escape_iri
from wosr_kg.service.config import Limits
from wosr_kg.service.replies import Reply, RequestError
from wosr_kg.service.served_index import ServedIndex
from wosr_kg.service.sparql import syntax
from wosr_kg.service.sparql.call_results import SIGNATURES, CallResults
from wosr_kg.service.sparql.calls import Calls
from wosr_kg.service.sparql.facts import Facts
from wosr_kg.service.sparql.query_store import TYPE, QueryStore
from wosr_kg.service.sparql.syntax import Clause, Group, Triple, Values

READ_ONLY = "this endpoint is read-only: it runs no update or LOAD"
_LONG = 1000  # tokens
_UPDATES = {"INSERT", "DELETE", "LOAD", "CLEAR", "DROP", "CREATE", "ADD", "MOVE", "COPY", "WITH"}
_REFUSED = {
    "SERVICE": "this endpoint runs no SERVICE; call it from your own store instead",
    "FROM": "this endpoint takes no FROM: it has one graph, its index",
}
# The default comes first.
_BOOLEANS = {
    "application/sparql-results+json": QueryResultsFormat.JSON,
    "application/sparql-results+xml": QueryResultsFormat.XML,
    "application/json": QueryResultsFormat.JSON,
    "application/xml": QueryResultsFormat.XML,
}
_TABLES = _BOOLEANS | {
    "text/csv": QueryResultsFormat.CSV,
    "text/tab-separated-values": QueryResultsFormat.TSV,
}
_GRAPHS = {
    "text/turtle": RdfFormat.N_TRIPLES,  # which is Turtle too
    "application/n-triples": RdfFormat.N_TRIPLES,
    "application/rdf+xml": RdfFormat.RDF_XML,
}
_SD, _FORMATS = "http://www.w3.org/ns/sparql-service-description#", "http://www.w3.org/ns/formats/"


def answer(text: str, url: str, accepted: Mapping[str, float], limits: Limits, served: ServedIndex) -> Reply:
    base = escape_iri(url)
    prologue, tokens = syntax.split_prologue(syntax.tokens_of(text))
    _refuse_other_sources(tokens)
    try:
        selected = _checked(text, prologue, tokens, base)
        query, store = syntax.parse(tokens), QueryStore(prologue, base)
        offered = {"SELECT": _TABLES, "ASK": _BOOLEANS}.get(query.keyword, _GRAPHS)
        media_type = _negotiated(accepted, offered)
        if selected and (star := syntax.star_of(query)):  # calls add variables, which must not show
            query.parts[star] = " ".join(sorted(selected, key=[*tokens, *selected].index))
        _fill(store, query, limits, served)
        return Reply(_result(store, query, offered[media_type], limits.rows), media_type)
    except SyntaxError as error:
        cause = _undeclared_prefix(prologue, tokens) or " ".join(str(error).split())[:300]
        raise RequestError(400, f"the query is not SPARQL 1.1: {cause}") from None
    except (OSError, RuntimeError, ValueError) as error:
        raise RequestError(400, f"the query cannot be evaluated: {str(error)[:300]}") from None


def describe(url: str, accepted: Mapping[str, float], served: ServedIndex) -> Reply:
    """The SPARQL 1.1 Service Description."""
    media_type, service = _negotiated(accepted, _GRAPHS), BlankNode()
    formats = [f"SPARQL_Results_{name}" for name in ("JSON", "XML", "CSV", "TSV")]
    values = [
        (TYPE.value, _SD + "Service"),
        (_SD + "endpoint", escape_iri(url)),
        (_SD + "supportedLanguage", _SD + "SPARQL11Query"),
        *((_SD + "resultFormat", _FORMATS + name) for name in (*formats, "Turtle", "N-Triples", "RDF_XML")),
        *((_SD + "feature", kind) for kind in SIGNATURES),
    ]
    triples = (Statement(service, NamedNode(link), NamedNode(value)) for link, value in values)
    return Reply(serialize(triples, format=_GRAPHS[media_type]) or b"", media_type)


def _refuse_other_sources(tokens: list[str]) -> None:
    if tokens and tokens[0].upper() in _UPDATES:
        raise RequestError(403, READ_ONLY)
    for keyword in _REFUSED.keys() & map(str.upper, tokens):
        raise RequestError(400, _REFUSED[keyword])


def _checked(text: str, prologue: str, tokens: list[str], base: str) -> set[str]:
    """The variables that a query selects. Raises `SyntaxError`."""
    store = QueryStore(prologue, base)
    try:
        with store.query(syntax.spaced(tokens) if len(tokens) < _LONG else _shortened(tokens)) as result:
            return {str(variable) for variable in getattr(result, "variables", ())}
    except SyntaxError:
        with QueryStore("", base).query(text):  # so that the error has the caller's own line and column
            raise


def _shortened(tokens: list[str]) -> str:
    """The query with one of each list of constants. Oxigraph cannot plan a join of thousands."""
    query = syntax.parse(tokens)
    for group in (part for part in syntax.walk(query) if isinstance(part, Group)):
        distinct = {
            (each.subject, each.link)
            if isinstance(each, Triple) and _is_constant(each.target)
            else each: each
            for each in group.elements
        }
        group.elements = list(distinct.values())
    return syntax.text_of(query)


def _undeclared_prefix(prologue: str, tokens: list[str]) -> str | None:
    """Oxigraph's own message does not name it."""
    used = (found[0] for token in tokens if (found := re.match(r"(?!_)[\w.-]*:", token)))
    return next((f"the prefix {name} is not declared" for name in used if name not in prologue.split()), None)


def _fill(store: QueryStore, query: Clause, limits: Limits, served: ServedIndex) -> None:
    """Make the query's calls, and load the facts that it needs."""
    store.resolve(term for term in _terms(query) if _is_constant(term))
    links = {store.iri(part.link) for part in syntax.walk(query) if isinstance(part, Triple)}
    links |= {""} if query.keyword == "DESCRIBE" else set()
    facts, results = Facts(served.browser, store), CallResults(served, limits, store, links)
    Calls(query, store, facts, results, limits.rows).make_all()
    facts.load_for(query)


def _terms(query: Clause) -> Iterator[str]:
    if query.keyword == "DESCRIBE":
        yield from (part for part in query.parts if isinstance(part, str) and ":" in part)
    for part in syntax.walk(query):
        if isinstance(part, Triple):
            yield from (part.subject, part.target)
            yield from [part.link] if " " not in part.link else []
        elif isinstance(part, Values):
            yield from (term for row in part.rows for term in row)


def _is_constant(term: str) -> bool:
    return not (syntax.is_variable(term) or term == "UNDEF" or term.startswith("("))


def _result(store: QueryStore, query: Clause, form: Any, most: int) -> bytes:
    """Oxigraph writes only a result that has not been read, so one within the limit is evaluated again."""
    text = syntax.text_of(query)
    if query.keyword != "ASK":
        with store.query(text) as found:
            if len(rows := list(islice(found, most + 1))) > most:
                raise LimitError(f"the result has more than {most:,} rows; add a LIMIT")
            if form == QueryResultsFormat.CSV:  # Oxigraph's own leaves a comma in an IRI unquoted
                cells = ([_cell(term) for term in row] for row in [found.variables, *rows])
                csv.writer(table := io.StringIO()).writerows(cells)
                return table.getvalue().encode()
    with store.query(text) as found:
        return bytes(found.serialize(format=form))


def _cell(term: Any) -> str:
    return "" if term is None else str(term if isinstance(term, BlankNode) else term.value)


def _negotiated(accepted: Mapping[str, float], offered: Mapping[str, object]) -> str:
    def quality(kind: str) -> tuple[float, bool]:
        ranges = (kind, kind.partition("/")[0] + "/*", "*/*")
        return next((accepted[each] for each in ranges if each in accepted), 0.0), kind in accepted

    best = max(offered, key=quality)
    if not quality(best)[0]:
        raise RequestError(406, f"this result can be given as {', '.join(offered)}")
    return best
