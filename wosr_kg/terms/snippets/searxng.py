"""The web, through the search API of a SearXNG instance. It reports no hit counts."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

from wosr_kg.errors import StoreError
from wosr_kg.records import Notice
from wosr_kg.store.remote.client import RefusedError
from wosr_kg.terms.relations import RemoteLimits
from wosr_kg.terms.snippets.metered_server import MeteredServer
from wosr_kg.terms.snippets.snippet_source import Phrase, holding
from wosr_kg.terms.text import Passage

_RATE_AND_BUDGET = (1.0, 1_000)  # the instance passes each query on to engines that ban the hasty
_RESULTS_PER_PAGE = 20  # about what the engines give together
_MOST_PAGES = 5


class SearxngSource:
    def __init__(self, url: str, limits: RemoteLimits, announce: Callable[[Notice], None]) -> None:
        self.server = MeteredServer(
            url.rstrip("/").removesuffix("/search"), limits, _RATE_AND_BUDGET, announce
        )
        self.name = f"SearXNG at {self.server.name}"

    def search(self, phrase: Phrase, limit: int) -> list[Passage]:
        found: dict[Passage, None] = {}
        for page in range(1, _pages(limit) + 1):
            # Engines treat quotes and wildcards as hints, so each snippet is checked.
            fresh = [passage for passage in holding(phrase, self._page(phrase, page)) if passage not in found]
            found |= dict.fromkeys(fresh)
            if not fresh or len(found) >= limit:
                break
        return list(found)[:limit]

    def expect(self, searches: int, limit: int) -> None:
        self.server.expect(searches * _pages(limit))

    def _page(self, phrase: Phrase, page: int) -> list[Passage]:
        query = urlencode({"q": f'"{" ".join(phrase)}"', "format": "json", "pageno": page})
        try:
            return [Passage(*row) for row in self.server.ask(f"/search?{query}", self._snippets)]
        except RefusedError as error:
            if "HTTP 403" not in str(error):
                raise
            raise StoreError(
                f"{self.name} answered HTTP 403, as it does until `json` is listed under "
                "`search: formats:` in its settings.yml"
            ) from error

    def _snippets(self, answer: Any) -> list[tuple[str, str]]:
        if not answer["results"] and answer.get("unresponsive_engines"):
            # This is no proof that nothing matches, so it must not reach the cache.
            raise StoreError(f"{self.name} has no results, and some engines did not respond; try again later")
        return [(" ".join((row.get("content") or "").split()), str(row["url"])) for row in answer["results"]]


def _pages(limit: int) -> int:
    return min(_MOST_PAGES, -(-limit // _RESULTS_PER_PAGE))
