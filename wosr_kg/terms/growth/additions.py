"""Accepted rows, checked against the ontology and turned into triples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path
from urllib.parse import quote

from wosr_kg.concepts.statements import BROADER, SUBCLASS
from wosr_kg.errors import ConceptError
from wosr_kg.files.streams import malformed
from wosr_kg.names.lexicon import fold
from wosr_kg.sources.knowledge_base import KnowledgeBase
from wosr_kg.store import sparql
from wosr_kg.terms.growth.review import Accepted
from wosr_kg.terms.relations import CONCEPT
from wosr_kg.vocabulary import SKOS

_AXIOM_PARTS = ("Source", "Property", "Target")
_STYLES = {SUBCLASS: ("owl:Class", "rdfs:label"), BROADER: ("skos:Concept", "skos:prefLabel")}


@dataclass(frozen=True)
class Addition:
    row: Accepted
    concept: str  # the IRI that gets the label, or the parent
    child: str | None  # for a row that adds a concept


def resolve(
    rows: Sequence[Accepted], table: Path, knowledge: KnowledgeBase, namespace: str
) -> list[Addition]:
    """Raises SourceError, with the line, for an unknown concept, a name with two meanings, or a cycle."""
    lexicon = knowledge.lexicon

    def known(row: Accepted, name: str) -> str | None:
        if not lexicon.matches(name, knowledge.prefixes):
            return None
        return existing(row, name)

    def existing(row: Accepted, name: str) -> str:
        try:
            return lexicon.iris[lexicon.resolve(name, knowledge.prefixes)[0]]
        except ConceptError as error:
            raise malformed(table, row.line, str(error)) from error

    # A term that names a concept already gives that concept one more parent.
    children = {
        fold(row.term): known(row, row.term) or namespace + quote(fold(row.term).replace(" ", "_"), safe="")
        for row in rows
        if row.action == CONCEPT
    }
    meanings, additions = dict(children), []
    for row in rows:
        concept = children.get(fold(row.concept)) or existing(row, row.concept)
        if row.action == CONCEPT:
            additions.append(Addition(row, concept, children[fold(row.term)]))
            continue
        if (meaning := meanings.setdefault(fold(row.term), known(row, row.term) or concept)) != concept:
            raise malformed(
                table, row.line, f"{row.term!r} would name both {meaning} and {concept}; accept one"
            )
        additions.append(Addition(row, concept, None))
    _refuse_cycles(additions, table, knowledge)
    return additions


def _refuse_cycles(additions: Sequence[Addition], table: Path, knowledge: KnowledgeBase) -> None:
    iris, hierarchy = knowledge.concepts.iris, knowledge.concepts.hierarchy
    order: TopologicalSorter[str] = TopologicalSorter()
    for child, parent in zip(hierarchy.edge_child.tolist(), hierarchy.edge_parent.tolist(), strict=True):
        order.add(iris[child], iris[parent])
    edges = {(it.child, it.concept): it.row for it in additions if it.child}
    for new_child, new_parent in edges:
        order.add(new_child, new_parent)
    try:
        order.prepare()
    except CycleError as error:
        downwards = error.args[1]
        row = max(
            (edges[edge] for edge in pairwise(reversed(downwards)) if edge in edges), key=lambda it: it.line
        )
        names = dict(zip(iris, knowledge.lexicon.labels, strict=True))
        names |= {child: new.term for (child, _), new in edges.items()}
        chain = " under ".join(names[iri] for iri in reversed(downwards))
        raise malformed(table, row.line, f"this would make a cycle: {chain}") from None


def turtle(additions: Sequence[Addition], knowledge: KnowledgeBase, namespace: str) -> Iterator[str]:
    """In the ontology's own style, OWL or SKOS. Each statement has its evidence as an axiom annotation."""
    link = knowledge.concepts.properties[0]
    kind, label = _STYLES.get(link, ("owl:NamedIndividual", "rdfs:label"))
    for addition in additions:
        row, concept = addition.row, sparql.iri(addition.concept)
        if addition.child is None:
            statement = (concept, sparql.iri(SKOS + "altLabel"), sparql.string(row.term))
        else:
            child, edge = sparql.iri(addition.child), sparql.iri(link.removeprefix("^"))
            statement = (concept, edge, child) if link.startswith("^") else (child, edge, concept)
            # Also if an earlier table made it, so that either graph can be dropped alone.
            if addition.child.startswith(namespace) or addition.child not in knowledge.concepts.numbers:
                yield f"{child} a {kind}; {label} {sparql.string(row.term)} .\n"
        notes = [f"owl:annotated{part} {term}" for part, term in zip(_AXIOM_PARTS, statement, strict=True)]
        texts = (("prov:value", row.snippet), ("wosr:source", row.source))
        notes += [f"{name} {sparql.string(text)}" for name, text in texts if text]
        if row.score is not None:
            notes.append(f"wosr:score {sparql.double(row.score)}")
        yield f"{' '.join(statement)} .\n[] a owl:Axiom; {'; '.join(notes)} .\n"
