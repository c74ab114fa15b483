import gzip
import hashlib
import json
import socket
import subprocess
import sys

import pytest
from pyoxigraph import (
    BlankNode,
    CanonicalizationAlgorithm,
    Dataset,
    NamedNode,
    RdfFormat,
    Store,
    parse,
    serialize,
)

from tests.support import HEADER
from wosr_kg.errors import SourceError, UsageError
from wosr_kg.files.documents import load_documents, open_document
from wosr_kg.vocabulary import OWL, RDF, RDFS

EX = "http://example.org/"
TURTLE = f'@prefix ex: <{EX}> .\nex:Cat <{RDFS}subClassOf> ex:Animal ; <{RDFS}label> "Chât"@fr .\n'
FACTS = {f"<{EX}Cat> <{RDFS}subClassOf> <{EX}Animal>", f'<{EX}Cat> <{RDFS}label> "Chât"@fr'}
RDF_XML = f'<rdf:RDF xmlns:rdf="{RDF}" xmlns:ex="{EX}">\n{{}}\n</rdf:RDF>'
OWL_XML = f'<Ontology xmlns="{OWL}" {{}}>\n<Prefix name="ex" IRI="{EX}"/>\n{{}}\n</Ontology>'


def facts(source):
    """The source's quads as text, which must be the same streamed and loaded."""
    document, store = open_document(source), Store()
    load_documents([source], store)
    streamed = set(map(str, document.quads()))
    assert {str(quad).removesuffix(f" <{document.graph}>") for quad in store} == streamed
    return streamed


def ontology(name, *imports):
    return f"<{EX}{name}> a <{OWL}Ontology> ." + "".join(
        f"<{EX}{name}> <{OWL}imports> <{it}> ." for it in imports
    )


@pytest.mark.parametrize("syntax", ["ttl", "nt", "nq", "trig", "rdf", "jsonld"])
@pytest.mark.parametrize("name", ["a.{}", "a.owl.gz"])
def test_every_syntax_is_read_under_any_name(write, syntax, name):
    content = serialize(parse(TURTLE, RdfFormat.TURTLE), format=RdfFormat.from_extension(syntax))
    assert facts(write(name.format(syntax), gzip.compress(content) if "gz" in name else content)) == FACTS


@pytest.mark.parametrize(
    "content",
    ["<a:g> { <a:s> <a:p> <a:o> } <a:s> <a:p> <a:o> .", "<a:s> <a:p> <a:o> <a:g> .\n<a:s> <a:p> <a:o> .\n"],
)
def test_named_graphs_keep_their_names(write, content):
    assert facts(write("a.rdf", content)) == {"<a:s> <a:p> <a:o> <a:g>", "<a:s> <a:p> <a:o>"}


def test_a_document_is_named_after_its_file_and_digested_unpacked(write):
    document = open_document(write("my café.ttl.gz", gzip.compress(TURTLE.encode())))
    assert document.graph == "urn:wosr:file:my%20caf%C3%A9.ttl"
    assert document.digest() == hashlib.sha256(TURTLE.encode()).hexdigest()


@pytest.mark.parametrize(
    "content",
    [
        TURTLE,
        pytest.param("<a:s> <a:p> <a:o> .\n" * 20_000 + TURTLE, id="late"),
        RDF_XML.format(""),
        OWL_XML.format("", ""),
        json.dumps({"@context": {"ex": EX}, "ex:p": 1}),
    ],
)
def test_prefixes_are_kept(write, content):
    assert load_documents([write("a.owl", content)], Store()).prefixes["ex"] == EX


def test_blank_nodes_of_two_documents_stay_apart(write):
    paths, store = [write(name, "_:b <a:p> 1 ; <a:q> 2 .") for name in ("a.ttl", "b.ttl")], Store()
    load_documents([*paths, paths[0]], store)
    assert (len(store), len({quad.subject for quad in store})) == (4, 2)
    assert len({quad.subject for path in paths for quad in open_document(path).quads()}) == 2


