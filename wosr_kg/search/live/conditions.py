"""A search's filters, as a store runs them.

Every filter is checked on what is fetched of a resource, which is what makes the answer right. Joining one
with the search for candidates, or listing the few resources that pass it, only saves work.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from wosr_kg.reachability import closure
from wosr_kg.search.live.annotation_sources import AnnotatedStore, AnnotationSources
from wosr_kg.search.live.compound_queries import along, annotated_along
from wosr_kg.search.live.resource_types import classes_below, type_paths
from wosr_kg.search.live.weights_copy import WeightsCopy
from wosr_kg.search.pattern import Pattern
from wosr_kg.search.resolution import Filters, ResolvedRequest
from wosr_kg.search.where import only_reader, resources_where
from wosr_kg.sources.knowledge_base import KnowledgeBase
from wosr_kg.store import sparql
from wosr_kg.store.protocol import Reader
from wosr_kg.store.sparql import Query, Term

# A filter by more concepts than this costs a store as much as the search does, and tends to pass most
# candidates. It is joined only once it has turned many away.
_NARROW = 300


class _Join(NamedTuple):
    reader: Reader
    group: Term
    is_broad: bool = False


class Conditions:
    def __init__(
        self,
        request: ResolvedRequest[str],
        knowledge: KnowledgeBase,
        copy: WeightsCopy,
        sources: AnnotationSources,
    ) -> None:
        self._copy, self._sources = copy, sources
        self.pattern: _Join | None = None
        if request.where is not None:
            pattern = Pattern.of(request.where, knowledge.prefixes)
            if reader := only_reader(knowledge, pattern):
                self.pattern = _Join(reader, pattern.group)
            else:
                request = request.narrowed(frozenset(resources_where(knowledge, request.where)))

        filters = request.filters or Filters()
        self._among, self._left_out = filters.among, frozenset(request.left_out)
        self.type_paths = type_paths(knowledge) if filters.types else []
        self._types = classes_below(knowledge, filters.types) if filters.types else set()
        self._required = [self._below([concept]) for concept in filters.require]
        self.excluded = self._below(filters.without)
        self._joins: list[_Join] = []
        self.joins_broad = False

    def admit(self, iri: str) -> bool:
        """Whether a resource can be a hit, for all that its IRI tells."""
        return iri not in self._left_out and (self._among is None or iri in self._among)

    def hold_for(self, concepts: Collection[int], types: Collection[str], matches_pattern: bool) -> bool:
        return (
            (matches_pattern or not self.pattern)
            and not (self._types and self._types.isdisjoint(types))
            and self.excluded.isdisjoint(concepts)
            and not any(below.isdisjoint(concepts) for below in self._required)
        )

    def few_passing(self, most: int) -> Collection[str] | None:
        """At most `most` resources outside which none passes, if any filter is that strict.

        It also finds out which filters a store can join, so call it before `joined`.
        """
        if self._among is not None and len(self._among) <= most:
            return self._among
        lists: list[set[str]] = []
        for places in self._restrictions():
            heads = {join: _first(join, most + 1) for join in places if not join.is_broad}
            holders = [join for join in places if heads.get(join, True)]
            self._joins += holders if len(holders) == 1 else []
            lists += [set().union(*heads.values())] if heads else []
        self._joins += self._exclusions()
        return min((found for found in lists if len(found) <= most), key=len, default=None)

    def joined(self, store: AnnotatedStore) -> Term:
        """What the search for candidates in one store is joined with."""
        own = (join for join in self._joins if join.reader is store.reader)
        return Term(" ".join(join.group for join in own if self.joins_broad or not join.is_broad))

    def _restrictions(self) -> Iterable[Sequence[_Join]]:
        """For each filter, the patterns of which a hit matches at least one."""
        stores = self._sources.stores
        if self.pattern:
            yield [self.pattern]
        if self._types and all(len(self._types) <= store.most_values for store in stores):
            typed = _linked_to(self._types, annotated_along(self.type_paths))
            yield [_Join(store.reader, typed) for store in stores]
        for below in self._required if not self._sources.tables else ():
            joins = [self._annotated_with(below, store) for store in self._sources.annotated_stores]
            if all(joins):
                yield list(filter(None, joins))

    def _exclusions(self) -> Iterable[_Join]:
        for store in self._sources.annotated_stores if self.excluded else ():
            absences = Term(f"MINUS {along(store.absences)}" if store.absences else "")
            if join := self._annotated_with(self.excluded, store, absences):
                yield join._replace(group=Term(f"MINUS {join.group}"))

    def _annotated_with(self, concepts: set[int], store: AnnotatedStore, unless: str = "") -> _Join | None:
        iris = [iri for members in self._copy.members(concepts) for iri in members]
        if len(iris) > store.most_values:
            return None
        binding = {token: Term(f"{group} {unless}") for token, group in store.binding.items()}
        return _Join(store.reader, _linked_to(iris, binding), len(iris) > _NARROW)

    def _below(self, iris: Iterable[str]) -> set[int]:
        return closure(self._copy.children, (self._copy.numbers[iri] for iri in iris))


def _linked_to(iris: Iterable[str], binding: Mapping[str, Term]) -> Term:
    return Term(f"{{ {sparql.query('linked-to').bind(binding, concept=sparql.column(sorted(iris))).body} }}")


def _first(join: _Join, count: int) -> set[str]:
    asked = Query("", f"{Pattern(join.group).query.body} LIMIT {count}")
    return {row[0] for row in join.reader.select(asked)}
