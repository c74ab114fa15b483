"""The rules that turn OWL, RDFS and SKOS statements into one hierarchy of concepts.

docs/method.md states each rule. They are applied here and nowhere else.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from wosr_kg.concepts import statements as said
from wosr_kg.concepts.statements import Statements, WeightOptions
from wosr_kg.errors import SourceError
from wosr_kg.iris import is_iri
from wosr_kg.reachability import closure, ends, grouped
from wosr_kg.records import Notice
from wosr_kg.scoring import hierarchy as shape
from wosr_kg.scoring.hierarchy import Hierarchy
from wosr_kg.store.prefixes import Prefixes
from wosr_kg.vocabulary import META_NAMESPACES, OWL, RDFS, SKOS, TOP

_ALSO_TOP = RDFS + "Resource"
Edges = list[tuple[str, str]]  # from child to parent


class Meaning(NamedTuple):
    """What an IRI stands for: itself, the concept that it is a member of, or its replacement."""

    concept: str  # "" for a deprecated IRI with no replacement, or with several
    retired: bool = False


@dataclass(frozen=True)
class Concepts:
    iris: Sequence[str]  # sorted; a concept's number is its place here
    hierarchy: Hierarchy
    meanings: Mapping[str, Meaning]  # of every IRI that can name a concept
    authored: Mapping[int, Sequence[str]]  # weights, as their author wrote them
    cycles: Sequence[Sequence[str]]  # those that no owl:equivalentClass accounts for
    properties: Sequence[str]  # that the hierarchy was read from
    notices: Sequence[Notice]

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {iri: number for number, iri in enumerate(self.iris)}

    def members_below(self, roots: Iterable[int]) -> set[str]:
        """The IRIs of the concepts at or below `roots`, and their aliases."""
        edges = zip(self.hierarchy.edge_parent.tolist(), self.hierarchy.edge_child.tolist(), strict=True)
        below = closure(grouped(edges), roots)
        return {iri for iri, meaning in self.meanings.items() if self.numbers.get(meaning.concept) in below}


def apply_rules(
    statements: Statements, recipe: WeightOptions, prefixes: Prefixes, scope: Collection[str] | None = None
) -> Concepts:
    """`scope` holds the IRIs that may be concepts, where a root has narrowed them."""
    properties, notices = _hierarchy_properties(statements, recipe)
    named, edges = _stated_hierarchy(statements, properties)
    deprecated = {iri for iri, flag in statements[said.DEPRECATED] if flag.strip().lower() in ("true", "1")}
    deprecated |= {iri for iri, kind in statements["declarations"] if kind == OWL + "DeprecatedClass"}
    live = named - deprecated
    edges = _bridged(edges, deprecated)
    if recipe.scheme:
        live &= _in_schemes(statements, recipe.scheme, edges)
    if scope is not None:
        live.intersection_update(scope)

    stated = (iri for iri, _ in (*edges, *statements["declarations"]) if iri and iri not in named)
    broken = (iri for iri in stated if not is_iri(iri))
    notices += Notice.about("invalid-iri", "classes whose IRI is not valid were left out", broken)

    iris, hierarchy, concept_of = _condensed(sorted(live | {TOP}), edges)
    meanings = {iri: Meaning(iris[concept]) for iri, concept in concept_of.items()}
    meanings[_ALSO_TOP] = meanings[TOP]
    meanings |= _retirements(statements, deprecated - {""}, named, meanings, prefixes)
    authored = grouped(
        (concept_of[iri], text) for iri, text in statements[said.AUTHORED_WEIGHT] if iri in concept_of
    )
    return Concepts(
        iris,
        hierarchy,
        meanings,
        authored={concept: sorted(set(texts)) for concept, texts in authored.items()},
        cycles=_cycles(statements, concept_of) if len(iris) < len(concept_of) else [],
        properties=properties,
        notices=notices,
    )


def _can_be_concept(iri: str) -> bool:
    return not iri.startswith(META_NAMESPACES) and is_iri(iri)


def _hierarchy_properties(
    statements: Statements, recipe: WeightOptions
) -> tuple[Sequence[str], list[Notice]]:
    """Unless the user chose: SKOS where there are SKOS concepts, else OWL and RDFS."""
    if recipe.hierarchy:
        return recipe.hierarchy, []
    thesaurus, _ = _stated_hierarchy(statements, [said.BROADER])
    if not thesaurus:
        return [said.SUBCLASS], []
    passed_over = _stated_hierarchy(statements, [said.SUBCLASS])[0] - thesaurus
    message = "classes were passed over for fewer SKOS concepts; --hierarchy rdfs:subClassOf uses the classes"
    cases = passed_over if len(passed_over) > len(thesaurus) else ()
    return [said.BROADER], Notice.about("skos-preferred", message, cases)


def _stated_hierarchy(statements: Statements, properties: Sequence[str]) -> tuple[set[str], Edges]:
    """The IRIs that these properties make concepts of, and the edges as they were stated."""
    edges: Edges = [] if list(properties) == [said.BROADER] else list(statements["restrictions"])
    kinds: set[str] = set()
    for link in properties:
        pairs = statements[link.removeprefix("^")]
        edges += [(child, parent) for parent, child in pairs] if link.startswith("^") else pairs
    if said.BROADER in properties:
        kinds.add(SKOS + "Concept")
        edges += [(child, parent) for parent, child in statements[said.NARROWER]]
    equivalences = [*statements[said.EQUIVALENT], *((b, a) for a, b in statements[said.EQUIVALENT])]
    if said.SUBCLASS in properties:
        kinds |= {OWL + "Class", RDFS + "Class", OWL + "DeprecatedClass"}
        edges += [*statements["definitions"], *equivalences]
    named = {iri for iri, kind in statements["declarations"] if kind in kinds}
    named.update(*zip(*edges, strict=True))
    return set(filter(_can_be_concept, named)), edges if said.SUBCLASS in properties else edges + equivalences


def _bridged(edges: Edges, deprecated: Collection[str]) -> Edges:
    """A concept below a deprecated one keeps its place, under the nearest that are not deprecated."""
    above = grouped(edge for edge in edges if edge[0] in deprecated)
    gaps = (edge for edge in edges if edge[1] in above and edge[0] not in deprecated)
    return edges + [(child, higher) for child, gone in gaps for higher in ends(above, gone, deprecated)]


def _in_schemes(statements: Statements, schemes: Sequence[str], edges: Edges) -> set[str]:
    """The stated members of some schemes, and what lies below them without a scheme of its own."""
    memberships = [*statements[said.IN_SCHEME], *statements[said.TOP_CONCEPT_OF]]
    members = grouped([*((scheme, iri) for iri, scheme in memberships), *statements[said.HAS_TOP_CONCEPT]])
    if unknown := [scheme for scheme in schemes if scheme not in members]:
        raise SourceError(
            f"no concept is in the scheme {unknown[0]}; schemes: {', '.join(sorted(members)[:10]) or 'none'}"
        )
    placed = {iri for iri, _ in memberships}
    below = grouped((parent, child) for child, parent in edges if child and child not in placed)
    return closure(below, (iri for scheme in schemes for iri in members[scheme]))


def _condensed(members: Sequence[str], edges: Edges) -> tuple[Sequence[str], Hierarchy, dict[str, int]]:
    """Hang the roots under the top, make each cycle one concept, and drop the edges that others imply."""
    number = {iri: place for place, iri in enumerate(members)}
    top = number[TOP]
    known = number | {_ALSO_TOP: top}
    links = {(known[a], known[b]) for a, b in edges if a in known and b in known}

    def parents_of(count: int, top: int, links: Iterable[tuple[int, int]]) -> list[list[int]]:
        parents: list[list[int]] = [[] for _ in range(count)]
        for child, parent in sorted(links):
            if parent != child and parent != top:
                parents[child].append(parent)
        return [above or ([] if concept == top else [top]) for concept, above in enumerate(parents)]

    parents = parents_of(len(members), top, links)
    depth = shape.longest_paths(parents)
    if min(depth) < 0:
        leader = shape.cycle_leaders([[*above, top] for above in parents])  # everything is below the top
        leaders = sorted(set(leader))
        place = {member: concept for concept, member in enumerate(leaders)}
        number = {iri: place[leader[member]] for iri, member in number.items()}
        merged = {(place[leader[child]], place[leader[parent]]) for child, parent in links}
        members = [members[member] for member in leaders]
        parents = parents_of(len(members), number[TOP], merged)
        depth = shape.longest_paths(parents)
    return members, Hierarchy.of(shape.without_implied_edges(parents, depth), depth), number


def _retirements(
    statements: Statements,
    deprecated: set[str],
    named: set[str],
    live: Mapping[str, Meaning],
    prefixes: Prefixes,
) -> dict[str, Meaning]:
    """Follow replaced_by through chains, or else alt_id."""
    replacements = (pair for link in said.REPLACED_BY for pair in statements[link])
    successors = grouped(
        (old, prefixes.expand(new.strip()) or new) for old, new in replacements if old in deprecated
    )
    alternatives = ((prefixes.expand(old.strip()), new) for new, old in statements[said.ALTERNATIVE_ID])
    former = grouped((old, new) for old, new in alternatives if old and old not in live)
    retired = deprecated | former.keys()
    links = former | successors
    meanings = {}
    for iri in retired - live.keys():
        concepts = {live[end].concept if end in live else "" for end in ends(links, iri, retired)}
        if len(concepts) == 1 and "" not in concepts:
            meanings[iri] = Meaning(concepts.pop(), retired=True)
        elif iri in named and iri in deprecated:
            meanings[iri] = Meaning("", retired=True)
    return meanings


def _cycles(statements: Statements, concept_of: Mapping[str, int]) -> list[list[str]]:
    declared = {iri for pair in statements[said.EQUIVALENT] if all(pair) for iri in pair}
    members = grouped((concept, iri) for iri, concept in concept_of.items())
    return [group for group in members.values() if len(group) > 1 and not declared.issuperset(group)]