@pytest.mark.parametrize(
    "content",
    [
        f"<#big cat> <{EX}p> <{EX}50% [a|b]> .",
        RDF_XML.format(
            f'<rdf:Description rdf:about="#big cat"><ex:p rdf:resource="{EX}50% [a|b]"/></rdf:Description>'
        ),
        json.dumps({"@id": "#big cat", EX + "p": {"@id": EX + "50% [a|b]"}, "undefined": 1}),
    ],
)
def test_faulty_iris_are_encoded_and_relative_ones_resolved(write, content):
    path = write("a.owl", content)
    assert facts(path) == {f"<{path.as_uri()}#big%20cat> <{EX}p> <{EX}50%25%20%5Ba%7Cb%5D>"}


@pytest.mark.parametrize("encoding", ["utf-8", "iso-8859-1", "utf-16", "gb18030"])
def test_xml_may_have_entities_and_any_declared_encoding(write, encoding):
    prologue = f"""<?xml version="1.0" encoding="{encoding}"?>
        <!DOCTYPE rdf:RDF [ <!ENTITY ex '{EX}'> <!-- <!ENTITY ex "wrong"> --> <!ENTITY cat "&ex;Cat">
        <!ENTITY text 'é &amp; "b"'> ]>"""
    body = RDF_XML.format('<rdf:Description rdf:about="&cat;"><ex:p>&text;</ex:p></rdf:Description>')
    assert facts(write("a.xml", (prologue + body).encode(encoding))) == {rf'<{EX}Cat> <{EX}p> "é & \"b\""'}


def test_owl_xml_keeps_its_iris_puns_and_long_equivalences(write):
    axioms = """
        <Declaration><Class IRI="#Cat"/></Declaration>
        <Declaration><NamedIndividual IRI="#Cat"/></Declaration>
        <SubClassOf><Class IRI="#Cat"/><Class abbreviatedIRI="ex:Animal"/></SubClassOf>
        <EquivalentClasses><Class IRI="urn:x:a"/><Class IRI="http://b/"/>
            <Class IRI="/c d"/></EquivalentClasses>
        <AnnotationAssertion><AnnotationProperty abbreviatedIRI="rdfs:label"/><IRI>#Cat</IRI>
            <Literal xml:lang="fr">Chât "x"</Literal></AnnotationAssertion>"""
    cat = f"<{EX}life#Cat>"
    assert facts(write("a.owx", OWL_XML.format(f'xml:base="{EX}life"', axioms))) == {
        f"<{EX}life> <{RDF}type> <{OWL}Ontology>",
        f"{cat} <{RDF}type> <{OWL}Class>",
        f"{cat} <{RDF}type> <{OWL}NamedIndividual>",
        f"{cat} <{RDFS}subClassOf> <{EX}Animal>",
        rf'{cat} <{RDFS}label> "Chât \"x\""@fr',
        f"<urn:x:a> <{OWL}equivalentClass> <http://b/>",
        f"<urn:x:a> <{OWL}equivalentClass> <{EX}life/c%20d>",
    }


INVERSE = '<ObjectInverseOf><ObjectProperty abbreviatedIRI="ex:p"/></ObjectInverseOf>'
BOTH_SYNTAXES = [
    (
        f'<InverseObjectProperties>{INVERSE}<ObjectProperty IRI="{EX}q"/></InverseObjectProperties>',
        "InverseObjectProperties(ObjectInverseOf(ex:p) ex:q)",
        "ex:p owl:equivalentProperty ex:q .",
    ),
    (
        f'<SubClassOf><ObjectHasSelf>{INVERSE}</ObjectHasSelf><Class IRI="{EX}a|b"/></SubClassOf>',
        f"SubClassOf(ObjectHasSelf(ObjectInverseOf(ex:p)) <{EX}a|b>) # a (note",
        "[ a owl:Restriction ; owl:onProperty [ owl:inverseOf ex:p ] ; owl:hasSelf true ] "
        "rdfs:subClassOf ex:a%7Cb .",
    ),
    (
        f'<ClassAssertion><Class IRI="{EX}a/b"/><AnonymousIndividual nodeID="_:x"/></ClassAssertion>',
        "ClassAssertion(ex:a/b _:x)",
        f"[] a <{EX}a/b> .",
    ),
]


