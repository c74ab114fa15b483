"""The rules that turn OWL, RDFS and SKOS statements into one hierarchy of concepts.

docs/method.md states each rule. They are applied here and nowhere else.
"""

from collections.abc import Collection, Container, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, filterfalse, pairwise, repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wosr_kg.concepts import statements as said
from wosr_kg.concepts.statements import Pair, Statements
from wosr_kg.concepts.weight_options import WeightOptions
from wosr_kg.iris import is_iri
from wosr_kg.iterables import grouped
from wosr_kg.reachability import closure, ends
from wosr_kg.records import Notice
from wosr_kg.scoring import hierarchy as shape
from wosr_kg.scoring.hierarchy import Hierarchy
from wosr_kg.store.prefixes import Prefixes
from wosr_kg.vocabulary import META_NAMESPACES, OWL, RDFS, SKOS, TOP, XSD

_ALSO_TOP = RDFS + "Resource"
Edges = list[Pair]  # from child to parent


class Meaning(NamedTuple):
    """What an IRI stands for: itself, the concept that it is a member of, or its replacement."""

    concept: str  # "" for a deprecated IRI with no replacement, or with several
    retired: bool = False


@dataclass(frozen=True, eq=False)
class Concepts:
    iris: Sequence[str]  # sorted; a concept's number is its place here
    hierarchy: Hierarchy
    meanings: Mapping[str, Meaning]  # of every IRI that can name a concept
    authored: Mapping[int, Sequence[str]] = field(default_factory=dict)  # weights, as they were written
    cycles: Sequence[Sequence[str]] = ()  # those that no owl:equivalentClass accounts for
    properties: Sequence[str] = ()  # the links that the hierarchy was read from, the commonest first
    notices: Sequence[Notice] = ()
    is_thesaurus: bool = False  # its concepts are individuals, not classes

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {iri: number for number, iri in enumerate(self.iris)}


