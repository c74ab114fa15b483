"""The classes of resources, for the filter by type. They need not be concepts."""

from collections.abc import Iterable

from wosr_kg.concepts.statements import inverted, link_term
from wosr_kg.iris import is_iri
from wosr_kg.iterables import batched
from wosr_kg.search.live.annotation_sources import AnnotationSources
from wosr_kg.search.live.compound_queries import along, annotated_along
from wosr_kg.sources.knowledge_base import KnowledgeBase
from wosr_kg.store import sparql
from wosr_kg.store.sparql import Query, Term
from wosr_kg.vocabulary import OWL


def type_paths(knowledge: KnowledgeBase) -> list[Term]:
    return list(map(sparql.iri, knowledge.type_properties))


def one_step(paths: Iterable[Term], starts: Iterable[str]) -> Query:
    binding = {"{ ?from rdfs:subClassOf ?to }": along(paths, "?from", "?to")}
    return sparql.query("one-step").bind(binding, **{"from": sparql.column(starts)})


def classes_in_use(knowledge: KnowledgeBase, sources: AnnotationSources) -> set[str]:
    """Those that annotated resources have, and all above them."""
    stores = sources.annotated_stores
    paths = type_paths(knowledge)
    if len(sources.stores) == len(stores) == 1 and not sources.tables:
        typed = {"{ ?resource a ?type }": along(paths, end="?type")}
        rows = stores[0].reader.select(sparql.query("types-in-use").bind(stores[0].binding | typed))
        types = {row[0] for row in rows}
    else:
        annotated = sources.resources()
        pairs = knowledge.dataset.select(sparql.query("linked").bind(annotated_along(paths)))
        types = {kind for resource, kind in pairs if resource in annotated}
    return _closure(knowledge, filter(is_iri, types - {OWL + "Class"}), upwards=True)


def classes_below(knowledge: KnowledgeBase, classes: Iterable[str]) -> set[str]:
    return _closure(knowledge, classes, upwards=False)


def _closure(knowledge: KnowledgeBase, classes: Iterable[str], *, upwards: bool) -> set[str]:
    """Step by step, since steps may cross from a file to a store, and a store may lose rows of a path."""
    paths = [link_term(link if upwards else inverted(link)) for link in knowledge.subtype_links]
    found = set(classes)
    latest = set(found)
    while latest:
        steps = (one_step(paths, batch) for batch in batched(sorted(latest), 1000))
        latest = {
            row[1] for step in steps for row in knowledge.dataset.select(step) if is_iri(row[1])
        } - found
        found |= latest
    return found
