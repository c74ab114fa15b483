"""Indexed search: one request, many, or every resource against the others."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import replace
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from wosr_kg import progress
from wosr_kg.api.answers import Answers
from wosr_kg.api.searchable import Searchable
from wosr_kg.arguments import Names, checking_keywords
from wosr_kg.concepts.weighted_ontology import weights_of
from wosr_kg.disk import refuse_overwriting
from wosr_kg.errors import UsageError, WosrError, choose
from wosr_kg.names.lookup import Lookup
from wosr_kg.records import Answer, Lub, Notice, Results
from wosr_kg.request import Request, Requests, Top
from wosr_kg.scoring.arrays import Floats
from wosr_kg.scoring.scores import Scoring
from wosr_kg.scoring.weights import WEIGHTINGS
from wosr_kg.search.hits import Explainer
from wosr_kg.search.index import batch, file, matrices
from wosr_kg.search.index.numbering import Numbering
from wosr_kg.search.index.ranking import Found, Ranker
from wosr_kg.search.index.snapshot import Snapshot
from wosr_kg.search.resolution import ResolvedRequest, resolve
from wosr_kg.search.results import Provenance, ResourceNames, lub_of, results_of
from wosr_kg.settings import Settings
from wosr_kg.store.prefixes import Prefixes

if TYPE_CHECKING:
    from pyoxigraph import NamedNode

    from wosr_kg.names.mentions import MentionFinder
    from wosr_kg.search.index.sparql_functions import SparqlFunctions
    from wosr_kg.sources.sources import Sources


class Index(Searchable):
    """A snapshot of a graph, for many quick searches. It never changes, so threads may share it.

    A name that stands for no concept or resource, or for several, raises `ConceptError` or
    `UnknownResourceError`. An option that cannot be right raises `UsageError`.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        settings: Settings,
        paths: Sequence[Path] = (),
        sources: "Sources | None" = None,
        names: Lookup | None = None,
    ) -> None:
        self.snapshot, self.paths, self._sources = snapshot, paths, sources
        self.settings = replace(settings, update_url="")  # it may hold a secret, and an index never writes
        self.prefixes = Prefixes(settings.prefix, snapshot.about["prefixes"])
        self._names = names or Lookup.of(
            snapshot.lexicon, self.prefixes, settings.embedding, snapshot.vectors
        )
        self.numbers = Numbering(snapshot, self._names)
        self.ranker = Ranker(snapshot)
        self.concepts: Sequence[str] = snapshot.lexicon.iris
        self.resources: Sequence[str] = snapshot.resources.iris
        self.as_of: str = snapshot.about["as_of"]
        self.weights: str = snapshot.about["model"]
        self.notices = [
            Notice(**each | {"examples": tuple(each["examples"])}) for each in snapshot.about["notices"]
        ]
        self._provenance = Provenance(self.weights, self.as_of, self.notices)

    def __reduce__(self) -> tuple[type["Index"], tuple[object, ...]]:
        """So that it can be sent to another process."""
        return Index, (self.snapshot_to_keep(), self.settings, self.paths)

    def __repr__(self) -> str:
        return f"<Index of {len(self.resources):,} resources, as of {self.as_of}>"

    def index(self) -> Self:
        """Itself, so that a caller can treat whatever `open` gave alike."""
        return self

    def save(self, path: str | PathLike[str]) -> None:
        """Write a `.wosr` file, atomically. Raises `OutputError`."""
        refuse_overwriting(Path(path), self.paths)
        snapshot = self.snapshot_to_keep()
        with progress.step(f"Writing {Path(path).name}"):
            file.save(snapshot, Path(path))

    @property
    def names(self) -> Lookup:
        return self._names

    @cached_property
    def _mention_finder(self) -> "MentionFinder":
        from wosr_kg.names.mentions import MentionFinder

        return MentionFinder(self._names, self.snapshot.hierarchy)

    def snapshot_to_keep(self) -> Snapshot:
        """With the vectors of the embedding model, which are otherwise made only when a name needs them."""
        return replace(self.snapshot, vectors=self._names.vectors)

    def reweighed(self, weights: str) -> "Index":
        """The same concepts and annotations under another weighting."""
        choose("weights", weights, WEIGHTINGS)
        old = self.snapshot
        new = weights_of(
            weights, old.hierarchy, self.concepts, dict(old.about["authored"]), lambda: old.collection
        )
        about = {**old.about, "model": weights, "recipe": old.about["recipe"] | {"weights": weights}}
        return Index(
            replace(old, weights=new, about=about),
            replace(self.settings, weights=weights),
            self.paths,
            self._sources,
            self._names,
        )

    @checking_keywords
    def match(
        self,
        requests: Requests,
        *,
        against: object = None,
        scheduler: str | None = None,
        top: Top = "default",
        threshold: float | None = None,
        offset: int = 0,
        like: Names = (),
        type: Names = (),
        require: Names = (),
        without: Names = (),
        absent: Names = (),
        among: Iterable[str] | None = None,
        where: str | None = None,
        score: str | None = None,
        measure: str | None = None,
        divisor: str | None = None,
    ) -> Answers:
        """Answer many requests, on every core. The keywords of `search` apply to each.

        Args:
            requests: A table's path, a frame with the same columns, a mapping or Series from names to
                requests, or a list of requests, which are then named 1, 2 and so on. Or phenopackets: a
                file, a folder, or a list of `Path`s.
            against: A source, or a list of sources, whose resources are ranked in the place of this
                index's. The ontology and the weights stay those of this index.
            scheduler: The address of a Dask cluster to run on.

        Returns:
            An answer for each request, in order. That of a bad request holds its error.

        Raises:
            SourceError: The table cannot be read.
            UsageError: An argument cannot be right.
        """
        from wosr_kg.search.request_tables import named_requests

        filters = like, type, require, without, absent, among, where
        options = Request((), *filters, top, threshold, offset, score, measure, divisor)
        other = self._against(
            against if isinstance(against, list | tuple) else [against] * (against is not None)
        )
        options = Request.of((), options, complete=False)
        # The resources that every request is narrowed to are found once.
        shared = other.resolve(options._replace(like=(), type=(), require=(), without=(), absent=()))
        candidates = shared.filters.among if shared.filters else None
        options = options._replace(among=None, where=None)
        rows = named_requests(requests, self.settings, score)

        def tasks() -> Iterator[tuple[Answer, ResolvedRequest[int] | None]]:
            for row in rows:
                try:
                    row.require_name()
                    resolved = other.resolve(Request.of(row.request, options)).narrowed(candidates)
                    resolved = resolved._replace(notices=[*shared.notices, *resolved.notices])
                    yield Answer(row.name, line=row.line), resolved
                except WosrError as error:
                    yield Answer(row.name, line=row.line, error=error), None

        if not isinstance(rows, Sized):
            return Answers(other._answers(tasks(), None, scheduler))
        has_importance = any(_may_have_importance(row.request) for row in rows)
        return Answers(other._answers(tasks(), len(rows), scheduler), has_importance=has_importance)

    @checking_keywords
    def match_all(
        self,
        *against: object,
        scheduler: str | None = None,
        top: Top = "default",
        threshold: float | None = None,
        offset: int = 0,
        like: Names = (),
        type: Names = (),
        require: Names = (),
        without: Names = (),
        absent: Names = (),
        among: Iterable[str] | None = None,
        where: str | None = None,
        score: str | None = None,
        measure: str | None = None,
        divisor: str | None = None,
    ) -> Answers:
        """Link every resource to its nearest others. The keywords of `search` apply to each.

        Args:
            against: Sources whose resources are the hits, in the place of this index's own.
            scheduler: The address of a Dask cluster to run on.

        Returns:
            An answer for each resource of this index, in the order of their IRIs.

        Raises:
            SourceError: A source of `against` cannot be read.
            UsageError: An argument cannot be right.
        """
        filters = like, type, require, without, absent, among, where
        options = Request((), *filters, top, threshold, offset, score, measure, divisor)
        other = self._against(against)
        shared = other.resolve(Request.of((), options, complete=False))
        names = self.snapshot.resources

        def tasks() -> Iterator[tuple[Answer, ResolvedRequest[int] | None]]:
            for number, (iri, written) in enumerate(zip(names.iris, names.written, strict=True)):
                itself = other.numbers.resource_with(iri) if against else number
                resolved = shared.extended(
                    self.numbers.annotations(number), [] if itself is None else [itself]
                )
                yield Answer(written or iri, iri=iri), resolved

        return Answers(other._answers(tasks(), len(names.iris), scheduler))

    def _against(self, sources: Sequence[object]) -> "Index":
        if not sources:
            return self
        from wosr_kg.search.index.second_collection import collection_in

        snapshot, opened = collection_in(sources, self.snapshot, self.settings)
        return Index(snapshot, self.settings, sources=opened, names=self._names)

    def _search(self, request: Request) -> Results:
        resolved = self.resolve(request)
        return self._results(resolved, self.ranker.rank(resolved))

    def _lub(self, first: str, second: str, chosen: Scoring) -> Lub:
        notices = list(self.notices)
        a, b = self.numbers.concepts([first, second], notices)
        lub, weights = self.ranker.matcher.lub(a, b), self.snapshot.weights
        return lub_of(
            (self.concepts[a], self.concepts[b]),
            self.concepts[lub],
            self.snapshot.lexicon.labels[lub],
            float(weights.weight[lub]),
            tuple(weights.information[[lub, a, b]].tolist()),
            chosen,
            self._provenance._replace(notices=notices),
        )

    def concept_similarities(
        self, rows: Names, columns: Names | None = None, *, measure: str | None = None
    ) -> Floats:
        """Compare every concept of one list with every concept of another.

        Args:
            rows: The concepts of the rows.
            columns: The concepts of the columns. By default they are the rows.
            measure: How two concepts are compared. The default is lin.

        Returns:
            A NumPy matrix, in the order of the names.

        Raises:
            ConceptError: A name stands for no concept, or for several.
        """
        down = matrices.concept_numbers(self.numbers, rows)
        across = down if columns is None else matrices.concept_numbers(self.numbers, columns)
        return self.ranker.matcher.similarities(down, across, self._concept_scoring(measure).measure)

    def pair_similarities(self, pairs: Iterable[Sequence[str]], *, measure: str | None = None) -> Floats:
        """Compare the two concepts of each pair.

        Args:
            pairs: A list of pairs of concepts, or a frame with two columns.
            measure: How two concepts are compared. The default is lin.

        Returns:
            A NumPy array with a similarity for each pair.

        Raises:
            ConceptError: A name stands for no concept, or for several.
            UsageError: Something other than pairs was given.
        """
        chosen = self._concept_scoring(measure).measure
        return self.ranker.matcher.pair_similarities(*matrices.pair_numbers(self.numbers, pairs), chosen)

    def resource_similarities(
        self,
        rows: Names,
        columns: Names | None = None,
        *,
        score: str | None = None,
        measure: str | None = None,
        divisor: str | None = None,
    ) -> Floats:
        """Score some resources against others. `score`, `measure` and `divisor` are as in `search`.

        Args:
            rows: The resources whose concepts are the requests.
            columns: The resources that are scored. By default they are the rows.

        Returns:
            A NumPy matrix, in the order of the names. A resource with no annotations has NaN for its
            values, and is named in a `NoticeWarning`.

        Raises:
            UnknownResourceError: A name stands for several resources.
        """
        chosen = self.settings.scoring(score, measure, divisor)
        down = matrices.resource_numbers(self.numbers, rows)
        across = down if columns is None else matrices.resource_numbers(self.numbers, columns)
        return matrices.score_matrix(self.ranker.matcher_for(chosen), chosen, down, across)

    def distances(
        self,
        resources: Names | None = None,
        *,
        score: str | None = None,
        measure: str | None = None,
        divisor: str | None = None,
    ) -> Floats:
        """Give the distance of each two resources: one less the mean of their scores for each other.

        `score`, `measure` and `divisor` are as in `search`.

        Args:
            resources: The resources to compare. By default they are all of `resources`.

        Returns:
            A condensed matrix, as `scipy.cluster.hierarchy.linkage` takes it. A resource with no
            annotations has NaN for its distances, and is named in a `NoticeWarning`.

        Raises:
            UsageError: The score can exceed 1, as likelihood and Resnik's measure can.
            UnknownResourceError: A name stands for several resources.
        """
        chosen = self.settings.scoring(score, measure, divisor)
        numbers = matrices.resource_numbers(self.numbers, self.resources if resources is None else resources)
        return matrices.condensed_distances(self.ranker.matcher_for(chosen), chosen, numbers)

    def annotations(self, resource: str) -> list[str]:
        """Give the IRIs of a resource's concepts.

        Args:
            resource: By its IRI, its label, or as its table wrote it.

        Raises:
            UnknownResourceError: The name stands for no annotated resource, or for several.
        """
        return self.snapshot.lexicon.iris.take(self.numbers.annotations(self.numbers.resource(resource)))

    def sparql_functions(self) -> "dict[NamedNode, Callable[..., Any]]":
        """Give the functions `wosr:consim(a, b)`, `wosr:lub(a, b)` and `wosr:semsim(resource, concept…)`.

        Their arguments are IRIs, or exact names as strings. A bad one leaves the variable unbound.

        Returns:
            What pyoxigraph's `Store.query` takes as `custom_functions`.
        """
        return self._functions.for_pyoxigraph()

    def register_sparql_functions(self) -> None:
        """Offer the same functions to every rdflib query of this process, in the place of any earlier."""
        self._functions.register_with_rdflib()

    @cached_property
    def _functions(self) -> "SparqlFunctions":
        from wosr_kg.search.index.sparql_functions import SparqlFunctions

        return SparqlFunctions(self.snapshot, self.numbers, self.ranker, self.settings)

    def resolve(self, request: Request) -> ResolvedRequest[int]:
        """A checked request in this index's numbers."""
        mentions = self.mentions(request.text) if request.text else ()
        resolved = resolve(request, self.numbers, self.settings, mentions)
        if resolved.where is None:
            return resolved
        if self._sources is None:
            raise UsageError(
                "a saved index holds no triples for --where to match; "
                "run the pattern on your store, and pass the resources that it finds with --among"
            )
        from wosr_kg.search.where import resources_where

        found = self._sources.ask(partial(resources_where, pattern=resolved.where))
        numbers = frozenset(number for number in map(self.numbers.resource_with, found) if number is not None)
        return resolved._replace(where=None).narrowed(numbers)

    def _answers(
        self,
        tasks: Iterable[tuple[Answer, ResolvedRequest[int] | None]],
        total: int | None,
        scheduler: str | None,
    ) -> Iterator[Answer]:
        workers = batch.threads(self.ranker)
        if scheduler:
            from wosr_kg.search.index.cluster import cluster

            workers = cluster(self.snapshot, scheduler, self.settings.timeout)
        with progress.step("Matching", total) as advance:
            for answer, job, found in batch.in_order(tasks, workers):
                yield answer._replace(results=self._results(job, found)) if job and found else answer
                advance(1)

    def _results(self, request: ResolvedRequest[int], found: Found) -> Results:
        (resources, scores), cut = found, request.cut
        names, iris = self.snapshot.resources, self.numbers.iris
        matcher = self.ranker.matcher_for(request.scoring)
        importance = request.importance(request.concepts)
        explain = Explainer(
            matcher, request.scoring, request.concepts, resources, iris, importance, request.absent
        )
        numbers = resources[cut.offset :].tolist()
        page = ResourceNames(
            names.iris.take(numbers), names.written.take(numbers), names.labels.take(numbers)
        )
        total: int | Callable[[], int] | None = None
        if cut.counted:  # counting may cost far more than the hits did, so it waits until it is asked for
            total = partial(self.ranker.count, request) if len(resources) == cut.depth else len(resources)
        concepts, label = list(map(iris.__getitem__, request.concepts)), self.numbers.label
        return results_of(
            request, concepts, page, scores[cut.offset :], explain, label, self._provenance, total
        )


def _may_have_importance(request: object) -> bool:
    concepts = request.concepts if isinstance(request, Request) else request
    return isinstance(concepts, Mapping) or (
        isinstance(concepts, list) and "^" in "".join(map(str, concepts))
    )
