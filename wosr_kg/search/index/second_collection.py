"""Another collection under an index's own ontology and weights."""

from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np

from wosr_kg.annotations.pairs import Pairs, collect
from wosr_kg.annotations.reader import annotation_notices, numbered
from wosr_kg.concepts.rules import Concepts
from wosr_kg.errors import SourceError
from wosr_kg.names.strings import Strings
from wosr_kg.search.index import file
from wosr_kg.search.index.snapshot import Resources, Snapshot
from wosr_kg.search.index.snapshot_builder import resources_in
from wosr_kg.settings import Settings
from wosr_kg.sources.knowledge_base import KnowledgeBase
from wosr_kg.sources.sources import Sources


def collection_in(
    sources: Sequence[object], own: Snapshot, settings: Settings
) -> tuple[Snapshot, Sources | None]:
    """The annotations of some sources, or of one saved index. Any ontology of theirs is passed over."""
    concepts = Concepts(own.lexicon.iris, own.hierarchy, own.lexicon.meanings())

    def read(knowledge: KnowledgeBase) -> Snapshot:
        knowledge.adopt(concepts, own.lexicon)
        knowledge.require_annotations()
        resources, types = resources_in(knowledge)
        notices = [
            *own.about["notices"],
            *map(asdict, (*knowledge.dataset.notices, *knowledge.annotated.notices)),
        ]
        about = {**own.about, "notices": notices}
        return replace(
            own, collection=knowledge.annotated.collection, resources=resources, types=types, about=about
        )

    if saved := file.saved_among(sources):
        return renumbered(file.load(saved), own, concepts), None
    prefixes = own.about["prefixes"] | dict(settings.prefix)
    opened = Sources(sources, replace(settings, graph=()), found_prefixes=prefixes)
    return opened.ask(read, afresh=True), opened


def renumbered(other: Snapshot, own: Snapshot, concepts: Concepts) -> Snapshot:
    vectors = other.collection
    owners = np.repeat(vectors.resource, np.diff(vectors.starts))
    used = other.lexicon.iris.take(vectors.concept.tolist())
    pairs = Pairs(
        other.resources.iris,
        used,
        owners,
        vectors.columns,
        vectors.frequency if len(vectors.frequency) else None,
    )
    iris, collection = collect([numbered(pairs, concepts.meanings, concepts.numbers)], own.hierarchy)
    if not iris:
        raise SourceError("the two collections share no concept of the ontology")
    kept = np.flatnonzero(np.fromiter(map(set(iris).__contains__, other.resources.iris), np.bool_))
    texts = (Strings.of(column.take(kept.tolist())) for column in vars(other.resources).values())
    typed = np.isin(other.types.resource, kept)
    owners = np.searchsorted(kept, other.types.resource[typed]).astype(np.int32)
    notices = [*own.about["notices"], *map(asdict, annotation_notices([(pairs, concepts.meanings)]))]
    return replace(
        own,
        collection=collection,
        resources=Resources(*texts),
        types=replace(other.types, resource=owners, type=other.types.type[typed]),
        about={**own.about, "notices": notices},
    )
