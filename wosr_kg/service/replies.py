"""An answer as bytes, in a form that can come back from a worker. Errors are problem details (RFC 9457)."""

import json
from http import HTTPStatus
from typing import Any, NamedTuple

from pydantic_core import to_json

from wosr_kg.errors import ConceptError, LimitError, UnknownResourceError, WosrError

PROBLEM = "application/problem+json"


class Reply(NamedTuple):
    body: bytes
    media_type: str = "application/json"
    status: int = 200

    @classmethod
    def of(cls, value: object) -> "Reply":
        return cls(to_json(value))


class RequestError(WosrError):
    """A fault for which HTTP has a status of its own."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def problem(status: int, detail: str, **more: Any) -> Reply:
    body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "detail": detail}
    return Reply(json.dumps(body | more).encode(), PROBLEM, status)


def problem_for(error: WosrError, status: int = 422) -> Reply:
    """Only for the errors of a request. Those of a source may name a path, and go to the log alone."""
    match error:
        case RequestError():
            return problem(error.status, str(error))
        case ConceptError():
            return problem(status, str(error), code="concept", name=error.name, suggestions=error.suggestions)
        case UnknownResourceError():
            return problem(status, str(error), code="resource")
    return problem(422, str(error), code="limit" if isinstance(error, LimitError) else "usage")
