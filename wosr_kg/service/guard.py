"""What every request passes before a route sees it: the Host check, the token and the limit on its body."""

import ipaddress
import re
from hmac import compare_digest
from urllib.parse import unquote_to_bytes

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wosr_kg.service.config import Config
from wosr_kg.service.replies import problem
from wosr_kg.service.state import response

TOKEN_PARAMETER = "access_token"  # RFC 6750, for clients that cannot set a header, as in SERVICE <…>
PAGES = {"/": "index.html", "/docs": "docs.html"}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cache-control", b"no-cache"),
]
_TOKEN_IN_QUERY = re.compile(rb"(?:^|&)%s=([^&]*)" % TOKEN_PARAMETER.encode())
_LONGEST_QUERY = 32_000


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


class Guard:
    def __init__(self, app: ASGIApp, config: Config, on_loopback: bool) -> None:
        self._app, self._config = app, config
        self._checks_host = on_loopback or bool(config.hosts)
        self._hosts = {host.lower() for host in (*config.hosts, config.host)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        headers = dict(scope["headers"])
        refusal = self._refusal(scope, headers)
        if not refusal and (b"content-length" in headers or b"transfer-encoding" in headers):
            body = await self._body(receive)
            refusal = self._too_large() if len(body) > self._config.limits.body else None
            receive = _replayed(body, receive)
        if not refusal:
            await self._app(scope, receive, send_guarded)
            return
        answer = response(problem(*refusal))
        if answer.status_code == 401:
            answer.headers["WWW-Authenticate"] = 'Bearer realm="wosr"'
        await answer(scope, receive, send_guarded)

    def _refusal(self, scope: Scope, headers: dict[bytes, bytes]) -> tuple[int, str] | None:
        # A page elsewhere can point its own name at 127.0.0.1, but cannot change the Host that it sends.
        host = re.sub(r":\d*$", "", headers.get(b"host", b"").decode("latin-1").lower())
        if self._checks_host and host not in self._hosts and not is_loopback(host):
            return 403, "this Host is not allowed; use localhost, or start the service with --allow-host"
        if len(scope["query_string"]) > _LONGEST_QUERY:
            return 414, f"a URL may be at most {_LONGEST_QUERY:,} characters long; use POST"
        if not self._admits(scope, headers):
            return 401, "this service needs its token, as 'Authorization: Bearer TOKEN'"
        return (
            self._too_large() if int(headers.get(b"content-length", 0)) > self._config.limits.body else None
        )

    def _admits(self, scope: Scope, headers: dict[bytes, bytes]) -> bool:
        scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
        given = given.strip() if scheme.lower() == b"bearer" else b""
        if found := _TOKEN_IN_QUERY.search(scope["query_string"]):
            scope["query_string"] = _TOKEN_IN_QUERY.sub(b"", scope["query_string"])
            given = scope[TOKEN_PARAMETER] = unquote_to_bytes(found[1])
        is_page = scope["path"] in PAGES or scope["path"].startswith("/static/")  # it holds no data
        return is_page or not self._config.token or compare_digest(given, self._config.token.encode())

    def _too_large(self) -> tuple[int, str]:
        return 413, f"a body may be at most {self._config.limits.body:,} bytes"

    async def _body(self, receive: Receive) -> bytes:
        body, more = bytearray(), True
        while more and len(body) <= self._config.limits.body:
            message = await receive()
            body += message.get("body", b"")
            more = message.get("more_body", False)
        return bytes(body)


def _replayed(body: bytes, receive: Receive) -> Receive:
    pending = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return pending.pop() if pending else await receive()

    return replay
