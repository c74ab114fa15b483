"""Which patterns of a query bind the variable inputs of a call.

They must give every value that can reach the call, and should give few others: each costs a search.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from wosr_kg.service.sparql.syntax import Clause, Element, Group, Part, Triple, star_of, variables_in, walk

_EXTENSIONS, _CONDITIONS = ("BIND", "OPTIONAL"), ("FILTER", "MINUS")


@dataclass(eq=False)
class Call:
    kind: str
    path: Sequence[Clause | Group]  # from the query down to the group that holds it
    marker: Triple  # `node a wosr:Search`
    inputs: list[Triple]
    outputs: list[Triple]  # that read its results, wherever they stand

    def __post_init__(self) -> None:
        self.needs = variables_in(each.target for each in self.inputs)
        self.gives = variables_in([self.marker.subject, *(each.target for each in self.outputs)]) - self.needs

    @property
    def scope(self) -> Clause | Group:
        """The query, or the subquery whose own variables are hidden from it."""
        return [self.path[0], *filter(_hides_variables, self.path)][-1]


def patterns_binding(call: Call, waiting: Sequence[Call]) -> list[Group]:
    """Those of each group around the call, from the inside out. None needs a call that is `waiting`.

    Patterns that are merely joined with the call narrow its inputs. Beyond an OPTIONAL, a subquery or a
    grouping they could change what the query means, so there they are taken only for an unbound input.
    """
    groups: list[Group] = []
    wanted, is_joined = set(call.needs), True
    inner: Part = call.path[-1]
    for outer in reversed(call.path):
        if isinstance(inner, Clause) and _hides_variables(inner):
            wanted &= variables_in(takewhile(lambda part: not isinstance(part, Group), inner.parts))
        if is_joined and _is(inner, "OPTIONAL"):  # it is evaluated for what stands before it
            before = outer.parts[: outer.parts.index(inner)]
            groups.append(_connected([part for part in before if not _is(part, "FILTER")], wanted, waiting))
        if (isinstance(inner, Clause) and inner.keyword != "UNION") or _groups_rows(outer):
            is_joined = False
        if is_joined or not call.needs <= variables_in(groups):
            groups.append(_connected(outer.parts, wanted, waiting))
        inner = outer
    return [group for group in groups if group.elements]


def _connected(parts: Sequence[Part], wanted: set[str], waiting: Sequence[Call]) -> Group:
    """The elements that share variables with `wanted`, which grows by theirs."""
    elements = [part for part in parts if isinstance(part, Element)]
    narrows = {element: _narrowed_by(element, elements) for element in _usable(elements, waiting)}
    results = {name for call in waiting for name in call.gives}
    chosen: set[Element] = set()
    while more := [element for element in narrows if element not in chosen and narrows[element] & wanted]:
        chosen.update(more)
        wanted |= variables_in(more) - results
        wanted |= variables_in(each for each in more if _is(each, *_EXTENSIONS, *_CONDITIONS))
    return Group([element for element in elements if element in chosen])


def _usable(elements: list[Element], waiting: Sequence[Call]) -> list[Element]:
    """Those that hold no part of a waiting call, but for conditions on values that one may still change."""
    unmade = {part for call in waiting for part in (call.marker, *call.inputs, *call.outputs)}
    later = {element for element in elements if not unmade.isdisjoint(walk(element))}
    ready = [element for element in elements if element not in later]
    binders = [element for element in ready if not _is(element, *_CONDITIONS)]
    final = variables_in(element for element in binders if isinstance(element, Triple))
    final |= variables_in(binders) & {name for call in waiting for name in call.needs}
    unknown = variables_in(later) - final
    for element in binders:
        if _is(element, *_EXTENSIONS) and variables_in([element]) & unknown:
            unknown |= variables_in([element]) - final
    return [each for each in ready if not (_is(each, *_CONDITIONS) and variables_in([each]) & unknown)]


def _narrowed_by(element: Element, elements: list[Element]) -> set[str]:
    """The variables that an element has a say in."""
    names = variables_in([element])
    if _is(element, "BIND"):
        return {str(element.parts[-2])}
    if _is(element, "OPTIONAL"):
        before = elements[: elements.index(element)]
        return names - variables_in(each for each in before if isinstance(each, Triple))
    for other in reversed(elements) if _is(element, *_CONDITIONS) else ():
        if _is(other, *_EXTENSIONS) and _narrowed_by(other, elements) & names:
            names |= variables_in([other])  # a condition on a derived value is one on what it came from
    return names


def _is(part: Part, *keywords: str) -> bool:
    return isinstance(part, Clause) and part.keyword in keywords


def _groups_rows(part: Part) -> bool:
    words = part.parts if isinstance(part, Clause) else []
    return any(isinstance(word, str) and word.upper() in ("(", "GROUP") for word in words)


def _hides_variables(part: Part) -> bool:
    return isinstance(part, Clause) and part.keyword == "SELECT" and star_of(part) is None
