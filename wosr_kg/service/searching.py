"""Searches within the service's limits, and the line between light ones and heavy ones."""

from collections.abc import Sequence

from wosr_kg.api.index import Index
from wosr_kg.errors import LimitError, SourceError, StoreError, WosrError
from wosr_kg.records import Answer, Results
from wosr_kg.request import MAX_REQUEST_CONCEPTS, Cut, Request
from wosr_kg.service.config import Limits
from wosr_kg.service.replies import Reply, RequestError
from wosr_kg.service.served_index import ServedIndex

# Within these, a search takes a few milliseconds at most.
_LIGHT_CONCEPTS, _LIGHT_PAIRS, _LIGHT_SCAN = 48, 600, 1_000_000


def bounded_search(served: ServedIndex, request: Request, limits: Limits) -> Results:
    """Raises `LimitError` rather than cut an answer short."""
    index = served.index if request.where is None else _with_sources(served, limits)
    if request.like:
        request = Request.of(request)
        size = len(request.concepts) + len({iri for each in request.like for iri in index.annotations(each)})
        if size > MAX_REQUEST_CONCEPTS:
            raise LimitError(f"'like' makes this {size:,} concepts, and the most is {MAX_REQUEST_CONCEPTS:,}")
    results = index.search(request._replace(top=bounded_cut(request, limits).top or limits.top + 1))
    if len(results) > limits.top:
        raise LimitError(f"there are more than {limits.top:,} hits; give a top, or a higher threshold")
    results.label = served.browser.label
    return results


def _with_sources(served: ServedIndex, limits: Limits) -> Index:
    if not limits.allow_where:
        raise RequestError(403, "this service takes no 'where': pass 'among', or start it with --allow-where")
    if served.layout.files.have_changed():  # they may be half written
        raise RequestError(503, "the sources have changed, so 'where' must wait until the index has followed")
    return served.with_sources


def bounded_cut(request: Request, limits: Limits) -> Cut:
    cut = request.cut
    if not cut.top or cut.top <= limits.top:
        return cut
    if request.top != "default":
        raise LimitError(f"top may be at most {limits.top:,}, not {cut.top:,}")
    return cut._replace(top=limits.top)


def is_light(served: ServedIndex, request: Request) -> bool:
    """Whether the server can answer at once, sparing the trip to a worker."""
    concepts, cut = request.concepts, request.cut
    return (
        cut.depth is not None
        and len(concepts) <= _LIGHT_CONCEPTS
        and len(concepts) * cut.depth <= _LIGHT_PAIRS
        and served.size <= _LIGHT_SCAN
        and not (request.like or request.type or request.require or request.without or request.absent)
        and request.among is request.where is request.text is None
        and not cut.counted
        and all(map(served.knows, concepts))  # an unknown name is compared with every name there is
    )


def search(request: Request, explain: bool, limits: Limits, served: ServedIndex) -> Reply:
    results = bounded_search(served, request, limits)
    Budget(limits).spend(results, explain)
    return Reply.of(results.to_dict(matches=explain))


def match(
    requests: Sequence[tuple[str, Request]],
    shared: Request,
    explain: bool,
    limits: Limits,
    served: ServedIndex,
) -> Reply:
    """A bad request gets an error of its own, and the others are still answered."""
    served.index.settings.scoring(shared.score, shared.measure, shared.divisor)
    bounded_cut(shared, limits)
    budget, answers = Budget(limits), []
    for name, request in requests:
        try:
            results = bounded_search(served, Request.of(request, shared), limits)
        except (SourceError, StoreError, RequestError):
            raise
        except WosrError as error:
            answers.append(Answer(name, error=error).to_dict())
        else:
            budget.spend(results, explain)
            answers.append(Answer(name, results).to_dict(matches=explain))
    return Reply.of({"answers": answers, "as_of": served.index.as_of})


def lub(first: str, second: str, measure: str | None, served: ServedIndex) -> Reply:
    return Reply.of(served.index.lub(first, second, measure=measure).to_dict())


class Budget:
    """What one answer may still hold."""

    def __init__(self, limits: Limits) -> None:
        self._limits, self._hits, self._pairs = limits, 0, 0

    def spend(self, results: Results, explain: bool) -> None:
        self._hits += len(results)
        self._pairs += len(results) * len(results.request) * explain
        if self._hits > self._limits.rows:
            raise LimitError(f"an answer may hold at most {self._limits.rows:,} hits; ask for fewer")
        if self._pairs > self._limits.pairs:
            raise LimitError(
                f"an answer may explain at most {self._limits.pairs:,} pairs; lower top, or set explain=false"
            )
