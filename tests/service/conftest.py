import pytest

import wosr_kg
from tests.service.running import serving

TAXONOMY = """\
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix wosr: <https://w3id.org/wosr#> .
@prefix : <http://example.org/> .
:Cat rdfs:subClassOf :Animal . :Dog rdfs:subClassOf :Animal .
:Oak rdfs:subClassOf :Plant . :Fern rdfs:subClassOf :Plant .
"""
MARKUP = "<img src=x onerror=document.title=1>"


@pytest.fixture(scope="session")
def clothing():
    with serving("-s", "example:clothing") as running:
        yield running


@pytest.fixture(scope="session")
def index():
    return wosr_kg.open("example:clothing").index()


@pytest.fixture(scope="session")
def taxonomy():
    return TAXONOMY


@pytest.fixture(scope="session")
def markup():
    return MARKUP


@pytest.fixture(scope="session")
def guarded(tmp_path_factory):
    """A service with a token, tight limits and awkward data."""
    source = tmp_path_factory.mktemp("guarded") / "life.ttl"
    many = "".join(f":K{n} rdfs:subClassOf :Kind . :big wosr:annotatedWith :K{n} .\n" for n in range(1001))
    source.write_text(
        f"""{TAXONOMY}{many}
        :Cat rdfs:label "{MARKUP} cat" . :Oak skos:altLabel "twin" . :Fern skos:altLabel "twin" .
        <javascript:alert(1)> wosr:annotatedWith :Cat ; rdfs:label "{MARKUP}" .
        <http://example.org/Washington,_D.C.> wosr:annotatedWith :Fern ; rdfs:label 'D.C., "the District"' .
        :tom a :Pet ; wosr:annotatedWith :Cat . :rex wosr:annotatedWith :Dog . :fido wosr:annotatedWith :Dog .
        """
    )
    limits = ["--max-top", 3, "--max-batch", 4, "--max-body", 5000, "--max-seconds", 3]
    access = ["--allow-origin", "http://127.0.0.1:3333", "--allow-host", "wosr.example"]
    with serving("-s", source, *limits, *access, env={"WOSR_SERVE_TOKEN": "sesame"}) as running:
        running.http.headers["Authorization"] = "Bearer sesame"
        yield running
