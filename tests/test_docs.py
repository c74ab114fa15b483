"""The manual's examples run as they are printed, and its links lead somewhere."""

import gzip
import os
import re
import signal
import subprocess
import sys
from ast import literal_eval
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pyoxigraph
import pytest

from tests.servers import free_port
from tests.service.running import chromium
from tests.support import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


@contextmanager
def following(text, folder, **variables):
    """Run a page's shell and Python blocks as one script, and give its output while its servers live."""
    steps = [
        code if language == "sh" else f"python - <<'PYTHON'\n{code}PYTHON\n"
        for language, code in re.findall(r"(?ms)^```(sh|python)\n(.*?)^```", text)
        if "pip install" not in code and "scripts/" not in code
    ]
    assert steps
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with (output := folder / "output.log").open("w") as log:
        script = subprocess.Popen(
            ["bash", "-euo", "pipefail", "-c", "".join(steps)],
            cwd=folder,
            env=os.environ | variables | {"PATH": path},
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            assert script.wait() == 0, output.read_text()
            yield output.read_text()
        finally:
            with suppress(ProcessLookupError):
                os.killpg(script.pid, signal.SIGTERM)  # a server that the page started


def follow(page, folder, **variables):
    with following((ROOT / page).read_text(), folder, **variables) as output:
        return output


def link_to(folder, *files):
    for file in files:
        (folder / file.name).symlink_to(file)


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("README.md", "1  0.8467  R3"),
        ("docs/getting-started.md", "1 garden.jpg 0.83"),
        ("docs/searching.md", "rdflib: https://w3id.org/wosr/clothing#R3 0.8467"),
        ("docs/guides/authoring.md", "coffees 0.57, teas 0.61"),
        ("docs/administration.md", "Dropped urn:wosr:weights"),
        ("docs/evaluate.md", "uniform/semsim"),
        ("docs/names.md", "'cotton' as Cotton; 'wool' as not Wool"),
    ],
)
def test_reference_pages(page, expected, tmp_path):
    link_to(tmp_path, ROOT / "ontology")
    assert expected in follow(page, tmp_path)


def part_of_stw(data, folder):
    """The first papers, and the concepts at or above their subjects. Virtuoso takes minutes over it all."""
    skos, inflation = "http://www.w3.org/2004/02/skos/core#", "http://zbw.eu/stw/descriptor/11506-6"
    rows = gzip.decompress((data / "stw/papers.tsv.gz").read_bytes()).decode().splitlines(keepends=True)[:120]
    (folder / "papers.tsv.gz").write_bytes(gzip.compress("".join(rows).encode()))
    with gzip.open(data / "stw/stw.ttl.gz") as file:
        triples = [quad.triple for quad in pyoxigraph.parse(file, pyoxigraph.RdfFormat.TURTLE)]
    broader = [(s.value, o.value) for s, p, o in triples if p.value == skos + "broader"]
    kept = {inflation, *(row.split()[1] for row in rows[1:])}
    kept |= {s.value for s, _, o in triples if str(o) == '"Monetary policy"@en'}
    while more := {parent for child, parent in broader if child in kept} - kept:
        kept |= more
    links = (skos + "broader", skos + "prefLabel")
    lines = [f"{one} .\n" for one in triples if one.subject.value in kept and one.predicate.value in links]
    (folder / "stw.ttl.gz").write_bytes(gzip.compress(f"@prefix skos: <{skos}> .\n{''.join(lines)}".encode()))
    return len(kept)


@pytest.mark.parametrize("place", ["virtuoso"], indirect=True)
def test_the_administrators_guide(place, data, tmp_path):
    concepts = part_of_stw(data, tmp_path)
    output = follow("docs/guides/administrator.md", tmp_path, ENDPOINT=place.location)
    assert re.search(r'"paper","similar","score"\s+"https://www.econbiz.de', output)
    assert (
        output.index("No problems.")
        < output.index("are stale")
        < output.index(f"for {concepts + 1} concepts")
    )
    assert "Dropped urn:example:similar" in output


def test_the_pipeline_guide(data, tmp_path):
    link_to(tmp_path, *(data / "hpo").iterdir())
    output = follow("docs/guides/pipeline.md", tmp_path)
    assert "The best model is annotation-frequency/likelihood" in output
    assert int(re.search(r"(\d+) of 194 diagnoses", output)[1]) > 70
    assert len((tmp_path / "ranked.tsv").read_text().splitlines()) == 1 + 5 * 294


def test_the_notebook_guide(data, tmp_path):
    link_to(tmp_path, *(data / "go").iterdir())
    output = follow("docs/guides/notebook.md", tmp_path)
    assert "DNA repair 0." in output
    clusters = list(literal_eval(output.splitlines()[-1]).values())
    assert clusters in ([1, 1, 1, 2, 2, 2], [2, 2, 2, 1, 1, 1])


def test_the_diagnosis_guide(data, tmp_path):
    link_to(tmp_path, *(data / "hpo").iterdir())
    output = follow("docs/guides/diagnosis.md", tmp_path)
    assert "Marfan syndrome" in output
    assert re.search(r"1 .* Pectus excavatum", output)


def test_the_reference_is_up_to_date():
    subprocess.run([sys.executable, ROOT / "scripts" / "write-reference", "--check"], check=True)


def test_the_application_guide(tmp_path):
    site = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    text = (ROOT / "docs/guides/application.md").read_text()
    ports = {"3000": site.server_port, "8000": free_port()}
    text = re.sub(r"\b[38]000\b", lambda port: str(ports[port[0]]), text)
    script = re.search(r"(?ms)^```js\n(.*?)^```", text)[1]
    (tmp_path / "index.html").write_text(f'<script type="module">{script}</script>')
    Thread(target=site.serve_forever, daemon=True).start()
    with ExitStack() as stack:
        stack.callback(stack.enter_context(site).shutdown)
        output = stack.enter_context(following(text, tmp_path))
        prices = dict(re.findall(r"example/(\d+)> \S+ (\d+)", (tmp_path / "prices.ttl").read_text()))
        hits = re.findall(r"(?m)^ +\d+ +[\d.]+ +(.*?) +https://shop.example/(\d+)$", output)
        assert [int(prices[number]) < 50 for _, number in hits] == [True] * 10
        assert hits[0][0] == "Nylon Stoves"
        assert re.search(r'"rank": ?11', output)

        page = stack.enter_context(chromium()).new_page()
        with page.expect_console_message(lambda said: said.type == "log") as logged:
            page.goto(f"http://localhost:{site.server_port}/")
        assert logged.value.args[0].json_value()[0].startswith("https://shop.example/")
        with page.expect_console_message(lambda said: "blocked by CORS policy" in said.text):
            page.goto(f"http://127.0.0.1:{site.server_port}/")  # the same page, from an origin not named


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings]
