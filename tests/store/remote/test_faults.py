"""No partial answer is taken for a whole one, and every failure is one clear line."""

import gzip
import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate
from itertools import combinations
from threading import get_ident

import pytest
from pyoxigraph import Literal, NamedNode, Triple

from tests.servers import free_port
from tests.store.proxy import proxy
from tests.store.samples import LINKS, chain, insert, links, selected
from wosr_kg.errors import LimitError, StoreChangedError, StoreError, UsageError
from wosr_kg.store.remote import RemoteStore, client, paging
from wosr_kg.store.sparql import Query

NAMES = [f"é{number}" for number in range(41)]
LOGIN_PAGE = b"<!DOCTYPE html><html><body><form>Sign in</form></body></html>"


@pytest.fixture
def filled(oxigraph):
    oxigraph.update("DROP ALL ;" + insert(NAMES))
    return oxigraph


@pytest.fixture
def pauses(monkeypatch):
    """Those of the test's own thread, which are not waited for."""
    taken, sleep, own = [], time.sleep, get_ident()
    monkeypatch.setattr(time, "sleep", lambda pause: (taken.append if get_ident() == own else sleep)(pause))
    return taken


def on_links(fault):
    """Spoil only the answers to LINKS, however it was wrapped."""
    return lambda call: fault(call) if "<urn:p>" in call.query else call.relay()


def capped(cap, rewrite=lambda query: query):
    def behaviour(call):
        status, body = call.forward(rewrite(call.query))
        if body.startswith(b"{"):
            answer = json.loads(body)
            del answer["results"]["bindings"][cap:]
            return call.reply(status, json.dumps(answer).encode())
        return call.reply(status, b"".join(body.splitlines(keepends=True)[: cap + 1]))

    return behaviour


SPOILED = {
    "206": (lambda call, body: call.reply(206, body), "partial answer"),
    "X-SQL-State": (
        lambda call, body: call.reply(200, body, {"X-SQL-State": "S1TAT", "X-SQL-Message": "RC...: timeout"}),
        "partial answer.*timeout",
    ),
    "broken JSON": (lambda call, body: call.reply(200, body[:-30]), "incomplete"),
    "error after 200": (
        lambda call, body: call.reply(200, body + b"\n## Query cancelled"),
        "Query cancelled",
    ),
    "error member": (
        lambda call, body: call.reply(200, body[:-1] + b',"exception":"No memory"}'),
        "No memory",
    ),
    "cut body": (lambda call, body: call.reply(200, body, {"Content-Length": len(body) + 9}), "broke off"),
    "cut chunks": (
        lambda call, body: call.reply(
            200, b"%x\r\n%b\r\n" % (len(body), body), {"Content-Length": None, "Transfer-Encoding": "chunked"}
        ),
        "broke off",
    ),
    "cut gzip": (
        lambda call, body: call.reply(200, gzip.compress(body)[:-19], {"Content-Encoding": "gzip"}),
        "incomplete",
    ),
    "no answer": (lambda call, body: None, "broke off"),
    "empty body": (lambda call, body: call.reply(200), "incomplete"),
    "other JSON": (lambda call, body: call.reply(200, b'{"status": "ok"}'), "malformed"),
    "login page": (lambda call, body: call.reply(200, LOGIN_PAGE), "login page"),
    "500": (lambda call, body: call.reply(500, b"<h1>Out of\n\x1b memory</h1>"), "HTTP 500: Out of memory$"),
}


@pytest.mark.parametrize("fault", SPOILED)
def test_a_spoiled_answer_is_refused(filled, pauses, fault):
    spoil, message = SPOILED[fault]
    with proxy(filled, on_links(lambda call: spoil(call, call.forward()[1]))) as server:
        with pytest.raises(StoreError, match=message) as raised:
            selected(RemoteStore(server.url), LINKS)
        assert server.url in str(raised.value)
        assert "\n" not in str(raised.value)


