"""Keeping weights: as an OWL file, or in a graph of the store."""

from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import pyoxigraph

from wosr_kg import progress
from wosr_kg.concepts.weighted_ontology import WeightedOntology
from wosr_kg.concepts.weighting_record import WeightingRecord
from wosr_kg.concepts.weights_file import drop_module_declarations, module_triples, to_merge
from wosr_kg.disk import refuse_overwriting
from wosr_kg.files.documents import load_documents
from wosr_kg.files.rdf_writer import syntax_for, write_rdf
from wosr_kg.records import Notice, now
from wosr_kg.sources.knowledge_base import KnowledgeBase
from wosr_kg.sources.sources import Sources
from wosr_kg.sources.stale_weights import expected_checksums
from wosr_kg.store.copying import copied_quads
from wosr_kg.store.turtle import triples_in
from wosr_kg.vocabulary import WEIGHTS_GRAPH


@dataclass(frozen=True)
class WeightsSummary:
    """What `weigh` wrote."""

    target: str  # a path, or a graph's IRI
    concepts: int
    weights: str
    roots: tuple[str, ...]  # the children of the top
    notices: list[Notice]


def weigh_into_store(sources: Sources) -> WeightsSummary:
    store = sources.store_for("--write")

    def weigh(knowledge: KnowledgeBase) -> tuple[KnowledgeBase, WeightingRecord]:
        return knowledge, replace(_record(knowledge), checksums=expected_checksums(knowledge))

    knowledge, record = _as_recorded(sources).ask(weigh)
    weights = knowledge.weighted.turtle(as_decimals=knowledge.statements.authored_doubles)
    triples = triples_in(chain([record.turtle(sources.names)], weights))
    store.write(WEIGHTS_GRAPH, triples, f"{record.digest} {record.made_at}")
    return _summary(WEIGHTS_GRAPH, knowledge.weighted, knowledge.notices())


def weigh_into_file(sources: Sources, path: Path, *, merge: bool) -> WeightsSummary:
    refuse_overwriting(path, sources.paths)
    syntax_for(path)  # a wrong name should fail before a long read

    def weigh(knowledge: KnowledgeBase) -> tuple[KnowledgeBase, WeightingRecord, pyoxigraph.Store]:
        record, ontology = _record(knowledge), pyoxigraph.Store()
        if merge:
            load_documents(sources.documents, ontology, sources.settings, descriptions=True)
            drop_module_declarations(ontology)
            if knowledge.dataset.stored:
                ontology.extend(copied_quads(knowledge.dataset.stored))
        return knowledge, record, ontology

    knowledge, record, ontology = _as_recorded(sources).ask(weigh)
    with progress.step(f"Writing {path.name}"):
        module = module_triples(knowledge.weighted, record, sources.names, stands_alone=not merge)
        write_rdf(dict.fromkeys(chain(to_merge(ontology), module)), path)
    return _summary(str(path), knowledge.weighted, knowledge.notices())


def _as_recorded(sources: Sources) -> Sources:
    """The sources, read through the graphs and paths that the store's weights record unless others are given.

    The other recorded settings are the defaults of every read.
    """
    record = sources.ask(lambda knowledge: knowledge.recorded if knowledge.in_store else None)
    kept = {name: tuple(values) for name, values in record.reading.items()} if record else {}
    settings = sources.settings
    return sources.with_settings(
        replace(
            settings, graph=settings.graph or kept.get("graph", ()), via=settings.via or kept.get("via", ())
        )
    )


def _record(knowledge: KnowledgeBase) -> WeightingRecord:
    weighted = knowledge.weighted
    return WeightingRecord(weighted.model, weighted.options, knowledge.reading, weighted.digest, now())


def _summary(target: str, weighted: WeightedOntology, notices: list[Notice]) -> WeightsSummary:
    iris, hierarchy = weighted.concepts.iris, weighted.concepts.hierarchy
    roots = tuple(iris[root] for root in hierarchy.children_of(hierarchy.top))
    return WeightsSummary(target, len(iris) - 1, weighted.model, roots, notices)
