"""The secrets that may be sent to one origin."""

import base64
import os
from collections.abc import Sequence
from dataclasses import dataclass, field

from wosr_kg.errors import UsageError
from wosr_kg.store.addresses import origin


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
