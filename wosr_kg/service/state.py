"""What the routes of one running service share."""

from dataclasses import dataclass
from urllib.parse import parse_qs

from starlette.requests import Request
from starlette.responses import Response

from wosr_kg.service.config import Config
from wosr_kg.service.refresh import Refresher
from wosr_kg.service.replies import Reply, RequestError
from wosr_kg.service.served_index import ServedIndex
from wosr_kg.service.workers import Job, Workers, attempt

AS_OF = "Wosr-As-Of"
FORM = "application/x-www-form-urlencoded"


@dataclass(frozen=True)
class Service:
    config: Config
    refresher: Refresher
    workers: Workers

    @property
    def served(self) -> ServedIndex:
        return self.refresher.served

    async def answer(self, job: Job, served: ServedIndex, *, light: bool = False) -> Response:
        return response(attempt(job, served) if light else await self.workers.run(job, served), served)


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


def response(reply: Reply, served: ServedIndex | None = None) -> Response:
    headers = {AS_OF: served.index.as_of} if served else {}
    if reply.status == 503:
        headers["Retry-After"] = "1"
    return Response(reply.body, reply.status, headers, reply.media_type)


def media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


async def parameters(request: Request) -> dict[str, list[str]]:
    """Those of the URL, and of a posted form."""
    form = await request.body() if media_type(request) == FORM else b""
    try:
        return parse_qs(b"&".join([request.scope["query_string"], form]).decode(), errors="strict")
    except ValueError:
        raise RequestError(400, "the parameters are not in UTF-8") from None
