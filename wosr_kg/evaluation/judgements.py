"""Judgements, as the caller gives them."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from os import PathLike
from pathlib import Path

from wosr_kg.api.reading import is_frame, phenopacket_paths, read_judgements
from wosr_kg.errors import UsageError
from wosr_kg.request import Requests
from wosr_kg.settings import Settings

Ratings = Mapping[str, Mapping[str, float]]  # by request, then by resource
Judgements = str | PathLike[str] | Sequence[PathLike[str]] | Ratings


def ratings_in(judgements: Judgements | None, requests: Requests, settings: Settings) -> Ratings:
    """Phenopackets are their own judgements. Raises `SourceError` for a bad file, else `UsageError`."""
    if packets := phenopacket_paths(requests if judgements is None else judgements):
        return read_judgements(packets, settings)
    if isinstance(judgements, str | PathLike):
        return read_judgements(Path(judgements), settings)
    if is_frame(judgements):
        return read_judgements(judgements, settings)
    if not isinstance(judgements, Mapping):
        raise UsageError("give the judgements as a table or a mapping; only phenopackets hold their own")
    for request, rated in judgements.items():
        if not isinstance(rated, Mapping) or not all(
            isinstance(rating, Real) and math.isfinite(rating) for rating in rated.values()
        ):
            raise UsageError(f"the judgements of {request!r} must map resources to finite numbers")
    return {str(request): rated for request, rated in judgements.items()}