@pytest.mark.parametrize(
    "spoil",
    [lambda page: page[:-4], lambda page: page + b"Timeout, giving up\r\n", lambda page: LOGIN_PAGE],
    ids=["cut in the last row", "error after 200", "login page"],
)
def test_a_spoiled_page_is_refused(filled, monkeypatch, spoil):
    monkeypatch.setattr(paging, "FIRST_ROWS", 10)

    def behaviour(call):
        status, body = call.forward()
        call.reply(status, spoil(body) if "OFFSET" in call.query else body)

    with proxy(filled, behaviour) as server, pytest.raises(StoreError, match=r"incomplete|login"):
        selected(RemoteStore(server.url), LINKS)


@pytest.mark.parametrize("cap", [1, 7, 39, 40, 41])
def test_an_undeclared_cap_is_paged_past(filled, cap):
    with proxy(filled, capped(cap)) as server:
        store = RemoteStore(server.url)
        assert selected(store, LINKS) == links(NAMES)
        assert store.row_cap == cap


def test_pages_that_overlap_are_replaced_by_a_split(filled):
    with proxy(filled, capped(3, lambda query: re.sub(r"OFFSET \d+", "", query))) as server:
        assert selected(RemoteStore(server.url), LINKS) == links(NAMES)


def test_different_terms_with_the_same_text_are_paged(filled):
    filled.update('INSERT DATA { <urn:s> <urn:p> "chat"@en, "chat"@fr }')
    with proxy(filled, capped(30)) as server:
        assert selected(RemoteStore(server.url), LINKS) == links(NAMES) | {("urn:s", "chat")}


def test_a_cap_below_the_querys_own_limit_is_paged_past(filled):
    with proxy(filled, capped(7)) as server:
        assert len(selected(RemoteStore(server.url), Query("", LINKS.body + " ORDER BY ?s LIMIT 20"))) == 20


def test_a_long_answer_from_an_uncapped_server_takes_one_page(filled, monkeypatch):
    monkeypatch.setattr(paging, "FIRST_ROWS", 10)
    with proxy(filled) as server:
        assert selected(RemoteStore(server.url), LINKS) == links(NAMES)
        assert sum("OFFSET" in call.query for call in server.calls) == 1


@pytest.mark.parametrize("change", [insert("xy"), "DELETE WHERE { <urn:é3> ?p ?o }"])
def test_a_change_between_pages_is_noticed(filled, change):
    def behaviour(call):
        if "OFFSET 14" in call.query:
            filled.update(change)
        capped(7)(call)

    with proxy(filled, behaviour) as server, pytest.raises(StoreChangedError):
        selected(RemoteStore(server.url), LINKS)


def test_a_count_below_the_rows_that_came_is_not_believed(filled):
    def behaviour(call):
        capped(7, lambda query: query.replace("<urn:p>", "<urn:none>") if "COUNT" in query else query)(call)

    with proxy(filled, behaviour) as server, pytest.raises(StoreChangedError):
        selected(RemoteStore(server.url), LINKS)


def test_small_queries_take_one_request_each(filled):
    with proxy(filled) as server, RemoteStore(server.url).read() as reader:
        list(reader.select(LINKS))
        before = len(server.calls)
        assert [len(list(reader.select(LINKS))) for _ in range(5)] == [40] * 5
        assert len(server.calls) == before + 5


@pytest.mark.parametrize("place", ["virtuoso"], indirect=True)
@pytest.mark.parametrize("overlapping", [False, True], ids=["paged", "split"])
def test_virtuoso_pages_a_path_query(place, monkeypatch, overlapping):
    names = ["a", *(f"é{number}" for number in range(150))]
    place.update(insert(names, "urn:g"))
    starts = " ".join(f"(<urn:{name}> 0)" for name in names)
    below = Query("", f"SELECT DISTINCT ?s ?o WHERE {{ VALUES (?s ?unused) {{ {starts} }} ?s <urn:p>+ ?o }}")
    verdicts, all_differ = [], paging._all_differ

    def judged(hashes):
        verdicts.append(all_differ(hashes))
        return not overlapping

    monkeypatch.setattr(paging, "_all_differ", judged)
    assert selected(place.store, below) == {(f"urn:{s}", f"urn:{o}") for s, o in combinations(names, 2)}
    assert verdicts == [True]


