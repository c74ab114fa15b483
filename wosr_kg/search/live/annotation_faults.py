"""What a live search can tell of faulty annotations, or of there being none, without reading them all."""

from collections.abc import Iterable, Iterator

from wosr_kg.annotations.pairs import Pairs
from wosr_kg.concepts.rules import Meaning
from wosr_kg.records import Notice
from wosr_kg.search.live.annotation_sources import AnnotationSources
from wosr_kg.search.live.weights_copy import WeightsCopy
from wosr_kg.sources.knowledge_base import KnowledgeBase
from wosr_kg.store.protocol import Row
from wosr_kg.store.sparql import query


def are_counted_whole(knowledge: KnowledgeBase, sources: AnnotationSources) -> bool:
    """Every fault is counted in files and small stores; in a large one, only those that a search meets."""
    return not knowledge.dataset.stored or not any(store.is_large for store in sources.stores)


def all_faults(knowledge: KnowledgeBase, copy: WeightsCopy, sources: AnnotationSources) -> list[Notice]:
    """An endpoint's annotations are read only if what they point at shows that some are faulty."""
    is_sound = knowledge.dataset.version is None and not any(
        store.absences or store.has_denials for store in sources.stores
    )
    is_sound = is_sound and all(
        not odd and _is_current(copy.meanings.get(iri)) for iri, odd in _sample(sources)
    )
    read = [each for each in knowledge.annotations.triples if each.is_followed or not is_sound]
    nameless = [notice for each in read for notice in each.notices]
    asked = (each.pairs for each in read if not each.is_followed)
    return [*nameless, *faults_among(asked, knowledge, copy, sources)]


def faults_among(
    in_triples: Iterable[Pairs], knowledge: KnowledgeBase, copy: WeightsCopy, sources: AnnotationSources
) -> list[Notice]:
    """Among some annotations from the stores, and all that are in memory."""
    parts = [(pairs, copy.meanings) for pairs in in_triples]
    return knowledge.annotations.notices(
        [*parts, *((table.pairs, table.meanings) for table in sources.tables)]
    )


def require_annotations(knowledge: KnowledgeBase, copy: WeightsCopy, sources: AnnotationSources) -> None:
    """Raises `SourceError`, with the likely cause, if no resource is annotated with a concept."""
    in_tables = any((table.concept >= 0).any() for table in sources.tables)
    if not (
        in_tables
        or any(not odd and copy.meanings.get(iri, Meaning("")).concept for iri, odd in _sample(sources))
    ):
        knowledge.require_annotations()


def _sample(sources: AnnotationSources) -> Iterator[Row]:
    for store in sources.annotated_stores:
        yield from store.reader.select(query("annotation-sample").bind(store.binding))


def _is_current(meaning: Meaning | None) -> bool:
    return meaning is not None and not meaning.retired
