"""Indexed search: one request, many, or every resource against the others."""

from collections.abc import Iterable, Iterator, Sequence, Sized
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Self, Unpack

import numpy as np

from wosr_kg import progress
from wosr_kg.concepts.weighted_ontology import weights_of
from wosr_kg.disk import refuse_overwriting
from wosr_kg.errors import UsageError, WosrError, choose
from wosr_kg.records import Answer, Lub, Names, Notice, Request, Requests, Results, SearchOptions, listed
from wosr_kg.scoring.arrays import DECIMALS, Floats, Ids
from wosr_kg.scoring.scores import scoring
from wosr_kg.scoring.weights import WEIGHTINGS
from wosr_kg.search.hits import Explainer, ranked_hits
from wosr_kg.search.index import batch, file
from wosr_kg.search.index.numbering import Numbering
from wosr_kg.search.index.ranking import Filters, Found, Job, Ranker
from wosr_kg.search.index.snapshot import Snapshot
from wosr_kg.settings import Question, Settings
from wosr_kg.store.prefixes import Prefixes


class Index:
    """A snapshot of a graph, for many quick searches. It never changes, so threads may share it.

    A name that stands for no concept or resource, or for several, raises `ConceptError` or
    `UnknownResourceError`. An option that cannot be right raises `UsageError`.
    """

    def __init__(self, snapshot: Snapshot, settings: Settings, paths: Sequence[Path] = ()) -> None:
        self.snapshot, self.settings, self.paths = snapshot, settings, paths
        self.prefixes = Prefixes(settings.prefix, snapshot.about["prefixes"])
        self.numbers = Numbering(snapshot, self.prefixes)
        self.ranker = Ranker(snapshot)
        self.concepts: Sequence[str] = snapshot.lexicon.iris
        self.resources: Sequence[str] = snapshot.resources.iris
        self.as_of: str = snapshot.about["as_of"]
        self.weights: str = snapshot.about["model"]
        self.notices = [
            Notice(**each | {"examples": tuple(each["examples"])}) for each in snapshot.about["notices"]
        ]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        """Nothing is held open: a mapped file goes with the last array that views it."""

    def __reduce__(self) -> tuple[type["Index"], tuple[object, ...]]:
        """So that it can be sent to another process."""
        return Index, (self.snapshot, self.settings, self.paths)

    def __repr__(self) -> str:
        return f"<Index of {len(self.resources):,} resources, as of {self.as_of}>"

    def index(self) -> Self:
        """Itself, so that a caller can treat whatever `open` gave alike."""
        return self

    def save(self, path: str | PathLike[str]) -> None:
        """Write a `.wosr` file, atomically. Raises `OutputError`."""
        refuse_overwriting(Path(path), self.paths)
        with progress.step(f"Writing {Path(path).name}"):
            file.save(self.snapshot, Path(path))

    def reweighed(self, weights: str) -> "Index":
        """The same concepts and annotations under another weighting."""
        choose("weights", weights, WEIGHTINGS)
        old = self.snapshot
        new = weights_of(
            weights, old.hierarchy, self.concepts, dict(old.about["authored"]), lambda: old.collection
        )
        about = {**old.about, "model": weights, "recipe": old.about["recipe"] | {"weights": weights}}
        return Index(
            replace(old, weights=new, about=about), replace(self.settings, weights=weights), self.paths
        )

    def search(self, concepts: Names | Request = (), **options: Unpack[SearchOptions]) -> Results:
        """Rank the resources by how near their concepts are to the request's."""
        job = self.job(concepts, self.settings.question(**options))
        return self._results(job, self.ranker.rank(job))

    def match(
        self, requests: Requests, *, scheduler: str | None = None, **options: Unpack[SearchOptions]
    ) -> Iterator[Answer]:
        """Answer many requests, in order: a table's path, a mapping from names, or a list.

        A bad request gives an answer that holds its error. `scheduler` is a Dask cluster's address.
        """
        from wosr_kg.search.request_tables import named_requests

        question, rows = self.settings.question(**options), named_requests(requests, self.settings)

        def tasks() -> Iterator[tuple[Answer, Job | None]]:
            for row in rows:
                try:
                    row.require_name()
                    yield Answer(row.name, line=row.line), self.job(row.request, question)
                except WosrError as error:
                    yield Answer(row.name, line=row.line, error=error), None

        return self._answers(tasks(), len(rows) if isinstance(rows, Sized) else None, scheduler)

    def match_all(
        self, *against: object, scheduler: str | None = None, **options: Unpack[SearchOptions]
    ) -> Iterator[Answer]:
        """Each resource's nearest others: in this index, or among those of the sources `against`."""
        from wosr_kg.search.index.second_collection import collection_in

        other = self
        if against:
            other = Index(collection_in(against, self.snapshot, self.settings), self.settings)
        shared = other.job(None, self.settings.question(**options))
        names = self.snapshot.resources

        def tasks() -> Iterator[tuple[Answer, Job | None]]:
            for number, (iri, written) in enumerate(zip(names.iris, names.written, strict=True)):
                concepts = self.snapshot.collection.concepts_of(number).tolist()
                itself = other.numbers.resource_with(iri) if against else number
                job = shared.extended(concepts, [] if itself is None else [itself])
                yield Answer(written or iri, iri=iri), job

        return other._answers(tasks(), len(names.iris), scheduler)

    def lub(self, first: str, second: str, *, measure: str | None = None) -> Lub:
        """The least upper bound of two concepts, and their similarity."""
        notices, chosen = list(self.notices), scoring(measure=measure or self.settings.measure)
        a, b = self.numbers.concepts(Request.of([first, second]).concepts, notices)
        lub, weights = self.ranker.matcher.lub(a, b), self.snapshot.weights
        return Lub(
            self.concepts[lub],
            self.snapshot.lexicon.labels[lub],
            float(weights.weight[lub]),
            float(weights.information[lub]),
            similarity=round(self.concept_similarities([first], [second], measure=measure).item(), DECIMALS),
            request=(self.concepts[a], self.concepts[b]),
            weights=self.weights,
            scoring=chosen.name,
            as_of=self.as_of,
            notices=notices,
        )

    def concept_similarities(
        self, rows: Names, columns: Names | None = None, *, measure: str | None = None
    ) -> Floats:
        """A matrix with a row and a column for each name, in order. By default the columns are the rows."""
        down = np.array(self.numbers.concepts(listed(rows)), np.int32)
        across = down if columns is None else np.array(self.numbers.concepts(listed(columns)), np.int32)
        chosen = scoring(measure=measure or self.settings.measure)
        return self.ranker.matcher.similarities(down, across, chosen.measure)

    def resource_similarities(
        self,
        rows: Names,
        columns: Names | None = None,
        *,
        score: str | None = None,
        measure: str | None = None,
        divisor: str | None = None,
    ) -> Floats:
        """The score of each resource of `columns`, with each of `rows` as the request."""
        down = self._resource_numbers(rows)
        across = down if columns is None else self._resource_numbers(columns)
        chosen = self.settings.scoring(score, measure, divisor)
        return self.ranker.matcher_for(chosen).score_matrix(down, across, chosen)

    def annotations(self, resource: str) -> list[str]:
        """The IRIs of a resource's concepts."""
        concepts = self.snapshot.collection.concepts_of(self.numbers.resource(resource))
        return self.snapshot.lexicon.iris.take(concepts.tolist())

    def _resource_numbers(self, names: Names) -> Ids:
        return np.array(list(map(self.numbers.resource, listed(names))), np.int32)

    def job(self, concepts: Names | Request | None, question: Question) -> Job:
        """A request in numbers. With None for `concepts`, the part of a job that a whole batch shares."""
        request = Request.of(
            () if concepts is None else concepts, question.parts, complete=concepts is not None
        )
        notices = list(self.notices)
        asked = list(dict.fromkeys(self.numbers.concepts(request.concepts, notices)))
        job = Job(asked, question.scoring, question.cut, notices)
        if request.absent:
            job = job._replace(absent=self._absent(request.absent, job, notices))
        if request.type or request.require or request.without:
            require, without = (
                tuple(self.numbers.concepts(part, notices)) for part in (request.require, request.without)
            )
            job = job._replace(filters=Filters(tuple(self.numbers.types(request.type)), require, without))
        for model in map(self.numbers.resource, request.like):
            job = job.extended(self.snapshot.collection.concepts_of(model).tolist(), [model])
        return job

    def _absent(self, names: Sequence[str], job: Job, notices: list[Notice]) -> list[int]:
        if not job.scoring.is_likelihood:
            raise UsageError(
                "absent concepts are evidence for the likelihood score only; --without filters by one"
            )
        absent = dict(zip(self.numbers.concepts(names, notices), names, strict=True))
        if both := [absent[concept] for concept in job.concepts if concept in absent]:
            raise UsageError(f"{both[0]!r} is both asked for and absent")
        return list(absent)

    def _answers(
        self, tasks: Iterable[tuple[Answer, Job | None]], total: int | None, scheduler: str | None
    ) -> Iterator[Answer]:
        workers = batch.threads(self.ranker)
        if scheduler:
            from wosr_kg.search.index.cluster import cluster

            workers = cluster(self.snapshot, scheduler, self.settings.timeout)
        with progress.step("Matching", total) as advance:
            for answer, job, found in batch.in_order(tasks, workers):
                yield answer._replace(results=self._results(job, found)) if job and found else answer
                advance(1)

    def _results(self, job: Job, found: Found) -> Results:
        names, lexicon = self.snapshot.resources, self.snapshot.lexicon
        matcher = self.ranker.matcher_for(job.scoring, job.absent)
        explain = Explainer(matcher, job.scoring, job.concepts, found[0], lexicon.iris)
        numbers = found[0].tolist()
        texts = names.iris.take(numbers), names.written.take(numbers), names.labels.take(numbers)
        hits = ranked_hits(*texts, found[1], explain)
        request = lexicon.iris.take(job.concepts)
        return Results(
            hits, request, self.weights, job.scoring.name, self.as_of, job.notices, self.numbers.label
        )
