"""How sources are read and scored. Each field is a flag, a key of wosr.toml and a keyword of `open`."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from os import PathLike, fspath
from typing import Any

from wosr_kg.errors import UsageError
from wosr_kg.scoring.measures import MEASURES
from wosr_kg.scoring.scores import DIVISORS, SCORES, Scoring, scores_taking, scoring
from wosr_kg.scoring.weights import WEIGHTINGS
from wosr_kg.vocabulary import DEFAULT_BASE

Texts = str | Sequence[str] | None  # a setting that is a list, as a caller may give it


@dataclass(frozen=True)
class Settings:
    graph: tuple[str, ...] = ()
    via: tuple[str, ...] = ()
    hierarchy: tuple[str, ...] = ()
    part_of: tuple[str, ...] = ()
    root: tuple[str, ...] = ()
    scheme: tuple[str, ...] = ()
    language: tuple[str, ...] = ()
    prefix: Mapping[str, str] = field(default_factory=dict)
    column: Mapping[str, str] = field(default_factory=dict)
    rows: tuple[str, ...] = ()
    base: str = DEFAULT_BASE
    weights: str = ""
    score: str = ""
    measure: str = ""
    divisor: str = ""
    embedding: str = ""
    timeout: float = 60.0
    update_url: str = field(default="", repr=False)  # it may hold a key

    @classmethod
    def of(cls, **options: Any) -> "Settings":
        """From loosely typed options: None leaves the default, and one text stands for a list of one."""
        defaults = {each.name: getattr(cls(), each.name) for each in fields(cls)}
        if unknown := [name for name in options if name not in defaults]:
            raise UsageError(f"unknown setting {unknown[0]!r}; choose from {', '.join(defaults)}")
        given = {name: value for name, value in options.items() if value is not None}
        return cls(**{name: _like(defaults[name], name, value) for name, value in given.items()})

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> "Settings":
        """From those arguments of a call that are settings."""
        return cls.of(**{each.name: arguments.get(each.name) for each in fields(cls)})

    def scoring(
        self, score: str | None = None, measure: str | None = None, divisor: str | None = None
    ) -> Scoring:
        """The scoring with these names. The settings' own are defaults, unless another score is named."""
        if score and score != (self.score or "semsim"):
            return scoring(score, measure, divisor)
        return scoring(self.score, measure or self.measure, divisor or self.divisor)


def model_choices() -> dict[str, list[str]]:
    """The names that a model can be made of, for help texts. A score comes with what it is."""
    return {
        "weightings": list(WEIGHTINGS),
        "scores": [f"{name} ({score.summary})" for name, score in SCORES.items()],
        "measures": list(MEASURES),
        "divisors": list(DIVISORS),
        "taking_absent": scores_taking("absent"),
    }


class NamedByFile(str):
    """An address that a settings file gave, not the caller. Credentials never follow one."""

    __slots__ = ()


def _like(default: object, name: str, value: object) -> Any:
    match default, value:
        case tuple(), str():
            return (str(value),)
        case tuple(), list() | tuple() as texts if all(isinstance(text, str) for text in texts):
            return tuple(map(str, texts))
        case dict(), Mapping() as pairs if all(isinstance(text, str) for text in [*pairs, *pairs.values()]):
            return {str(key): str(text) for key, text in pairs.items()}
        case dict(), list() | tuple() as texts if all("=" in str(text) for text in texts):
            return dict(str(text).split("=", 1) for text in texts)
        case float(), int() | float() as number if 0 < number < math.inf:
            return float(number)
        case float(), str() as text if re.fullmatch(r"\s*\d+(\.\d*)?\s*", text):
            return _like(default, name, float(text))
        case str(), str():
            return value
        case str(), PathLike() if name == "embedding":
            return fspath(value)
    wanted = {tuple: "a list of texts", dict: "NAME=VALUE pairs", float: "a positive number", str: "text"}
    given = f"a {type(value).__name__}" if name == "update_url" else repr(value)
    raise UsageError(f"the setting {name!r} takes {wanted[type(default)]}, not {given}")
