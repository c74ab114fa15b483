"""Live search and lub, from an open Graph, on a directory and on real servers."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from unittest.mock import patch

import pyoxigraph

import wosr_kg
from benchmarks.measuring import WOSR, Row, duration, each, process, timed
from benchmarks.peers import DATA, HPO, hpo3, patients
from benchmarks.search import held_out
from benchmarks.synthetic import Population
from tests.servers import jena_server, oxigraph_server, virtuoso_server
from wosr_kg.store.remote.http import HttpClient

REQUESTS = 40
_KIND, _PRICE = "urn:example:Kind", "urn:example:price"
_NERVOUS_SYSTEM, _SEIZURE = "HP:0000707", "HP:0001250"


def _weighed(location: Path | str, *sources: Path, **options: str) -> wosr_kg.Graph:
    wosr_kg.load(location, *sources, **options)
    graph = wosr_kg.open(location, **options)
    graph.weigh(write=True)
    return graph


def _hpo_store(work: Path) -> Path:
    """HPO and its diseases, which are given one of four classes and a price at random."""
    if not (store := work / "hpo-store").exists():
        rng, facts = random.Random(0), work / "facts.ttl"
        diseases = wosr_kg.open(*HPO).index().resources
        facts.write_text(
            "".join(
                f"<{iri}> a <{_KIND}{rng.randrange(4)}> ; <{_PRICE}> {rng.randrange(1000)} .\n"
                for iri in diseases
            )
        )
        _weighed(store, *HPO, facts)
    return store


def _median_time(ask: Callable[[list[str]], object], requests: list[list[str]] | None = None) -> float:
    """After a few other requests, which pay for all that an open Graph reads once."""
    each(ask, list(patients().values())[:5])
    return median(each(ask, requests or held_out()[:REQUESTS]))


@contextmanager
def _counting() -> Iterator[Callable[[Callable[[list[str]], object]], str]]:
    with patch.object(HttpClient, "send", autospec=True, side_effect=HttpClient.send) as send:

        def requests_of(ask: Callable[[list[str]], object]) -> str:
            counts = []
            for request in held_out()[REQUESTS : 2 * REQUESTS]:
                send.reset_mock()
                ask(request)
                counts.append(send.call_count)
            return f"{median(counts):g} requests, at most {max(counts)}"

        yield requests_of


def live(work: Path) -> Iterator[Row]:
    store, peer = _hpo_store(work), _median_time(hpo3().lin)
    yield Row("Live top 10, store directory", _median_time(wosr_kg.open(store).search), "hpo3 Lin", peer)
    with oxigraph_server(store) as server:
        graph = wosr_kg.open(server.location)
        label = wosr_kg.open(*HPO).index().numbers.label
        jobs = {
            "top 10": graph.search,
            "top 10, concepts by label": lambda request: graph.search(
                [label(_iri(name)) for name in request]
            ),
            "lub": lambda request: graph.lub(request[0], request[-1]),
        }
        for name, ask in jobs.items():
            seconds = _median_time(ask)
            with _counting() as requests_of:
                yield Row(f"Live {name}, Oxigraph server", seconds, "hpo3 Lin", peer, requests_of(ask))
        cold = median(each(lambda request: wosr_kg.open(server.location).search(request), held_out()[:5]))
        yield Row("Live top 10, Oxigraph server, opened afresh", cold, "indexing it", timed(graph.index))


def _iri(name: str) -> str:
    return "http://purl.obolibrary.org/obo/" + name.replace(":", "_")


def live_filters(work: Path) -> Iterator[Row]:
    rng, diseases = random.Random(1), list(wosr_kg.open(*HPO).index().resources)
    with oxigraph_server(_hpo_store(work)) as server:
        graph = wosr_kg.open(server.location)

        def searching(**options: object) -> Callable[[list[str]], object]:
            return lambda request: graph.search(request, **options)

        jobs = {
            "like a disease": lambda _: graph.search(like=rng.choice(diseases)),
            "type, a quarter pass": searching(type=_KIND + "1"),
            "require a narrow concept": searching(require=_SEIZURE),
            "require a broad concept": searching(require=_NERVOUS_SYSTEM),
            "without a narrow concept": searching(without=_SEIZURE),
            "without a broad concept": searching(without=_NERVOUS_SYSTEM),
            "where, 1% pass": searching(where=f"?resource <{_PRICE}> ?price FILTER(?price < 10)"),
            "where, half pass": searching(where=f"?resource <{_PRICE}> ?price FILTER(?price < 500)"),
            "among 1%": searching(among=rng.sample(diseases, len(diseases) // 100)),
            "among a quarter": searching(among=rng.sample(diseases, len(diseases) // 4)),
            "importance": lambda request: graph.search({name: rng.choice([1, 2, 5]) for name in request}),
            "best-match": searching(score="best-match"),
        }
        plain = _median_time(graph.search, held_out()[:20])
        for name, ask in jobs.items():
            yield Row(f"Live top 10, {name}", _median_time(ask, held_out()[:20]), "no filter", plain)


def live_ontology(work: Path) -> Iterator[Row]:
    """HPO's classes and edges nine more times, under other IRIs and below its root."""
    edges = "SELECT ?c ?p WHERE { ?c <http://www.w3.org/2000/01/rdf-schema#subClassOf> ?p }"
    rows = pyoxigraph.Store.read_only(str(_hpo_store(work))).query(edges, use_default_graph_as_union=True)
    pairs, root = [(child.value, parent.value) for child, parent in rows], _iri("HP:0000001")
    with (copies := work / "copies.ttl").open("w") as file:
        for copy in range(9):
            for child, parent in pairs:
                above = parent if parent == root else f"{parent}_{copy}"
                file.write(f"<{child}_{copy}> a <http://www.w3.org/2002/07/owl#Class> ;")
                file.write(f" <http://www.w3.org/2000/01/rdf-schema#subClassOf> <{above}> .\n")
    stores = _hpo_store(work), work / "tenfold-store"
    _weighed(stores[1], *HPO, copies)

    plain, tenfold = (_median_time(wosr_kg.open(store).search) for store in stores)
    yield Row("Live top 10 on ten times the ontology, store directory", tenfold, "on HPO", plain)
    with oxigraph_server(stores[0]) as small, oxigraph_server(stores[1]) as large:
        plain, tenfold = (_median_time(wosr_kg.open(server.location).search) for server in (small, large))
    yield Row("Live top 10 on ten times the ontology, Oxigraph server", tenfold, "on HPO", plain)


def live_engines(work: Path) -> Iterator[Row]:
    seconds = {}
    for name, serving in {
        "Oxigraph": oxigraph_server,
        "Virtuoso": virtuoso_server,
        "Jena": jena_server,
    }.items():
        with serving() as server, patch.dict("os.environ", server.env):
            seconds[name] = _median_time(_weighed(server.location, *HPO, update_url=server.update_url).search)
        if name != "Oxigraph":
            yield Row(f"Live top 10, {name}", seconds[name], "Oxigraph server", seconds["Oxigraph"])


def live_million(work: Path) -> Iterator[Row]:
    population, store = Population.of_hpo(DATA), work / "million-store"
    table = population.write(work / "1000000.tsv", 1_000_000)
    yield Row("1,000,000 resources: `wosr load`", process(*WOSR, "load", "-q", store, HPO[0], table)[0])
    wosr_kg.open(store).weigh(write=True)
    first, *times = each(wosr_kg.open(store).search, population.requests(12))
    note = f"the first took {duration(first)}, the slowest after it {duration(max(times))}"
    indexing = timed(wosr_kg.open(store).index)
    yield Row("1,000,000 resources: live top 10", median(times), "indexing that store", indexing, note)
