"""Live questions: answered from the sources as they are now, by a few small queries."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from wosr_kg import progress
from wosr_kg.annotations.pairs import Pairs
from wosr_kg.annotations.reader import cell_meanings
from wosr_kg.concepts.rules import Meaning
from wosr_kg.concepts.stored_weights import StoredWeights
from wosr_kg.errors import StoreChangedError
from wosr_kg.names.labels import PREFERRED, Labels
from wosr_kg.names.lexicon import Lexicon, sieve, spellings
from wosr_kg.reachability import closure
from wosr_kg.records import Cut, Lub, Notice, Results
from wosr_kg.scoring.scores import Scoring, scoring
from wosr_kg.search.hits import Explainer
from wosr_kg.search.live.fragment import Fragment
from wosr_kg.search.resolution import ResolvedRequest
from wosr_kg.search.results import Provenance, ResourceNames, lub_of, results_of
from wosr_kg.sources.knowledge_base import KnowledgeBase
from wosr_kg.sources.stale_weights import CurrentWeights

if TYPE_CHECKING:
    from wosr_kg.search.live.threshold_search import ThresholdSearch

_NAMES_WORTH_A_SIEVE = 30


class LiveSearch:
    def __init__(self, knowledge: KnowledgeBase, current: CurrentWeights) -> None:
        self._knowledge, self.known = knowledge, current
        self._dataset, self._prefixes = dataset, _ = knowledge.dataset, knowledge.prefixes
        if weighted := current.weighted:
            self._paths = dataset.memo.get("embedded", weighted, lambda: StoredWeights.embedded(weighted))
        else:
            self._paths = StoredWeights.stored(dataset.readers[-1])

    def lub(self, first: str, second: str, chosen: Scoring) -> Lub:
        (a, b), notices = self._resolve([first, second])
        lub = self._paths.lub(a, b)
        fragment = Fragment(self._paths, [a, b])
        weight, own, rank = (
            dict(zip(fragment.iris, values.tolist(), strict=True)) for values in fragment.weights[:3]
        )
        if lub != max(closure(fragment.parents, [a]) & closure(fragment.parents, [b]), key=rank.__getitem__):
            raise StoreChangedError("the store lost rows of a property path; ask an index or a directory")
        provenance = Provenance(self.known.model, self._dataset.as_of, [*self.known.notices, *notices])
        label = self._concept_labels([lub])[lub]
        return lub_of((a, b), lub, label, weight[lub], (own[lub], own[a], own[b]), chosen, provenance)

    def search(self, names: Sequence[str], cut: Cut) -> Results:
        """By the paper's score."""
        resolved, notices = self._resolve(names)
        request = list(dict.fromkeys(resolved))
        with progress.step("Searching"):
            from wosr_kg.search.live.threshold_search import ThresholdSearch

            search = ThresholdSearch(request, cut, self._paths, self._dataset, self._cells)
            search.run()
            if not (search.resources or self._any_annotation() or search.any_nearby()):
                self._knowledge.require_annotations()

            return self._results(search, ResolvedRequest(request, scoring(), cut, notices))

    def _results(self, search: "ThresholdSearch", resolved: ResolvedRequest[str]) -> Results:
        """With the labels of their concepts. All is read now, since the store is let go of afterwards."""
        request = resolved.concepts
        numbers, scores = search.hits
        place = {iri: number for number, iri in enumerate(search.concepts)}
        explain = Explainer(
            search.matcher, scoring(), [place[iri] for iri in request], numbers, search.concepts
        )
        matches = list(map(explain, range(len(numbers))))
        iris = [search.resources[number] for number in numbers.tolist()]
        shown = Labels.of(self._dataset, iris).of_resources(iris, self._dataset.files.tables)
        paired = {iri for found in matches for match in found for iri in (match.matched, match.lub) if iri}
        label = self._concept_labels(sorted(paired | set(request))).__getitem__
        notices = [*self.known.notices, *self._annotation_notices(search)]
        provenance = Provenance(self.known.model, self._dataset.as_of, notices)
        total = len(iris) if resolved.cut.counted else None
        page = ResourceNames(iris, *shown)
        return results_of(resolved, request, page, scores, matches.__getitem__, label, provenance, total)

    def _annotation_notices(self, search: "ThresholdSearch") -> list[Notice]:
        parts, notices = self._census or ([(pairs, search.meanings) for pairs in search.fetched_triples], [])
        in_tables = [(table.pairs, self._cells) for table in self._dataset.files.tables]
        return [*notices, *self._knowledge.annotations.notices([*parts, *in_tables])]

    def _lexicon_for(self, names: Collection[str], paths: StoredWeights) -> Lexicon:
        """A lexicon that answers for these names as the whole one would."""
        spelt = {name: spellings(name, self._prefixes)[:1] for name in names}
        meanings = paths.meanings({iri for iris in spelt.values() for iri in iris})
        others = [name for name, iris in spelt.items() if not meanings.keys() & iris]
        if not others:
            return Lexicon.of(meanings, Labels((), ()))
        pattern = sieve(others, self._prefixes) if len(others) <= _NAMES_WORTH_A_SIEVE else None

        def with_labels(labels: Labels) -> Lexicon:
            labelled = {iri for iri, _, _ in labels.names()} - meanings.keys()
            return Lexicon.of(meanings | paths.meanings(labelled), labels)

        # A preferred label settles a name that spells no IRI, and most names are one.
        if pattern and not any(spelt[name] for name in others):
            lexicon = with_labels(Labels.like(self._dataset, pattern, PREFERRED))
            if all(lexicon.has_label(name) for name in others):
                return lexicon
        meanings |= paths.meanings_like(pattern)
        labels = Labels.like(self._dataset, pattern)
        return with_labels(labels) if pattern else Lexicon.of(meanings, labels)

    def _resolve(self, names: Sequence[str]) -> tuple[list[str], list[Notice]]:
        lexicon = self._lexicon_for(names, self._paths)
        if not all(lexicon.matches(name, self._prefixes) for name in names):  # suggestions need every name
            lexicon = Lexicon.of(self._paths.meanings_like(None), Labels.like(self._dataset, None))
        found = [lexicon.resolve(name, self._prefixes) for name in names]
        notices = [notice for _, own in found for notice in own]
        return [lexicon.iris[concept] for concept, _ in found], notices

    @cached_property
    def _cells(self) -> Mapping[str, Meaning]:
        texts = {text for table in self._dataset.files.tables for text in table.pairs.concepts}
        return cell_meanings(texts, self._lexicon_for(texts, self._paths), self._prefixes)

    @cached_property
    def _census(self) -> tuple[list[tuple[Pairs, Mapping[str, Meaning]]], list[Notice]] | None:
        """Every annotation in triples, for the notices, unless they are in a store and many."""
        annotations = self._knowledge.annotations
        if self._dataset.stored and not annotations.are_few():
            return None
        parts, notices = annotations.in_triples()
        meanings = self._paths.meanings({iri for pairs in parts for iri in pairs.concepts})
        return [(pairs, meanings) for pairs in parts], notices

    def _any_annotation(self) -> bool:
        """True if that is plain without reading everything."""
        parts, _ = self._census or ([], [])
        known = [self._cells, *(meanings for _, meanings in parts)]
        return any(meaning.concept for meanings in known for meaning in meanings.values())

    def _concept_labels(self, concepts: Sequence[str]) -> dict[str, str]:
        members = self._paths.members(concepts)
        labels = Labels.of(self._dataset, [iri for iri, meaning in members.items() if not meaning.retired])
        return dict(zip(concepts, labels.of_concepts(concepts, members), strict=True))
