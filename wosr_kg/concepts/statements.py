"""The triples that the rules read."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

from wosr_kg.concepts.weight_options import WeightOptions
from wosr_kg.iris import BLANK, is_blank
from wosr_kg.iterables import grouped
from wosr_kg.reachability import closure
from wosr_kg.store import sparql
from wosr_kg.store.dataset import Dataset, finds, select_for
from wosr_kg.store.protocol import Row, Select
from wosr_kg.store.sparql import Query, query
from wosr_kg.vocabulary import DCTERMS, META_NAMESPACES, OBO, OBO_IN_OWL, OWL, RDF, RDFS, SKOS, WOSR, XSD

SUBCLASS = RDFS + "subClassOf"
EQUIVALENT = OWL + "equivalentClass"
BROADER = SKOS + "broader"
DEPRECATED = OWL + "deprecated"
REPLACED_BY = (OBO + "IAO_0100001", DCTERMS + "isReplacedBy")
ALTERNATIVE_ID = OBO_IN_OWL + "hasAlternativeId"
AUTHORED_WEIGHT, WEIGHT = WOSR + "authoredWeight", WOSR + "weight"
IN_SCHEME, TOP_CONCEPT_OF, HAS_TOP_CONCEPT = SKOS + "inScheme", SKOS + "topConceptOf", SKOS + "hasTopConcept"
CLASS_TYPES = (OWL + "Class", RDFS + "Class", OWL + "DeprecatedClass")
DATATYPES = (RDFS + "Datatype", OWL + "DataRange")
SKOS_CONCEPT = SKOS + "Concept"

_ISO_25964 = "http://purl.org/iso25964/skos-thes#"
_SKOS_LINKS = tuple(
    link
    for namespace, endings in (
        (SKOS, ("", "Transitive")),
        (_ISO_25964, ("Generic", "Partitive", "Instantial")),
    )
    for ending in endings
    for link in (f"{namespace}broader{ending}", f"^{namespace}narrower{ending}")
)

Pair = tuple[str, str]


def inverted(link: str) -> str:
    """A link is a property's IRI, after ^ if it is to be read from its object to its subject."""
    return link[1:] if link.startswith("^") else "^" + link


def link_term(link: str) -> sparql.Term:
    return sparql.inverse(sparql.iri(link[1:])) if link.startswith("^") else sparql.iri(link)


def specialised(select: Select, terms: Iterable[str]) -> set[str]:
    """Some links or classes, with those that the sources derive from them.

    What SKOS itself derives, such as skos:broadMatch, is left out: it leads to another thesaurus.
    """
    found = set(terms)
    pending = set(found)
    while pending:
        iris = sorted({term.removeprefix("^") for term in pending})
        derived = set()
        for general, special, inverse in select_for(select, query("specialisations"), "general", iris):
            if not (special.startswith(META_NAMESPACES) or is_blank(special)):
                same = inverse + special
                derived |= {same} if general in pending else set()
                derived |= {inverted(same)} if inverted(general) in pending else set()
        pending = derived - found
        found |= pending
    return found


@dataclass(frozen=True)
class SourceTerms:
    """The terms in which some sources state a thesaurus. They decide which triples must be read."""

    links: Sequence[str]  # from a concept to a broader one
    types: Sequence[str]  # skos:Concept and its subclasses
    has_named_lists: bool

    @classmethod
    def of(cls, dataset: Dataset) -> "SourceTerms":
        return cls(
            sorted(specialised(dataset.select, _SKOS_LINKS)),
            sorted(specialised(dataset.select, [SKOS_CONCEPT])),
            finds(dataset.select, query("named-lists")),
        )

    def queries(self, options: WeightOptions, apart_from: Collection[str] = ()) -> dict[str, Query]:
        """Everything that the rules read, but for the properties and types in `apart_from`."""
        links = {SUBCLASS, EQUIVALENT, DEPRECATED, *REPLACED_BY, ALTERNATIVE_ID, AUTHORED_WEIGHT}
        links |= {*self.links, *options.hierarchy, *options.part_of}
        if options.scheme:
            links |= {IN_SCHEME, TOP_CONCEPT_OF, HAS_TOP_CONCEPT}

        def column(terms: Iterable[str], left_out: Collection[str] = ()) -> list[tuple[sparql.Term, ...]]:
            return list(
                sparql.column(sorted({term.removeprefix("^") for term in terms}.difference(left_out)))
            )

        queries = {
            name: query(name) for name in ("definitions", "named-lists", "datatypes", "written-weights")
        }
        queries["specialisations"] = query("specialisations").bind(general=column([*self.links, *self.types]))
        types = column([*CLASS_TYPES, *DATATYPES, *self.types], apart_from)
        queries["declarations"] = query("declarations").bind(kind=types)
        queries["statements"] = query("statements").bind(property=column(links, apart_from))
        if options.part_of:
            queries["restrictions"] = query("restrictions").bind(property=column(options.part_of))
        if self.has_named_lists:
            queries["list-steps"] = query("list-steps")
        return queries


