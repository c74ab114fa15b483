"""The graph that a caller's query reads: the index, and a node for each search or comparison it makes."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import chain
from typing import Any

from rdflib import BNode, Literal, Namespace, URIRef
from rdflib.namespace import PROV, RDFS, XSD
from rdflib.store import Store
from rdflib.term import Node

from wosr_kg import vocabulary
from wosr_kg.annotations.table import split_cell
from wosr_kg.api.index import Index
from wosr_kg.errors import LimitError, UsageError
from wosr_kg.records import NAME_LISTS, Hit, Lub, Match, Results
from wosr_kg.service.config import Limits
from wosr_kg.service.searching import Budget, bounded_search

WOSR = Namespace(vocabulary.WOSR)

_LISTS = ("concept", *NAME_LISTS)
_PROVENANCE = (WOSR.model, WOSR.scoring, PROV.generatedAtTime)
# The inputs and the outputs of each class of call.
CALLS: Mapping[Node, tuple[Sequence[URIRef], Sequence[URIRef]]] = {
    WOSR.Search: (
        [WOSR[name] for name in ("concept", *NAME_LISTS, "top", "threshold", "score", "measure", "divisor")],
        [WOSR.result, *_PROVENANCE],
    ),
    WOSR.Comparison: (
        [WOSR.requested, WOSR.matched, WOSR.measure],
        [WOSR.lub, WOSR.similarity, *_PROVENANCE],
    ),
}
_OF_CONCEPTS = (RDFS.label, WOSR.weight, WOSR.informationContent, WOSR.parent)
_OF_RESOURCES = (RDFS.label, WOSR.annotatedWith, WOSR.identifier)

Inputs = tuple[tuple[Node, Node], ...]  # property and value
Description = dict[Node, Callable[[], Sequence[Node]] | Sequence[Node]]  # a callable waits until it is read


class Facts(Store):
    """It lasts for one query, and counts that query's work."""

    def __init__(self, index: Index, limits: Limits) -> None:
        super().__init__()
        self._index, self._limits, self._budget = index, limits, Budget(limits)
        self._nodes: dict[Node, Description] = {}
        self._calls: dict[tuple[Node, Inputs], Node] = {}
        self._searches = 0

    def call(self, kind: Node, inputs: Inputs) -> Node:
        """The node that holds the outputs for these inputs."""
        if (kind, inputs) not in self._calls:
            options = _options(inputs)
            self._calls[kind, inputs] = (
                self._search(options) if kind == WOSR.Search else self._compare(options)
            )
        return self._calls[kind, inputs]

    def triples(self, triple_pattern: Any, context: Any = None) -> Iterator[Any]:
        subject, link, target = triple_pattern
        for node in self._subjects(link) if subject is None else [subject]:
            description = self._nodes.get(node) or self._described(node)
            for predicate in list(description) if link is None else [link]:
                values = description.get(predicate, ())
                if callable(values):
                    values = description[predicate] = values()
                yield from (((node, predicate, value), ()) for value in values if target in (None, value))

    def _subjects(self, link: Node | None) -> Iterator[Node]:
        concepts = self._index.concepts if link is None or link in _OF_CONCEPTS else ()
        resources = self._index.resources if link is None or link in _OF_RESOURCES else ()
        if not (concepts or resources) and str(link).startswith(WOSR):
            name = str(link).removeprefix(WOSR)
            raise UsageError(
                f"wosr:{name} must hang from a node that is `a wosr:Search` or `a wosr:Comparison`"
            )
        return map(URIRef, dict.fromkeys(chain(concepts, resources)))

    def _described(self, node: Node) -> Description:
        if not isinstance(node, URIRef):
            return {}
        index, snapshot, iri = self._index, self._index.snapshot, str(node)
        found: Description = {}
        if (resource := index.numbers.resource_with(iri)) is not None:
            texts = {RDFS.label: snapshot.resources.labels, WOSR.identifier: snapshot.resources.written}
            found |= {link: [Literal(text)] for link, each in texts.items() if (text := each[resource])}
            found[WOSR.annotatedWith] = lambda: self._concepts(snapshot.collection.concepts_of(resource))
        concept = bisect_left(index.concepts, iri)
        if concept < len(index.concepts) and index.concepts[concept] == iri:
            found[RDFS.label] = [Literal(snapshot.lexicon.labels[concept])]
            found[WOSR.weight] = lambda: [Literal(float(snapshot.weights.weight[concept]))]
            found[WOSR.informationContent] = lambda: [Literal(float(snapshot.weights.information[concept]))]
            found[WOSR.parent] = lambda: self._concepts(snapshot.hierarchy.parents_of(concept))
        return found

    def _concepts(self, numbers: Any) -> list[Node]:
        return [URIRef(self._index.concepts[number]) for number in numbers.tolist()]

    def _node(self, description: Description) -> Node:
        self._nodes[node := BNode(f"n{len(self._nodes)}")] = description
        return node

    def _search(self, options: dict[str, Any]) -> Node:
        self._searches += 1
        if self._searches > self._limits.batch:
            raise LimitError(f"a query may make at most {self._limits.batch:,} searches")
        results = bounded_search(self._index, options, self._limits)
        self._budget.spend(results, explain=False)
        return self._node({WOSR.result: list(map(self._result, results))} | _provenance(results))

    def _result(self, hit: Hit) -> Node:
        return self._node(
            {
                WOSR.resource: [URIRef(hit.iri)],
                WOSR.rank: [Literal(hit.rank)],
                WOSR.score: [Literal(hit.score)],
                WOSR.match: lambda: [self._node(_pair(match)) for match in hit.matches],
            }
        )

    def _compare(self, options: dict[str, Any]) -> Node:
        if not {"requested", "matched"} <= options.keys():
            raise UsageError("a wosr:Comparison needs one wosr:requested and one wosr:matched concept")
        found = self._index.lub(options["requested"], options["matched"], measure=options.get("measure"))
        return self._node(_pair(Match(*found.request, found.lub, found.similarity)) | _provenance(found))


def _options(inputs: Inputs) -> dict[str, Any]:
    """As in a table's cell, one text may hold several names, separated by |."""
    options: dict[str, Any] = {}
    for link, term in inputs:
        name = str(link).removeprefix(WOSR)
        if name in _LISTS:
            options.setdefault(name, []).extend(
                split_cell(str(term)) if isinstance(term, Literal) else [str(term)]
            )
        elif name in options:
            raise UsageError(f"wosr:{name} takes one value")
        elif name in ("top", "threshold") and isinstance(term, Literal):
            number = isinstance(term.value, int | float | Decimal) and not isinstance(term.value, bool)
            options[name] = (
                float(term.value) if isinstance(term.value, Decimal) else term.value if number else str(term)
            )
        else:
            options[name] = str(term)
    return options


def _pair(match: Match) -> Description:
    ends = {WOSR.requested: match.requested, WOSR.matched: match.matched, WOSR.lub: match.lub}
    named: Description = {link: [URIRef(iri)] for link, iri in ends.items() if iri}
    return named | {WOSR.similarity: [Literal(match.similarity)]}


def _provenance(answer: Results | Lub) -> Description:
    when = Literal(answer.as_of, datatype=XSD.dateTime, normalize=False)
    values = (Literal(answer.weights), Literal(answer.scoring), when)
    return {link: [value] for link, value in zip(_PROVENANCE, values, strict=True)}
