"""Large collections and hierarchies, and unkind requests."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import mean, median

import wosr_kg
from benchmarks.measuring import WOSR, Row, duration, each, process, typical
from benchmarks.peers import DATA, HPO, hpo3
from benchmarks.search import held_out, saved_index
from benchmarks.synthetic import Population, write_hierarchy

# Searches run in a process of their own, so that its memory is theirs alone.
_SEARCHES = """
import json, statistics, sys, time, wosr_kg
index, times = wosr_kg.open(sys.argv[1]), []
for request in json.loads(sys.argv[2]):
    start = time.perf_counter()
    index.search(request)
    times.append(time.perf_counter() - start)
open(sys.argv[3], "w").write(json.dumps(times))
"""


def _build_and_search(name: str, ontology: Path, table: Path, population: Population) -> tuple[Row, Row]:
    saved, result = table.with_suffix(".wosr"), table.with_suffix(".json")
    seconds, memory = process(*WOSR, "index", "-q", "-s", ontology, "-s", table, "-o", saved)
    note = f"{memory:.2f} GB resident; a file of {saved.stat().st_size / 1e9:.2f} GB"
    build = Row(f"{name}: build", seconds, note=note)
    _, memory = process(sys.executable, "-c", _SEARCHES, saved, json.dumps(population.requests(101)), result)
    _, *times = json.loads(result.read_text())
    note = f"{memory:.2f} GB resident; the slowest, which builds any postings, takes {duration(max(times))}"
    return build, Row(f"{name}: top 10", median(times), note=note)


def resources(work: Path, counts: tuple[int, ...] = (100_000, 1_000_000)) -> Iterator[Row]:
    population, peer = Population.of_hpo(DATA), median(each(hpo3().lin, held_out()[:60]))
    for count in counts:
        table = population.write(work / f"{count}.tsv", count)
        build, search = _build_and_search(f"{count:,} resources", HPO[0], table, population)
        yield build
        yield search._replace(peer="hpo3 Lin on 8,352", peer_seconds=peer)


def ten_million(work: Path) -> Iterator[Row]:
    return resources(work, (10_000_000,))


def linking(work: Path, count: int = 100_000) -> Iterator[Row]:
    population, saved = Population.of_hpo(DATA), work / "linking.wosr"
    wosr_kg.open(HPO[0], population.write(work / "linking.tsv", count)).index().save(saved)
    index = wosr_kg.open(saved)
    apart = count * mean(each(lambda resource: index.search(like=resource), index.resources[:1000]))
    seconds, memory = process(*WOSR, "match", "-q", "--all", "-s", saved)
    job = f"`wosr match --all` on {count:,} resources"
    yield Row(job, seconds, "a search for each", apart, f"{memory:.2f} GB resident")


def concepts(work: Path) -> Iterator[Row]:
    sizes = []
    for count in (100_000, 1_000_000):
        population = write_hierarchy(work / "wide.obo", count)
        table = population.write(work / "wide.tsv", count)
        sizes.append(
            _build_and_search(f"{count:,} concepts and resources", work / "wide.obo", table, population)
        )
    for small, large in zip(*sizes, strict=True):
        yield small
        yield large._replace(note=f"{large.seconds / small.seconds:.1f}× the time for a tenth; {large.note}")


def unkind(work: Path) -> Iterator[Row]:
    population = Population.of_hpo(DATA)
    if not (million := work / "1000000.wosr").exists():
        wosr_kg.open(HPO[0], population.write(work / "1000000.tsv", 1_000_000)).index().save(million)
    usual = population.requests(1)[0]
    long = list(dict.fromkeys(name for request in population.requests(60) for name in request))[:200]
    cases = {
        "one very general concept": (["Phenotypic abnormality"], {}),
        "a request of 200": (long, {}),
        "top 10,000": (usual, {"top": 10_000}),
        "threshold 0.5, no top": (usual, {"threshold": 0.5}),
    }
    for size, path in (("HPO", saved_index(work)), ("1,000,000 resources", million)):
        index = wosr_kg.open(path)
        for name, (request, options) in cases.items():
            hits = len(index.search(request, **options))
            seconds = typical(lambda i=index, r=request, o=options: i.search(r, **o))
            yield Row(f"{size}: {name}", seconds, note=f"{hits:,} hits")

    # Every resource has three leaves of the request's three branches, so all but a few score the same.
    leaves = "".join(f"[Term]\nid: X:{n}\nis_a: X:{10_000 + n % 3}\n\n" for n in range(3000))
    (work / "flat.obo").write_text(leaves)
    rows = (
        f"urn:r:{n}\tX:{n * 7 % 1000 * 3}|X:{n * 13 % 997 * 3 + 1}|X:{n * 17 % 991 * 3 + 2}\n"
        for n in range(1_000_000)
    )
    (work / "flat.tsv").write_text("resource\tconcept\n" + "".join(rows))
    index = wosr_kg.open(work / "flat.obo", work / "flat.tsv").index()
    yield Row(
        "1,000,000 resources: every score ties",
        typical(lambda: index.search(["X:10000", "X:10001", "X:10002"])),
    )
