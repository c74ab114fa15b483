"""The manual's examples run as they are printed, and its links lead somewhere."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.servers import free_port
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def follow(page, folder, **variables):
    """Run a page's shell and Python blocks in order, as one script, and give its output."""
    text = (ROOT / page).read_text().replace("8000", str(free_port()))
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
            status = script.wait()
        finally:
            with suppress(ProcessLookupError):
                os.killpg(script.pid, signal.SIGTERM)  # a server that the page started
    assert status == 0, output.read_text()
    return output.read_text()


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


@pytest.mark.parametrize("place", ["virtuoso"], indirect=True)
def test_the_administrators_guide(place, data, tmp_path):
    link_to(tmp_path, *(data / "stw").iterdir())
    output = follow("docs/guides/administrator.md", tmp_path, ENDPOINT=place.location)
    assert re.search(r'"paper","similar","score"\s+"https://www.econbiz.de', output)
    assert output.index("No problems.") < output.index("are stale") < output.index("for 6,244 concepts")


def test_the_pipeline_guide(data, tmp_path):
    link_to(tmp_path, *(data / "hpo").iterdir())
    output = follow("docs/guides/pipeline.md", tmp_path)
    assert 'score = "likelihood"' in (tmp_path / "wosr.toml").read_text()
    assert int(re.search(r"(\d+) diagnoses", output)[1]) > 100
    assert output.splitlines()[-1].count("obo/HP_") == 2


def test_the_application_guide(tmp_path):
    output = follow("docs/guides/application.md", tmp_path)
    assert re.findall(r"clothing#(R\d+) [\d.e]+ (\d+)", output) == [("R7", "80"), ("R11", "60")]
    assert re.search(r'"label": ?"R2"', output)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings]
