"""The limits on a remote source, against a loopback imitation of SearXNG."""

import sqlite3
import time
from contextlib import closing

import pytest

from wosr_kg import terms
from wosr_kg.errors import LimitError, OutputError, StoreError, UsageError
from wosr_kg.terms.corpus_files import read_passages


@pytest.fixture
def server(searxng, notes):
    with searxng(list(read_passages(notes))) as server:
        yield server


def opened(server, announce=None, **limits):
    return terms.open_corpus(
        server.name, limits=terms.RemoteLimits(**{"rate": 1e4} | limits), announce=announce
    )


def hypernyms(server, rank="learned", **options):
    with opened(server, **options) as corpus:
        return terms.Finder(corpus).find("anorak", "hypernym", rank=rank)


@pytest.mark.parametrize("rank", ["learned", "weight-tf"])
def test_the_cost_is_stated_before_the_first_request_and_kept_to(server, rank):
    stated = []
    found = hypernyms(
        server, rank, announce=lambda notice: stated.append((len(server.requests), notice.message))
    )
    assert any("jacket" in it.related for it in found[:3])
    ((sent_before, message),) = stated
    assert sent_before == 0 < len(server.requests) <= int(message.split()[2].replace(",", ""))


def test_a_job_over_budget_does_not_start(server):
    with pytest.raises(LimitError, match=r"up to \d+ requests .* allows 5; raise --budget"):
        hypernyms(server, budget=5)
    assert server.requests == []


def test_a_stopped_run_resumes_without_asking_anything_twice(server, tmp_path):
    whole, needed = hypernyms(server), list(server.requests)
    server.requests.clear()
    with pytest.raises(LimitError, match="same --cache"):
        hypernyms(server, budget=5, cache=str(tmp_path / "cache"))
    assert len(server.requests) == 5
    assert hypernyms(server, cache=str(tmp_path / "cache")) == whole
    assert server.requests == needed


def test_requests_are_spaced_by_the_rate(server):
    with opened(server, rate=20) as corpus:
        start = time.monotonic()
        for word in ("kilt", "parka", "denim", "merino"):
            assert corpus.source.search((word,), 1)
        assert time.monotonic() - start >= 3 / 20


def test_a_busy_server_is_asked_again(server):
    server.script = [(429, "Too Many Requests")]
    with opened(server) as corpus:
        assert len(corpus.source.search(("tuxedo",), 1)) == 1
    assert server.requests == [{"q": '"tuxedo"', "format": "json", "pageno": "1"}] * 2


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((403, "Forbidden"), "settings.yml"),
        ((200, "<html>Log in</html>"), "JSON that was expected"),
        ((200, {"results": [7]}), "JSON that was expected"),
    ],
)
def test_a_bad_answer_is_explained_and_not_cached(server, tmp_path, answer, message):
    server.script = [answer]
    with opened(server, cache=str(tmp_path / "cache")) as corpus:
        with pytest.raises(StoreError, match=message):
            corpus.source.search(("tuxedo",), 1)
        assert corpus.source.search(("tuxedo",), 1)


def test_one_dead_engine_does_not_end_the_job(server):
    expected, said = hypernyms(server), []
    server.failed = ["google"]
    assert hypernyms(server, announce=said.append) == expected
    assert [it.examples for it in said if it.code == "failed-engines"] == [("google (CAPTCHA)",)]
    with opened(server) as corpus:  # even if the very first phrase has no hits
        assert corpus.source.search(("zebra",), 1) == corpus.source.search(("okapi",), 1) == []
    assert [it["q"] for it in server.requests[-3:]] == ['"zebra"', '"water"', '"okapi"']


def test_no_hits_are_not_believed_or_cached_while_every_engine_is_dead(server, tmp_path):
    with opened(server, cache=str(tmp_path / "cache")) as corpus:
        assert corpus.source.search(("kilt",), 1)
        server.failed = ["brave", "google"]
        with pytest.raises(StoreError, match=r"no engine .* responds: brave \(CAPTCHA\), google"):
            corpus.source.search(("tuxedo",), 1)
        server.failed = []
        assert corpus.source.search(("tuxedo",), 1)


def test_a_limiter_that_keeps_refusing_is_explained(server, monkeypatch):
    monkeypatch.setattr("wosr_kg.store.remote.http._FIRST_PAUSE_SECONDS", 0.001)
    server.script = [(429, "Too Many Requests")] * 4
    with opened(server) as corpus, pytest.raises(StoreError, match="pass_ip"):
        corpus.source.search(("tuxedo",), 1)


def test_credentials_go_to_a_corpus_only_when_its_origin_is_named(server, monkeypatch):
    monkeypatch.setenv("WOSR_TOKEN", "secret")
    for origin, expected in (("", None), (server.name.removeprefix("searxng:"), "Bearer secret")):
        monkeypatch.setenv("WOSR_AUTH_ORIGIN", origin)
        with opened(server) as corpus:
            assert corpus.source.search(("tuxedo",), 1)
        assert server.authorization == expected


def test_a_hit_count_ranking_is_refused_with_the_reason(server):
    with pytest.raises(UsageError, match=r"web-pmi ranks by hit counts, which SearXNG .* does not report"):
        hypernyms(server, "web-pmi")
    assert server.requests == []


def test_another_file_is_never_used_as_the_cache(server, tmp_path):
    (tmp_path / "notes").write_text("my notes " * 50)
    with closing(sqlite3.connect(tmp_path / "database")) as database:
        database.execute("CREATE TABLE mine (x)")
    for path in (tmp_path / "notes", tmp_path / "database"):
        before = path.read_bytes()
        with pytest.raises(OutputError, match="as a cache"):
            opened(server, cache=str(path))
        assert path.read_bytes() == before


def test_a_source_must_be_named_in_full(server, notes):
    url = server.name.removeprefix("searxng:")
    for name, message in ((url, "say what serves"), (f"opensearch:{url}", "name of an index")):
        with pytest.raises(UsageError, match=message):
            terms.open_corpus(name)
    with pytest.raises(UsageError, match="only be searched"):
        terms.index_corpus([notes], server.name)
    assert server.requests == []
