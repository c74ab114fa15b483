"""What a search would find in some sources, and what is wrong with them."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from wosr_kg.api.graph import Graph
from wosr_kg.api.index import Index
from wosr_kg.concepts.stored_weights import StoredWeights
from wosr_kg.errors import SourceError
from wosr_kg.records import Finding, Notice, Report
from wosr_kg.scoring.collection import Collection
from wosr_kg.scoring.hierarchy import Hierarchy
from wosr_kg.scoring.weights import READS_ANNOTATIONS
from wosr_kg.sources.knowledge_base import KnowledgeBase
from wosr_kg.sources.sources import Sources
from wosr_kg.store.dataset import Dataset
from wosr_kg.store.prefixes import DEFAULT_VIA

# A problem changes or loses answers. A warning is worth knowing, and does not fail the check.
PROBLEMS = {
    "cycle": "remove an edge, or state the members as owl:equivalentClass",
    "invalid-weight": "correct wosr:authoredWeight, or choose other --weights",
    "stale-weights": "run wosr weigh again",
    "unknown-annotation": "add their ontology as a source, give a missing --prefix, or correct them",
    "ambiguous-annotation": "write the concept's IRI or CURIE",
    "obsolete-annotation": "annotate with a current concept",
    "deprecated-annotation": "annotate with the replacement",
    "invalid-iri": "percent-encode its spaces and brackets, as wosr load does",
    "blank-resource": "give these resources IRIs",
    "empty-annotation": "fill in the concept, or remove the row",
}
WARNINGS = {
    "no-annotations": "add annotations, or name their property with --via",
    "unresolved-import": "give the imported file as a source",
    "skos-preferred": "choose with --hierarchy",
    "capped-endpoint": "none is needed, as answers are read in pages; raise the cap for quicker reads",
}


def check(opened: Graph | Index) -> Report:
    """Read what `open` gave as a search would. Raises only what keeps it from being read at all."""
    return _check_index(opened) if isinstance(opened, Index) else _check_sources(opened.sources)


def _check_sources(sources: Sources) -> Report:
    cap = getattr(sources.store, "probe_row_cap", lambda: None)()
    capped = [Notice("capped-endpoint", f"the endpoint cuts answers at {cap:,} rows")] if cap else []
    return sources.read(lambda dataset: _check(dataset, capped))


def _check_index(index: Index) -> Report:
    snapshot = index.snapshot
    return Report(
        **_sizes(snapshot.hierarchy, snapshot.collection, index.concepts, snapshot.lexicon.labels),
        properties={
            "hierarchy": snapshot.about["recipe"]["hierarchy"],
            "annotations": snapshot.about["settings"]["via"],
        },
        weights=index.weights,
        stored_weights="none",
        as_of=index.as_of,
        **_findings(index.notices),
    )


def _check(dataset: Dataset, found: list[Notice]) -> Report:
    knowledge = KnowledgeBase(dataset)
    concepts, annotated = knowledge.concepts, knowledge.annotated
    cycles = (" = ".join(members[:4]) for members in concepts.cycles)
    notices = [
        *Notice.about("cycle", "cycles were each read as one concept", cycles),
        *annotated.notices,
        *found,
    ]
    if not annotated.resources:
        notices.append(Notice("no-annotations", str(knowledge.annotations.none_found(concepts.meanings, ()))))
    try:
        model: str | None = knowledge.weighted.model
        notices += knowledge.notices(damaged=_damaged(knowledge))
    except SourceError as error:
        model = None
        notices += [*dataset.files.notices, *concepts.notices]
        if knowledge.recipe.weights not in READS_ANNOTATIONS:  # those fail only for want of annotations
            notices.append(Notice("invalid-weight", str(error)))

    stale = any(notice.code == "stale-weights" for notice in notices)
    used = [via for via in dataset.settings.via or DEFAULT_VIA if knowledge.annotations.any_by(via)]
    return Report(
        **_sizes(concepts.hierarchy, annotated.collection, concepts.iris, knowledge.lexicon.labels),
        properties={
            "hierarchy": [
                dataset.files.prefixes.shorten(link)
                for link in (*concepts.properties, *knowledge.recipe.part_of)
            ],
            "annotations": used + [table.path.name for table in dataset.files.tables],
        },
        weights=model,
        stored_weights="stale" if stale else "fresh" if model and knowledge.recorded_as_asked() else "none",
        as_of=dataset.as_of,
        **_findings(notices),
    )


def _damaged(knowledge: KnowledgeBase) -> bool:
    if not (knowledge.recorded and knowledge.in_store):
        return False
    return not StoredWeights.stored(knowledge.dataset.readers[-1]).add_up_to(knowledge.recorded.totals)


def _sizes(
    hierarchy: Hierarchy, collection: Collection, iris: Sequence[str], labels: Sequence[str]
) -> dict[str, Any]:
    return {
        "concepts": len(iris) - 1,  # the top is implied
        "roots": {iris[root]: labels[root] for root in hierarchy.children_of(hierarchy.top).tolist()},
        "depth": int(hierarchy.depth.max()),
        "resources": len(collection.row),
        "annotations": len(collection.columns),
    }


def _findings(notices: Iterable[Notice]) -> dict[str, Any]:
    findings = [Finding(**asdict(notice), cure=(PROBLEMS | WARNINGS)[notice.code]) for notice in notices]
    return {
        "problems": [finding for finding in findings if finding.code in PROBLEMS],
        "warnings": [finding for finding in findings if finding.code in WARNINGS],
    }
