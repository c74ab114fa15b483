"""What ships beside the code: the ontologies, the queries, and the package as users install it."""

import json
import subprocess
import sys
import sysconfig
from pathlib import Path

import owlready2
import pyoxigraph
import pytest
import rdflib

from tests.support import ROOT
from wosr_kg.vocabulary import WOSR, XSD

ONTOLOGY, QUERIES = ROOT / "ontology", ROOT / "queries"
CLOTHING = "https://w3id.org/wosr/clothing#"


def test_the_committed_ontologies_are_what_the_script_builds(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts" / "build-ontology", tmp_path], check=True)
    built = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert built == {path.name: path.read_text() for path in ONTOLOGY.glob("*.owl")}


def test_the_clothing_weights_are_doubles_on_classes():
    world = owlready2.World()
    world.get_ontology((ONTOLOGY / "clothing.owl").as_uri()).load()
    assert [world[CLOTHING + name].weight for name in ("Natural", "Cotton")] == [[1 / 12], [1 / 36]]
    weights = rdflib.Graph().parse(ONTOLOGY / "clothing.owl").objects(None, rdflib.URIRef(WOSR + "weight"))
    assert {str(weight.datatype) for weight in weights} == {XSD + "double"}


def test_every_query_runs_as_it_stands():
    store = pyoxigraph.Store()
    for path in ONTOLOGY.glob("clothing*.owl"):
        store.load(path=path, format=pyoxigraph.RdfFormat.RDF_XML)
    rows = {path.stem: list(store.query(path.read_text())) for path in QUERIES.glob("*.rq")}

    def first_column(name):
        return {row[0].value.split("#")[1] for row in rows[name]}

    assert first_column("least-upper-bound") == {"Natural"}
    assert first_column("upper-bounds") == {"Cotton", "Natural", "Material", "CHN", "Style", "Thing"}
    assert first_column("annotated-with") == {"R2", "R3", "R4", "R6", "R7", "R12"}


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_install_outside_the_checkout_runs_the_example(origin, tmp_path):
    """Its dependencies are borrowed from this environment, so that the test needs no download of them."""
    uv, python = Path(sys.executable).with_name("uv"), tmp_path / "venv" / "bin" / "python"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    package = f"git+{ROOT.as_uri()}"
    if origin == "wheel":
        subprocess.run([uv, "build", "--quiet", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
        (package,) = tmp_path.glob("*.whl")
    subprocess.run([uv, "pip", "install", "--quiet", "--no-deps", "--python", python, package], check=True)
    (site,) = tmp_path.glob("venv/lib/*/site-packages")
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    def run(*arguments):
        command = [python.with_name("wosr"), *arguments, "-s", "example:clothing", "--format", "json"]
        return json.loads(subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout)

    assert round(run("lub", "Cotton", "Wool")["similarity"], 4) == 0.6934
    if origin == "wheel":  # compiling the matcher is worth its seconds once
        assert round(run("search", "OuterW", "Cotton", "Dblue", "CHN")["results"][0]["score"], 4) == 0.8297
        assert not list(site.rglob("*.nbi"))  # so small an example needs no compiling
        compiled = "i = wosr_kg.open('example:clothing').index(); i.ranker.prepare(); assert i.search('Wool')"
        subprocess.run([python, "-c", f"import wosr_kg; {compiled}"], cwd=tmp_path, check=True)
        assert list(site.glob("wosr_kg/scoring/kernels/__pycache__/*.nbi"))
