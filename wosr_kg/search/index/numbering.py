"""From the names in a request to an index's numbers."""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache, partial
from operator import itemgetter
from typing import Any

import numpy as np

from wosr_kg.arguments import listed
from wosr_kg.errors import UnknownResourceError
from wosr_kg.names.label_to_concept import concept_named
from wosr_kg.names.lexicon import Lexicon
from wosr_kg.names.lookup import Lookup
from wosr_kg.records import Notice
from wosr_kg.scoring.arrays import Ids
from wosr_kg.search.index.snapshot import Snapshot
from wosr_kg.search.resource_names import ResourcesByName, spelt_resources

_SPELLINGS_KEPT = 4  # for each concept


class _Labels(dict[str, str]):
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon

    def __missing__(self, iri: str) -> str:
        return self.setdefault(iri, self._lexicon.label(iri))


class _Iris(dict[int, str]):
    """The IRIs of concepts that answers have named. A label is noted while the number is at hand."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon, self.labels = lexicon, _Labels(lexicon)

    def __missing__(self, concept: int) -> str:
        iri = self[concept] = self._lexicon.iris[concept]
        self.labels[iri] = self._lexicon.labels[concept]
        return iri


class Numbering:
    """The `Naming` of an index."""

    def __init__(self, snapshot: Snapshot, names: Lookup) -> None:
        self._snapshot, self._prefixes = snapshot, names.prefixes
        self._type_names = Lookup(snapshot.types.lexicon, names.prefixes)
        self._concept = lru_cache(1 << 16)(partial(concept_named, lookup=names))
        self._plain_names: dict[str, int] = {}
        self._resources = lru_cache(8)(self._find_resources)
        self.iris = _Iris(snapshot.lexicon)
        self.label = self.iris.labels.__getitem__

    def is_concept(self, name: str) -> bool:
        return bool(self._snapshot.lexicon.matches(name, self._prefixes))

    def concepts(self, names: Iterable[str], notices: list[Notice] | None = None) -> list[int]:
        """Raises `ConceptError`. A deprecated concept is replaced, and that is added to `notices`."""
        numbers = []
        for number, found in map(self._concept, names):
            numbers.append(number)
            if found and notices is not None:
                notices += found
        return numbers

    def many_concepts(self, names: list[Any], notices: list[Notice]) -> Ids:
        """The same for a long list, where no Python code runs for a name that needed no notice before."""
        plain = self._plain_names
        try:
            found = itemgetter(*names)(plain) if len(names) > 1 else [plain[name] for name in names]
        except (KeyError, TypeError):
            texts = listed(names, "concepts")
            new = {text: self._concept(text) for text in texts if text not in plain}
            found = [new[text][0] if text in new else plain[text] for text in texts]
            notices += (notice for _, own in new.values() for notice in own)
            if len(plain) < _SPELLINGS_KEPT * len(self._snapshot.lexicon.iris):
                plain.update((text, number) for text, (number, own) in new.items() if not own)
        return np.fromiter(found, np.int32, len(names))

    def types(self, names: Iterable[str]) -> list[int]:
        return [concept_named(name, self._type_names, "resource type", exact=True)[0] for name in names]

    def resource(self, name: str) -> int:
        """By IRI or as its table wrote it; else by label or local name. Raises `UnknownResourceError`."""
        for iri in spelt_resources(name, self._prefixes, self._snapshot.about["settings"]["base"]):
            if (place := self.resource_with(iri)) is not None:
                return place
        return self._resources_by_name.place_of(name)

    def resources(self, names: frozenset[str]) -> tuple[frozenset[int], Sequence[str]]:
        """The last few sets are remembered, since an application tends to repeat its filters."""
        return self._resources(names)

    def annotations(self, resource: int) -> list[int]:
        concepts: list[int] = self._snapshot.collection.concepts_of(resource).tolist()
        return concepts

    def _find_resources(self, names: frozenset[str]) -> tuple[frozenset[int], Sequence[str]]:
        found, unknown = set(), []
        for name in listed(names, "the resources of among"):
            try:
                found.add(self.resource(name))
            except UnknownResourceError:
                unknown.append(name)
        return frozenset(found), unknown

    def resource_with(self, iri: str) -> int | None:
        return self._snapshot.resources.iris.place_of(iri)

    @cached_property
    def _resources_by_name(self) -> ResourcesByName:
        names = self._snapshot.resources
        return ResourcesByName(names.iris, names.written, names.labels)