@pytest.mark.parametrize(("xml", "functional", "turtle"), BOTH_SYNTAXES)
def test_owl_axioms_map_to_triples(write, xml, functional, turtle):
    def canonical(content):
        dataset = Dataset(open_document(write("a.owl", content)).quads())
        dataset.canonicalize(CanonicalizationAlgorithm.UNSTABLE)
        return set(dataset)

    expected = canonical(f"{HEADER}@prefix ex: <{EX}> . <{EX}o> a owl:Ontology . {turtle}")
    assert canonical(OWL_XML.format(f'ontologyIRI="{EX}o"', xml)) == expected
    assert canonical(f"Prefix(ex:=<{EX}>)\nOntology(<{EX}o>\n{functional}\n)") == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TURTLE + "ex:Dog ex:p no:such .\n", "line 3: .*no:"),
        (TURTLE + "ex:Dog ex:p <open .\nex:Oak ex:p <a:b> .\n", "line 4: an IRI is not closed"),
        (TURTLE[:-9], "line 2"),
        (TURTLE.encode("latin-1"), "line 2: .*UTF-8"),
        (RDF_XML.format("<ex:Cat/>")[:-10], "line 3: malformed XML: the file ends early"),
        (RDF_XML.format("<ex:A/>\n<ex:Cat>text</ex:Cat>"), "line 3"),
        ('<?xml version="1.0" encoding="nope"?><a/>', "unknown encoding 'nope'"),
        ('<?xml version="1.0"?><project/>', "neither RDF/XML nor OWL/XML"),
        (OWL_XML.format("", "\n<SubClassOf/>\n<Declaration/>"), "line 4: cannot read this OWL"),
        (
            OWL_XML.format("", '<Declaration><Class abbreviatedIRI="no:a"/></Declaration>'),
            "line 3: the prefix no:",
        ),
        ('{"@id": "a:s",\n"a:p": }', "line 2: malformed JSON"),
        ('{"things": [{"id": 1}]}', "holds no triples"),
        (f"Prefix(:=<{EX}>)\nOntology(\nSubClassOf(:a))", "line 3: .*expected ClassExpression"),
        (f"# note\nPrefix: : <{EX}>\nOntology: <{EX}>", "Manchester syntax"),
        ("<!DOCTYPE html><html>", "web page"),
    ],
)
def test_a_faulty_file_is_refused_and_changes_nothing(write, content, message):
    path, store = write("a.owl", content), Store()
    with pytest.raises(SourceError, match=rf"a\.owl.*{message}"):
        load_documents([path], store)
    with pytest.raises(SourceError, match=message):
        next(open_document(path).quads())
    assert len(store) == 0


def test_what_is_no_document_is_refused(tmp_path):
    with pytest.raises(SourceError, match=r"gone\.ttl: No such file"):
        open_document(tmp_path / "gone.ttl")
    with pytest.raises(UsageError, match="int is not a source"):
        open_document(3)


def test_imports_are_met_by_the_files_given(write):
    sources = [
        write(
            "a.ttl",
            ontology(
                "a", EX + "b#", EX + "c/2", "d.ttl", "http://purl.obolibrary.org/obo/e.obo", "urn:x:gone"
            ),
        ),
        write("b.ttl", ontology("b", EX + "a")),
        write("c.ttl", ontology("c") + f"<{EX}c> <{OWL}versionIRI> <{EX}c/2> ."),
        write("d.ttl", TURTLE),
        write("e.obo", "format-version: 1.2\nontology: e\n"),
    ]
    [notice] = load_documents(sources, Store()).notices
    assert (notice.code, notice.examples) == ("unresolved-import", ("urn:x:gone",))


def test_imports_are_followed_through_a_catalog(write):
    write(
        "catalog-v001.xml",
        f"""<catalog xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog">
            <group xml:base="parts/"><uri name="{EX}b" uri="b%20file.ttl"/></group>
            <rewriteURI uriStartString="{EX}more/" rewritePrefix="parts/"/>
            <uri name="{EX}lost" uri="lost.ttl"/></catalog>""",
    )
    write("parts/b file.ttl", ontology("b", EX + "more/c.ttl", EX + "a"))
    write("parts/c.ttl", TURTLE)
    loaded = load_documents([write("a.ttl", ontology("a", EX + "b", EX + "lost"))], Store())
    assert [document.path.name for document in loaded.documents] == ["a.ttl", "b file.ttl", "c.ttl"]
    assert [notice.examples for notice in loaded.notices] == [(EX + "lost",)]


