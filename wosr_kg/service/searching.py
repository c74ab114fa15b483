"""Searches within the service's limits, and the line between light ones and heavy ones."""

from collections.abc import Mapping, Sequence
from typing import Any

from wosr_kg.api.index import Index
from wosr_kg.errors import LimitError, WosrError
from wosr_kg.records import MAX_REQUEST_CONCEPTS, NAME_LISTS, Answer, Cut, Request, Results
from wosr_kg.service.config import Limits
from wosr_kg.service.replies import Reply
from wosr_kg.service.served_index import ServedIndex

Options = Mapping[str, Any]  # `concept`, and the keywords of `Index.search`

# Within these, a search takes a few milliseconds at most.
_LIGHT_CONCEPTS, _LIGHT_PAIRS, _LIGHT_SCAN = 48, 600, 1_000_000


def bounded_search(index: Index, options: Options, limits: Limits) -> Results:
    """Raises `LimitError` rather than cut an answer short."""
    keywords = dict(options)
    concepts, like = keywords.pop("concept", ()), keywords.get("like", ())
    Request.of(concepts, Request(like=like))
    if like:
        size = len(concepts) + len({iri for resource in like for iri in index.annotations(resource)})
        if size > MAX_REQUEST_CONCEPTS:
            raise LimitError(f"'like' makes this {size:,} concepts, and the most is {MAX_REQUEST_CONCEPTS:,}")
    top = check_choices(index, options, limits).top
    keywords["top"] = top or limits.top + 1
    results = index.search(concepts, **keywords)
    if len(results) > limits.top:
        raise LimitError(f"there are more than {limits.top:,} hits; give a top, or a higher threshold")
    return results


def check_choices(index: Index, options: Options, limits: Limits) -> Cut:
    """The cut and the scoring, which a whole batch shares."""
    index.settings.scoring(*map(options.get, ("score", "measure", "divisor")))
    cut = _cut(options)
    if cut.top and cut.top > limits.top and "top" in options:
        raise LimitError(f"top may be at most {limits.top:,}, not {cut.top:,}")
    return cut._replace(top=cut.top and min(cut.top, limits.top))


def is_light(edition: ServedIndex, options: Options) -> bool:
    """Whether the server can answer at once, sparing the trip to a worker."""
    concepts, top, snapshot = options.get("concept", ()), _cut(options).top, edition.index.snapshot
    return (
        top is not None
        and len(concepts) <= _LIGHT_CONCEPTS
        and len(concepts) * top <= _LIGHT_PAIRS
        and len(snapshot.collection.columns) + len(snapshot.hierarchy.parents) <= _LIGHT_SCAN
        and not any(map(options.get, NAME_LISTS))
        and all(map(edition.knows, concepts))  # an unknown name is compared with every name there is
    )


def search(options: Options, explain: bool, limits: Limits, edition: ServedIndex) -> Reply:
    results = bounded_search(edition.index, options, limits)
    Budget(limits).spend(results, explain)
    results.label = edition.label
    return Reply.of(results.to_dict(matches=explain))


def match(
    requests: Sequence[tuple[str, Options]], explain: bool, limits: Limits, edition: ServedIndex
) -> Reply:
    """A bad request gets an error of its own, and the others are still answered."""
    budget, answers = Budget(limits), []
    for name, options in requests:
        try:
            results = bounded_search(edition.index, options, limits)
        except WosrError as error:
            answers.append(Answer(name, error=error).to_dict())
        else:
            budget.spend(results, explain)
            answers.append(Answer(name, results).to_dict(matches=explain))
    return Reply.of({"answers": answers, "as_of": edition.index.as_of})


def lub(first: str, second: str, measure: str | None, edition: ServedIndex) -> Reply:
    return Reply.of(edition.index.lub(first, second, measure=measure).to_dict())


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


def _cut(options: Options) -> Cut:
    return Cut.of(options.get("top", "default"), options.get("threshold"))
