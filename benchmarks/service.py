"""`wosr serve` on HPO: each route's time, heavy requests, and 64 clients across refreshes."""

import gzip
import http.client
import json
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import median, quantiles
from urllib.parse import urlencode

import psutil

import wosr_kg
from benchmarks.measuring import Row, duration, each, timed
from benchmarks.peers import HPO, hpo3, patients
from tests.service.running import ENDLESS, PREFIXES, eventually, serving

CLIENTS, LOAD_SECONDS = 64, 45
SEARCH = "a search over HTTP"


class Client:
    """One connection that stays open. Each answer is read whole and parsed."""

    def __init__(self, service):
        self._connection = http.client.HTTPConnection(service.url.removeprefix("http://"), timeout=60)

    def get(self, path, **parameters):
        self._connection.request("GET", f"{path}?{urlencode(parameters, doseq=True)}")
        answer = self._connection.getresponse()
        body = json.loads(answer.read())
        assert answer.status == 200, body
        return body

    def search(self, concepts, **options):
        return self.get("/api/search", concept=concepts, **options)

    def suggest(self, text):
        return self.get("/api/suggest", text=text)

    def lookup(self, name):
        return self.get("/api/lookup", name=name)

    def mentions(self, text):
        return self.get("/api/mentions", text=text)

    def reconcile(self, name):
        return self.get("/reconcile", queries=json.dumps({"q0": {"query": name}}))

    def sparql(self, concepts):
        query = f"""{PREFIXES} SELECT ?rank ?label ?score {{
            [] a wosr:Search ; wosr:concept "{"|".join(concepts)}" ;
               wosr:result [ wosr:rank ?rank ; wosr:score ?score ; wosr:resource [ rdfs:label ?label ] ] }}"""
        return self.get("/sparql", query=query)


def service(work: Path) -> Iterator[Row]:
    requests, index = list(patients().values()), wosr_kg.open(*HPO).index()
    index.save(work / "served.wosr")
    with serving("-s", work / "served.wosr") as running:
        yield from _against_hpo3(running, requests)
        yield from _against_search(running, index, requests)
        yield from _beside_heavy(running, index, requests)


def service_load(work: Path) -> Iterator[Row]:
    table, whole = work / "served.tsv", gzip.decompress(HPO[1].read_bytes())
    versions, requests = [b"".join(whole.splitlines(keepends=True)[::2]), whole], list(patients().values())
    expected = []
    for version in versions:
        table.write_bytes(version)
        index = wosr_kg.open(HPO[0], table).index()
        expected.append(
            [[(hit.resource, hit.score) for hit in index.search(request)] for request in requests]
        )
    with serving("-s", HPO[0], "-s", table, "--refresh", 0.1, "--settle", 0.1) as running:

        def refresh(version):
            as_of = running.get("/api/health")["as_of"]
            table.write_bytes(version)  # in place, as an export does
            eventually(lambda: running.get("/api/health")["as_of"] != as_of)

        seconds = median(timed(partial(refresh, version)) for version in versions * 2)
        whole_read = timed(lambda: wosr_kg.open(HPO[0], table).index().lookup("some words"))
        yield Row(
            "Serve a changed annotation table", seconds, "indexing both files and their names", whole_read
        )
        yield _under_load(running, refresh, versions, expected, requests)


def _against_hpo3(running, requests):
    """They take turns, so that both meet the same machine."""
    peer, full, bare, theirs = hpo3(), [], [], []
    for start in range(0, len(requests), 15):
        client, part = Client(running), requests[start : start + 15]
        full += each(client.search, part)
        bare += each(partial(client.search, explain="false"), part)
        theirs += each(peer.lin, part[:3])
    for job, times in (("with explanations", full), ("without explanations", bare)):
        yield Row(f"Top 10 on HPO over HTTP, {job}", median(times), "hpo3 Lin, in process", median(theirs))


def _against_search(running, index, requests):
    labels = [found.label for found in index.lookup(index.concepts[7::65], top=1)]
    misspelt = [label[:3] + label[4:] for label in labels]
    client = Client(running)
    for job, ask, inputs in [
        (
            "Suggest, at each keystroke",
            client.suggest,
            [name[:end] for name in labels[::8] for end in range(1, 17)],
        ),
        ("Look up a misspelt name", client.lookup, misspelt),
        ("Reconcile one label", client.reconcile, labels),
        ("Reconcile one misspelt name", client.reconcile, misspelt[::-1]),
        (
            "Find the mentions in a sentence",
            client.mentions,
            [", ".join(labels[n : n + 4]) for n in range(200)],
        ),
        ("Top 10 with labels through /sparql", client.sparql, requests),
    ]:
        ours, searches = [], []
        for given, request in zip(inputs, cycle(requests)):
            ours += each(ask, [given])
            searches += each(client.search, [request])
        yield Row(job, median(ours), SEARCH, median(searches))


def _beside_heavy(running, index, requests):
    many, batch = index.concepts[1::19][:1000], [{"concept": request} for request in requests * 3]
    heavy = {
        "1,000 concepts": lambda: running.http.post("/api/search", json={"concept": many, "top": 100}),
        "a batch": lambda: running.http.post("/api/match", json={"requests": batch, "explain": True}),
        "an endless join": lambda: running.sparql(ENDLESS),
    }
    alone = median(each(Client(running).search, requests))
    for name, job in heavy.items():
        with ThreadPoolExecutor(1) as pool:
            client, pending, times, remaining = Client(running), pool.submit(job), [], cycle(requests)
            while not pending.done() or len(times) < 2:
                times += each(client.search, [next(remaining)])
        note = f"p99 {duration(quantiles(times, n=100)[-1])}; status {pending.result().status_code}"
        yield Row(f"Search beside {name}", median(times), "beside nothing", alone, note)


def _under_load(running, refresh, versions, expected, requests):
    """All the answers of one `as_of` must be right for one and the same version of the table."""
    fitting, end = defaultdict(lambda: set(range(len(versions)))), time.monotonic() + LOAD_SECONDS

    def ask(place):
        client, count, errors = Client(running), 0, 0
        while time.monotonic() < end:
            place, count = (place + 1) % len(requests), count + 1
            try:
                answer = client.search(requests[place])
            except (AssertionError, OSError, http.client.HTTPException):
                client, errors = Client(running), errors + 1
                continue
            hits = [(hit["resource"], hit["score"]) for hit in answer["results"]]
            fitting[answer["as_of"]] &= {n for n, right in enumerate(expected) if right[place] == hits}
        return count, errors

    server, memory = psutil.Process(running.process.pid), []
    with ThreadPoolExecutor(CLIENTS) as pool:
        clients, changes = [pool.submit(ask, 5 * n) for n in range(CLIENTS)], cycle(versions)
        while time.monotonic() < end:
            refresh(next(changes))
            memory.append(server.memory_info().rss >> 20)
    count, errors = map(sum, zip(*(client.result() for client in clients), strict=True))
    wrong = sum(not right for right in fitting.values())
    note = (
        f"{count:,} requests across {len(fitting) - 1} refreshes: {errors} errors, "
        f"{wrong} indexes with a wrong answer; the server held {memory[0]} MiB, then {memory[-1]}"
    )
    return Row(f"A search among {CLIENTS} clients, by throughput", LOAD_SECONDS / count, note=note)
