"""The manual's examples run as they are printed, and its links lead somewhere."""

import gzip
import os
import re
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pyoxigraph
import pytest

from tests.files.conftest import xlsx  # noqa: F401 (a fixture)
from tests.servers import free_port, virtuoso_if_installed
from tests.service.running import chromium
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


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
        ("README.md", "R2 0.829740638"),
        ("docs/commands.md", "winter\t1\t"),
        ("docs/library.md", "typo unknown concept 'Coton'"),
        ("docs/administration.md", "Dropped urn:wosr:weights"),
        ("docs/evaluate.md", "uniform/semsim"),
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


def test_the_pipeline_guide(data, tmp_path, xlsx):  # noqa: F811
    link_to(tmp_path, *(data / "hpo").iterdir())
    patients = [line.split("\t") for line in (data / "hpo/requests.tsv").read_text().splitlines()]
    rows = enumerate(patients, 1)
    cells = {
        f"{column}{number}": cell for number, row in rows for column, cell in zip("AB", row, strict=True)
    }
    xlsx(cells).rename(tmp_path / "patients.xlsx")
    output = follow("docs/guides/pipeline.md", tmp_path)
    assert 'score = "likelihood"' in (tmp_path / "wosr.toml").read_text()
    assert int(re.search(r"(\d+) diagnoses", output)[1]) > 100
    assert output.splitlines()[-1].count("obo/HP_") == 2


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
        assert re.findall(r"clothing#(R\d+) [\d.e]+ (\d+)", output) == [("R7", "80"), ("R4", "60")]
        assert re.search(r'"label": ?"R2"', output)

        page = stack.enter_context(chromium()).new_page()
        with page.expect_console_message(lambda said: said.type == "log") as logged:
            page.goto(f"http://localhost:{site.server_port}/")
        assert logged.value.args[0].json_value() == ["R2", "R3", "R7"]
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


@pytest.fixture
def virtuoso():
    """A server of its own: one that many tests have filled and emptied can stall on a grouped query."""
    yield from virtuoso_if_installed()
