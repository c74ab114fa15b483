"""Keeping weights: as an OWL file, or in a graph of the store."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from pyoxigraph import NamedNode, RdfFormat, Store, Triple, parse

from wosr_kg import progress
from wosr_kg.concepts.statements import BROADER
from wosr_kg.concepts.weighted_ontology import WeightedOntology, WeightingRecord
from wosr_kg.disk import refuse_overwriting, shipped
from wosr_kg.errors import StoreChangedError, UsageError
from wosr_kg.files.documents import load_documents
from wosr_kg.files.rdf_writer import syntax_for, write_rdf
from wosr_kg.records import Notice
from wosr_kg.sources.knowledge_base import KnowledgeBase
from wosr_kg.sources.sources import Sources, forget_scaffolding
from wosr_kg.store import sparql
from wosr_kg.store.dataset import Dataset
from wosr_kg.store.turtle import triples_in
from wosr_kg.vocabulary import META_NAMESPACES, OWL, PROV, RDF, WEIGHTS_GRAPH, WOSR

_COMPUTED = {
    WOSR + name for name in ("weight", "informationContent", "rank", "parent", "aliasOf", "retiredFor")
}


@dataclass(frozen=True)
class WeightsSummary:
    """What `weigh` wrote."""

    target: str  # a path, or a graph's IRI
    concepts: int
    weights: str
    roots: tuple[str, ...]  # the children of the top
    notices: list[Notice]


def weigh_into_store(sources: Sources) -> WeightsSummary:
    if sources.store is None:
        raise UsageError("--write needs a store directory or an endpoint as a source; for files, use -o FILE")
    weighted, record, notices = sources.read(_weigh)
    sources.store.write(
        WEIGHTS_GRAPH, triples_in([record.turtle(sources.names), *weighted.turtle()]), record.digest
    )
    return _summary(WEIGHTS_GRAPH, weighted, notices)


def weigh_into_file(sources: Sources, path: Path, *, merge: bool) -> WeightsSummary:
    refuse_overwriting(path, sources.paths)
    syntax_for(path)  # a wrong name should fail before a long read
    if merge and sources.store:
        raise UsageError("--merge copies ontology files, not a store; use --write, or leave --merge out")
    weighted, record, notices = sources.read(_weigh)
    kind = "owl:NamedIndividual" if list(weighted.concepts.properties) == [BROADER] else "owl:Class"
    members = (iri for iri, meaning in weighted.concepts.meanings.items() if not meaning.retired)
    declared = [
        f"{sparql.iri(iri)} a {kind} .\n" for iri in sorted(members) if not iri.startswith(META_NAMESPACES)
    ]
    header = [] if merge else [f"<{WEIGHTS_GRAPH}> a owl:Ontology .\n"]
    ours = triples_in(
        [*header, record.turtle(sources.names, stands_alone=not merge), *declared, *weighted.turtle()]
    )
    triples = chain(_ontology(sources) if merge else (), ours, _vocabulary())
    with progress.step(f"Writing {path.name}"):
        write_rdf(dict.fromkeys(triples), path)
    return _summary(str(path), weighted, notices)


def _weigh(dataset: Dataset) -> tuple[WeightedOntology, WeightingRecord, list[Notice]]:
    knowledge = KnowledgeBase(dataset, afresh=True)
    checksum = knowledge.checksum() if dataset.stored else None
    weighted = knowledge.weighted
    if dataset.version is None and knowledge.checksum() != checksum:
        raise StoreChangedError("the store kept changing while it was weighed")
    return weighted, WeightingRecord.of(weighted, knowledge.settings, checksum or "none"), knowledge.notices()


def _summary(target: str, weighted: WeightedOntology, notices: list[Notice]) -> WeightsSummary:
    iris, hierarchy = weighted.concepts.iris, weighted.concepts.hierarchy
    roots = tuple(iris[root] for root in hierarchy.children_of(hierarchy.top))
    return WeightsSummary(target, len(iris) - 1, weighted.model, roots, notices)


def _vocabulary() -> Iterator[Triple]:
    """OWL tools show an annotation only if its property is declared."""
    declaration = NamedNode(RDF + "type")
    for quad in parse(path=shipped("ontology") / "wosr.owl", format=RdfFormat.RDF_XML):
        if quad.predicate == declaration and quad.object != NamedNode(OWL + "Ontology"):
            yield quad.triple
    yield Triple(NamedNode(PROV + "generatedAtTime"), declaration, NamedNode(OWL + "AnnotationProperty"))


def _ontology(sources: Sources) -> Iterator[Triple]:
    """The files' triples, less weights from before, and less the imports that they now include."""
    store = Store()
    load_documents(sources.documents, store, descriptions=True)
    forget_scaffolding(store)
    kind = NamedNode(RDF + "type")
    ontologies = {quad.subject for quad in store.quads_for_pattern(None, kind, NamedNode(OWL + "Ontology"))}
    kept = (
        quad.triple
        for quad in store
        if quad.predicate.value not in _COMPUTED
        and not str(quad.subject).startswith(f"<{WEIGHTS_GRAPH}")
        and not (quad.predicate.value == OWL + "imports" and quad.object in ontologies)
    )
    return iter(sorted(kept, key=lambda triple: (triple.subject not in ontologies, str(triple.subject))))
