"""How the service listens, whom it lets in, and how much one request may ask."""

import re
from dataclasses import dataclass, field
from threading import TIMEOUT_MAX

from wosr_kg.errors import UsageError


@dataclass(frozen=True)
class Limits:
    body: int = 1 << 20  # bytes
    batch: int = 1000  # requests in a batch, or searches in a SPARQL query
    top: int = 1000
    seconds: float = 10.0
    pairs: int = 200_000  # explained in one answer
    rows: int = 100_000  # hits of a batch, or rows of a SPARQL result
    memory: int = 1 << 30  # bytes, beyond the index
    stall: float = 20.0  # seconds in which a client must send its request, or read some of its answer
    allow_where: bool = False  # a pattern can read all of the sources, not only the index

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not isinstance(value, bool) and not 0 < value < 1e15:
                raise UsageError(f"the limit on {name} must be a positive number, not {value}")


@dataclass(frozen=True)
class Config:
    host: str = "127.0.0.1"
    port: int = 8000  # 0 takes any that is free
    token: str | None = field(default=None, repr=False)
    origins: tuple[str, ...] = ()  # whose pages may read answers
    hosts: tuple[str, ...] = ()  # names that a request may give, beside those of loopback
    refresh: float | None = None  # seconds between checks of the sources; 0 for never
    settle: float = 3.0  # seconds for which changed sources must rest before they are read
    limits: Limits = field(default_factory=Limits)

    def __post_init__(self) -> None:
        if self.token is not None and not re.fullmatch(r"[!-~]+", self.token):
            raise UsageError("the token must be one or more ASCII characters, with no space")
        for flag, seconds in (("--refresh", self.refresh or 0), ("--settle", self.settle)):
            if not 0 <= seconds < TIMEOUT_MAX:
                raise UsageError(f"{flag} takes 0 or more seconds, not {seconds}")
        for origin in self.origins:
            if not re.fullmatch(r"\*|https?://[^/\s]+", origin):
                raise UsageError(
                    f"an origin has no path, and looks like http://127.0.0.1:3333, not {origin!r}"
                )
