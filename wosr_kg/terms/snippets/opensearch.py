"""An index on an OpenSearch server, for corpora too large for one machine's memory.

The name that the user gives is an alias. A new index takes it over in one step, once it is whole.
"""

import json
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from wosr_kg.api.clients import RefusedError, shown
from wosr_kg.errors import OutputError, SourceError, StoreError, UsageError, WosrError
from wosr_kg.iterables import batched
from wosr_kg.terms.relations import RemoteLimits
from wosr_kg.terms.snippets.metered_server import Announce, MeteredServer
from wosr_kg.terms.snippets.snippet_source import Phrase, holding, placed_words
from wosr_kg.terms.text import Passage, searchable

_RATE_AND_BUDGET = (200.0, 200_000)
_MARK = {"format": "wosr-terms-corpus", "version": 1}
_HEADERS = {"Accept": "application/json", "Content-Type": "application/json"}
_BATCH = 2_000
_DEFINITION = {
    "settings": {
        "analysis": {
            "tokenizer": {"words": {"type": "pattern", "pattern": r"[^\p{L}\p{N}]+"}},
            "analyzer": {"words": {"tokenizer": "words", "filter": ["lowercase"]}},
        }
    },
    "mappings": {
        "_meta": _MARK,
        "properties": {
            "text": {"type": "text", "analyzer": "words"},
            "written": {"type": "text", "index": False},  # the passage, where `text` is not
            "source": {"type": "keyword", "index": False, "doc_values": False},
            "number": {"type": "long"},
        },
    },
}


class OpenSearchSource:
    def __init__(self, url: str, limits: RemoteLimits, announce: Announce) -> None:
        server, _, self._alias = url.rstrip("/").rpartition("/")
        if server.count("/") < 2 or not re.fullmatch(r"[a-z0-9][a-z0-9._-]*", self._alias):
            raise UsageError(
                f"{shown(url)} does not end in the name of an index in lower case, "
                "as in opensearch:http://localhost:9200/articles"
            )
        self.server = MeteredServer(server, limits, _RATE_AND_BUDGET, announce, _HEADERS)
        self.name = f"OpenSearch at {self.server.name}/{self._alias}"
        self._index: str | None = None

    def search(self, phrase: Phrase, limit: int) -> list[Passage]:
        body = {
            "query": _query(phrase),
            "size": limit,
            "sort": ["_score", "number"],
            "track_total_hits": False,
        }
        rows = self.server.ask(f"/{self._current_index()}/_search", self._snippets, body)
        return holding(phrase, [Passage(*row) for row in rows])

    def count(self, phrases: Sequence[Phrase]) -> int:
        body = {"query": {"bool": {"filter": [_query(phrase) for phrase in phrases]}}}
        return self.server.ask(
            f"/{self._current_index()}/_count", lambda it: int(self._whole(it)["count"]), body
        )

    def expect(self, searches: int, limit: int) -> None:
        self.server.expect(searches)

    def replace(self, passages: Iterable[Passage]) -> int:
        """Make `passages` the content, all or nothing, and count them."""
        previous = self._indexes()
        if any(mark.get("format") != _MARK["format"] for mark in previous.values()):
            raise OutputError(f"{self.name} exists and wosr did not make it; choose another name")
        index = f"{self._alias}-{os.urandom(4).hex()}"
        self._send(f"/{index}", _DEFINITION, "PUT")
        try:
            count = self._fill(index, passages)
        except BaseException:
            with suppress(WosrError):
                self._send(f"/{index}", None, "DELETE")
            raise
        removals = [{"remove_index": {"index": old}} for old in previous]
        self._send("/_aliases", {"actions": [{"add": {"index": index, "alias": self._alias}}, *removals]})
        self._index = index
        return count

    def _fill(self, index: str, passages: Iterable[Passage]) -> int:
        count = 0
        for batch in batched(enumerate(passages), _BATCH):
            # Ids of our own make a repeated request harmless.
            rows = (({"index": {"_id": str(n)}}, _document(n, passage)) for n, passage in batch)
            body = "".join(f"{json.dumps(action)}\n{json.dumps(document)}\n" for action, document in rows)
            self.server.send(f"/{index}/_bulk", self._check_bulk, body.encode())
            count += len(batch)
        if not count:
            raise SourceError("there is no text to index")
        self._send(f"/{index}/_refresh", None, "POST")
        return count

    def _check_bulk(self, answer: Any) -> None:
        if answer["errors"]:
            error = next(item["index"]["error"] for item in answer["items"] if "error" in item["index"])
            raise StoreError(f"{self.name} refused a passage: {error.get('reason')}")

    def _current_index(self) -> str:
        """The index behind the alias. Asking it by name keeps a cache from outliving the text."""
        if self._index is None:
            indexes = self._indexes()
            if list(indexes.values()) != [_MARK]:
                problem = "is not an index of this version of wosr" if indexes else "does not exist"
                raise SourceError(f"{self.name} {problem}; build it with `wosr terms index`")
            (self._index,) = indexes
        return self._index

    def _indexes(self) -> dict[str, dict[str, object]]:
        try:
            return self.server.send(
                f"/{self._alias}/_mapping",
                lambda answer: {name: dict(it["mappings"].get("_meta", {})) for name, it in answer.items()},
            )
        except RefusedError as error:
            if "index_not_found_exception" in str(error):
                return {}
            raise

    def _send(self, path: str, body: object, method: str | None = None) -> None:
        self.server.send(path, dict, None if body is None else json.dumps(body).encode(), method)

    def _snippets(self, answer: Any) -> list[tuple[str, str]]:
        documents = (hit["_source"] for hit in self._whole(answer)["hits"]["hits"])
        return [(it.get("written", it["text"]), it["source"]) for it in documents]

    def _whole(self, answer: Any) -> Any:
        if answer.get("timed_out") or answer["_shards"]["failed"]:
            raise StoreError(f"{self.name} gave only a partial answer; check the health of the cluster")
        return answer


def _document(number: int, passage: Passage) -> dict[str, object]:
    text = searchable(passage.text)
    written = {} if text == passage.text else {"written": passage.text}
    return {"number": number, "text": text, "source": passage.source, **written}


def _query(phrase: Phrase) -> dict[str, Any]:
    """`match_phrase` would drop the wildcards; `span_gap` keeps their exact width."""
    placed = placed_words(phrase)
    if len(placed) == 1:
        return {"term": {"text": placed[0][1]}}
    clauses: list[dict[str, Any]] = []
    end = 0
    for place, word in placed:
        if place > end:
            clauses.append({"span_gap": {"text": place - end}})
        clauses.append({"span_term": {"text": word}})
        end = place + 1
    return {"span_near": {"clauses": clauses, "slop": 0, "in_order": True}}