def test_no_reader_reaches_the_network(write):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/a"
        write("catalog-v001.xml", f'<catalog><uri name="{url}" uri="{url}.owl"/></catalog>')
        importers = [
            write("a.ttl", ontology("a", url)),
            write("a.owx", OWL_XML.format("", f"<Import>{url}</Import>")),
            write("a.obo", f"format-version: 1.2\nimport: {url}\n"),
        ]
        for path in importers:
            assert load_documents([path], Store()).notices[0].examples == (url,)
        assert facts(write("a.rdf", f'<!DOCTYPE a SYSTEM "{url}">' + RDF_XML.format(""))) == set()
        with pytest.raises(SourceError, match="external, and is never read"):
            facts(write("a.rdf", f'<!DOCTYPE a [<!ENTITY e SYSTEM "{url}">]>' + RDF_XML.format("&e;")))
        for context in (url, {"@import": url}):
            with pytest.raises(SourceError, match="remote @context"):
                facts(write("a.jsonld", json.dumps({"@context": context, "a:p": 1})))
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_rdflib_graphs_and_datasets_are_sources():
    import rdflib

    graph, again = (rdflib.Graph().parse(data=TURTLE) for _ in range(2))
    assert facts(graph) == FACTS
    assert open_document(graph).prefixes["ex"] == EX
    assert open_document(graph).digest() == open_document(again).digest()
    dataset = rdflib.Dataset().parse(data='<a:g> { <a:s> <a:p> "x\\r" } <a:s> <a:p> <a:o> .', format="trig")
    assert facts(dataset) == {'<a:s> <a:p> "x\\r" <a:g>', "<a:s> <a:p> <a:o>"}
    graph.add((rdflib.BNode("not a label"), rdflib.RDF.value, rdflib.URIRef(EX + "a b")))
    [quad] = [quad for quad in open_document(graph).quads() if isinstance(quad.subject, BlankNode)]
    assert quad.object == NamedNode(EX + "a%20b")


def test_owlready2_ontologies_bring_what_they_import():
    import owlready2

    world = owlready2.World()
    upper, life = world.get_ontology(EX + "upper#"), world.get_ontology(EX + "life#")
    life.imported_ontologies.append(upper)
    animal = type("Animal", (owlready2.Thing,), {"namespace": upper})
    type("Cat", (animal,), {"namespace": life}).label = ['a "b"\r\n\\']
    expected = {
        f"<{EX}upper#Animal> <{RDF}type> <{OWL}Class>",
        f"<{EX}life#Cat> <{RDFS}subClassOf> <{EX}upper#Animal>",
        rf'<{EX}life#Cat> <{RDFS}label> "a \"b\"\r\n\\"',
    }
    assert expected <= facts(life)
    assert expected <= facts(world)
    assert load_documents([life], Store()).notices == []


def test_plain_files_need_no_heavy_import(write):
    program = """if True:
        import sys, pathlib, pyoxigraph
        from wosr_kg.files import documents
        from wosr_kg.files.tables import table_rows
        documents.load_documents([pathlib.Path(sys.argv[1])], pyoxigraph.Store())
        list(table_rows.read_rows(pathlib.Path(sys.argv[2]), ["a"]))
        print(*{"rdflib", "owlready2", "chardet", "python_calamine"} & set(sys.modules))"""
    command = [sys.executable, "-c", program, write("a.ttl", TURTLE), write("a.csv", "a\nb\n")]
    assert subprocess.check_output(command).split() == []


def test_real_files_load(data):
    sizes = {"pizza.owl": 2332, "schemaorg.ttl.gz": 17_949, "stw.ttl.gz": 109_659}
    for path in [*data.glob("awkward/*"), *data.glob("ontologies/*"), data / "stw" / "stw.ttl.gz"]:
        store = Store()
        load_documents([path], store)
        if path.name in sizes:
            assert len(store) == sizes.pop(path.name)
        else:
            assert any(quad.object.value == "Fern" for quad in store), path
    assert not sizes
