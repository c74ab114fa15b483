"""What a search would find in some sources, and what is wrong with them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from wosr_kg.annotations.paths import DEFAULT_VIA
from wosr_kg.annotations.reader import sample_of
from wosr_kg.api.graph import Graph
from wosr_kg.api.index import Index
from wosr_kg.errors import SourceError
from wosr_kg.iterables import grouped
from wosr_kg.records import Finding, Notice, Report
from wosr_kg.scoring.collection import Collection
from wosr_kg.scoring.hierarchy import Hierarchy
from wosr_kg.sources.knowledge_base import KnowledgeBase
from wosr_kg.sources.stale_weights import stale_notices, stored_weights_state
from wosr_kg.store.dataset import select_for
from wosr_kg.store.sparql import query
from wosr_kg.vocabulary import TOP

# A problem changes or loses answers. A warning is worth knowing, and does not fail the check.
PROBLEMS = {
    "cycle": "remove an edge, or state the members as owl:equivalentClass",
    "flat-hierarchy": "if one of these properties is the hierarchy, name it with the option shown",
    "invalid-weight": "correct the weight, or choose other --weights",
    "stale-weights": "run wosr weigh again",
    "unknown-annotation": (
        "add their ontology as a source, give a missing --prefix, or correct them. "
        "Those outside --root or --scheme count too, so check without these options"
    ),
    "ambiguous-annotation": "write the concept's IRI or CURIE",
    "obsolete-annotation": "annotate with a current concept",
    "deprecated-annotation": "annotate with the replacement",
    "invalid-iri": "percent-encode its spaces and brackets, as wosr load does",
    "blank-resource": "give these resources IRIs",
    "empty-annotation": "fill in the concept, or remove the row",
}
WARNINGS = {
    "no-annotations": "add annotations, or name their property with --via",
    "flat-vocabulary": "add the file that has its hierarchy, unless it is meant to be a list",
    "absent-annotation": "none is needed",
    "earlier-rules": "index the sources again",
    "unresolved-import": "give the imported file as a source",
    "skos-preferred": "choose with --hierarchy",
    "capped-endpoint": "none is needed, as answers are read in pages; raise the cap for quicker reads",
}
_NO_HIERARCHY = re.compile(
    r"(related|Match|domain|range|Includes|seeAlso|disjointWith|sameAs|ReplacedBy|IAO_0100001|wosr#\w+)$"
)


def check(opened: Graph | Index) -> Report:
    """Read some sources as a search would, and report what it finds.

    Args:
        opened: What `open` gave.

    Returns:
        The sizes, roots and properties that were found, and each problem and warning with its cure.

    Raises:
        SourceError: A source cannot be read at all, or a setting matches nothing in it.
        StoreError: The store cannot be reached.
    """
    if isinstance(opened, Index):
        return _check_index(opened)
    cap = getattr(opened.sources.store, "probe_row_cap", lambda: None)()
    capped = [Notice("capped-endpoint", f"the endpoint cuts answers at {cap:,} rows")] if cap else []
    return opened.sources.ask(lambda knowledge: _check(knowledge, capped))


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
        **_findings([*index.notices, *_flatness(snapshot.hierarchy)]),
    )


def _check(knowledge: KnowledgeBase, found: list[Notice]) -> Report:
    concepts, annotated, annotations = knowledge.concepts, knowledge.annotated, knowledge.annotations
    cycles = (" = ".join(members[:4]) for members in concepts.cycles)
    notices = [
        *Notice.about("cycle", "cycles were each read as one concept", cycles),
        *annotated.notices,
        *found,
    ]
    notices += [*knowledge.notices(), *_flatness(concepts.hierarchy, knowledge)]
    if annotated.resources:
        annotations.refuse_unmatched_settings()
    else:
        notices.append(Notice("no-annotations", str(annotations.none_found(concepts.meanings, ()))))
    model, state = None, "none"
    try:
        model = knowledge.weighted.model
    except SourceError as error:
        if not knowledge.reads_annotations:  # those fail only for want of annotations
            notices.append(Notice("invalid-weight", str(error)))
    else:
        state = stored_weights_state(knowledge)
        notices += stale_notices(knowledge, are_edited=state == "stale")

    links = (*concepts.properties, *knowledge.options.part_of)
    used = filter(annotations.any_by, knowledge.dataset.settings.via or DEFAULT_VIA)
    return Report(
        **_sizes(concepts.hierarchy, annotated.collection, concepts.iris, knowledge.lexicon.labels),
        properties={
            "hierarchy": [
                link[: link.startswith("^")] + knowledge.prefixes.shorten(link.lstrip("^")) for link in links
            ],
            "annotations": [*used, *(table.name for table in annotations.tables)],
        },
        weights=model,
        stored_weights=state,
        as_of=knowledge.dataset.as_of,
        **_findings(notices),
    )


def _flatness(hierarchy: Hierarchy, knowledge: KnowledgeBase | None = None) -> list[Notice]:
    """A hierarchy looks flat if most of its concepts are roots, and a third have no link at all."""
    count = len(hierarchy.depth) - 1
    roots = hierarchy.children_of(hierarchy.top)
    if count < 3 or len(roots) <= count / 2 or len(np.setdiff1d(roots, hierarchy.parents)) < count / 3:
        return []
    message = f"the hierarchy looks flat: {len(roots):,} of {count:,} concepts have no parent"
    if not (links := _unused_links(knowledge) if knowledge else []):
        return [Notice("flat-vocabulary", message)]
    return [
        Notice("flat-hierarchy", f"{message}, but other properties link them", len(links), tuple(links[:5]))
    ]


def _unused_links(knowledge: KnowledgeBase) -> list[str]:
    """The properties that lead from one concept to another, the commonest first, each with its option."""
    meanings, prefixes = knowledge.concepts.meanings, knowledge.prefixes
    used = {link.lstrip("^") for link in (*knowledge.concepts.properties, *knowledge.options.part_of)}
    rows = select_for(knowledge.dataset.select, query("links-from"), "concept", sample_of(meanings))
    edges = grouped(
        ((link, is_restricted), (concept, target))
        for concept, link, target, is_restricted in rows
        if meanings.get(target, meanings[TOP]) not in (meanings[concept], meanings[TOP])
        and link not in used
        and not _NO_HIERARCHY.search(link)
    )
    options = []
    for (link, is_restricted), pairs in sorted(edges.items(), key=lambda item: (-len(item[1]), item[0])):
        starts, ends = (len(set(side)) for side in zip(*pairs, strict=True))
        option = "--part-of " if is_restricted else "--hierarchy ^" if ends > starts else "--hierarchy "
        options.append(option + prefixes.shorten(link))
    return options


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
    cures = PROBLEMS | WARNINGS
    findings = [
        Finding(**asdict(notice), cure=cures.get(notice.code, "see the message")) for notice in notices
    ]
    return {
        "problems": [finding for finding in findings if finding.code in PROBLEMS],
        "warnings": [finding for finding in findings if finding.code not in PROBLEMS],
    }