class StatedHierarchy:
    """The concepts and edges as the sources state them, before a scope is chosen and cycles are merged."""

    def __init__(self, statements: Statements, options: WeightOptions, prefixes: Prefixes) -> None:
        self._statements, self._prefixes = statements, prefixes
        self._chosen, self._notices = _hierarchy_properties(statements, options)
        candidates, is_a = _candidates_and_edges(statements, self._chosen)
        self._part_of: Edges = []
        for link in options.part_of:
            restricted = statements.defined.get(link, ())
            self._part_of += [*restricted, *statements[link]]
            if not self._is_thesaurus:
                candidates += chain.from_iterable(restricted)

        flags = statements[said.DEPRECATED]
        self._deprecated = {iri for iri, flag in flags if iri and flag.strip().lower() in ("true", "1")}
        self._deprecated |= statements.of_type([OWL + "DeprecatedClass"])
        self._is_a = _bridged(is_a, self._deprecated)

        # In the order of the source, which is often close to sorted, and so far quicker to sort than a set.
        self._members = dict.fromkeys(candidates)
        unfit = list(filterfalse(_can_be_concept, self._members))
        for iri in (*unfit, *_datatypes(statements)):
            self._members.pop(iri, None)
        self._deprecated_concepts = {iri for iri in self._deprecated if iri in self._members}
        for iri in self._deprecated_concepts:
            del self._members[iri]
        if options.scheme:
            in_schemes = _in_schemes(statements, options.scheme, self._is_a)
            self._members = dict.fromkeys(filter(in_schemes.__contains__, self._members))
        broken = (iri for iri in unfit if iri and not is_iri(iri))
        self._notices += Notice.about("invalid-iri", "classes whose IRI is not valid were left out", broken)

    @property
    def _is_thesaurus(self) -> bool:
        return list(self._chosen) == [said.BROADER]

    def concepts(self, scope: Container[str] | None = None, *, with_parts: bool = True) -> Concepts:
        """`scope` holds the IRIs that may be concepts, where roots have narrowed them."""
        statements = self._statements
        members = self._members if scope is None else dict.fromkeys(filter(scope.__contains__, self._members))
        edges = self._is_a
        if with_parts and self._part_of:
            edges = _bridged(edges + self._part_of, self._deprecated)
        iris, hierarchy, concept_of = _condensed(sorted([*members, TOP]), edges)
        meanings = {iri: Meaning(iris[concept]) for iri, concept in concept_of.items()}
        meanings[_ALSO_TOP] = meanings[TOP]
        meanings |= self._retirements(meanings)
        weights = statements[said.AUTHORED_WEIGHT]
        authored = grouped((concept_of[iri], text) for iri, text in weights if iri in concept_of)
        return Concepts(
            iris,
            hierarchy,
            meanings,
            authored={concept: sorted(set(texts)) for concept, texts in authored.items()},
            cycles=_cycles(statements, concept_of) if len(iris) < len(concept_of) else [],
            properties=self._properties_used(members),
            notices=self._notices,
            is_thesaurus=self._is_thesaurus,
        )

    def at_or_below(self, roots: Collection[str]) -> Collection[str]:
        """By is-a edges alone: what is only part of something below a root is outside its scope."""
        if TOP in roots:
            return self._members
        edges = (edge for edge in self._is_a if edge[0] in self._members)
        return closure(grouped((parent, child) for child, parent in edges), roots)

    def _properties_used(self, members: Collection[str]) -> Sequence[str]:
        if not self._is_thesaurus:
            return self._chosen
        counts = {
            link: sum(child in members and parent in members for child, parent in self._statements[link])
            for link in (*self._statements.terms.links, said.SUBCLASS)
        }
        counts[said.BROADER] += counts.pop("^" + SKOS + "narrower")
        return sorted(filter(counts.get, counts), key=counts.__getitem__, reverse=True) or self._chosen

    def _retirements(self, live: Mapping[str, Meaning]) -> dict[str, Meaning]:
        """Follow replaced_by through chains, or else alt_id."""
        statements, expand, deprecated = self._statements, self._prefixes.expand, self._deprecated
        replacements = (pair for link in said.REPLACED_BY for pair in statements[link])
        successors = grouped(
            (old, expand(new.strip()) or new) for old, new in replacements if old in deprecated
        )
        alternatives = ((expand(old.strip()), new) for new, old in statements[said.ALTERNATIVE_ID])
        former = grouped((old, new) for old, new in alternatives if old and old not in live)
        retired = deprecated | former.keys()
        links = former | successors
        meanings = {}
        for iri in retired - live.keys():
            concepts = {live[end].concept if end in live else "" for end in ends(links, iri, retired)}
            if len(concepts) == 1 and "" not in concepts:
                meanings[iri] = Meaning(concepts.pop(), retired=True)
            elif iri in self._deprecated_concepts:
                meanings[iri] = Meaning("", retired=True)
        return meanings


def scheme_members(statements: Statements) -> dict[str, list[str]]:
    """The stated members of each scheme."""
    memberships = ("^" + said.IN_SCHEME, "^" + said.TOP_CONCEPT_OF, said.HAS_TOP_CONCEPT)
    return grouped(pair for link in memberships for pair in statements[link])


def _can_be_concept(iri: str) -> bool:
    return not iri.startswith(META_NAMESPACES) and is_iri(iri)


def _hierarchy_properties(
    statements: Statements, options: WeightOptions
) -> tuple[Sequence[str], list[Notice]]:
    """Unless the user chose: SKOS where there are SKOS concepts, else OWL and RDFS."""
    if options.hierarchy:
        return options.hierarchy, []
    terms = statements.terms
    has_any = statements.make_concepts_by(said.BROADER)
    if not (has_any and (thesaurus := _concepts_by(statements, said.BROADER))):
        return [said.SUBCLASS], []
    passed_over = _concepts_by(statements, said.SUBCLASS).difference(thesaurus, terms.types)
    message = "classes were passed over for fewer SKOS concepts; --hierarchy rdfs:subClassOf uses the classes"
    cases = passed_over if len(passed_over) > len(thesaurus) else ()
    return [said.BROADER], Notice.about("skos-preferred", message, cases)


def _concepts_by(statements: Statements, hierarchy: str) -> set[str]:
    return set(filter(_can_be_concept, set(_candidates_and_edges(statements, [hierarchy])[0])))


