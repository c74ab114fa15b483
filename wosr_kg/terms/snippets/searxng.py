"""The web, through the search API of a SearXNG instance. It reports no hit counts."""

from typing import Any
from urllib.parse import urlencode

from wosr_kg.errors import StoreError
from wosr_kg.records import Notice
from wosr_kg.terms.relations import RemoteLimits
from wosr_kg.terms.snippets.metered_server import Announce, MeteredServer
from wosr_kg.terms.snippets.snippet_source import Phrase, holding
from wosr_kg.terms.text import Passage

_RATE_AND_BUDGET = (1.0, 1_000)  # the instance passes each query on to engines that ban the hasty
_RESULTS_PER_PAGE = 20  # about what the engines give together
_MOST_PAGES = 5
_COMMON_PHRASE = ("water",)  # every working engine has results for it
# The limiter refuses a client that does not accept HTML, or names no language. `format` chooses the JSON.
_HEADERS = {"Accept": "application/json, text/html;q=0.1", "Accept-Language": "en"}
_CURES = {
    "HTTP 403": "it does so until `json` is listed under `search: formats:` in its settings.yml",
    "HTTP 429": "its limiter allows four JSON searches an hour, unless limiter.toml has you in `pass_ip`",
}


class SearxngSource:
    def __init__(self, url: str, limits: RemoteLimits, announce: Announce) -> None:
        url = url.rstrip("/").removesuffix("/search")
        self.server = MeteredServer(url, limits, _RATE_AND_BUDGET, announce, _HEADERS)
        self.name = f"SearXNG at {self.server.name}"
        self._announce = announce
        self._working: set[str] = set()  # the engines that have given results
        self._failed: set[str] = set()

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
        self.server.expect(searches * _pages(limit) + 1)

    def _page(self, phrase: Phrase, page: int) -> list[Passage]:
        try:
            return [Passage(*row) for row in self.server.ask(_path(phrase, page), self._snippets)]
        except StoreError as error:
            for status, cure in _CURES.items():
                if f"answered {status}" in str(error):
                    raise StoreError(f"{self.name} answered {status}; {cure}") from error
            raise

    def _snippets(self, answer: Any) -> list[tuple[str, str]]:
        """Most answers list some engine as failed. No results means no match if another engine works."""
        failed = {str(engine): str(reason) for engine, reason in answer.get("unresponsive_engines", ())}
        reasons = [f"{engine} ({reason})" for engine, reason in failed.items()]
        self._note_working(answer)
        if failed and not answer["results"] and self._working <= failed.keys():
            self.server.spend()
            self.server.send(_path(_COMMON_PHRASE, 1), self._note_working)
            if self._working <= failed.keys():
                raise StoreError(f"no engine of {self.name} responds: {', '.join(reasons)}; try again later")
        if failed.keys() - self._failed:
            self._failed.update(failed)
            self._announce(
                *Notice.about("failed-engines", f"{self.name} goes on without some engines", reasons)
            )
        return [(" ".join((row.get("content") or "").split()), str(row["url"])) for row in answer["results"]]

    def _note_working(self, answer: Any) -> None:
        self._working.update(engine for row in answer["results"] for engine in row.get("engines", ()))


def _path(phrase: Phrase, page: int) -> str:
    return "/search?" + urlencode({"q": f'"{" ".join(phrase)}"', "format": "json", "pageno": page})


def _pages(limit: int) -> int:
    return min(_MOST_PAGES, -(-limit // _RESULTS_PER_PAGE))
