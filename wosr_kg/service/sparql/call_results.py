"""The searches and comparisons that a query asks for, and their results as triples."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pyoxigraph import BlankNode, Literal, NamedNode

from wosr_kg.errors import LimitError, UsageError
from wosr_kg.records import Lub, Match, Results
from wosr_kg.request import NAME_LISTS, Request
from wosr_kg.service.config import Limits
from wosr_kg.service.searching import Budget, bounded_search
from wosr_kg.service.served_index import ServedIndex
from wosr_kg.service.sparql.query_store import QueryStore, Term
from wosr_kg.vocabulary import PROV, WOSR, XSD


class Signature(NamedTuple):
    inputs: Sequence[str]
    outputs: Sequence[str]


def _iris(*names: str) -> list[str]:
    return [WOSR + name for name in names]


_LISTS = ("concept", *NAME_LISTS, "among")
_NUMBERS = ("top", "threshold", "offset")
_PROVENANCE = [*_iris("model", "scoring"), PROV + "generatedAtTime"]
SIGNATURES = {
    WOSR + "Search": Signature(
        _iris(*_LISTS, *_NUMBERS, "text", "where", "score", "measure", "divisor"),
        [*_iris("result", "total"), *_PROVENANCE],
    ),
    WOSR + "Comparison": Signature(
        _iris("requested", "matched", "measure"), [*_iris("lub", "similarity"), *_PROVENANCE]
    ),
}
OUTPUTS = {
    *_iris("resource", "rank", "score", "match", "requested", "matched", "importance"),
    *(link for signature in SIGNATURES.values() for link in signature.outputs),
}
CALL_NUMBER = "urn:wosr:call"

Inputs = tuple[tuple[str, Term], ...]  # property and value


class CallResults:
    """It lasts for one query, and counts that query's work."""

    def __init__(self, served: ServedIndex, limits: Limits, store: QueryStore, links: set[str]) -> None:
        """`links` are the properties that the query names, with an empty text for a variable or a path."""
        self._served, self._limits, self._store = served, limits, store
        self._explain, self._count = (bool(links & {"", WOSR + name}) for name in ("match", "total"))
        self._budget, self._searches = Budget(limits), 0
        self._numbers: dict[tuple[str, Inputs], int] = {}
        self._triples: list[tuple[BlankNode, NamedNode, Term]] = []
        self.named: set[str] = set()  # the resources and concepts of all results

    def number(self, kind: str, inputs: Inputs) -> int:
        """Make the call, once. The node that holds its outputs has this number as its `CALL_NUMBER`."""
        if (kind, inputs) not in self._numbers:
            node = (self._search if kind == WOSR + "Search" else self._compare)(_options(inputs))
            number = self._numbers[kind, inputs] = len(self._numbers)
            self._triples.append((node, NamedNode(CALL_NUMBER), Literal(number)))
            self._store.add(
                reversed(self._triples)
            )  # Oxigraph gives the last first, which is then the best hit
            self._triples.clear()
        return self._numbers[kind, inputs]

    def _search(self, options: dict[str, Any]) -> BlankNode:
        self._searches += 1
        if self._searches > self._limits.batch:
            raise LimitError(f"a query may make at most {self._limits.batch:,} searches")
        results = bounded_search(self._served, Request(options.pop("concept", ()), **options), self._limits)
        self._budget.spend(results, self._explain)
        search = self._dated(self._node({"total": results.total if self._count else None}), results)
        for hit in results:
            result = self._node({"resource": hit.iri, "rank": hit.rank, "score": hit.score})
            self._triples.append((search, NamedNode(WOSR + "result"), result))
            for match in hit.matches if self._explain else ():
                self._triples.append((result, NamedNode(WOSR + "match"), self._pair(match)))
        return search

    def _compare(self, options: dict[str, Any]) -> BlankNode:
        if not {"requested", "matched"} <= options.keys():
            raise UsageError("a wosr:Comparison needs one wosr:requested and one wosr:matched concept")
        found = self._served.index.lub(
            options["requested"], options["matched"], measure=options.get("measure")
        )
        return self._dated(self._pair(Match(*found.request, found.lub, found.similarity)), found)

    def _pair(self, match: Match) -> BlankNode:
        return self._node(match.to_dict())

    def _node(self, values: Mapping[str, str | float | None]) -> BlankNode:
        """Texts are IRIs."""
        node = BlankNode()
        for name, value in values.items():
            if isinstance(value, str):
                self.named.add(value)
                self._triples.append((node, NamedNode(WOSR + name), NamedNode(value)))
            elif value is not None:
                self._triples.append((node, NamedNode(WOSR + name), Literal(value)))
        return node

    def _dated(self, node: BlankNode, answer: Results | Lub) -> BlankNode:
        when = Literal(answer.as_of, datatype=NamedNode(XSD + "dateTime"))
        values = (Literal(answer.weights), Literal(answer.scoring), when)
        self._triples += [
            (node, NamedNode(link), value) for link, value in zip(_PROVENANCE, values, strict=True)
        ]
        return node


def _options(inputs: Inputs) -> dict[str, Any]:
    """As in a table's cell, one text may hold several names, separated by |."""
    options: dict[str, Any] = {}
    for link, term in inputs:
        name = link.removeprefix(WOSR)
        if name in _LISTS:
            options.setdefault(name, []).extend(filter(None, map(str.strip, term.value.split("|"))))
        elif name in options:
            raise UsageError(f"wosr:{name} takes one value")
        else:
            options[name] = _number(term.value) if name in _NUMBERS else term.value
    return options


def _number(text: str) -> float | str:
    """What is no number is passed on, for the search to take ("all") or to refuse by name."""
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        return text