def _candidates_and_edges(statements: Statements, properties: Sequence[str]) -> tuple[list[str], Edges]:
    """What these properties make concepts of, with repeats, and the is-a edges as they were stated."""
    links, types = set(properties), set[str]()
    if said.BROADER in properties:
        links.update(statements.terms.links)
        types.update(statements.terms.types)
    edges = [edge for link in sorted(links - {said.SUBCLASS}) for edge in statements[link]]
    between_classes = [*statements[said.EQUIVALENT], *statements["^" + said.EQUIVALENT]]
    if said.SUBCLASS in properties or said.BROADER in properties:
        between_classes += [*statements[said.SUBCLASS], *statements.defined.get("", ())]
    if said.SUBCLASS in properties:
        types.update(said.CLASS_TYPES)
        edges, between_classes = edges + between_classes, []
    declared = (statements.instances.get(kind, ()) for kind in sorted(types))
    return [*chain.from_iterable(declared), *chain.from_iterable(edges)], edges + between_classes


def _datatypes(statements: Statements) -> set[str]:
    """Those that are declared, and whatever equals one or is below one."""
    edges = [*statements[said.SUBCLASS], *statements[said.EQUIVALENT], *statements["^" + said.EQUIVALENT]]
    built_in = (XSD, RDFS + "Literal")
    found = statements.of_type(said.DATATYPES) | {
        parent for _, parent in edges if parent.startswith(built_in)
    }
    return closure(grouped((parent, child) for child, parent in edges if child), found) if found else found


def _bridged(edges: Edges, deprecated: Collection[str]) -> Edges:
    """A concept below a deprecated one keeps its place, under the nearest that are not deprecated."""
    if not (above := grouped(edge for edge in edges if edge[0] in deprecated)):
        return edges
    gaps = (edge for edge in edges if edge[1] in above and edge[0] not in deprecated)
    return edges + [(child, higher) for child, gone in gaps for higher in ends(above, gone, deprecated)]


def _in_schemes(statements: Statements, schemes: Sequence[str], edges: Edges) -> set[str]:
    """The stated members of some schemes, and what lies below them without a scheme of its own."""
    members = scheme_members(statements)
    placed = {iri for link in (said.IN_SCHEME, said.TOP_CONCEPT_OF) for iri, _ in statements[link]}
    below = grouped((parent, child) for child, parent in edges if child and child not in placed)
    return closure(below, (iri for scheme in schemes for iri in members.get(scheme, ())))


def _condensed(members: Sequence[str], edges: Edges) -> tuple[Sequence[str], Hierarchy, dict[str, int]]:
    """Hang the roots under the top, make each cycle one concept, and drop the edges that others imply."""
    number = dict(zip(members, range(len(members)), strict=True))
    top = number[TOP]
    known = number | {_ALSO_TOP: top}
    numbered = np.fromiter(map(known.get, chain.from_iterable(edges), repeat(-1)), np.int64).reshape(-1, 2)
    links = numbered[(numbered >= 0).all(axis=1)]

    def parents_of(count: int, top: int, links: NDArray[np.int64]) -> list[list[int]]:
        child, parent = links.T
        keys = np.sort((child << 32 | parent)[(parent != child) & (parent != top)])
        keys = keys[np.diff(keys, prepend=-1) != 0]
        flat, starts = (keys & 0xFFFFFFFF).tolist(), np.searchsorted(keys >> 32, range(count + 1)).tolist()
        parents = [flat[start:end] or [top] for start, end in pairwise(starts)]
        parents[top] = flat[starts[top] : starts[top + 1]]
        return parents

    parents = parents_of(len(members), top, links)
    depth = shape.longest_paths(parents)
    if min(depth) < 0:
        leader = shape.cycle_leaders([[*above, top] for above in parents])  # everything is below the top
        leaders = sorted(set(leader))
        place = {member: concept for concept, member in enumerate(leaders)}
        number = {iri: place[leader[member]] for iri, member in number.items()}
        merged = np.array([place[member] for member in leader], np.int64)[links]
        members = [members[member] for member in leaders]
        parents = parents_of(len(members), number[TOP], merged)
        depth = shape.longest_paths(parents)
    return members, Hierarchy.of(shape.without_implied_edges(parents, depth), depth), number


def _cycles(statements: Statements, concept_of: Mapping[str, int]) -> list[list[str]]:
    declared = {iri for pair in statements[said.EQUIVALENT] if all(pair) for iri in pair}
    members = grouped((concept, iri) for iri, concept in concept_of.items())
    return [group for group in members.values() if len(group) > 1 and not declared.issuperset(group)]
