"""The routes, the page and the guards, put together as one ASGI application."""

import re
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import FileResponse
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from wosr_kg.errors import WosrError
from wosr_kg.service import json_routes, reconcile
from wosr_kg.service.guard import PAGES, Guard
from wosr_kg.service.prometheus import Measured, registry_for
from wosr_kg.service.replies import problem, problem_for
from wosr_kg.service.sparql import sparql_routes
from wosr_kg.service.state import AS_OF, Service, response

_STATIC = Path(__file__).parent / "static"


def application(service: Service, *, on_loopback: bool) -> ASGIApp:
    app = FastAPI(
        title="wosr",
        summary="Ranked semantic search over one index.",
        version=version("wosr-kg"),
        docs_url=None,  # FastAPI's pages load their scripts from a CDN
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service, app.state.registry = service, registry_for(service)
    for router in (json_routes.router, sparql_routes.router, reconcile.router):
        app.include_router(router)
    for path in PAGES:
        app.add_api_route(path, _page, methods=["GET", "HEAD"], include_in_schema=False)
    app.mount("/static", StaticFiles(directory=_STATIC))
    for kind in (WosrError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, _problem)
    if service.config.token:
        _document_token(app)

    guarded: ASGIApp = Guard(app, service.config, on_loopback)
    if origins := service.config.origins:  # outside the guard, since a preflight request has no token
        guarded = CORSMiddleware(
            guarded, origins, ["GET", "POST"], ["Authorization", "Content-Type"], expose_headers=[AS_OF]
        )
    return Measured(guarded, app.state.registry)


async def _page(request: Request) -> Response:
    return FileResponse(_STATIC / PAGES[request.scope["path"]])


async def _problem(request: Request, error: Exception) -> Response:
    match error:
        case WosrError():
            return response(problem_for(error))
        case RequestValidationError():
            faults = error.errors()
            if faults[0]["type"] == "json_invalid":
                return response(problem(400, f"the body is not JSON: {faults[0]['ctx']['error']}"))
            if isinstance(error.body, bytes):
                cure = "send the body as JSON, with the header Content-Type: application/json"
                return response(problem(422, cure, code="usage"))
            causes = (f"{_field(fault['loc'])}: {fault['msg']}" for fault in faults[:3])
            return response(problem(422, "; ".join(causes), code="usage"))
        case HTTPException():
            answer = response(problem(error.status_code, error.detail))
            answer.headers.update(error.headers or {})
            if error.status_code == 405 and request.url.path in (
                "/api/search",
                "/api/mentions",
            ):  # two routes each
                answer.headers["Allow"] = "GET, POST"
            return answer
    return response(problem(500, "the request failed; the service's log says why"))


def _field(location: Sequence[str | int]) -> str:
    """Without the names that pydantic gives to the alternatives of a type, such as `constrained-int`."""
    return ".".join(str(part) for part in location[:5] if not re.search(r"^constrained-|\[", str(part)))


def _document_token(app: FastAPI) -> None:
    document = app.openapi()
    document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    document["security"] = [{"token": []}]
