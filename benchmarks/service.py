"""`wosr serve` on HPO: search against hpo3, suggestion, heavy requests, and 64 clients across refreshes."""

import argparse
import gzip
import http.client
import json
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path
from statistics import median, quantiles
from urllib.parse import urlencode

import psutil

import wosr_kg
from benchmarks.peers import HPO, hpo3, patients
from tests.service.running import serving

CLIENTS = 64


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


def milliseconds(job, inputs):
    times = []
    for each in inputs:
        started = time.perf_counter()
        job(each)
        times.append(1000 * (time.perf_counter() - started))
    return times


def against_hpo3(service, requests):
    """They take turns, so that both meet the same machine."""
    peer, full, bare, theirs = hpo3(), [], [], []
    for start in range(0, len(requests), 15):
        client, part = Client(service), requests[start : start + 15]
        full += milliseconds(client.search, part)
        bare += milliseconds(lambda request, client=client: client.search(request, explain="false"), part)
        theirs += milliseconds(peer.lin, part[:2])
    print(f"hpo3 Lin in process: {median(theirs):.1f} ms")
    for name, times in (("with matches", full), ("explain=false", bare)):
        print(f"search over HTTP, {name}: {median(times):.2f} ms, {median(theirs) / median(times):.0f}x")


def suggestion(name, service, index, requests):
    """Every keystroke of some labels, from the first letter on."""
    labels = index.snapshot.lexicon.labels[:: len(index.concepts) // 40]
    typed = [label[:end] for label in labels for end in range(1, min(len(label), 16) + 1)]
    client = Client(service)
    times = list(
        zip(
            *(
                (*milliseconds(client.suggest, [text]), *milliseconds(client.search, [request]))
                for text, request in zip(typed, cycle(requests))
            ),
            strict=True,
        )
    )
    print(f"{name}: suggestion {median(times[0]):.2f} ms, search {median(times[1]):.2f} ms")


def beside_heavy(service, index, requests):
    many, batch = index.concepts[1::19][:1000], [{"concept": request} for request in requests * 3]
    heavy = {
        "nothing": lambda: time.sleep(1),
        "1,000 concepts": lambda: service.http.post("/api/search", json={"concept": many, "top": 100}),
        "a batch": lambda: service.http.post("/api/match", json={"requests": batch, "explain": True}),
        "an endless join": lambda: service.sparql("SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f }"),
    }
    for name, job in heavy.items():
        with ThreadPoolExecutor(1) as pool:
            client, pending, times, remaining = Client(service), pool.submit(job), [], cycle(requests)
            while not pending.done() or len(times) < 2:
                times += milliseconds(client.search, [next(remaining)])
        status = getattr(pending.result(), "status_code", "-")
        spread = (
            f"median {median(times):.1f}, p99 {quantiles(times, n=100)[-1]:.1f}, most {max(times):.0f} ms"
        )
        print(f"beside {name} (status {status}): {spread}")


def under_load(service, table, versions, indexes, requests, seconds):
    """All the answers of one `as_of` must be right for one and the same version of the table."""
    expected = [[[(h.resource, h.score) for h in index.search(r)] for r in requests] for index in indexes]
    fitting, end = defaultdict(lambda: set(range(len(indexes)))), time.monotonic() + seconds

    def ask(place):
        client, count, errors = Client(service), 0, 0
        while time.monotonic() < end:
            place, count = (place + 1) % len(requests), count + 1
            try:
                answer = client.search(requests[place])
            except (AssertionError, OSError, http.client.HTTPException):
                client, errors = Client(service), errors + 1
                continue
            hits = [(hit["resource"], hit["score"]) for hit in answer["results"]]
            fitting[answer["as_of"]] &= {n for n, right in enumerate(expected) if right[place] == hits}
        return count, errors

    server, memory = psutil.Process(service.process.pid), defaultdict(int)
    with ThreadPoolExecutor(CLIENTS) as pool:
        clients, changes = [pool.submit(ask, 5 * n) for n in range(CLIENTS)], cycle(versions[::-1])
        while time.monotonic() < end:
            if (as_of := service.get("/api/health")["as_of"]) not in memory:
                (draft := table.with_suffix(".part")).write_bytes(next(changes))
                draft.replace(table)
            time.sleep(1)
            memory[as_of] = max(memory[as_of], server.memory_info().rss >> 20)
    count, errors = map(sum, zip(*(each.result() for each in clients), strict=True))
    print(f"{CLIENTS} clients for {seconds} s: {count:,} requests, {errors} errors, {len(fitting) - 1} swaps")
    print(f"  versions that fit every answer of each index: {[sorted(each) for each in fitting.values()]}")
    print(f"  the server's peak MiB under each index: {list(memory.values())}")


def on_wordnet(folder, requests):
    nouns, table, saved = folder / "nouns.ttl", folder / "nouns.tsv", folder / "nouns.wosr"
    subprocess.run(
        [sys.executable, Path(__file__).parent.parent / "scripts/convert-wordnet", nouns], check=True
    )
    synsets = sorted({line.split()[0] for line in nouns.read_text().splitlines() if line.startswith("wn:")})
    rows = (f"r{place % 8000}\t{synset}\n" for place, synset in enumerate(synsets))
    table.write_text("resource\tconcept\n" + "".join(rows))
    (index := wosr_kg.open(nouns, table).index()).save(saved)
    with serving("-s", saved) as service:
        suggestion("WordNet", service, index, [synsets[n::997][: len(r)] for n, r in enumerate(requests)])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=60, help="of the load test (60)")
    seconds, requests = parser.parse_args().seconds, list(patients().values())
    with tempfile.TemporaryDirectory() as name:
        table, whole = Path(name) / "annotations.tsv", gzip.decompress(HPO[1].read_bytes())
        versions, indexes = [whole, b"".join(whole.splitlines(keepends=True)[::2])], []
        for version in reversed(versions):
            table.write_bytes(version)
            indexes.insert(0, wosr_kg.open(HPO[0], table).index())
        with serving("-s", HPO[0], "-s", table, "--max-seconds", 10) as service:
            against_hpo3(service, requests)
            suggestion("HPO", service, indexes[0], requests)
            beside_heavy(service, indexes[0], requests)
            under_load(service, table, versions, indexes, requests, seconds)
        on_wordnet(Path(name), requests)


if __name__ == "__main__":
    main()
