"""Ranked semantic search over ontologies and triple stores.

>>> import wosr_kg
>>> with wosr_kg.open("example:clothing") as graph:
...     graph.lub("Cotton", "Wool").label
'Natural'
"""

from typing import TYPE_CHECKING

from wosr_kg.errors import (
    AmbiguousConceptError,
    ConceptError,
    LimitError,
    NoticeWarning,
    OutputError,
    SourceError,
    StoreChangedError,
    StoreError,
    UnknownConceptError,
    UnknownResourceError,
    UsageError,
    WosrError,
)
from wosr_kg.lazy import lazy_getattr
from wosr_kg.records import Answer, Candidate, Hit, Lub, Match, Notice, Report, Results
from wosr_kg.request import Request

if TYPE_CHECKING:
    from wosr_kg.api.answers import Answers
    from wosr_kg.api.checking import check
    from wosr_kg.api.graph import Graph
    from wosr_kg.api.index import Index
    from wosr_kg.api.loading import drop, load
    from wosr_kg.api.opening import open
    from wosr_kg.evaluation.comparison import evaluate
    from wosr_kg.evaluation.outcomes import Evaluation

__all__ = [
    "AmbiguousConceptError",
    "Answer",
    "Answers",
    "Candidate",
    "ConceptError",
    "Evaluation",
    "Graph",
    "Hit",
    "Index",
    "LimitError",
    "Lub",
    "Match",
    "Notice",
    "NoticeWarning",
    "OutputError",
    "Report",
    "Request",
    "Results",
    "SourceError",
    "StoreChangedError",
    "StoreError",
    "UnknownConceptError",
    "UnknownResourceError",
    "UsageError",
    "WosrError",
    "check",
    "drop",
    "evaluate",
    "load",
    "open",
]

# These bring NumPy with them, so they are imported when they are first used.
_LAZY = {
    "Answers": "api.answers",
    "Graph": "api.graph",
    "Index": "api.index",
    "drop": "api.loading",
    "load": "api.loading",
    "open": "api.opening",
    "check": "api.checking",
    "evaluate": "evaluation.comparison",
    "Evaluation": "evaluation.outcomes",
}
__getattr__ = lazy_getattr(__name__, _LAZY)
