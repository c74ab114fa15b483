"""Live questions: answered from the sources as they are now, by a few small queries."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

import numpy as np

from wosr_kg import progress
from wosr_kg.errors import ConceptError, UnknownResourceError, UsageError, WosrError
from wosr_kg.iterables import grouped
from wosr_kg.memo import Memo
from wosr_kg.names.labels import Labels
from wosr_kg.names.lexicon import Lexicon
from wosr_kg.names.lookup import Lookup
from wosr_kg.records import Lub, Match, Notice, Results
from wosr_kg.request import Request
from wosr_kg.scoring.query import Query
from wosr_kg.scoring.scores import Scoring
from wosr_kg.search.hits import Explainer
from wosr_kg.search.live import annotation_faults
from wosr_kg.search.live.compound_queries import in_order
from wosr_kg.search.live.concept_counts import ConceptCounts
from wosr_kg.search.live.conditions import Conditions
from wosr_kg.search.live.kept_names import OutdatedNamesError
from wosr_kg.search.live.least_upper_bound import least_upper_bound
from wosr_kg.search.live.live_naming import LiveNaming
from wosr_kg.search.live.neighbourhood import Neighbourhood
from wosr_kg.search.live.threshold_search import Scored, Standing, ThresholdSearch
from wosr_kg.search.live.upper_bounds import embedded, upper_bounds
from wosr_kg.search.live.weights_copy import WeightsChangedError, WeightsCopy
from wosr_kg.search.resolution import ResolvedRequest, resolve
from wosr_kg.search.results import Provenance, ResourceNames, lub_of, results_of
from wosr_kg.sources.knowledge_base import KnowledgeBase
from wosr_kg.sources.stale_weights import CurrentWeights, with_fresh_weights
from wosr_kg.store.prefixes import Prefixes
from wosr_kg.store.protocol import Select
from wosr_kg.vocabulary import WEIGHTS_GRAPH

T = TypeVar("T")

_FEW_RESOURCES = 600  # fetching so many costs about as much as looking for the best


@dataclass(frozen=True)
class _Kept:
    """What has been read under some weights."""

    current: CurrentWeights
    copy: WeightsCopy
    embedded: Select | None  # answers for the weights if the store's own are not fresh
    memo: Memo = field(default_factory=Memo)

    @classmethod
    def of(cls, current: CurrentWeights, knowledge: KnowledgeBase) -> "_Kept":
        if current.weighted:
            return cls(current, WeightsCopy.of(current.weighted), embedded(current.weighted))
        return cls(current, WeightsCopy.read(_stored_weights(knowledge)), None)


@dataclass(frozen=True)
class Question:
    """One search or lub, on one reading of the sources."""

    knowledge: KnowledgeBase
    kept: _Kept
    naming: LiveNaming

    def lub(self, first: str, second: str, scoring: Scoring) -> Lub:
        copy, notices = self.kept.copy, list[Notice]()
        a, b = self.naming.concepts([first, second], notices)
        lub = least_upper_bound(self._weights, copy, a, b)
        label = self.naming.labels([lub.iri])[lub.iri]
        information = lub.information, copy.information[copy.numbers[a]], copy.information[copy.numbers[b]]
        return lub_of((a, b), lub.iri, label, lub.weight, information, scoring, self._provenance(notices))

    def search(self, asked: Request) -> Results:
        mentions = self.naming.mention_finder().mentions(asked.text) if asked.text else ()
        request = resolve(asked, self.naming, self.knowledge.dataset.settings, mentions)
        with progress.step("Searching"):
            return self._results(request, self._ranked(request))

    def _ranked(self, request: ResolvedRequest[str]) -> ThresholdSearch:
        copy, sources = self.kept.copy, self.naming.sources
        concepts, absent = (
            [copy.numbers[iri] for iri in iris] for iris in (request.concepts, request.absent)
        )
        query = Query.of(concepts, request.scoring, request.importance(request.concepts), absent)
        bounds = upper_bounds(self._weights, copy, concepts)
        conditions = Conditions(request, self.knowledge, copy, sources)
        search = ThresholdSearch(query, request.cut, copy, sources, conditions)
        if not request.scoring.prunable:
            search.score(sources.resources(), frequencies=True)
        elif (few := conditions.few_passing(_FEW_RESOURCES)) is not None:
            search.score(few)
        else:
            counts = self.kept.memo.get("counts", (), lambda: ConceptCounts.if_worthwhile(copy, sources))
            count = partial(counts.of, sources=sources) if counts else None
            search.run(Neighbourhood(query, bounds, copy, conditions.excluded, count))
        if not search.hits:
            annotation_faults.require_annotations(self.knowledge, copy, sources)
        return search

    def _results(self, request: ResolvedRequest[str], search: ThresholdSearch) -> Results:
        """All that the answer may be asked for is read now, since the store is let go of afterwards."""
        dataset, cut = self.knowledge.dataset, request.cut
        page = search.hits[cut.offset : cut.depth]
        iris = [hit.standing[1] for hit in page]
        rows = (
            row for hit, iri in zip(page, iris, strict=True) for row in hit.descriptions.labels.get(iri, ())
        )
        names = Labels(rows, dataset.settings.language).of_resources(iris, self.knowledge.annotations.tables)
        matches = dict(enumerate(self._explained(request, search.query, page), cut.offset))
        paired = (
            iri
            for own in matches.values()
            for match in own
            for iri in (match.requested, match.matched, match.lub)
        )
        labels = self.naming.labels({*request.concepts, *filter(None, paired)})
        return results_of(
            request,
            request.concepts,
            ResourceNames(iris, *names),
            np.array([-hit.standing[0] for hit in page]),
            matches.__getitem__,
            labels.__getitem__,
            self._provenance(self._annotation_notices(search)),
            len(search.hits) if cut.counted else None,
        )

    def _explained(
        self, request: ResolvedRequest[str], query: Query, page: Sequence[Scored]
    ) -> list[tuple[Match, ...]]:
        importance = request.importance(request.concepts)
        matches: dict[Standing, tuple[Match, ...]] = {}
        for matcher, hits in grouped((hit.matcher, hit) for hit in page).items():
            places = np.array([hit.place for hit in hits], np.int32)
            explain = Explainer(
                matcher,
                query.scoring,
                query.asked,
                places,
                self.kept.copy.iris,
                importance,
                query.absent.tolist(),
            )
            matches |= {hit.standing: explain(place) for place, hit in enumerate(hits)}
        return [matches[hit.standing] for hit in page]

    def _annotation_notices(self, search: ThresholdSearch) -> list[Notice]:
        knowledge, copy, sources = self.knowledge, self.kept.copy, self.naming.sources
        if not annotation_faults.are_counted_whole(knowledge, sources):
            return annotation_faults.faults_among(search.in_triples, knowledge, copy, sources)
        count = partial(annotation_faults.all_faults, knowledge, copy, sources)
        return self.kept.memo.get("faults", knowledge.dataset.version, count)

    def _provenance(self, notices: Sequence[Notice]) -> Provenance:
        current = self.kept.current
        return Provenance(current.model, self.knowledge.dataset.as_of, [*current.notices, *notices])

    @property
    def _weights(self) -> Select:
        return self.kept.embedded or _stored_weights(self.knowledge)


class LiveSearch:
    """It keeps what one question has read for the next, and asks each with fresh weights and names."""

    def __init__(self, embedding: str) -> None:
        self._embedding = embedding
        self._kept: _Kept | None = None
        self._lookup: Lookup | None = None

    def lookup_for(self, lexicon: Lexicon, prefixes: Prefixes) -> Lookup:
        """The last one again if the names are the same, so that they are indexed and embedded once."""
        last = self._lookup
        lookup = (
            last.for_lexicon(lexicon, prefixes) if last else Lookup.of(lexicon, prefixes, self._embedding)
        )
        self._lookup = lookup
        return lookup

    def ask(self, knowledge: KnowledgeBase, question: Callable[[Question], T]) -> T:
        before = self._kept

        def job(current: CurrentWeights) -> tuple[_Kept, T | WosrError]:
            kept = before if before and before.current is current else _Kept.of(current, knowledge)
            try:
                return kept, self._with_fresh_names(knowledge, kept, question)
            except (UsageError, ConceptError, UnknownResourceError) as error:
                return kept, error  # a bad request should not cost the next one all that was read

        try:
            _, (self._kept, answer) = with_fresh_weights(
                knowledge, before.current if before else None, job, has_copy=bool(before)
            )
        except WeightsChangedError:
            self._kept = None  # so that the next attempt looks for edits to the weights
            raise
        if isinstance(answer, WosrError):
            raise answer
        return answer

    def _with_fresh_names(
        self, knowledge: KnowledgeBase, kept: _Kept, question: Callable[[Question], T]
    ) -> T:
        """A name that fails, or proves outdated, is tried once more on labels that are read afresh."""
        naming = LiveNaming(knowledge, kept.copy, kept.memo, self.lookup_for)
        try:
            return question(Question(knowledge, kept, naming))
        except (OutdatedNamesError, UsageError, ConceptError, UnknownResourceError):
            if not naming.kept.may_be_outdated:
                raise
        kept.memo.clear()
        return question(
            Question(knowledge, kept, LiveNaming(knowledge, kept.copy, kept.memo, self.lookup_for))
        )


def _stored_weights(knowledge: KnowledgeBase) -> Select:
    return in_order(knowledge.dataset.readers[-1], WEIGHTS_GRAPH)
