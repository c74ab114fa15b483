"""A snapshot, made from the sources. Opening a saved one does without this, and without its imports."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict

import numpy as np

from wosr_kg import progress
from wosr_kg.annotations.pairs import Pairs
from wosr_kg.concepts.rules import Meaning
from wosr_kg.concepts.weight_checksums import RULES_VERSION
from wosr_kg.files.tables.row_filter import canonical_rows
from wosr_kg.iterables import grouped
from wosr_kg.names.lexicon import Lexicon
from wosr_kg.names.strings import Strings
from wosr_kg.reachability import closure
from wosr_kg.search.index.snapshot import Resources, Snapshot, Types
from wosr_kg.sources.knowledge_base import KnowledgeBase
from wosr_kg.sources.stale_weights import stale_notices


def snapshot_of(knowledge: KnowledgeBase) -> Snapshot:
    weighted, annotated, settings = knowledge.weighted, knowledge.annotated, knowledge.dataset.settings
    with progress.step("Indexing names"):
        lexicon, (resources, types) = knowledge.lexicon, resources_in(knowledge)
    about = {
        "as_of": knowledge.dataset.as_of,
        "model": weighted.model,
        "recipe": asdict(weighted.options),
        "settings": {
            "graph": knowledge.reading["graph"],
            "via": [path.term for path in knowledge.annotations.all_paths],
            "language": settings.language,
            "rows": canonical_rows(settings.rows),
            "base": settings.base,
        },
        "prefixes": knowledge.prefixes.found | knowledge.prefixes.given,
        "named": knowledge.prefixes.named,
        "rules": RULES_VERSION,
        "authored": list(weighted.concepts.authored.items()),
        "notices": [
            asdict(notice) for notice in (*knowledge.notices(), *stale_notices(knowledge), *annotated.notices)
        ],
    }
    return Snapshot(
        weighted.concepts.hierarchy,
        weighted.weights,
        lexicon,
        annotated.collection,
        resources,
        types,
        about,
    )


def resources_in(knowledge: KnowledgeBase) -> tuple[Resources, Types]:
    iris = knowledge.annotated.resources
    names = knowledge.labels.of_resources(iris, knowledge.annotations.tables)
    return Resources(*map(_compact, (iris, *names))), _types(knowledge, iris)


def _compact(texts: Iterable[str]) -> Strings:
    """With millions of short names, offsets of eight bytes would be much of an index."""
    strings = Strings.of(texts)
    return Strings(strings.data, strings.starts.astype(np.int32)) if len(strings.data) < 2**31 else strings


def _types(knowledge: KnowledgeBase, resources: Sequence[str]) -> Types:
    pairs = Pairs.of(knowledge.dataset.select(knowledge.type_queries[0]))
    number = {iri: place for place, iri in enumerate(resources)} if pairs.resources else {}
    owner = np.array([number.get(iri, -1) for iri in pairs.resources], np.int32)
    pairs = pairs.where(owner[pairs.resource] >= 0)

    stated = knowledge.supertypes() if pairs.concepts else []
    iris = sorted(closure(grouped(stated), pairs.concepts))
    place = {iri: number for number, iri in enumerate(iris)}
    edges = np.array([(place[a], place[b]) for a, b in stated if a in place], np.int32).reshape(-1, 2)
    return Types(
        Lexicon.of({iri: Meaning(iri) for iri in iris}, knowledge.labels),
        child=edges[:, 0].copy(),
        parent=edges[:, 1].copy(),
        resource=np.array([number[iri] for iri in pairs.resources], np.int32)[pairs.resource],
        type=np.array([place[iri] for iri in pairs.concepts], np.int32)[pairs.concept],
    )