@dataclass(frozen=True)
class Statements:
    """A blank node is given as "", since no rule can name one."""

    terms: SourceTerms
    pairs: Mapping[str, Sequence[Pair]]  # subjects and objects, by property
    instances: Mapping[str, Sequence[str]]  # by type
    # What a class is defined with: by property, the fillers of its restrictions, and under "" named classes.
    defined: Mapping[str, Sequence[Pair]]
    authored_doubles: Collection[str]  # whose author wrote a wosr:weight with the datatype of computed ones

    def __getitem__(self, link: str) -> Sequence[Pair]:
        pairs = self.pairs.get(link.removeprefix("^"), ())
        return [(second, first) for first, second in pairs] if link.startswith("^") else pairs

    def of_type(self, types: Iterable[str]) -> set[str]:
        return set().union(*(self.instances.get(kind, ()) for kind in types))

    def make_concepts_by(self, hierarchy: str) -> bool:
        """Whether anything is stated with a hierarchy property, or with the terms that go with it."""
        if hierarchy == BROADER:
            return any(map(self.__getitem__, self.terms.links)) or bool(self.of_type(self.terms.types))
        return bool(self[hierarchy] or (hierarchy == SUBCLASS and self.of_type(CLASS_TYPES)))


def read_statements(dataset: Dataset, terms: SourceTerms, options: WeightOptions) -> Statements:
    queries = terms.queries(options)

    def rows(*names: str) -> Iterator[Row]:
        return chain.from_iterable(dataset.select(queries[name]) for name in names if name in queries)

    pairs: dict[str, list[Pair]] = defaultdict(list)
    for subject, link, target in rows("statements"):
        pairs[link].append(
            ("" if subject.startswith(BLANK) else subject, "" if target.startswith(BLANK) else target)
        )
    declared = ((kind, iri) for iri, kind in rows("declarations", "datatypes") if not iri.startswith(BLANK))
    members = list(rows("definitions", "restrictions"))
    for reader in dataset.readers if terms.has_named_lists else ():
        members += _list_members(reader.select(queries["named-lists"]), reader.select(queries["list-steps"]))
    defined = (
        (link, (iri, target)) for iri, link, target in members if not (is_blank(iri) or is_blank(target))
    )
    authored = authored_weights(dataset.select)
    pairs[AUTHORED_WEIGHT] += [(concept, text) for concept, text, _ in authored]
    doubles = {concept for concept, _, datatype in authored if datatype == XSD + "double"}
    return Statements(terms, dict(pairs), grouped(declared), grouped(defined), doubles)


def authored_weights(select: Select) -> list[Row]:
    """The rows of written-weights.rq that wosr did not compute.

    Each information content accounts for one weight: a double that agrees with it.
    """
    if not (written := list(select(query("written-weights")))):
        return []
    information = grouped((concept, text) for concept, text in select(query("written-information")))

    def is_computed(concept: str, text: str, datatype: str) -> bool:
        unclaimed = information.get(concept, []) if datatype == XSD + "double" else []
        for own in unclaimed:
            with suppress(ValueError, OverflowError):
                if math.isclose(float(text), math.exp(-float(own)), rel_tol=1e-10, abs_tol=1e-300):
                    unclaimed.remove(own)
                    return True
        return False

    return [row for row in written if not is_computed(*row)]


def _list_members(starts: Iterable[Row], steps: Iterable[Row]) -> Iterator[Row]:
    """What definitions.rq gives, worked out from single steps."""
    onward: dict[str, list[str]] = defaultdict(list)
    values: dict[Pair, str] = {}
    for node, step, following, kind in steps:
        if step in (RDF + "first", RDF + "rest", OWL + "intersectionOf"):
            onward[node].append(following)
        if kind or step == RDF + "first":
            values[node, step] = following
        if kind and step == RDF + "first":
            values[following, "iri"] = following
    for iri, start in starts:
        for cell in closure(onward, [start]):
            member = values.get((cell, RDF + "first"), "")
            if filler := values.get((member, OWL + "someValuesFrom")):
                yield iri, values.get((member, OWL + "onProperty"), "[]"), filler
            elif (member, "iri") in values:
                yield iri, "", member
