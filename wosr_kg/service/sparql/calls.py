"""Turning each wosr:Search and wosr:Comparison of a query into a pattern that plain triples match.

A call's variable inputs are found by a query of their own, made of the patterns around it that bind them.
The call is made for each row, and gives way to a VALUES table from those inputs to the node of the results.
"""

from collections.abc import Iterable, Iterator
from itertools import combinations, islice

from pyoxigraph import BlankNode, NamedNode

from wosr_kg.errors import LimitError, UsageError
from wosr_kg.service.sparql.call_inputs import Call, patterns_binding
from wosr_kg.service.sparql.call_results import CALL_NUMBER, OUTPUTS, SIGNATURES, CallResults
from wosr_kg.service.sparql.facts import PROPERTIES, Facts
from wosr_kg.service.sparql.query_store import TYPE, QueryStore, Term
from wosr_kg.service.sparql.syntax import (
    Clause,
    Group,
    Triple,
    Values,
    is_variable,
    text_of,
    variables_in,
    walk,
)
from wosr_kg.vocabulary import WOSR

_Row = tuple[Term | None, ...]
_MASK = "?wosr_undefined"


class Calls:
    def __init__(
        self, query: Clause, store: QueryStore, facts: Facts, results: CallResults, rows: int
    ) -> None:
        self._query, self._store, self._facts, self._results = query, store, facts, results
        self._most_rows = rows
        self._triples = [part for part in walk(query) if isinstance(part, Triple)]
        self._waiting = list(self._find([query]))

    def make_all(self) -> None:
        """Changes the query in place."""
        self._check_properties()
        self._mark_undefined()
        while self._waiting:
            sources = {call: patterns_binding(call, self._waiting) for call in self._waiting}
            call = min(sources, key=lambda call: self._delay(call, sources[call]))
            self._make(call, sources[call])
            self._waiting.remove(call)
            self._facts.subjects |= self._results.named

    def _find(self, path: list[Clause | Group]) -> Iterator[Call]:
        iri, parts = self._store.iri, path[-1].parts
        for part in parts:
            if isinstance(part, Clause | Group):
                yield from self._find([*path, part])
            elif isinstance(part, Triple) and iri(part.link) == TYPE.value and iri(part.target) in SIGNATURES:
                kind = iri(part.target)
                if not is_variable(part.subject):
                    raise UsageError(f"a {_short(kind)} must be a blank node or a variable")
                own = [each for each in parts if isinstance(each, Triple) and each.subject == part.subject]
                inputs = [each for each in own if iri(each.link) in SIGNATURES[kind].inputs]
                for each in own:
                    if each is not part and iri(each.link) not in SIGNATURES[kind].inputs:
                        _check_output(kind, iri(each.link), each.target)
                yield Call(kind, path, part, inputs, self._outputs_of(part.subject, set(inputs)))

    def _outputs_of(self, node: str, inputs: set[Triple]) -> list[Triple]:
        """The patterns that hang from a node by the properties of results, or by a variable or a path."""
        links = {*OUTPUTS, ""}
        triples = [
            each for each in self._triples if self._store.iri(each.link) in links and each not in inputs
        ]
        nodes = {node}
        while more := variables_in(each.target for each in triples if each.subject in nodes) - nodes:
            nodes |= more
        return [each for each in triples if each.subject in nodes]

    def _check_properties(self) -> None:
        """A misspelt or misplaced property would match nothing, and look like a search without hits."""
        outputs = {each for call in self._waiting for each in call.outputs}
        inputs = {each for call in self._waiting for each in call.inputs}
        for triple in self._triples:
            link = self._store.iri(triple.link)
            if triple in inputs:
                if triple.target.startswith(("(", "_:")):
                    raise UsageError(
                        f"{_short(link)} takes an IRI, a literal or a variable, not a list or a node"
                    )
            elif link.startswith(WOSR) and link not in PROPERTIES and triple not in outputs:
                is_known = link in OUTPUTS or any(link in each.inputs for each in SIGNATURES.values())
                raise UsageError(
                    f"{_short(link)} must hang from a node that is `a wosr:Search` or `a wosr:Comparison`"
                    if is_known
                    else f"nothing here has the property {_short(link)}"
                )

    def _mark_undefined(self) -> None:
        """A row with UNDEF would join the calls of the fuller rows too, so a column tells them apart."""
        inputs = {name for call in self._waiting for name in call.needs}
        for number, table in enumerate([part for part in walk(self._query) if isinstance(part, Values)]):
            places = [place for place, name in enumerate(table.variables) if name in inputs]
            masks = ["".join("01"[row[place] == "UNDEF"] for place in places) for row in table.rows]
            if any("1" in mask for mask in masks):
                table.variables.append(f"{_MASK}{number}")
                for row, mask in zip(table.rows, masks, strict=True):
                    row.append(f'"{mask}"')

    def _delay(self, call: Call, sources: list[Group]) -> tuple[bool, bool]:
        """A call whose inputs come from another's results waits for that one."""
        used = variables_in(sources)
        others = {name for other in self._waiting if other is not call for name in other.gives}
        return not call.needs <= used, bool((used | call.needs) & others)

    def _make(self, call: Call, sources: list[Group]) -> None:
        bound = variables_in(sources)
        if missing := call.needs - bound:
            raise UsageError(f"the input {min(missing)} is unbound; give its VALUES inside the SERVICE block")
        columns = sorted(call.needs)
        rows: list[_Row] = self._rows(columns, sources) if columns else [()]
        if any(None in row for row in rows):
            columns += [name for name in bound & variables_in([call.scope]) if name.startswith(_MASK)]
            _check_distinguishable(columns, rows := self._rows(columns, sources))
        table = Values([*columns, f"?wosr_call{len(self._waiting)}"], [])
        for group in self._pooled(call, columns, rows):
            bindings = [dict(zip(columns, row, strict=True)) for row in group]
            inputs = dict.fromkeys(
                (self._store.iri(each.link), term)
                for each in call.inputs
                for terms in (bindings if each.target in columns else [self._store.terms])
                if (term := terms[each.target]) is not None
            )
            number = str(self._results.number(call.kind, tuple(inputs)))
            table.rows += [
                [*("UNDEF" if term is None else str(term) for term in row), number] for row in group
            ]
        self._replace(call, table)

    def _pooled(self, call: Call, columns: list[str], rows: list[_Row]) -> Iterable[list[_Row]]:
        """Each row is a call of its own, but rows that differ only in an IRI for wosr:among share one."""
        shared = variables_in(
            each.target for each in call.inputs if self._store.iri(each.link) != WOSR + "among"
        )
        pools = [name in call.needs - shared for name in columns]
        groups: dict[tuple[object, ...], list[_Row]] = {}
        for row in rows:
            key = (
                ... if pool and isinstance(term, NamedNode) else term
                for pool, term in zip(pools, row, strict=True)
            )
            groups.setdefault(tuple(key), []).append(row)
        return groups.values()

    def _rows(self, columns: list[str], sources: list[Group]) -> list[_Row]:
        where = Group([Clause("UNION", [group]) for group in sources])
        query = Clause("SELECT", ["SELECT DISTINCT", *columns, where])
        self._facts.load_for(query)
        with self._store.query(text_of(query)) as found:
            rows: list[_Row] = [tuple(row) for row in islice(found, self._most_rows + 1)]
        if len(rows) > self._most_rows:
            raise LimitError(f"the inputs of a call may have at most {self._most_rows:,} rows")
        if any(isinstance(term, BlankNode) for row in rows for term in row):
            raise UsageError("an input is bound to a blank node, which names nothing")
        return rows

    def _replace(self, call: Call, table: Values) -> None:
        group = call.path[-1]
        assert isinstance(group, Group)
        call.marker.link, call.marker.target = f"<{CALL_NUMBER}>", table.variables[-1]
        self._store.resolve(
            [call.marker.link, *(term for row in table.rows for term in row if term != "UNDEF")]
        )
        inputs = set(call.inputs)
        group.elements = [each for each in group.elements if each not in inputs]
        if not call.needs:
            call.marker.target = table.rows[0][0]
            return
        place = group.elements.index(call.marker)
        while place and getattr(group.elements[place - 1], "keyword", "FILTER") == "FILTER":
            place -= 1  # triples that share a blank node must stay together
        group.elements.insert(place, table)