def test_the_row_cap_can_be_probed(oxigraph, virtuoso):
    assert RemoteStore(oxigraph.location).probe_row_cap() is None
    assert RemoteStore(virtuoso.location).probe_row_cap() == 10_000


def test_a_busy_server_is_retried_as_it_asks(filled, pauses):
    in_a_minute = formatdate(time.time() + 60, usegmt=True)
    refusals = [(502, b"", {}), (429, b"", {"Retry-After": 17}), (503, b"", {"Retry-After": in_a_minute})]
    with proxy(filled, lambda call: call.reply(*refusals.pop(0)) if refusals else call.relay()) as server:
        assert selected(RemoteStore(server.url), LINKS) == links(NAMES)
    assert pauses == [0.25, 17, pytest.approx(59, abs=5)]


@pytest.mark.parametrize(
    ("answer", "message", "expected"),
    [
        ((503,), "tried 4 times", [0.25, 1, 4]),
        ((500, b"Virtuoso 40001 Error SR172: Transaction deadlocked"), "deadlocked", [0.25, 1, 4]),
        ((429, b"", {"Retry-After": 3600}), "wait of 3600 s", []),
        ((503, b"Query timed out"), "server's own time limit", []),
        ((429, b'{"exception": "Operation timed out"}'), "server's own time limit", []),
        ((400, b"Bad query"), "Bad query", []),
    ],
)
def test_retries_end(pauses, answer, message, expected):
    with proxy(None, lambda call: call.reply(*answer)) as server, pytest.raises(StoreError, match=message):
        selected(RemoteStore(server.url), LINKS)
    assert pauses == expected


def test_an_update_whose_answer_was_lost_is_not_doubled(filled, pauses):
    def behaviour(call):
        answer = call.forward()
        if not call.update or any(earlier.update == call.update for earlier in server.calls[:-1]):
            call.reply(*answer)

    with proxy(filled, behaviour) as server:
        assert RemoteStore(server.url).write("urn:g", chain("abc"), "") == 2
    assert pauses
    assert selected(RemoteStore(filled.location), LINKS, ["urn:g"]) == links("abc")


@pytest.mark.parametrize("start", [b"", b"HTTP/1.0 200 OK\r\nX-Slow: ", b"HTTP/1.0 200 OK\r\n\r\n"])
def test_a_dripping_server_times_out(start):
    def drip(call):
        call.wfile.write(start)
        for _ in range(100):
            time.sleep(0.05)
            call.wfile.write(b" " if start else b"")

    began = time.monotonic()
    with proxy(None, drip) as server, pytest.raises(StoreError, match=r"timed out after 0\.2 s"):
        selected(RemoteStore(server.url, timeout=0.2), LINKS)
    assert time.monotonic() - began < 3


def test_an_unreachable_endpoint_fails_at_once(pauses):
    url = f"http://127.0.0.1:{free_port()}/sparql"
    with pytest.raises(StoreError, match=f"^cannot reach {url}: Connection refused$"):
        selected(RemoteStore(url), LINKS)
    assert pauses == []


def test_requests_are_identified_form_posts_that_accept_gzip(filled):
    def compress(call):
        call.reply(200, gzip.compress(call.forward()[1]), {"Content-Encoding": "gzip"})

    with proxy(filled, compress) as server:
        assert selected(RemoteStore(server.url), LINKS) == links(NAMES)
    for call in server.calls:
        assert (call.command, call.headers["Content-Type"]) == ("POST", "application/x-www-form-urlencoded")
        assert (call.headers["Accept-Encoding"], call.headers["User-Agent"][:8]) == ("gzip", "wosr-kg/")


