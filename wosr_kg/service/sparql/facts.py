"""The index as triples. A query's store gets only those that the query could match."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from pyoxigraph import Literal, NamedNode

from wosr_kg.api.browser import Browser
from wosr_kg.service.sparql.call_results import CALL_NUMBER
from wosr_kg.service.sparql.query_store import QueryStore
from wosr_kg.service.sparql.syntax import Clause, Group, Part, Triple, Values, is_variable, variables_in
from wosr_kg.vocabulary import RDFS, WOSR

_LINKS = (WOSR + "annotatedWith", WOSR + "parent")
PROPERTIES = (
    *_LINKS,
    RDFS + "label",
    *(WOSR + name for name in ("identifier", "weight", "informationContent")),
)
# These lead to a part of a result, or to a resource or concept that it names.
_NAMING = {WOSR + name for name in ("result", "match", "resource", "requested", "matched", "lub")}


class Facts:
    """A hit's label must not cost the labels of a million resources.

    A variable is *narrow* where every row binds it to a constant of the query, to something that a result
    names, or to something that these link to. A pattern with a narrow subject needs only their facts.
    """

    def __init__(self, browser: Browser, store: QueryStore) -> None:
        self._browser, self._store = browser, store
        self._whole: set[str] = set()  # properties that are loaded for every subject
        self._loaded: defaultdict[str, set[str]] = defaultdict(set)  # subjects, by property
        self.subjects: set[str] = set()  # that narrow variables start from

    def load_for(self, query: Clause) -> None:
        narrow, whole = set[str](), set[str]()
        for triple, is_narrow in self._patterns(query, set()):
            iri = self._store.iri(triple.link)  # a variable or a path may match any property
            (narrow if is_narrow else whole).update({iri}.intersection(PROPERTIES) if iri else PROPERTIES)
        if query.keyword == "DESCRIBE":
            (whole if variables_in([query]) else narrow).update(PROPERTIES)
            self.subjects.update(self._store.iri(part) for part in query.parts if isinstance(part, str))
        for name in whole - self._whole:
            self._load(name, None)
        self._whole |= whole
        if narrow - self._whole:
            subjects = self._reached([name for name in _LINKS if name in narrow])
            for name in narrow - self._whole:
                self._load(name, subjects - self._loaded[name])
                self._loaded[name] |= subjects

    def _load(self, name: str, subjects: Iterable[str] | None) -> None:
        link, term = NamedNode(name), NamedNode if name in _LINKS else Literal
        self._store.add(
            (NamedNode(subject), link, term(value)) for subject, value in self._browser.facts(name, subjects)
        )

    def _reached(self, links: list[str]) -> set[str]:
        reached, last = set(self.subjects), self.subjects
        while last := {value for name in links for _, value in self._browser.facts(name, last)} - reached:
            reached |= last
        return reached

    def _patterns(self, part: Part, given: set[str]) -> Iterator[tuple[Triple, bool]]:
        """Each triple pattern, and whether its subject is narrow. `given` is narrow in all that is joined."""
        if isinstance(part, Clause):
            for inner in part.parts:
                yield from self._patterns(inner, given if part.keyword != "SELECT" else set())
        elif isinstance(part, Group):
            narrow, bound = self._narrow(part, given), set[str]()
            for element in part.elements:
                if isinstance(element, Triple):
                    self.subjects.add(self._store.iri(element.subject))
                    known = element.subject in narrow or not is_variable(element.subject)
                    yield element, known and "^" not in element.link
                    bound |= variables_in([element])
                elif isinstance(element, Values):
                    bound |= _always_bound(element)
                else:  # a missing optional match shows in the result, unless the subject was bound before it
                    yield from self._patterns(
                        element, narrow if element.keyword == "UNION" else narrow & bound
                    )

    def _narrow(self, group: Group, given: set[str]) -> set[str]:
        narrow, iri = set(given), self._store.iri
        for element in group.elements:
            if isinstance(element, Values):
                narrow |= _always_bound(element)
                self.subjects.update(iri(term) for row in element.rows for term in row)
            elif isinstance(element, Triple):
                known = element.subject in narrow or not is_variable(element.subject)
                link = iri(element.link)
                if link == CALL_NUMBER:
                    narrow.add(element.subject)
                elif link in _NAMING or (known and link in (*_LINKS, "") and "^" not in element.link):
                    narrow.add(element.target)
        return narrow


def _always_bound(table: Values) -> set[str]:
    return {
        name for place, name in enumerate(table.variables) if all(row[place] != "UNDEF" for row in table.rows)
    }
