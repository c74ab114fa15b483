"""Every command, library call and route, on a tiny input, on HPO, and on ten times that.

Usage: python -m benchmarks.interfaces
"""

import json
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import wosr_kg
from benchmarks.measuring import WOSR, duration, process, timed, typical
from benchmarks.peers import HPO, patients
from benchmarks.service import Client
from benchmarks.synthetic import write_hierarchy
from tests.service.running import serving

Timings = Iterator[tuple[str, float]]
BATCH = 294


def commands(files: list, requests: list[list[str]], work: Path) -> Timings:
    sources, saved, store = [part for file in files for part in ("-s", file)], work / "i.wosr", work / "store"
    request, table, judged = requests[0], work / "requests.tsv", work / "judgements.tsv"
    table.write_text(
        "request\tconcept\n" + "".join(f"q{n}\t{'|'.join(own)}\n" for n, own in enumerate(requests))
    )

    def run(name: str, *arguments: object) -> tuple[str, float]:
        return f"`wosr {name}`", process(*WOSR, name.split()[0], "-q", *arguments)[0]

    yield run("search -s FILES", *sources, *request)
    yield run("lub -s FILES", *sources, *request[:2])
    yield run("check", *sources)
    yield run("weigh -o", *sources, "-o", work / "weights.owl")
    yield run("index", *sources, "-o", saved)
    yield run("search -s INDEX", "-s", saved, *request)
    yield run("match REQUESTS", "-s", saved, table)
    answers = wosr_kg.open(saved).match(table, top=3)
    judged.write_text(
        "request\tresource\trelevance\n"
        + "".join(f"{a.request}\t{a.results[-1].resource}\t1\n" for a in answers)
    )
    yield run("evaluate", "-s", saved, table, judged)
    yield run("load", store, *files)
    yield run("weigh --write", "-s", store, "--write")
    yield run("search -s STORE", "-s", store, *request)
    yield run("drop … weights", store, "weights")


def library(files: list, requests: list[list[str]], work: Path) -> Timings:
    graph, index, request = wosr_kg.open(*files), wosr_kg.open(work / "i.wosr"), requests[1]
    graph.search(requests[0])
    yield "`Graph.search`, again", timed(lambda: graph.search(request))
    yield "`Graph.lub`, again", timed(lambda: graph.lub(*request[:2]))
    yield "`open` an index", typical(lambda: wosr_kg.open(work / "i.wosr"))
    yield "`Index.search`", typical(lambda: index.search(request))
    yield (
        "`Index.search`, filtered",
        typical(lambda: index.search(request, require=request[0], like=index.resources[0])),
    )
    yield "`Index.lub`", typical(lambda: index.lub(*request[:2]))


def routes(files: list, requests: list[list[str]], work: Path) -> Timings:
    request, resource = requests[1], wosr_kg.open(work / "i.wosr").resources[0]
    query = f"""PREFIX wosr: <https://w3id.org/wosr#> SELECT * {{
      [] a wosr:Search ; wosr:concept "{"|".join(request)}" ; wosr:result [ wosr:resource ?hit ] }}"""
    asked = {
        "/api/search": {"concept": request},
        "/api/lub": {"concept": request[:2]},
        "/api/suggest": {"text": "co"},
        "/api/concept": {"concept": request[0]},
        "/api/resource": {"resource": resource},
        "/sparql": {"query": query},
        "/reconcile": {"queries": json.dumps({"q": {"query": "cotton concept"}})},
    }
    with serving("-s", work / "i.wosr") as service:
        client = Client(service)
        for path, parameters in asked.items():
            yield (
                f"`{path}`",
                typical(lambda path=path, parameters=parameters: client.get(path, **parameters)),
            )


def main() -> None:
    rows: dict[str, list[str]] = {}
    with TemporaryDirectory() as name:
        population = write_hierarchy(tenfold := Path(name) / "tenfold.obo", 190_000)
        table = population.write(Path(name) / "tenfold.tsv", 139_000)
        inputs = [
            (["example:clothing"], [["OuterW", "Cotton", "Dblue", "CHN"], ["Suit", "Wool"]] * (BATCH // 2)),
            (list(HPO), list(patients().values())),
            ([tenfold, table], population.requests(BATCH)),
        ]
        for number, (files, requests) in enumerate(inputs):
            (work := Path(name) / str(number)).mkdir()
            for measure in (commands, library, routes):
                for job, seconds in measure(files, requests, work):
                    rows.setdefault(job, []).append(duration(seconds))
    print("| Job | Clothing | HPO | Ten times HPO |\n|---|--:|--:|--:|")
    for job, times in rows.items():
        print(f"| {job} | {' | '.join(times)} |")


if __name__ == "__main__":
    main()