def test_an_endless_answer_is_refused(monkeypatch):
    monkeypatch.setitem(client.MOST_BYTES, "json", 1 << 20)
    answer = (200, gzip.compress(b" " * (4 << 20)), {"Content-Encoding": "gzip"})
    with proxy(None, lambda call: call.reply(*answer)) as server, pytest.raises(LimitError, match="1 MiB"):
        selected(RemoteStore(server.url), LINKS)


@pytest.mark.parametrize("status", [301, 302, 307])
def test_a_redirect_within_the_origin_keeps_queries_and_updates(filled, status):
    def behaviour(call):
        call.relay() if call.path == "/moved" else call.reply(status, headers={"Location": "/moved"})

    with proxy(filled, behaviour) as server:
        RemoteStore(server.url).write("urn:g", chain("ab"), "")
        assert selected(RemoteStore(server.url), LINKS, ["urn:g"]) == links("ab")


def test_a_redirect_loop_ends():
    loop = proxy(None, lambda call: call.reply(302, headers={"Location": "/sparql"}))
    with loop as server, pytest.raises(StoreError, match="redirects more than"):
        selected(RemoteStore(server.url), LINKS)


def test_an_update_that_only_seems_to_succeed_is_noticed(filled):
    swallowing = proxy(filled, lambda call: call.reply(200, LOGIN_PAGE) if call.update else call.relay())
    with swallowing as server, pytest.raises(StoreError, match="--update-url"):
        RemoteStore(server.url).write("urn:g", chain("ab"), "")


@pytest.mark.parametrize("timeout", [0, -1, float("nan")])
def test_a_time_out_must_be_positive(timeout):
    with pytest.raises(UsageError, match="time-out"):
        RemoteStore("http://127.0.0.1/sparql", timeout=timeout)


def test_threads_share_kept_connections(filled):
    with proxy(filled, keeps_connections=True) as server, RemoteStore(server.url).read() as reader:
        with ThreadPoolExecutor(3) as threads:
            starts = [Query("", f"SELECT ?o WHERE {{ <urn:{name}> <urn:p> ?o }}") for name in NAMES[:-1]]
            answers = list(threads.map(lambda start: list(reader.select(start)), starts))
        assert answers == [[(f"urn:{name}",)] for name in NAMES[1:]]
        assert len({call.client_address for call in server.calls}) <= 3


def test_fusekis_form_limit_and_update_address(jena):
    jena.empty()
    abstracts = [f"{number} " + "é, " * 300 for number in range(1_500)] + ["é" * 600_000]
    store = RemoteStore(jena.location + "?key=1")
    store.write("urn:g", [Triple(NamedNode("urn:s"), NamedNode("urn:p"), Literal(a)) for a in abstracts], "")
    assert selected(store, LINKS) == {("urn:s", abstract) for abstract in abstracts}


@pytest.mark.parametrize("place", ["oxigraph", "virtuoso"], indirect=True)
def test_a_blank_node_is_the_same_in_a_page(place, monkeypatch):
    place.update('INSERT { GRAPH <urn:g> { [] <urn:p> "é" . <urn:a> <urn:p> 1 } } WHERE { BIND (1 AS ?one) }')
    rows = selected(place.store, LINKS)
    monkeypatch.setattr(paging, "FIRST_ROWS", 2)
    assert selected(place.store, LINKS) == rows
    assert sorted(row[0][:2] for row in rows) == ["_:", "ur"]


def test_rdf4js_update_address(filled):
    def behaviour(call):
        call.relay() if call.path.endswith("/statements") == bool(call.update) else call.reply(
            400, b"Missing"
        )

    with proxy(filled, behaviour) as server:
        assert (
            RemoteStore(server.url.replace("sparql", "repositories/r")).write("urn:g", chain("ab"), "") == 1
        )
