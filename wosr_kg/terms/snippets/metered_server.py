"""What the remote sources share: a rate limit, a budget, retries, and a cache that lets a run resume."""

import hashlib
import json
import math
import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

from wosr_kg.api.clients import http_client, shown
from wosr_kg.errors import LimitError, OutputError, StoreError, UsageError
from wosr_kg.records import Notice
from wosr_kg.terms.relations import RemoteLimits

T = TypeVar("T")
Announce = Callable[[Notice], None]

_TIMEOUT_SECONDS = 60
_MOST_BYTES = 64 << 20
_CACHE_MARK = 0x574F5352  # SQLite's application id, so that no other database is written to


class Cache:
    """Answers by request. Each is committed at once, so a run that is killed loses none."""

    def __init__(self, path: str | None) -> None:
        self._path = path
        with self._explained():
            self._database = sqlite3.connect(
                path or ":memory:", isolation_level=None, check_same_thread=False
            )
            (mark,) = self._database.execute("PRAGMA application_id").fetchone()
            if mark != _CACHE_MARK and self._database.execute("SELECT 1 FROM sqlite_master").fetchone():
                raise sqlite3.DatabaseError("it is another program's database")
            self._database.execute(f"PRAGMA application_id = {_CACHE_MARK}")
            self._database.execute("PRAGMA synchronous = OFF")
            self._database.execute(
                "CREATE TABLE IF NOT EXISTS answers (request TEXT PRIMARY KEY, answer TEXT)"
            )

    def get(self, request: str) -> Any:
        with self._explained():
            row = self._database.execute(
                "SELECT answer FROM answers WHERE request = ?", (request,)
            ).fetchone()
        return json.loads(row[0]) if row else None

    def put(self, request: str, answer: object) -> None:
        with self._explained():
            self._database.execute("REPLACE INTO answers VALUES (?, ?)", (request, json.dumps(answer)))

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise OutputError(f"cannot use {self._path} as a cache: {error}") from error


class MeteredServer:
    """Asks one server for JSON. `defaults` holds the rate and the budget that suit its kind."""

    def __init__(
        self,
        url: str,
        limits: RemoteLimits,
        defaults: tuple[float, int],
        announce: Announce,
        headers: Mapping[str, str],
    ) -> None:
        self._headers = headers
        self.name = shown(url)
        self._client = http_client(url)
        self._rate = defaults[0] if limits.rate is None else limits.rate
        self._budget = defaults[1] if limits.budget is None else limits.budget
        if not self._rate > 0 or self._budget < 0:
            raise UsageError("the rate must be above 0, and the budget cannot be negative")
        self._is_resumable = limits.cache is not None
        self._cache = Cache(limits.cache)
        self._announce = announce
        self._sent = 0
        self._last_sent = -math.inf

    def expect(self, requests: int) -> None:
        """State the cost of a job. One that may overrun starts only if a cache will keep its answers."""
        left = self._budget - self._sent
        plan = f"up to {requests:,} requests to {self.name}, at most {self._rate:g} a second"
        if requests > left and not self._is_resumable:
            raise LimitError(
                f"this takes {plan}, and the budget allows {left:,}; "
                "raise --budget, or give --cache FILE to work in instalments"
            )
        self._announce(Notice("query-budget", f"{plan}; the budget allows {left:,}"))

    def ask(self, path: str, read: Callable[[Any], T], body: object = None) -> T:
        """What `read` makes of the answer, from the cache if it is there. That must suit JSON."""
        key = hashlib.sha256(json.dumps([self._client.url, path, body]).encode()).hexdigest()
        kept: T | None = self._cache.get(key)
        if kept is not None:
            return kept
        self.spend()
        answer = self.send(path, read, None if body is None else json.dumps(body).encode())
        self._cache.put(key, answer)
        return answer

    def spend(self) -> None:
        """Take one request from the budget."""
        if self._sent >= self._budget:
            cure = "run it again with the same --cache to go on" if self._is_resumable else "raise --budget"
            raise LimitError(f"the budget of {self._budget:,} requests to {self.name} is spent; {cure}")
        self._sent += 1

    def send(
        self, path: str, read: Callable[[Any], T], body: bytes | None = None, method: str | None = None
    ) -> T:
        """One request, retried if the server is busy, outside the cache and the budget."""
        time.sleep(max(0, self._last_sent + 1 / self._rate - time.monotonic()))
        self._last_sent = time.monotonic()
        method = method or ("GET" if body is None else "POST")
        response = self._client.send(
            method,
            self._client.url + path,
            self._headers,
            body,
            seconds=_TIMEOUT_SECONDS,
            most_bytes=_MOST_BYTES,
        )
        try:
            with response.body:
                return read(json.load(response.body))
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise StoreError(f"{self.name} did not answer with the JSON that was expected") from error

    def close(self) -> None:
        self._cache.close()
