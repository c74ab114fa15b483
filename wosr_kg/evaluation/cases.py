"""Requests joined to their judgements, and what a model makes of them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np

from wosr_kg.api.index import Index
from wosr_kg.api.models import Floats, Ids, ModelRanker, ResolvedRequest
from wosr_kg.api.reading import RequestRow, named_requests
from wosr_kg.errors import SourceError, UnknownResourceError, WosrError
from wosr_kg.evaluation.judgements import Ratings
from wosr_kg.evaluation.metrics import Ranking
from wosr_kg.records import Answer, Notice
from wosr_kg.request import Request, Requests


class Case(NamedTuple):
    job: ResolvedRequest[int]
    resources: Ids  # that were judged, ascending; -1 for each that the sources lack
    ratings: Floats

    def ranking(self, ranker: ModelRanker, depth: int, relevant_from: float) -> Ranking:
        return self.ranked(*ranker.through_ties(self.job, depth), relevant_from)

    def ranked(self, resources: Ids, scores: Floats, relevant_from: float) -> Ranking:
        """Hits from anywhere, best first."""
        places = np.searchsorted(self.resources, resources).clip(max=len(self.resources) - 1)
        ratings = np.where(self.resources[places] == resources, self.ratings[places], np.nan)
        return Ranking(scores, ratings, self.ratings, relevant_from)

    def judged_scores(self, ranker: ModelRanker) -> Floats:
        """Of the judged resources that the sources have, however far down they rank."""
        return ranker.scores(self.job, self.resources[self.resources >= 0])


@dataclass
class Cases:
    cases: list[Case] = field(default_factory=list)
    failures: list[Answer] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)

    @classmethod
    def of(
        cls, index: Index, requests: Requests, ratings: Ratings, absent: Requests | None = None
    ) -> "Cases":
        """Raises `SourceError` if no request can be judged."""
        found, rows = cls(notices=list(index.notices)), list(_with_absent(index, requests, absent))
        unknown: list[str] = []

        @cache
        def number(resource: str) -> int:
            try:
                return index.numbers.resource(resource)
            except UnknownResourceError:
                unknown.append(resource)
                return -1

        for row in rows:
            try:
                row.require_name()
                if rated := ratings.get(row.name):
                    numbers = np.array([number(str(resource)) for resource in rated], np.int32)
                    found.cases.append(
                        _case(_resolved(index, Request.of(row.request)), numbers, list(rated.values()))
                    )
            except WosrError as error:
                found.failures.append(Answer(row.name, line=row.line, error=error))

        found._check([row.name for row in rows if row.name], ratings, unknown)
        return found

    def _check(self, names: list[str], ratings: Ratings, unknown: list[str]) -> None:
        if not self.cases and self.failures:
            first = self.failures[0]
            raise SourceError(f"every judged request failed; the first is {first.request!r}: {first.error}")
        if not self.cases:
            raise SourceError(
                f"no request is judged: the requests are {names[:3]}, the judged {[*ratings][:3]}"
            )
        if all(case.resources[-1] < 0 for case in self.cases):
            raise SourceError(f"the sources have none of the judged resources, such as {unknown[0]!r}")
        unjudged = (name for name in names if not ratings.get(name))
        self.notices += [
            *dict.fromkeys(notice for case in self.cases for notice in case.job.notices),
            *Notice.about("unjudged-request", "requests with no judgements were left out", unjudged),
            *Notice.about("unasked-request", "judgements of no request were left out", {*ratings} - {*names}),
            *Notice.about(
                "unknown-resource",
                "judged resources that the sources lack or cannot tell apart count as missed",
                unknown,
            ),
        ]


def _resolved(index: Index, request: Request) -> ResolvedRequest[int]:
    """With both its importance and its absent concepts, although no one score takes the two."""
    weighted = index.resolve(Request(request.concepts, score="semsim", divisor="request"))
    plain = request._replace(concepts=[index.concepts[concept] for concept in weighted.concepts])
    informed = index.resolve(plain._replace(score="likelihood", measure="lin", divisor="request"))
    notices = [*weighted.notices, *informed.notices]
    if weighted.stated_importance:
        notices.append(Notice("importance", "importance counts only for the models whose score takes it"))
    return informed._replace(stated_importance=weighted.stated_importance, notices=notices)


def _case(job: ResolvedRequest[int], resources: Ids, ratings: list[float]) -> Case:
    order = np.argsort(resources, kind="stable")
    known = resources[resources >= 0]
    if len(np.unique(known)) < len(known):
        raise SourceError("one resource is judged twice, under different names")
    return Case(job, resources[order], np.array(ratings, np.float64)[order])


def _with_absent(index: Index, requests: Requests, absent: Requests | None) -> Iterator[RequestRow]:
    """Each request of `absent` lists the concepts that are known not to hold for the one of its name."""
    lacking = {
        row.name: row.request for row in named_requests(() if absent is None else absent, index.settings)
    }
    for row in named_requests(requests, index.settings, "likelihood"):
        if row.name in lacking:
            more = Request(absent=Request.of(lacking[row.name], complete=False).concepts)
            row = row._replace(request=Request.of(row.request, more, complete=False))
        yield row