def _check_distinguishable(columns: list[str], rows: list[_Row]) -> None:
    """Two rows that agree wherever both are bound would each be joined with the other's results."""
    shapes: dict[frozenset[int], list[_Row]] = {}
    for row in rows:
        shapes.setdefault(frozenset(at for at, term in enumerate(row) if term is not None), []).append(row)
    for pair in combinations(shapes, 2):
        shared = sorted(pair[0] & pair[1])
        first, second = ({tuple(row[at] for at in shared) for row in shapes[shape]} for shape in pair)
        if first & second:
            name = columns[min(pair[0] ^ pair[1])]
            raise UsageError(f"the input {name} is unbound in some rows; only UNDEF in VALUES leaves one out")


def _check_output(kind: str, link: str, target: str) -> None:
    """A misspelt input would otherwise match nothing, and look like a search without hits."""
    inputs, outputs = SIGNATURES[kind]
    if link and link not in outputs:
        raise UsageError(f"a {_short(kind)} has no {_short(link)}; it takes {', '.join(map(_short, inputs))}")
    if link in (WOSR + "model", WOSR + "scoring") and not is_variable(target):
        raise UsageError(
            f"{_short(link)} only reports; choose with wosr:score, wosr:measure and wosr:divisor"
        )


def _short(iri: str) -> str:
    return iri.replace(WOSR, "wosr:")
