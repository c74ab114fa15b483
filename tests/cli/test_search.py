"""`wosr search` and `wosr lub`, and what every command shares."""

import csv
import io
import os
import pty
import signal
import subprocess
import sys

import pytest
import rdflib

from tests.servers import free_port
from tests.support import EX, LIFE, PETS, turtle, wosr, wosr_json, written
from wosr_kg.vocabulary import WOSR

CLOTHING = ("-s", "example:clothing")
REQUEST = ("OuterW", "Cotton", "Dblue", "CHN")
SEMSIM = [0.5790, 0.8297, 0.7322, 0.5781, 0.4417, 0.5395, 0.7461, 0.5502, 0.6175, 0.2809, 0.7620, 0.4069]
W = rdflib.Namespace(WOSR)


def test_the_papers_scores():
    answer = wosr_json("search", *CLOTHING, *REQUEST, "--top", 12)
    scores = {hit["label"]: round(hit["score"], 4) for hit in answer["results"]}
    assert scores == {f"R{number}": score for number, score in enumerate(SEMSIM, 1)}
    assert list(scores.values()) == sorted(SEMSIM, reverse=True)
    assert (answer["weights"], answer["scoring"], answer["notices"]) == ("uniform", "semsim", [])
    assert [iri.split("#")[1] for iri in answer["request"]] == list(REQUEST)
    unpaired = {"requested": answer["request"][1], "matched": None, "lub": None, "similarity": 0}
    assert answer["results"][-1]["matches"][1] == unpaired


@pytest.mark.parametrize(
    ("pair", "lub", "similarity"),
    [
        ("Cotton Wool", "Natural", 0.6934),
        ("Shirt OuterW", "Kind", 0.4896),
        ("Cotton PolyC", "Material", 0.4101),
        ("Dblue DeepC", "DeepC", 0.8889),
        ("CHN Korea", "Style", 0.5274),
    ],
)
def test_the_papers_consims(pair, lub, similarity):
    answer = wosr_json("lub", *CLOTHING, *pair.split())
    assert (answer["label"], round(answer["similarity"], 4)) == (lub, similarity)


def test_the_table_explains():
    text = wosr("search", *CLOTHING, *REQUEST, "--top", "all", "--explain").stdout
    lines = [" ".join(line.split()) for line in text.splitlines()]
    assert lines[1].startswith("1 0.8297 R2 ")
    assert lines[2:4] == ["0.8190 OuterW ~ Jacket lub: OuterW", "1.0000 Cotton = Cotton"]
    assert lines[-1] == "CHN unpaired"


def test_a_threshold_lifts_the_top_and_rdf_holds_the_hits():
    text = wosr("search", *CLOTHING, *REQUEST, "--threshold", 0.4, "--format", "rdf", "--explain").stdout
    graph = rdflib.Graph().parse(data=text)
    scores = sorted(round(float(score), 4) for score in graph.objects(None, W.score))
    assert scores == sorted(SEMSIM)[1:]
    assert len(list(graph.objects(None, W["match"]))) == 44
    lub = rdflib.Graph().parse(data=wosr("lub", *CLOTHING, "Cotton", "Wool", "--format", "rdf").stdout)
    assert float(next(lub.objects(None, W.weight))) == 1 / 12


def test_labels_stay_text(tmp_path):
    source = turtle(tmp_path, LIFE + r':a dcterms:subject :Cat ; rdfs:label "=1+1\t\"x\"\n\u001b[2J[bold]" .')
    text = wosr("search", "-s", source, "Cat", "--format", "tsv").stdout
    rows = list(csv.reader(io.StringIO(text), delimiter="\t"))
    assert rows == [
        ["rank", "resource", "label", "score"],
        ["1", EX + "a", '\'=1+1\t"x"\n\x1b[2J[bold]', "1.0"],
    ]
    assert '=1+1 "x"  [2J[bold]' in wosr("search", "-s", source, "Cat").stdout


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ((*CLOTHING, "Coton"), 1, "unknown concept 'Coton'; nearest: Cotton"),
        (("-s", "nowhere.ttl", "Cat"), 1, "nowhere.ttl: no such file"),
        (("-s", "bad.ttl", "Cat"), 1, "bad.ttl, line 2"),
        (("-s", "bad.wosr", "Cat"), 1, "bad.wosr is not a wosr index"),
        (("-s", "example:cars", "Cat"), 2, "choose from clothing"),
        (("Cat",), 2, "at least one source"),
        (CLOTHING, 2, "at least one concept"),
        ((*CLOTHING, "Cotton", "--top", "0"), 2, "top must be"),
        ((*CLOTHING, "Cotton", "--weights", "heavy"), 2, "choose from uniform"),
        ((*CLOTHING, "Cotton", "--prefix", "x"), 2, "NAME=VALUE"),
    ],
)
def test_a_refusal_is_one_line(tmp_path, arguments, status, message):
    written(tmp_path, "<urn:a> <urn:b> <urn:c> .\n<urn:a> oops .\n", "bad.ttl")
    written(tmp_path, "resource,concept\n", "bad.wosr")
    done = wosr("search", "-q", *arguments, status=status, cwd=tmp_path)
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)
    assert message in done.stderr


