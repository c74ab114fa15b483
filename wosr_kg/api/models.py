"""A model is a weighting with a scoring. Its name joins theirs: `annotation-frequency/semsim/geometric`."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from wosr_kg.api.index import Index
from wosr_kg.errors import UsageError, choose
from wosr_kg.request import Cut
from wosr_kg.scoring.arrays import DECIMALS, Floats, Ids, Mask, Offsets
from wosr_kg.scoring.kernels.compiled import cores
from wosr_kg.scoring.measures import IDENTITY, MEASURES
from wosr_kg.scoring.scores import DIVISORS, SCORES, Scoring, scoring
from wosr_kg.scoring.weights import WEIGHTINGS
from wosr_kg.search.resolution import ResolvedRequest

__all__ = [
    "CHOICES",
    "DECIMALS",
    "Floats",
    "Ids",
    "Mask",
    "Model",
    "ModelRanker",
    "Offsets",
    "ResolvedRequest",
    "cores",
    "models_for",
    "rankers_for",
]

CHOICES: dict[str, Iterable[str]] = {
    "weights": WEIGHTINGS,
    "score": SCORES,
    "measure": MEASURES,
    "divisor": DIVISORS,
}
_SETTING = {name: setting for setting, names in CHOICES.items() for name in names}
_USUAL_WEIGHTS = ("uniform", "annotation-frequency")
_USUAL_SCORINGS = (*SCORES, "semsim/geometric")


class Model(NamedTuple):
    weights: str
    scoring: Scoring

    @property
    def name(self) -> str:
        """A baseline only counts shared concepts, so its weights go unsaid."""
        return (
            self.scoring.name if self.scoring.measure is IDENTITY else f"{self.weights}/{self.scoring.name}"
        )

    @property
    def settings(self) -> dict[str, str]:
        """The keywords of `open`, and the keys of wosr.toml, that choose it."""
        return dict(zip(CHOICES, (self.weights, *self.scoring.choices), strict=True))

    @classmethod
    def named(cls, name: str, weights: str) -> "Model":
        """The parts may come in any order. Without weights among them, it has these `weights`."""
        parts: dict[str, str] = {}
        for part in map(str.strip, name.split("/")):
            setting = choose("part of a model", part, _SETTING)
            if parts.setdefault(setting, part) != part:
                raise UsageError(f"the model {name!r} names both {parts[setting]} and {part}; give one")
        return cls(parts.pop("weights", weights), scoring(**parts))


@dataclass(frozen=True)
class ModelRanker:
    """Ranks resolved requests by one model, in the numbers of an index that has its weights."""

    index: Index
    scoring: Scoring

    def through_ties(self, request: ResolvedRequest[int], depth: int) -> tuple[Ids, Floats]:
        """The first `depth` hits and any that tie with the last of them, with their scores."""
        request = self._own(request)._replace(cut=Cut(depth + 1, 0.0))
        resources, scores = self.index.ranker.rank(request)
        if len(scores) > depth and scores[-1] == scores[-2]:
            return self.index.ranker.rank(request._replace(cut=Cut(None, scores[-1] - 10.0**-DECIMALS / 2)))
        return resources[:depth], scores[:depth]

    def scores(self, request: ResolvedRequest[int], resources: Ids) -> Floats:
        return self.index.ranker.scores(self._own(request), resources)

    def _own(self, request: ResolvedRequest[int]) -> ResolvedRequest[int]:
        importance = request.stated_importance if self.scoring.takes("importance") else None
        return request._replace(scoring=self.scoring, stated_importance=importance)


def rankers_for(index: Index, models: Sequence[Model]) -> list[ModelRanker]:
    """Models with the same weights share one index."""
    others = {model.weights for model in models} - {index.weights}
    weighed = {weights: index.reweighed(weights) for weights in others}
    return [ModelRanker(weighed.get(model.weights, index), model.scoring) for model in models]


def models_for(index: Index, names: Sequence[str]) -> list[Model]:
    """The named models, or `all`, or the usual ones. The last two start with the index's own."""
    own = Model(index.weights, index.settings.scoring())
    models = []
    for name in names:
        models += [own, *_every_model(index)] if name == "all" else [Model.named(name, own.weights)]
    if not names:
        usual = product((own.weights, *_USUAL_WEIGHTS), _USUAL_SCORINGS)
        models = [own, *(Model.named(score, weights) for weights, score in usual)]
    distinct: dict[str, Model] = {}
    for model in models:
        distinct.setdefault(model.name, model)
    return list(distinct.values())


def _every_model(index: Index) -> list[Model]:
    weightings = [name for name in WEIGHTINGS if name != "authored" or index.snapshot.about["authored"]]
    models = []
    for weights, *choices in product((index.weights, *weightings), SCORES, MEASURES, DIVISORS):
        with suppress(UsageError):  # not every score takes a measure or a divisor
            models.append(Model(weights, scoring(*choices)))
    return models
