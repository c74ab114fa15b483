"""An index's concepts and resources, described for someone who walks through them."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from wosr_kg.api.index import Index
from wosr_kg.names.lexicon import WORDED
from wosr_kg.names.lookup import SURE, Guess
from wosr_kg.names.strings import Strings
from wosr_kg.records import Notice
from wosr_kg.scoring.arrays import Ids, Offsets
from wosr_kg.scoring.kernels.walks import count_at_or_below
from wosr_kg.scoring.scores import scores_taking
from wosr_kg.vocabulary import RDFS, WOSR

__all__ = ["Browser", "scores_taking"]

_MOST_CANDIDATES = 100
_MOST_LABELS_HELD = 100_000

Description = dict[str, Any]  # plain JSON


class Browser:
    """A name that stands for nothing raises `ConceptError` or `UnknownResourceError`, as in a search."""

    def __init__(self, index: Index) -> None:
        self.index = index
        self._snapshot, self._prefixes = index.snapshot, index.prefixes
        self.annotation_count = len(index.snapshot.collection.columns)
        self._hierarchy, self._lexicon = index.snapshot.hierarchy, index.snapshot.lexicon

    @cached_property
    def label(self) -> Callable[[str], str]:
        """From a concept's IRI to its label. Finding them one by one takes a tenth of an explained search."""
        if len(self._lexicon.iris) > _MOST_LABELS_HELD:
            return self.index.numbers.label
        return dict(zip(self._lexicon.iris, self._lexicon.labels, strict=True)).__getitem__

    def knows(self, name: str) -> bool:
        """Whether exactly one concept has this name, which takes no search to find out."""
        return len(self._lexicon.matches(name, self._prefixes)) == 1

    def suggest(self, text: str, limit: int) -> list[Description]:
        """Concepts for what someone has typed so far, each with the name that was found."""
        return [
            self._placed(guess.concept) | {"name": guess.name}
            for guess in self.index.names.suggest(text, limit)
        ]

    def candidates(
        self, text: str, limit: int, bounds: Sequence[str], *, below_all: bool
    ) -> list[Description]:
        """The concepts that a whole name may mean, at or below one of `bounds`, or below all of them.

        One is `certain` if a search would take it for the name, or if it alone has that name there.
        """
        names, tops, holds = self.index.names, self.index.numbers.concepts(bounds), all if below_all else any

        def within(guesses: list[Guess]) -> list[Guess]:
            return [
                guess
                for guess in guesses
                if not tops or holds(top in self._hierarchy.at_or_above(guess.concept) for top in tops)
            ]

        sure = within(names.by_form(text))  # beside these, the others have next to no chance
        found = (sure or within(names.rank(text, _MOST_CANDIDATES if tops else max(limit, 1))))[:limit]
        if not sure and found and found[0].score >= SURE and (guess := names.replacement(text)):
            sure = [guess]
        certain = sure[0].concept if len(sure) == 1 else None
        return [
            self._placed(guess.concept) | {"score": guess.score, "certain": guess.concept == certain}
            for guess in found
        ]

    def _named(self, concept: int) -> Description:
        return {"iri": self._lexicon.iris[concept], "label": self._lexicon.labels[concept]}

    def _summary(self, concept: int) -> Description:
        return self._named(concept) | {
            "weight": float(self._snapshot.weights.weight[concept]),
            "information_content": float(self._snapshot.weights.information[concept]),
            "resource_count": int(self._resource_counts[concept]),
            "child_count": int(self._child_counts[concept]),
        }

    def _placed(self, concept: int) -> Description:
        """With a parent's label, which tells concepts of the same name apart."""
        start, end = self._hierarchy.starts.data[concept : concept + 2]
        parent = self._hierarchy.parents.data[start] if start < end else concept
        return self._named(concept) | {
            "under": self._lexicon.labels[parent] if self._hierarchy.depth.data[parent] else None,
            "resource_count": self._resource_counts.data[concept],
        }

    def concept(self, name: str | None, offset: int = 0, limit: int = 100) -> Description:
        """A concept, or the top, with its parents, one path to it and a page of its most used children."""
        notices: list[Notice] = []
        concept = self.index.numbers.concepts([name], notices)[0] if name else self._hierarchy.top
        children = self._hierarchy.children_of(concept)
        children = children[np.argsort(-self._resource_counts[children], kind="stable")]
        return self._summary(concept) | {
            "curie": self._prefixes.shorten(self._lexicon.iris[concept]),
            "notices": notices,
            "synonyms": self._synonyms(concept),
            "path": list(map(self._named, self._path(concept))),
            "parents": list(map(self._summary, self._hierarchy.parents_of(concept).tolist())),
            "children": list(map(self._summary, children[offset : offset + limit].tolist())),
        }

    def _synonyms(self, concept: int) -> list[str]:
        lexicon = self._lexicon
        entries = np.flatnonzero(self._name_concept == concept).tolist()
        names = lexicon.names.take([entry for entry in entries if lexicon.name_tier[entry] in WORDED])
        return sorted(set(names) - {lexicon.labels[concept]})

    def resource(self, name: str) -> Description:
        resource = self.index.numbers.resource(name)
        names, collection = self._snapshot.resources, self._snapshot.collection
        concepts = collection.concepts_of(resource).tolist()
        start = collection.starts[collection.row[resource]]
        shares = collection.frequency[start : start + len(concepts)].tolist() or [math.nan] * len(concepts)
        return {
            "resource": names.written[resource] or names.iris[resource],
            "iri": names.iris[resource],
            "label": names.labels[resource] or None,
            "annotations": [
                self._summary(concept) | {"frequency": None if math.isnan(share) else round(share, 6)}
                for concept, share in zip(concepts, shares, strict=True)
            ],
        }

    def examples(self, count: int = 3, size: int = 3) -> list[list[Description]]:
        """Requests that are sure to have hits: the most used concepts of a few resources."""
        collection, examples = self._snapshot.collection, []
        rows = np.linspace(0, len(collection.row) - 1, 2 * count + 1).astype(int)[count:-1]
        for resource in dict.fromkeys(collection.resource[rows].tolist()):
            concepts = collection.concepts_of(resource)
            common = concepts[np.argsort(-self._resource_counts[concepts], kind="stable")][: 2 * size]
            examples.append(list(map(self._named, common[-size:].tolist())))
        return examples

    def facts(self, link: str, subjects: Iterable[str] | None = None) -> Iterator[tuple[str, Any]]:
        """The subject and the value of each triple with the property `link`, for some IRIs or for all."""
        snapshot, iris = self._snapshot, self._lexicon.iris
        of_concepts: dict[str, Callable[[int], Iterable[Any]]] = {
            RDFS + "label": lambda concept: [self._lexicon.labels[concept]],
            WOSR + "weight": lambda concept: [float(snapshot.weights.weight[concept])],
            WOSR + "informationContent": lambda concept: [float(snapshot.weights.information[concept])],
            WOSR + "parent": lambda concept: iris.take(self._hierarchy.parents_of(concept).tolist()),
        }
        of_resources: dict[str, Callable[[int], Iterable[Any]]] = {
            RDFS + "label": lambda resource: [snapshot.resources.labels[resource]],
            WOSR + "identifier": lambda resource: [snapshot.resources.written[resource]],
            WOSR + "annotatedWith": lambda resource: iris.take(
                snapshot.collection.concepts_of(resource).tolist()
            ),
        }
        for names, values in (
            (iris, of_concepts.get(link)),
            (snapshot.resources.iris, of_resources.get(link)),
        ):
            if values:
                for number, iri in enumerate(names) if subjects is None else _numbered(names, subjects):
                    yield from ((iri, value) for value in values(number) if value != "")

    def _path(self, concept: int) -> list[int]:
        path = [concept]
        while len(parents := self._hierarchy.parents_of(path[-1])):
            path.append(int(parents[0]))
        return path[:0:-1]

    @cached_property
    def _resource_counts(self) -> Offsets:
        collection = self._snapshot.collection
        return count_at_or_below(self._hierarchy, collection.starts, collection.concept[collection.columns])

    @cached_property
    def _child_counts(self) -> Offsets:
        return np.bincount(self._hierarchy.parents, minlength=len(self._hierarchy.depth))

    @cached_property
    def _name_concept(self) -> Ids:
        return self._lexicon.member_concept[self._lexicon.name_member]


def _numbered(ordered: Strings, iris: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Those of `iris` that are in `ordered`, with their places."""
    return ((place, iri) for iri in iris if (place := ordered.place_of(iri)) is not None)
