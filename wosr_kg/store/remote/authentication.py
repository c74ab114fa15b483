"""Giving a server the credentials in the way that it asks for."""

import re

import httpx

from wosr_kg.errors import StoreError
from wosr_kg.store.addresses import shown
from wosr_kg.store.remote.credentials import Credentials

_DIGEST_OFFER = re.compile(r"(?i)\bDigest\s.*?(?=,\s*(?:Basic|Bearer|Digest|Negotiate)\b(?!=)|$)")


class Authentication:
    """Without TLS a password waits for a challenge, which may ask for Digest and so not for the password."""

    def __init__(self, credentials: Credentials | None, url: str) -> None:
        self._credentials = credentials
        self._name = shown(url)
        self._header: str | None = None
        self._digest: httpx.DigestAuth | None = None
        if credentials and credentials.token:
            self._header = f"Bearer {credentials.token}"
        elif credentials and url.startswith("https:"):
            self._header = f"Basic {credentials.basic}"

    def send(self, request: httpx.Request, transport: httpx.BaseTransport) -> httpx.Response:
        """Send `request`, and once more if the server challenges it."""
        if self._digest:
            next(self._digest.auth_flow(request))
        elif self._header:
            request.headers["Authorization"] = self._header
        response = transport.handle_request(request)
        credentials = self._credentials
        if not credentials or credentials.token or response.status_code not in (401, 403):
            return response
        if offer := _DIGEST_OFFER.search(response.headers.get("WWW-Authenticate", "")):
            self._answer_digest(request, offer[0], credentials)
        elif "Authorization" in request.headers:
            return response
        else:
            request.headers["Authorization"] = self._header = f"Basic {credentials.basic}"
        response.close()
        return transport.handle_request(request)

    def _answer_digest(self, request: httpx.Request, offer: str, credentials: Credentials) -> None:
        digest = httpx.DigestAuth(credentials.user, credentials.password)
        flow = digest.auth_flow(request)
        next(flow)
        try:
            flow.send(httpx.Response(401, headers={"WWW-Authenticate": offer}, request=request))
        except (httpx.ProtocolError, LookupError, ValueError, NotImplementedError, StopIteration):
            message = f"{self._name} asks for a kind of Digest authentication that is not supported"
            raise StoreError(message) from None
        self._digest = digest
