"""From what was found to the records that a caller reads. Live search and the index both make them here."""

from collections.abc import Callable, Sequence
from itertools import count
from typing import Any, NamedTuple

from wosr_kg.records import Hit, Lub, Match, Notice, Results
from wosr_kg.scoring.arrays import DECIMALS, Floats
from wosr_kg.scoring.measures import similarity
from wosr_kg.scoring.scores import Scoring
from wosr_kg.search.resolution import ResolvedRequest


class Provenance(NamedTuple):
    """What every answer says of the sources that it came from."""

    weights: str
    as_of: str
    notices: Sequence[Notice]


class ResourceNames(NamedTuple):
    iris: Sequence[str]
    written: Sequence[str]  # "" unless the IRI was minted
    labels: Sequence[str]  # "" where there is none


def results_of(
    request: ResolvedRequest[Any],
    concepts: Sequence[str],
    page: ResourceNames,
    scores: Floats,
    explain: Callable[[int], tuple[Match, ...]],
    label: Callable[[str], str],
    provenance: Provenance,
    total: int | Callable[[], int] | None,
) -> Results:
    """`concepts` are the request's IRIs. `page` and `scores` start after the cut's offset.

    `explain` takes a hit's place in the whole ranking, which is its rank less one.
    """
    hits = [
        Hit(rank, written or iri, shown or None, score, iri, explain)
        for rank, iri, written, shown, score in zip(count(request.cut.offset + 1), *page, scores.tolist())
    ]
    weights, as_of, notices = provenance
    importance = request.importance(request.concepts)
    notices = [*notices, *request.notices]
    return Results(
        hits,
        concepts,
        weights,
        request.scoring.name,
        as_of,
        notices,
        label,
        importance,
        total,
        request.mentions,
    )


def lub_of(
    pair: tuple[str, str],
    lub: str,
    label: str,
    weight: float,
    information: tuple[float, float, float],
    scoring: Scoring,
    provenance: Provenance,
) -> Lub:
    """`information` holds the IC of the lub, and then that of each of `pair`."""
    alike = round(similarity(scoring.measure, *information, pair[0] == pair[1]), DECIMALS)
    weights, as_of, notices = provenance
    return Lub(lub, label, weight, information[0], alike, pair, weights, scoring.name, as_of, notices)
