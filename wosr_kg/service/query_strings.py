"""GET routes whose query string goes straight to pydantic. FastAPI's own reading of it outlasts a search."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar
from urllib.parse import parse_qs

from fastapi import APIRouter, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError

Asked = TypeVar("Asked", bound=BaseModel)
Handler = Callable[[Request, Asked], Awaitable[Response]]


class _DirectRoute(APIRoute):
    def get_route_handler(self) -> Any:
        return self.endpoint


def get_route(
    router: APIRouter, path: str, given: type[Asked], answer: type
) -> Callable[[Handler[Asked]], Handler[Asked]]:
    """A decorator. `given` checks the parameters, and with `answer` describes the route in OpenAPI."""
    schema = given.model_json_schema()
    fields = schema["properties"]
    lists = {
        name for name, field in fields.items() if any("items" in one for one in field.get("anyOf", [field]))
    }
    parameters = [
        {"name": name, "in": "query", "required": name in schema.get("required", ()), "schema": field}
        for name, field in fields.items()
    ]

    def add(handler: Handler[Asked]) -> Handler[Asked]:
        async def endpoint(request: Request) -> Response:
            found = parse_qs(request.scope["query_string"].decode(errors="replace"), keep_blank_values=True)
            values = {name: texts if name in lists else texts[-1] for name, texts in found.items()}
            try:
                asked = given.model_validate(values)
            except ValidationError as error:
                raise RequestValidationError(error.errors()) from None
            return await handler(request, asked)

        router.add_api_route(
            path,
            endpoint,
            name=handler.__name__,
            description=handler.__doc__,
            response_model=answer,
            openapi_extra={"parameters": parameters},
            route_class_override=_DirectRoute,
        )
        return handler

    return add
