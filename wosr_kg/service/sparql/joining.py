"""The order of a join: a call waits until its inputs are bound, wherever in the group that happens."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, cast

from pyparsing import ParseResults
from rdflib import BNode, Graph, Variable
from rdflib.namespace import RDF
from rdflib.plugins.sparql.evaluate import evalBGP, evalPart
from rdflib.plugins.sparql.parserutils import CompValue
from rdflib.plugins.sparql.sparql import FrozenBindings, QueryContext
from rdflib.term import Node

from wosr_kg.errors import UsageError
from wosr_kg.service.sparql.facts import CALLS, WOSR, Facts

Triple = tuple[Any, Any, Any]
Rows = Iterable[FrozenBindings]


def evaluate_part(context: QueryContext, part: CompValue) -> Rows:
    """rdflib's hook for custom evaluation. `NotImplementedError` leaves a part to rdflib."""
    if context.graph is None or not isinstance(context.graph.store, Facts):
        raise NotImplementedError
    if part.name in ("Graph", "ServiceGraphPattern"):  # there is no named graph, and SERVICE was refused
        return ()
    if part.name not in ("BGP", "Join"):
        raise NotImplementedError
    return _joined(context, _ordered(_steps(part), set(context.solution())))


def parts_of(tree: object) -> Iterator[CompValue]:
    """Every node of a parse tree or of an algebra."""
    if isinstance(tree, CompValue):
        yield tree
    if isinstance(tree, dict | list | tuple | ParseResults):
        for inner in tree.values() if isinstance(tree, dict) else tree:
            yield from parts_of(inner)


def _variables(terms: Iterable[object]) -> set[Node]:
    return {term for term in terms if isinstance(term, Variable | BNode)}


@dataclass
class _Call:
    node: Any
    kind: Node
    inputs: list[tuple[Node, Any]]

    def __post_init__(self) -> None:
        self.needs = _variables(value for _, value in self.inputs)
        self.binds: set[Node] = {self.node}

    def cost(self, bound: set[Node]) -> int:
        return 2 if self.needs <= bound else 6

    def rows(self, context: QueryContext) -> Rows:
        """An input that VALUES leaves UNDEF is left out."""
        given: Any = tuple(
            (link, term) for link, value in self.inputs if (term := context[value]) is not None
        )
        facts: Any = cast(Graph, context.graph).store
        yield context.solution().merge({self.node: facts.call(self.kind, given)})


@dataclass
class _Pattern:
    triples: list[Triple]

    def __post_init__(self) -> None:
        self.binds: set[Node] = _variables(self.triples[0])

    def cost(self, bound: set[Node]) -> int:
        subject, link, target = self.triples[0]
        if _variables([subject]) <= bound:
            return 1
        # A result's properties cannot be looked up before the call that makes it.
        return 7 if link in _OF_CALLS else 4 if _variables([target]) <= bound else 5

    def rows(self, context: QueryContext) -> Rows:
        return evalBGP(context, self.triples)


@dataclass
class _Group:
    """Anything else: VALUES, a subquery, or a group with OPTIONAL, UNION, BIND or FILTER."""

    part: CompValue

    def __post_init__(self) -> None:
        inner = list(parts_of(self.part))
        patterns = [step for part in inner if part.name == "BGP" for step in _steps(part)]
        tables = {name for part in inner if part.name == "values" for row in part.res for name in row}
        own = tables.union(*(step.binds for step in patterns), (p.var for p in inner if p.name == "Extend"))
        inputs = set[Node]().union(*(step.needs for step in patterns if isinstance(step, _Call)))
        self.needs = inputs - own
        self.binds: set[Node] = own | inputs
        self._is_table = self.part.name == "ToMultiSet" and inner[1:2] and inner[1].name == "values"
        self._alone: list[FrozenBindings] | None = None

    def cost(self, bound: set[Node]) -> int:
        return 0 if self._is_table else 3 if self.needs <= bound else 6

    def rows(self, context: QueryContext) -> Rows:
        """Bindings go in only where a call needs them, since they would change what a LIMIT keeps."""
        known = context.solution()
        if self.needs:
            return (row.merge(known) for row in evalPart(context, self.part) if row.compatible(known))
        if self._alone is None:
            self._alone = list(evalPart(context.clean(), self.part))
        return (known.merge(row) for row in self._alone if row.compatible(known))


_Step = _Call | _Pattern | _Group
_OF_CALLS = {WOSR[name] for name in ("resource", "rank", "score", "match", "requested", "matched")}.union(
    *(outputs for _, outputs in CALLS.values())
)


def _steps(part: CompValue) -> list[_Step]:
    triples: list[Triple] = []
    steps: list[_Step] = []
    pending = [part]
    while pending:
        if (each := pending.pop()).name == "Join":
            pending += [each.p2, each.p1]
        elif each.name == "BGP":
            triples += each.triples
        else:
            steps.append(_Group(each))
    calls = {node: kind for node, link, kind in triples if link == RDF.type and kind in CALLS}
    inputs: dict[Node, list[tuple[Node, Any]]] = {node: [] for node in calls}
    for node, link, value in triples:
        if node in calls and link in CALLS[calls[node]][0]:
            inputs[node].append((link, value))
        elif node not in calls or link != RDF.type:
            if node in calls:
                _check_output(calls[node], link, value)
            steps.append(_Pattern([(node, link, value)]))
    return [*steps, *(_call(node, kind, inputs[node]) for node, kind in calls.items())]


def _call(node: Node, kind: Node, inputs: list[tuple[Node, Any]]) -> _Call:
    if not _variables([node]):
        raise UsageError(f"a {_short(kind)} must be a blank node or a variable")
    return _Call(node, kind, inputs)


def _check_output(kind: Node, link: Node, value: Node) -> None:
    """A misspelt input would otherwise match nothing, and look like a search without hits."""
    inputs, outputs = CALLS[kind]
    if not isinstance(link, Variable) and link not in outputs:
        raise UsageError(f"a {_short(kind)} has no {_short(link)}; it takes {', '.join(map(_short, inputs))}")
    if link in (WOSR.model, WOSR.scoring) and not _variables([value]):
        raise UsageError(
            f"{_short(link)} only reports; choose with wosr:score, wosr:measure and wosr:divisor"
        )


def _short(iri: Node) -> str:
    return str(iri).replace(WOSR, "wosr:")


def _ordered(steps: list[_Step], bound: set[Node]) -> list[_Step]:
    """The cheapest step first, given what is bound by then. Patterns that follow each other run as one."""
    ordered: list[_Step] = []
    while steps:
        step = steps.pop(min(range(len(steps)), key=lambda place: steps[place].cost(bound)))
        if isinstance(step, _Call) and (missing := step.needs - bound):
            raise UsageError(
                f"the input {min(missing, key=str).n3()} is unbound; give its VALUES inside the SERVICE block"
            )
        bound = bound | step.binds
        if isinstance(step, _Pattern) and ordered and isinstance(ordered[-1], _Pattern):
            ordered[-1].triples += step.triples
        else:
            ordered.append(step)
    return ordered


def _joined(context: QueryContext, steps: Sequence[_Step]) -> Rows:
    if not steps:
        yield context.solution()
    elif len(steps) == 1:
        yield from steps[0].rows(context)
    else:
        for row in steps[0].rows(context):
            yield from _joined(context.thaw(row), steps[1:])
