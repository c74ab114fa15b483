"""What an evaluation found."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from wosr_kg.api.models import Floats
from wosr_kg.records import Answer, Notice


@dataclass(frozen=True)
class Estimate:
    """A measure. A part is None where there is too little data for it."""

    value: float | None
    low: float | None  # of the 95% bootstrap interval
    high: float | None
    p: float | None  # of the difference from the first model


class Points(NamedTuple):
    """What the plots show."""

    precision: Floats  # the mean over requests, at rising thresholds
    recall: Floats
    scores: Floats  # of each judged resource
    ratings: Floats


@dataclass(frozen=True)
class Outcome:
    """How one model did."""

    model: str
    settings: dict[str, str]  # the keywords of `open` that choose it
    threshold: float  # the one that was given, or else the best on all requests
    metrics: dict[str, Estimate]
    points: Points = field(repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        metrics = {name: asdict(estimate) for name, estimate in self.metrics.items()}
        return {
            "model": self.model,
            "settings": self.settings,
            "threshold": self.threshold,
            "metrics": metrics,
        }


@dataclass(frozen=True)
class Evaluation:
    models: list[Outcome]
    by: str  # the metric that chose
    best: Outcome
    cross_validated: float | None  # that metric, when the model is chosen without the requests it is tried on
    fold_choices: list[str]
    requests: int
    groups: int  # of requests with the same relevant resources
    notices: Sequence[Notice]
    failures: Sequence[Answer]  # the requests that could not be asked

    def __getitem__(self, model: str) -> Outcome:
        return {outcome.model: outcome for outcome in self.models}[model]

    def to_dict(self) -> dict[str, Any]:
        return {
            "models": [outcome.to_dict() for outcome in self.models],
            "best": {
                "model": self.best.model,
                "settings": self.best.settings,
                "threshold": self.best.threshold,
                "by": self.by,
                "cross_validated": self.cross_validated,
                "fold_choices": self.fold_choices,
            },
            "requests": self.requests,
            "groups": self.groups,
            "notices": [asdict(notice) for notice in self.notices],
            "failures": [answer.to_dict() for answer in self.failures],
        }
