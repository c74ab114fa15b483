"""The JSON API's contract. Requests are checked by it; answers are the library's, which it describes."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from wosr_kg.api.models import CHOICES
from wosr_kg.records import Candidate, Match, Mention, Notice
from wosr_kg.request import MAX_NAME_LENGTH, MAX_REQUEST_CONCEPTS, Request
from wosr_kg.service.refresh import SourceState

# The ids of a database or a taxonomy often come as JSON numbers.
Name = Annotated[
    str,
    Field(
        min_length=1,
        max_length=MAX_NAME_LENGTH,
        strict=False,
        coerce_numbers_to_str=True,
        json_schema_extra={"type": ["string", "number"]},
    ),
]
Weighted = list[Name] | dict[Name, float]


def _names(description: str) -> Any:
    return Field(default_factory=list, max_length=MAX_REQUEST_CONCEPTS, description=description)


def _choice(kind: str, description: str) -> Any:
    """The search checks it, and so words the refusal as the command does."""
    return Field(
        None, min_length=1, description=description, json_schema_extra={"enum": [*CHOICES[kind], None]}
    )


class Input(BaseModel):
    """A misspelt option is refused, since ignoring it would give a wrong answer."""

    model_config = ConfigDict(extra="forbid")

    def as_request(self) -> Request:
        given = {name: getattr(self, name) for name in self.model_fields_set}
        parts = {
            name: value for name, value in given.items() if name in Request._fields and value is not None
        }
        return Request(given.get("concept", ()), **parts)


class Scope(Input):
    among: list[Name] | None = Field(
        None, description="Rank only these resources. Unknown ones give a notice."
    )
    where: str | None = Field(
        None, description="Rank only the ?resource of this SPARQL pattern. It needs --allow-where."
    )


class Parts(Input):
    concept: list[Name] = _names("By IRI, CURIE, label, local name or synonym. Cotton^2 counts twice.")
    text: str | None = Field(None, description="A sentence or an abstract, whose concepts are added.")
    like: list[Name] = _names("Resources whose concepts are added. They are not hits themselves.")
    type: list[Name] = _names("Only resources of one of these classes, or of one below.")
    require: list[Name] = _names("Only resources annotated at or below each of these concepts.")
    without: list[Name] = _names("No resource annotated at or below one of these concepts.")
    absent: list[Name] = _names("Concepts known not to hold, for the likelihood score.")


class Choices(Input):
    top: Annotated[int, Field(ge=1)] | Literal["all"] | None = Field(
        None, description="10, or all when there is a threshold."
    )
    threshold: float | None = Field(None, ge=0, allow_inf_nan=False, description="Only hits above this.")
    offset: int = Field(0, ge=0, lt=2**31, description="Skip this many hits. Ranks keep their numbers.")
    score: str | None = _choice("score", "How two sets of concepts are compared.")
    measure: str | None = _choice("measure", "How two concepts are compared.")
    divisor: str | None = _choice("divisor", "What semsim is divided by.")


class Search(Choices, Scope, Parts):
    explain: bool = Field(True, description="Give each hit's matches.")


class PostedSearch(Search):
    model_config = ConfigDict(strict=True)  # unlike a URL, JSON has numbers and booleans of its own

    concept: Weighted = _names("Names, or a mapping from each name to its importance.")  # type: ignore[assignment]


class NamedRequest(Scope, Parts):
    model_config = ConfigDict(strict=True)

    concept: Weighted = _names("Names, or a mapping from each name to its importance.")  # type: ignore[assignment]
    request: Name | None = Field(None, description="Its name; by default its place, from 1.")


class Batch(Choices, Scope):
    model_config = ConfigDict(strict=True)

    requests: list[NamedRequest] = Field(
        min_length=1, description="Each has a name and the parts of a search."
    )
    explain: bool = Field(False, description="Give each hit's matches.")


class Pair(Input):
    concept: list[Name] = Field(min_length=2, max_length=2, description="Give it twice.")
    measure: str | None = _choice("measure", "How the two concepts are compared.")


class Typed(Input):
    text: str = Field(max_length=500, description="The starts of some words of a label or synonym.")
    limit: int = Field(10, ge=1, le=100)


class Names(Input):
    name: list[Name] = Field(min_length=1, max_length=MAX_REQUEST_CONCEPTS, description="Any words.")
    top: int = Field(10, ge=1, le=100, description="Candidates for each name.")


class Text(Input):
    text: str = Field(description="A sentence or an abstract.")


class ConceptPage(Input):
    concept: Name | None = Field(None, description="By default, the top.")
    offset: int = Field(0, ge=0, description="Of its children.")
    limit: int = Field(100, ge=0, le=500)


class ResourceName(Input):
    resource: Name = Field(description="By IRI, as its table wrote it, or by label.")


class Dated(BaseModel):
    as_of: str = Field(description="When the sources were read.", json_schema_extra={"format": "date-time"})


class Hit(BaseModel):
    rank: int
    resource: str
    label: str | None
    score: float
    matches: list[Match] = []


class Ranking(Dated):
    results: list[Hit]
    mentions: list[Mention] = Field([], description="What was understood of the text.")
    total: int | None = Field(None, description="The number of hits above the threshold, if one was given.")
    importance: list[float] | None = Field(None, description="Of each concept, if any was given one.")
    labels: dict[str, str] = Field(description="Of every concept in the answer, by IRI.")
    weights: str
    scoring: str
    notices: list[Notice]


class Results(Ranking):
    request: list[str] = Field(description="The IRIs of its concepts.")


class Answered(Ranking):
    request: str
    concepts: list[str]


class Failed(BaseModel):
    request: str
    error: str


class Answers(Dated):
    answers: list[Answered | Failed]


class Named(BaseModel):
    iri: str
    label: str


class Suggestion(Named):
    name: str = Field(description="The label or synonym that was found.")
    under: str | None = Field(description="The label of a parent.")
    resource_count: int


class Suggestions(Dated):
    results: list[Suggestion]


class Candidates(Dated):
    results: list[Candidate]


class Mentions(Dated):
    mentions: list[Mention]


class Summary(Named):
    weight: float
    information_content: float
    resource_count: int = Field(description="Resources annotated at or below it.")
    child_count: int


class Concept(Summary, Dated):
    curie: str
    notices: list[Notice] = Field(description="Given if the name was taken for another.")
    synonyms: list[str]
    path: list[Named] = Field(description="One way down from the top, to a parent.")
    parents: list[Summary]
    children: list[Summary]


class Annotation(Summary):
    frequency: float | None


class Resource(Dated):
    resource: str
    iri: str
    label: str | None
    annotations: list[Annotation]


class About(Dated):
    version: str
    concepts: int
    resources: int
    annotations: int
    weights: str
    score: str = Field(description="The default.")
    scores: list[str]
    scores_taking: dict[str, list[str]] = Field(description="Those that have a use for importance or absent.")
    limits: dict[str, float | bool]
    examples: list[list[Named]]
    example_resource: str
    notices: list[Notice]


class Health(Dated):
    status: Literal["ok", "degraded"]
    source: SourceState
    detail: str
    refreshing: bool
    checked_at: str


class Problem(BaseModel):
    type: str
    title: str
    status: int
    detail: str
    code: Literal["concept", "resource", "limit", "usage"] | None = None
    name: str | None = Field(None, description="The name that stands for no concept, or for several.")
    suggestions: list[str] = []
