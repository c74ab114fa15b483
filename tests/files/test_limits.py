"""Hostile files are refused, in a process that has too little memory to survive them otherwise."""

import gzip
import json
import subprocess
import sys

import pytest

from wosr_kg.files import limits
from wosr_kg.files.documents import open_document
from wosr_kg.files.tables.table_rows import read_rows
from wosr_kg.vocabulary import OWL, RDF

PROGRAM = """
import pathlib, resource, sys, pyoxigraph
from wosr_kg.errors import LimitError
from wosr_kg.files import documents
from wosr_kg.files.tables import table_rows
resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
path = pathlib.Path(sys.argv[1])
try:
    if ".csv" in path.name or path.suffix == ".xlsx":
        list(table_rows.read_rows(path, ["a"]))
    else:
        documents.load_documents([path], pyoxigraph.Store())
except LimitError as error:
    print(error)
"""
DEEP = 100_000


def refusal(path):
    return subprocess.check_output([sys.executable, "-c", PROGRAM, path], text=True)


def rdf_xml(body, entities=""):
    return f'<!DOCTYPE r [{entities}]><r:RDF xmlns:r="{RDF}">{body}</r:RDF>'


def entities(levels, fanout):
    steps = (f'<!ENTITY e{n + 1} "{f"&e{n};" * fanout}">' for n in range(levels))
    return '<!ENTITY e0 "laugh">' + "".join(steps)


def packed(piece, megabytes):
    return gzip.compress(piece * ((1 << 20) // len(piece))) * megabytes


def json_ld(depth):
    return '{"a:p":' * depth + "1" + "}" * depth


def triple_terms(depth):
    return "<a:s> <a:p> " + "<<( <a:s> <a:p> # )>>\n" * depth + "1" + " )>>" * depth + " ."


def term_chain(length):
    return json.dumps({"@context": {f"t{n}": f"t{n + 1}:x" for n in range(length)}, "t0": 1})


def owl_xml(depth):
    inner = "<ObjectComplementOf>" * depth + '<Class IRI="#b"/>' + "</ObjectComplementOf>" * depth
    return f'<Ontology xmlns="{OWL}"><SubClassOf><Class IRI="#a"/>{inner}</SubClassOf></Ontology>'


def functional(depth):
    return "Ontology(SubClassOf(<a:a> " + "ObjectComplementOf(" * depth + "<a:b>" + ")" * depth + "))"


HOSTILE = {
    "unused-entities.rdf": (lambda: rdf_xml("", entities(12, 10)), "entities expand"),
    "repeated-entity.rdf": (lambda: rdf_xml("&e5;" * 10_000, entities(5, 10)), "entities expand"),
    "entity-chain.rdf": (lambda: rdf_xml(f"&e{DEEP};", entities(DEEP, 1)), "XML entities"),
    "deep.rdf": (lambda: rdf_xml("<r:Seq><r:li>" * DEEP), "nested deeper"),
    "deep.owx": (lambda: owl_xml(DEEP), "nested deeper"),
    "deep.ofn": (lambda: functional(DEEP), "nested deeper"),
    "deep.jsonld": (lambda: json_ld(DEEP), "nested deeper"),
    "chain.jsonld": (lambda: term_chain(DEEP), "chains more terms"),
    "deep.ttl": (lambda: triple_terms(DEEP), "nested deeper"),
    "long.ttl": (lambda: '<a:s> <a:p> "' + "x" * (17 << 20) + '" .', "term longer"),
    "bomb.ttl.gz": (lambda: packed(b"<a:s> <a:p> 1 .\n", 4000), "expands to more"),
    "bomb.csv.gz": (lambda: gzip.compress(b"a\n") + packed(b"x" * 1023 + b"\n", 4000), "expands to more"),
    "line.csv.gz": (lambda: gzip.compress(b"a\n") + packed(b"x", 4000), "line 2: longer than"),
    "line.obo.gz": (lambda: gzip.compress(b"[Term]\nname: ") + packed(b"x", 4000), "line 2: longer than"),
}


@pytest.mark.parametrize("name", HOSTILE)
def test_a_hostile_file_is_refused(write, name):
    content, message = HOSTILE[name]
    assert message in refusal(write(name, content()))


def test_a_workbook_with_one_far_cell_is_refused(xlsx):
    assert "GB of memory" in refusal(xlsx({"A1": "a", "XFD1048576": "far"}))


def test_a_workbook_that_unpacks_too_far_is_refused(xlsx):
    assert "expands to more" in refusal(xlsx({"A1": "a"}, after=" " * (100 << 20)))


@pytest.mark.parametrize("nested", [json_ld, triple_terms, term_chain, owl_xml, functional])
def test_nesting_within_the_limit_is_read(write, nested):
    assert list(open_document(write("a.owl", nested(limits.NESTING_DEPTH - 3))).quads())


def test_turtle_brackets_nest_without_limit(write):
    path = write("a.ttl", "<a:s> <a:p> " + "[ <a:p> " * DEEP + "1" + "]" * DEEP + ".")
    assert sum(1 for _ in open_document(path).quads()) == DEEP + 1


def test_an_ordinary_table_may_unpack_to_any_size(write, monkeypatch):
    monkeypatch.setattr(limits, "FREE_EXPANSION", 0)
    text = "a\tb\n" + "".join(f"https://example.org/resource/{n // 20}\tL:{n % 7}\n" for n in range(50_000))
    assert sum(1 for _ in read_rows(write("a.tsv.gz", gzip.compress(text.encode())), ["a"])) == 50_000
