"""`wosr match`, on one machine and on a cluster."""

import io
import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack

import ir_measures
import pytest
import rdflib

import wosr_kg
from tests.oracle import World, ranking
from tests.servers import free_port
from tests.support import EX, LIFE, PETS, short, turtle, wosr, written
from wosr_kg.vocabulary import WOSR

REQUESTS = "request,concept,without\nq 1,Cat,\nbad,Kat,\nq2,Oak|Dog,\n,Cat,\nq 1,,Oak\n"


@pytest.fixture
def match(tmp_path):
    sources = "-s", turtle(tmp_path, LIFE + PETS), "-q"
    written(tmp_path, REQUESTS, "requests.csv")
    return lambda *arguments, status=0: wosr("match", *sources, *arguments, status=status, cwd=tmp_path)


def test_a_bad_request_does_not_stop_the_rest(match):
    done = match("requests.csv", "--top", 2, status=3)
    assert [line.replace(EX, "").split("\t") for line in done.stdout.splitlines()] == [
        ["request", "rank", "resource", "score"],
        ["q 1", "1", "tom", "1.0"],
        ["q 1", "2", "rex", "0.5"],
        ["q2", "1", "park", "1.0"],
        ["q2", "2", "rex", "0.5"],
    ]
    first, second, summary = done.stderr.splitlines()
    assert "requests.csv, line 3, request 'bad': unknown concept 'Kat'" in first
    assert "line 5" in second
    assert "2 of 4 requests failed" in summary


def test_formats(match, tmp_path):
    lines = list(
        map(json.loads, match("requests.csv", "--format", "jsonl", "--explain", status=3).stdout.splitlines())
    )
    assert [("error" in line, line["request"]) for line in lines] == [
        (False, "q 1"),
        (True, "bad"),
        (False, "q2"),
        (True, ""),
    ]
    assert lines[0]["results"][1]["matches"][0]["lub"] == EX + "Animal"
    assert len(json.loads(match("--all", "--format", "json").stdout)["answers"]) == 3
    run = ir_measures.read_trec_run(io.StringIO(match("requests.csv", "--format", "trec", status=3).stdout))
    assert tuple(next(iter(run))) == ("q%201", EX + "tom", 1.0)
    match("--all", "--top", 1, "-o", "links.ttl")
    links = rdflib.Graph().parse(tmp_path / "links.ttl")
    assert links.value(rdflib.URIRef(EX + "rex"), rdflib.URIRef(WOSR + "similarTo")) == rdflib.URIRef(
        EX + "park"
    )


def test_a_table_is_not_written_under_another_formats_name(match, tmp_path):
    assert "writes no .xlsx file" in match("--all", "-o", "out.XLSX", status=2).stderr
    assert not list(tmp_path.glob("out.*"))


def test_no_output_is_lost(match, tmp_path):
    assert "also a source" in match("requests.csv", "-o", "requests.csv", status=2).stderr
    written(tmp_path, "request,concept\nq,Kat\n", "hopeless.csv")
    output = written(tmp_path, "old", "out.tsv")
    match("hopeless.csv", "-o", output, status=1)
    assert output.read_text() == "old"


def test_one_collection_against_another(tmp_path):
    ontology = turtle(tmp_path, LIFE, "life.ttl")
    own = wosr_kg.open(ontology, turtle(tmp_path, PETS)).index()
    table = written(
        tmp_path, f"resource,concept\nvet,house cat\nwood,:Fern\n{EX}tom,Cat\nmoon,Mars\n", "shops.csv"
    )
    wosr_kg.open(ontology, table).index().save(tmp_path / "shops.wosr")
    for against in (table, tmp_path / "shops.wosr"):
        links = {answer.request: short(answer.results) for answer in own.match_all(against)}
        assert links[EX + "tom"] == [("vet", 1)]
        assert links[EX + "park"] == [("tom", 0.25), ("vet", 0.25), ("wood", 0.25)]


def test_the_library_takes_a_mapping_or_a_list(tmp_path):
    index = wosr_kg.open(turtle(tmp_path, LIFE + PETS)).index()
    good, bad = index.match({"a": wosr_kg.Request(["Dog"], require=["Plant"]), "b": []})
    assert (good.request, short(good.results)) == ("a", [("park", 1)])
    assert isinstance(bad.error, wosr_kg.UsageError)
    assert [answer.request for answer in index.match(iter(["Cat", ["Oak", "Dog"]]))] == ["1", "2"]


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers, each in a folder of its own."""
    address = f"tcp://127.0.0.1:{free_port()}"
    commands = [["scheduler", "--host", address, "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]]
    commands += [
        [
            "worker",
            address,
            "--host",
            "127.0.0.1",
            "--nthreads",
            "1",
            "--no-nanny",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
        ]
    ] * 2
    with ExitStack() as stack:
        processes = []
        for number, command in enumerate(commands):
            (folder := tmp_path / f"node{number}").mkdir()
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *command], cwd=folder, stderr=subprocess.DEVNULL
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            processes.append(process)
        from distributed import Client

        with Client(address, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield address, processes[1:]


def test_a_cluster_gives_one_machines_output_though_a_worker_dies(cluster, tmp_path):
    address, workers = cluster
    source = World(1, concepts=120, resources=1500, longest=8).write(tmp_path / "world.nt")
    arguments = "match", "-s", source, "--all", "--score", "likelihood"
    assert wosr(*arguments, "--scheduler", address).stdout == wosr(*arguments).stdout

    index = wosr_kg.open(source).index()
    source.unlink()
    answers = []
    for answer in index.match_all(scheduler=address):
        answers.append(ranking(answer.results))
        if len(answers) == 750:
            os.kill(workers[0].pid, signal.SIGKILL)
    assert answers == [ranking(answer.results) for answer in index.match_all()]
    assert workers[0].wait() == -signal.SIGKILL


def test_an_unreachable_scheduler_is_named(match):
    address = f"tcp://127.0.0.1:{free_port()}"
    assert address in match("--all", "--scheduler", address, "--timeout", 1, status=1).stderr


def test_a_title_may_be_that_of_only_one_table(match, tmp_path):
    written(tmp_path, "resource,concept\nvet,Fern\n", "stock.csv")
    written(tmp_path, "Patient,Findings\np,Fern\n", "own.csv")
    done = match("own.csv", "-s", "stock.csv", "--column", "request=Patient", "--column", "concept=Findings")
    assert done.stdout.splitlines()[1] == "p\t1\tvet\t1.0"


def test_the_file_of_among_is_not_overwritten(tmp_path):
    (among := tmp_path / "among.txt").write_text("nobody\n")
    done = wosr("match", "-s", "example:clothing", "--all", "--among", among, "-o", among, status=2)
    assert "also a source" in done.stderr
    assert among.read_text() == "nobody\n"
