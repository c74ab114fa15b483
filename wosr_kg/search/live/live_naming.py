"""What the names in a request stand for, on the sources as they are now. An IRI needs no labels."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, count
from typing import TYPE_CHECKING

from wosr_kg.annotations.reader import cell_meanings
from wosr_kg.annotations.table import Table
from wosr_kg.arguments import listed
from wosr_kg.concepts.rules import Meaning
from wosr_kg.errors import UnknownResourceError
from wosr_kg.iris import is_iri
from wosr_kg.memo import Memo
from wosr_kg.names.label_to_concept import concept_named
from wosr_kg.names.lexicon import Lexicon
from wosr_kg.names.lookup import Lookup
from wosr_kg.records import Notice
from wosr_kg.search.live.annotation_sources import AnnotatedStore, AnnotationSources, AnnotationTable
from wosr_kg.search.live.descriptions import Descriptions
from wosr_kg.search.live.kept_names import KeptNames
from wosr_kg.search.live.resource_types import classes_in_use
from wosr_kg.search.live.weights_copy import WeightsCopy
from wosr_kg.search.resource_names import ResourcesByName, spelt_resources
from wosr_kg.sources.knowledge_base import KnowledgeBase
from wosr_kg.store.prefixes import Prefixes

if TYPE_CHECKING:
    from wosr_kg.names.mentions import MentionFinder

LookupMaker = Callable[[Lexicon, Prefixes], Lookup]


class LiveNaming:
    """The `Naming` of one live question. `memo` holds what earlier ones have read."""

    def __init__(
        self, knowledge: KnowledgeBase, copy: WeightsCopy, memo: Memo, make_lookup: LookupMaker
    ) -> None:
        self._knowledge, self._copy, self._memo, self._make_lookup = knowledge, copy, memo, make_lookup
        self._dataset, self._prefixes = knowledge.dataset, knowledge.prefixes
        self._vectors: dict[str, list[str]] = {}
        self.kept = KeptNames(self._dataset, memo)

    def is_concept(self, name: str) -> bool:
        self.kept.rely_on(name)
        return bool(self._lookup.lexicon.matches(name, self._prefixes))

    def concepts(self, names: Iterable[str], notices: list[Notice]) -> list[str]:
        return [self._concept(name, notices) for name in names]

    def types(self, names: Iterable[str]) -> list[str]:
        def read() -> Lookup:
            classes = classes_in_use(self._knowledge, self.sources)
            return Lookup(
                Lexicon.of({iri: Meaning(iri) for iri in classes}, self.kept.labels().labels), self._prefixes
            )

        found = []
        for name in names:
            lookup = self.kept.get("types", read)
            found.append(lookup.lexicon.iris[concept_named(name, lookup, "resource type", exact=True)[0]])
            if found[-1] != self._prefixes.expand(name):
                self.kept.rely_on(name, found[-1:])
        return found

    def resource(self, name: str) -> str:
        spelt = self._spellings(name)
        described = Descriptions.read(spelt, self._copy, self.sources)
        if not (iri := next((iri for iri in spelt if iri in described.iris), None)):
            described = Descriptions.read([iri := self._resource_named(name)], self._copy, self.sources)
        if iri not in described.iris:
            raise UnknownResourceError(f"no annotated resource is named {name!r}")
        vector = described.collection.concepts_of(described.iris.index(iri))
        self._vectors[iri] = [self._copy.iris[concept] for concept in vector.tolist()]
        return iri

    def annotations(self, resource: str) -> Sequence[str]:
        return self._vectors[resource]

    def resources(self, names: frozenset[str]) -> tuple[frozenset[str], Sequence[str]]:
        spelt = {name: self._spellings(name) for name in listed(names, "the resources of among")}
        annotated = self.sources.annotated_among({iri for iris in spelt.values() for iri in iris})
        found, unknown = set(), []
        for name, iris in spelt.items():
            try:
                found.add(next(filter(annotated.__contains__, iris), None) or self._resource_named(name))
            except UnknownResourceError:
                if self.kept.may_be_outdated and not _is_address(name):
                    raise
                unknown.append(name)
        return frozenset(found), unknown

    @cached_property
    def sources(self) -> AnnotationSources:
        annotations, copy = self._knowledge.annotations, self._copy

        def survey() -> tuple[list[AnnotatedStore], list[AnnotationTable]]:
            followed = (each.pairs for each in annotations.triples if each.is_followed)
            stores = [AnnotatedStore.of(reader, annotations.paths) for reader in self._dataset.readers]
            return stores, [AnnotationTable.of(pairs, copy.meanings, copy.numbers) for pairs in followed]

        stores, followed = self._memo.get("survey", self._dataset.version, survey)
        stores = [
            replace(store, reader=reader) for store, reader in zip(stores, self._dataset.readers, strict=True)
        ]
        return AnnotationSources(stores, [*map(self._table, annotations.tables, count()), *followed])

    def labels(self, concepts: Collection[str]) -> dict[str, str]:
        """Of some concepts. Raises `OutdatedNamesError` if a name in the request has changed its meaning."""
        copy = self._copy
        members = chain.from_iterable(copy.members(copy.numbers[iri] for iri in concepts))
        meanings = {iri: copy.meanings[iri] for iri in members if not copy.meanings[iri].retired}
        labels = self.kept.confirm_and_read(meanings).of_concepts(concepts, meanings)
        return dict(zip(concepts, labels, strict=True))

    def mention_finder(self) -> "MentionFinder":
        """A text may hold any label, so all must be current. Raises `OutdatedNamesError`."""
        from wosr_kg.names.mentions import MentionFinder

        finder = self.kept.get("mentions", lambda: MentionFinder(self._lookup, self._copy.hierarchy))
        self.kept.confirm_all()
        return finder

    def _concept(self, name: str, notices: list[Notice]) -> str:
        meaning = self._copy.meanings.get(self._prefixes.expand(name.strip()) or "")
        if meaning and not meaning.retired:
            return meaning.concept
        number, replaced = concept_named(name, self._lookup)
        notices += replaced
        self.kept.rely_on(name, *self._copy.members([number]))
        return self._copy.iris[number]

    def _table(self, table: Table, place: int) -> AnnotationTable:
        copy, cells = self._copy, table.pairs.concepts

        def read() -> tuple[AnnotationTable, list[str]]:
            meanings = cell_meanings(cells, lambda: self._lookup.lexicon, self._prefixes, copy.meanings)
            worded = [cell for cell in cells if self._prefixes.expand(cell) not in copy.meanings]
            return AnnotationTable.of(table.pairs, meanings, copy.numbers), worded

        found, worded = self._memo.get(f"table {place}", self.kept.version, read)
        for cell in worded if self._dataset.version is None else ():
            concept = found.meanings.get(cell, Meaning("")).concept
            self.kept.rely_on(cell, copy.members([copy.numbers[concept]])[0] if concept else ())
        return found

    def _spellings(self, name: str) -> list[str]:
        return list(
            filter(is_iri, dict.fromkeys(spelt_resources(name, self._prefixes, self._dataset.settings.base)))
        )

    def _resource_named(self, name: str) -> str:
        def read() -> tuple[list[str], ResourcesByName]:
            iris = sorted(self.sources.resources())
            names = self.kept.labels().labels.of_resources(iris, self._knowledge.annotations.tables)
            return iris, ResourcesByName(iris, *names)

        if _is_address(name):  # which is no label, and not worth reading them all for
            raise UnknownResourceError(f"no annotated resource is named {name!r}")
        iris, by_name = self.kept.get("resources", read)
        self.kept.rely_on(name, [iri := iris[by_name.place_of(name)]])
        return iri

    @property
    def _lookup(self) -> Lookup:
        labels = self.kept.labels().labels
        return self.kept.get(
            "lookup", lambda: self._make_lookup(Lexicon.of(self._copy.meanings, labels), self._prefixes)
        )


def _is_address(name: str) -> bool:
    return "://" in name or name.startswith("urn:")
