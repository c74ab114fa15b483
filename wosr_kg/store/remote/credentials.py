"""Endpoint URLs, and the secrets that may be sent to one origin."""

import base64
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import parse_qs, quote, urlsplit

from wosr_kg.errors import UsageError

_DEFAULT_PORTS = {"http": 80, "https": 443}
_HOST = re.compile(rb"[\w.:%-]+")


def shown(url: str) -> str:
    """`url` without the parts that may hold a secret."""
    return re.split(r"[?#]", re.sub(r"(?s)^(\w+://)?.*@", r"\1", url))[0]


def origin(url: str) -> str:
    """The scheme, host and port of an HTTP URL, in one spelling."""
    try:
        parts = urlsplit(url)
        if (
            parts.scheme in _DEFAULT_PORTS
            and parts.hostname
            and _HOST.fullmatch(parts.hostname.encode("idna"))
        ):
            host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
            return f"{parts.scheme}://{host}:{parts.port or _DEFAULT_PORTS[parts.scheme]}"
    except ValueError:
        pass
    raise UsageError(f"{shown(url)!r} is not a valid http or https URL")


def endpoint_url(url: str) -> str:
    """`url` as it can be sent. Refuses one that holds a password or chooses graphs."""
    origin(url)
    parts = urlsplit(url)
    if "@" in parts.netloc:
        raise UsageError(
            f"the URL of {shown(url)} holds credentials; set WOSR_USER and WOSR_PASSWORD in their place"
        )
    if {"default-graph-uri", "named-graph-uri"} & parse_qs(parts.query).keys():
        raise UsageError(f"the URL of {shown(url)} chooses graphs; use --graph for that")
    path, parameters = (quote(part, safe="%/:=&?+,;@!$'()*~") for part in (parts.path, parts.query))
    return parts._replace(path=path, query=parameters, fragment="").geturl()


@dataclass(frozen=True)
class Credentials:
    """A user and password, or a bearer token, for one origin."""

    origin: str
    user: str = field(default="", repr=False)
    password: str = field(default="", repr=False)
    token: str = field(default="", repr=False)

    @classmethod
    def from_environment(cls, typed_urls: Sequence[str]) -> "Credentials | None":
        """The environment's credentials, for `WOSR_AUTH_ORIGIN` or else the sole origin of `typed_urls`."""
        user, password = os.environ.get("WOSR_USER", ""), os.environ.get("WOSR_PASSWORD", "")
        token = os.environ.get("WOSR_TOKEN", "").strip()
        named = os.environ.get("WOSR_AUTH_ORIGIN")
        if not (user or password or token):
            return None
        origins = {origin(url) for url in ([named] if named else typed_urls)}
        if len(origins) != 1:
            return None
        if token and (user or password):
            raise UsageError("set WOSR_USER and WOSR_PASSWORD, or WOSR_TOKEN, but not both")
        if password and not user:
            raise UsageError("WOSR_PASSWORD is set, but WOSR_USER is not")
        if not (user.isprintable() and password.isprintable() and token.isprintable() and token.isascii()):
            raise UsageError(
                "WOSR_USER, WOSR_PASSWORD or WOSR_TOKEN holds a character that HTTP cannot carry"
            )
        return cls(origins.pop(), user, password, token)

    def are_for(self, url: str) -> bool:
        return origin(url) == origin(self.origin)

    @property
    def basic(self) -> str:
        return base64.b64encode(f"{self.user}:{self.password}".encode()).decode()

    def redact(self, text: str) -> str:
        """`text` without the secrets, in case a server repeats them."""
        for secret in filter(None, (self.basic, self.token, self.password)):
            text = text.replace(secret, "***")
        return text