def test_an_unreachable_endpoint_is_one_line():
    url = f"http://127.0.0.1:{free_port()}/query"
    (line,) = wosr("search", "-s", url, "Cat", status=1).stderr.splitlines()
    assert url in line


def test_flags_come_before_the_environment_and_that_before_the_file(tmp_path):
    turtle(tmp_path, LIFE + PETS)
    config = written(
        tmp_path, f'source = "graph.ttl"\nweights = "intrinsic"\n[prefix]\nmy = "{EX}"\n', "wosr.toml"
    )
    asked, environment = ("lub", "my:Cat", "Dog"), os.environ | {"WOSR_WEIGHTS": "concept-frequency"}
    assert wosr_json(*asked, cwd=tmp_path)["weights"] == "intrinsic"
    assert wosr_json(*asked, "--config", config, env=environment)["weights"] == "concept-frequency"
    assert (
        wosr_json(*asked, "--weights", "uniform", "--prefix", "x=urn:x:", cwd=tmp_path, env=environment)[
            "weight"
        ]
        == 0.5
    )
    config.write_text('wieghts = "uniform"')
    assert "unknown key 'wieghts'" in wosr(*asked, cwd=tmp_path, status=2).stderr


def test_credentials_do_not_follow_an_address_from_a_file(tmp_path, oxigraph):
    from tests.store.proxy import proxy

    seen = []

    def record(call):
        seen.append(call.headers.get("Authorization"))
        call.relay()

    with proxy(oxigraph.location, record) as server:
        written(tmp_path, f'source = "{server.url}"', "wosr.toml")
        options = {"cwd": tmp_path, "env": os.environ | {"WOSR_TOKEN": "secret"}, "status": 1}
        wosr("lub", "nothing", "nothing", **options)
        assert set(seen) == {None}
        wosr("lub", "-s", server.url, "nothing", "nothing", **options)
        assert seen[-1] == "Bearer secret"


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "wosr_kg", "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert "click" in imported
    assert imported.isdisjoint(
        {"numpy", "scipy", "numba", "rdflib", "owlready2", "pyoxigraph", "SPARQLWrapper", "fastapi"}
    )


@pytest.fixture
def long_job(tmp_path):
    table = "resource,concept\n" + "".join(f"r{n},{['Cat', 'Dog'][n % 2]}\n" for n in range(30_000))
    sources = "-s", turtle(tmp_path, LIFE), "-s", written(tmp_path, table, "many.csv")
    return [sys.executable, "-m", "wosr_kg", "match", "--all", "--top", "all", *sources]


def test_a_closed_pipe_ends_quietly(long_job):
    with subprocess.Popen([*long_job, "-q"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as job:
        assert job.stdout.readline().startswith(b"request")
        job.stdout.close()
        assert job.stderr.read() == b""


def test_a_terminal_shows_progress_and_an_interrupt_keeps_the_old_output(long_job, tmp_path):
    output = written(tmp_path, "old", "links.tsv")
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [*long_job, "-o", output],
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    ) as job:
        os.close(terminal)
        shown = b""
        while b"Matching" not in shown:
            shown += os.read(screen, 4096)
        job.send_signal(signal.SIGINT)
        assert job.wait() == 130
    os.close(screen)
    assert output.read_text() == "old"
    assert not list(tmp_path.glob(".*part"))
