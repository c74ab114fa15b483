"""All that a search needs to know of some resources: their vectors, their labels, and what filters ask.

A store gives all of it for a resource in one request. So a hit's score, label and filters are those of one
state of the store, whoever writes to it meanwhile.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass

from wosr_kg.annotations.pairs import Pairs, collect
from wosr_kg.annotations.reader import numbered
from wosr_kg.annotations.triples import frequencies_in
from wosr_kg.iris import is_nameless
from wosr_kg.iterables import batched, grouped
from wosr_kg.names.labels import labels_query
from wosr_kg.scoring import collection as vectors
from wosr_kg.search.live.annotation_sources import AnnotatedStore, AnnotationSources
from wosr_kg.search.live.compound_queries import annotated_along, select_together
from wosr_kg.search.live.conditions import Conditions
from wosr_kg.search.live.resource_types import one_step
from wosr_kg.search.live.weights_copy import WeightsCopy
from wosr_kg.store import sparql
from wosr_kg.store.protocol import Row
from wosr_kg.store.sparql import Query

# With a row for each annotation, more resources would pass a server's cap, and so take several requests.
_VECTORS_AT_ONCE, _ANNOTATED_AT_ONCE = 500, 80


@dataclass(frozen=True)
class Descriptions:
    iris: Sequence[str]  # of those that are annotated with a concept, sorted
    collection: vectors.Collection
    passing: Sequence[int]  # the places of those that meet the conditions
    labels: Mapping[str, Sequence[Row]]
    in_triples: Sequence[Pairs]  # their annotations as the stores gave them

    @classmethod
    def read(
        cls,
        iris: Collection[str],
        copy: WeightsCopy,
        sources: AnnotationSources,
        conditions: Conditions | None = None,
        *,
        frequencies: bool = False,
    ) -> "Descriptions":
        """Without `frequencies`, only those are read that may say that an annotation never holds."""
        named = [iri for iri in iris if not is_nameless(iri)]
        rows: dict[Hashable, list[Row]] = defaultdict(list)
        for store in sources.stores:
            for batch in batched(named, _VECTORS_AT_ONCE if _joins_vectors(store) else _ANNOTATED_AT_ONCE):
                asked = _queries(batch, store, conditions, frequencies=frequencies)
                for part, found in select_together(store.select, asked).items():
                    rows[part] += found

        in_triples = [
            Pairs.of(
                ((iri, concept) for iri, joined in rows[by_type] for concept in joined.split(">") if concept),
                by_type=by_type,
            )
            for by_type in (False, True)
            if rows[by_type]
        ]
        if rows["frequencies"]:
            noted, shares = frequencies_in(rows["frequencies"])
            in_triples = [pairs.with_frequencies(noted, shares) for pairs in in_triples]
        parts = [numbered(pairs, copy.meanings, copy.numbers) for pairs in in_triples]
        parts += [numbered(table.about(named), table.meanings, copy.numbers) for table in sources.tables]
        annotated, collection = collect(parts, copy.hierarchy)

        types, matching = (
            grouped((row[0], row[1]) for row in rows["types"]),
            {row[0] for row in rows["pattern"]},
        )
        passing = [
            place
            for place, iri in enumerate(annotated)
            if conditions is None
            or (
                conditions.admit(iri)
                and conditions.hold_for(
                    collection.concepts_of(place).tolist(), types.get(iri, ()), iri in matching
                )
            )
        ]
        return cls(
            annotated, collection, passing, grouped((row[0], row) for row in rows["labels"]), in_triples
        )


def _queries(
    iris: Sequence[str], store: AnnotatedStore, conditions: Conditions | None, *, frequencies: bool
) -> dict[Hashable, Query]:
    column = sparql.column(iris)
    vectors_query = "vectors-of" if _joins_vectors(store) else "annotations-of"
    asked: dict[Hashable, Query] = {
        by_type: sparql.query(vectors_query).bind(annotated_along(paths), resource=column)
        for by_type, paths in store.paths.items()
    }
    asked["labels"] = labels_query().bind(subject=column)
    if paths := store.terms if frequencies else store.absences:
        asked["frequencies"] = sparql.query("frequencies-of").bind(annotated_along(paths), resource=column)
    if conditions and conditions.type_paths:
        asked["types"] = one_step(conditions.type_paths, iris)
    if conditions and conditions.pattern and conditions.pattern.reader is store.reader:
        matching = {"{ ?resource a ?type }": conditions.pattern.group}
        asked["pattern"] = sparql.query("matching-among").bind(matching, resource=column)
    return asked


def _joins_vectors(store: AnnotatedStore) -> bool:
    """A row for each resource comes sooner, but an aggregate inside a UNION can bring Virtuoso down."""
    return store.reader.software in ("oxigraph", "jena")
