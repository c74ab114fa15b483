"""GAF, phenotype.hpoa, frames and mappings as annotations, and `--rows`."""

import gzip
import math
import random

import numpy as np
import pandas as pd
import polars as pl
import pytest

import wosr_kg
from tests.support import LIFE, codes, search_both, short, turtle
from wosr_kg.annotations.table import read_annotations
from wosr_kg.errors import SourceError, UsageError
from wosr_kg.settings import Settings
from wosr_kg.store.prefixes import Prefixes
from wosr_kg.vocabulary import OBO

OBO_TEXT = "[Term]\nid: GO:1\n" + "".join(f"[Term]\nid: GO:{n}\nis_a: GO:1\n" for n in (2, 3, 4))
HPOA_HEADER = (
    "database_id disease_name qualifier hpo_id reference evidence onset frequency sex modifier aspect"
)


def gaf_row(gene, term, qualifier="enables", evidence="IDA", taxon="taxon:9606"):
    cells = [
        "DB",
        gene.lower(),
        gene,
        qualifier,
        term,
        "PMID:1",
        evidence,
        "",
        "F",
        '5" end',
        "",
        "gene",
        taxon,
    ]
    return "\t".join([*cells, "20240101", "Me", "", ""]) + "\n"


GAF = "!gaf-version: 2.2\n!\tnote\n" + "".join(
    [
        gaf_row("A", "GO:2"),
        gaf_row("A", "GO:2", "NOT|enables"),
        gaf_row("B", "GO:2", "NOT|enables"),
        gaf_row("B", "GO:3", evidence="IEA", taxon="taxon:10090|taxon:9606"),
        gaf_row("C", "GO:4", evidence="ISS"),
    ]
)


def hpoa(*rows, header=HPOA_HEADER):
    lines = [
        f"OMIM:1\tOne\t{qualifier}\t{term}\tPMID:1\tPCS\t\t{share}\t\t\t{aspect}\n"
        for qualifier, term, share, aspect in rows
    ]
    return '#description: "HPO, annotated"\n' + header.replace(" ", "\t") + "\n" + "".join(lines)


def read(source, **settings):
    """Each row as its resource, concept and frequency."""
    table = read_annotations(source, Prefixes({}), Settings.of(**settings))
    pairs = table.pairs
    shares = [math.nan] * len(pairs.concept) if pairs.frequency is None else pairs.frequency.tolist()
    names = [table.written.get(iri, iri) for iri in pairs.resources]
    return [
        (names[resource], pairs.concepts[concept], None if math.isnan(share) else round(share, 4))
        for resource, concept, share in zip(pairs.resource, pairs.concept, shares, strict=True)
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.gaf", GAF),
        ("gene_association.mgi", GAF.replace("\t\t\n", "\r\n")),
        ("a.tsv", GAF.partition("note\n")[2] + "\n!the end"),
    ],
)
def test_a_gaf_gives_curies_symbols_and_no_negated_rows(write, tmp_path, name, content):
    files = write("go.obo", OBO_TEXT), write(name, content)
    found = search_both(wosr_kg.open(*files), require="GO:2", like="C")
    assert [(hit.resource, hit.label) for hit in wosr_kg.open(*files).search("GO:2")] == [("DB:a", "A")]
    assert 2 in codes(found).values()
    wosr_kg.load(tmp_path / "store", *files)
    assert short(wosr_kg.open(tmp_path / "store").search("GO:2")) == [("DB:a", 1)]


@pytest.mark.parametrize(
    ("rows", "kept"),
    [
        (["evidence!=IEA"], "aabc"),
        (["Evidence = iea|iss"], "bc"),
        (["taxon=9606", "qualifier!=NOT"], "ac"),
        (["taxon=taxon:10090", "aspect=F"], "b"),
    ],
)
def test_rows_of_a_gaf_are_chosen_by_any_column(write, rows, kept):
    assert "".join(row[0][-1] for row in read(write("a.gaf", GAF), rows=rows)) == kept


def test_rows_of_a_table_are_chosen_by_its_titles(write):
    path = write("a.csv", "resource,concept,Found_By,qualifier\na,X,me,\nb,Y,,\nc,Z,me|you,not\n")
    assert read(path, rows="found by=me") == [("a", "X", None), ("c", "Z", 0)]
    assert read(path, rows="found_by=") == [("b", "Y", None)]


@pytest.mark.parametrize(
    ("rows", "error", "message"),
    [
        ("evidence", UsageError, "COLUMN=A"),
        ("date>=2020", UsageError, "COLUMN=A"),
        ("evidense=IEA", SourceError, "no column 'evidense'; it has .*evidence"),
        ("aspect=process", SourceError, "keeps no row of .*aspect holds 'F'"),
    ],
)
def test_a_mistaken_choice_of_rows_is_refused(write, rows, error, message):
    with pytest.raises(error, match=message):
        read(write("a.gaf", GAF), rows=rows)


def test_an_index_records_its_rows_and_tells_of_a_value_that_none_has(write, tmp_path):
    index = wosr_kg.open(write("go.obo", OBO_TEXT), write("a.gaf", GAF), rows="evidence!=IEA|ISX").index()
    assert [notice.examples for notice in index.notices if notice.code == "unmatched-rows"] == [
        ("evidence=isx",)
    ]
    index.save(tmp_path / "a.wosr")
    assert list(wosr_kg.open(tmp_path / "a.wosr", rows="Evidence!=ISX|IEA").resources) == ["DB:a", "DB:c"]
    with pytest.raises(UsageError, match="another --rows"):
        wosr_kg.open(tmp_path / "a.wosr", rows="evidence=IEA")


@pytest.mark.parametrize(
    ("shares", "pooled"),
    [
        (["12.5%"], 0.125),
        (["HP:0040281"], 0.9),
        (["HP:0040285"], 0),
        (["0/6", "3/4"], 0.3),
        (["0/6", "0/4"], 0),
        (["0/6", ""], None),
        (["1/2", ""], 0.5),
        (["1/4", "1/4", "75%"], 0.5),
    ],
)
def test_the_frequencies_of_hpoa_are_pooled(write, shares, pooled):
    path = write("phenotype.hpoa", hpoa(*(("", "HP:1", share, "P") for share in shares)))
    assert set(read(path)) == {("OMIM:1", "HP:1", pooled)}


@pytest.mark.parametrize(
    "header", [HPOA_HEADER, "#" + HPOA_HEADER.replace("e_id", "eID").replace("_name", "Name")]
)
def test_hpoa_gives_phenotypes_unless_other_rows_are_asked_for(write, header):
    rows = ("", "HP:1", "1/2", "P"), ("NOT", "HP:1", "", "P"), ("", "HP:6", "", "I")
    path = write("annotations.txt", hpoa(*rows, header=header))
    assert read(path, rows="database=OMIM") == [("OMIM:1", "HP:1", 0.5), ("OMIM:1", "HP:1", 0)]
    assert read(path, rows="aspect!=P") == [("OMIM:1", "HP:6", None)]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.gaf", GAF + "DB\tc\tC\n", "line 8: a row of a GAF has 17 cells"),
        ("a.gaf", GAF + gaf_row("D", ""), "line 8: the concept is missing"),
        ("a.hpoa", hpoa(("", "HP:1", "3/2", "P")), "line 3: the frequency '3/2'"),
        (
            "a.hpoa",
            hpoa(("", "HP:1", "1/2", "P"), ("", "HP:1", "often", "P")),
            "line 4: the frequency 'often'",
        ),
        ("a.hpoa", hpoa(("", "HP:1", "", "P")) + "OMIM:2\tTwo\t\tHP:00", "line 4: the aspect is missing"),
    ],
)
def test_a_malformed_file_is_refused_with_its_line(write, name, content, message):
    with pytest.raises(SourceError, match=f"{name}, {message}"):
        read(write(name, content))


COLUMNS = {
    "Resource": [1, 2, None],
    "concept": [["Cat", "Dog"], ["Oak"], None],
    "frequency": [0.5, None, None],
}


@pytest.mark.parametrize(
    "source",
    [
        pd.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS).convert_dtypes().set_index("Resource"),
        pl.DataFrame(COLUMNS),
        pl.LazyFrame(COLUMNS),
        pd.DataFrame(
            {
                "resource": ["1", " 2"],
                "concept": ["Cat|Dog", np.array(["Oak"])],
                "frequency": ["1/2", ""],
                0: 0,
            }
        ),
        {1: {"Cat": 0.5, "Dog": "50%"}, np.int64(2): {"Oak"}},
    ],
    ids=["pandas", "indexed", "polars", "lazy", "texts", "mapping"],
)
def test_frames_and_mappings_are_read_as_tables_are(tmp_path, source):
    assert read(source) == [("1", "Cat", 0.5), ("1", "Dog", 0.5), ("2", "Oak", None)]
    assert short(search_both(wosr_kg.open(turtle(tmp_path, LIFE), source), "Fern")) == [("2", 0.5)]
    wosr_kg.load(tmp_path / "store", tmp_path / "graph.ttl", source)
    assert short(wosr_kg.open(tmp_path / "store").search("Fern")) == [("2", 0.5)]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (pd.DataFrame({"sku": ["a"], "concept": ["Cat"]}), "no column called 'resource'; found 'sku'"),
        (pd.DataFrame([["a", "b", "c"]], columns=["resource", "concept", "concept"]), "two columns"),
        (
            pl.DataFrame({"resource": ["a", None], "concept": ["Cat", "Dog"]}),
            "row 2: the resource is missing",
        ),
        (pd.DataFrame({"resource": ["a"], "concept": [{"Cat": 1}]}), "column 'concept' holds a dict"),
        ({"a": object()}, "the mapping holds a"),
        ({"a": {"Cat": 2}}, "the frequency '2'"),
        ({("a", "b"): "Cat"}, "the mapping holds a tuple"),
    ],
)
def test_an_object_of_another_shape_is_refused(source, message):
    with pytest.raises(SourceError, match=message):
        read(source)


def test_the_published_hpoa_holds_what_the_table_made_from_it_does(data):
    published = {
        (disease[5:], term, share == 0) for disease, term, share in read(data / "hpo" / "phenotype.hpoa.gz")
    }
    table = {
        (disease[-6:], term, share == 0) for disease, term, share in read(data / "hpo" / "annotations.tsv.gz")
    }
    assert published == table


def test_information_content_lin_and_resnik_equal_those_of_goatools(data, write):
    """On the cellular components, where a sample of the genes keeps the peer quick. It leaves out ND."""
    from goatools import semantic
    from goatools.anno.gaf_reader import GafReader
    from goatools.obo_parser import GODag

    stanzas = gzip.decompress((data / "go" / "go.obo.gz").read_bytes()).decode().split("\n\n")
    obo = write(
        "go.obo", "\n\n".join([stanzas[0], *(s for s in stanzas if "namespace: cellular_component" in s), ""])
    )
    lines = (
        gzip.decompress((data / "go" / "goa_human.gaf.gz").read_bytes()).decode().splitlines(keepends=True)
    )
    gaf = write(
        "a.gaf",
        "".join(
            line
            for line in lines
            if line[0] == "!" or ("\tC\t" in line and line[14:16] in ("11", "37", "52", "68", "94"))
        ),
    )
    dag = GODag(str(obo), prt=None)
    counts = semantic.TermCounts(dag, GafReader(str(gaf), prt=None).get_id2gos("CC", prt=None))
    index = wosr_kg.open(
        obo, gaf, root="cellular_component", weights="annotation-frequency", rows="evidence!=ND"
    ).index()
    terms = random.Random(0).sample(sorted(counts.goids - {"GO:0005575"}), 60)
    resnik, lin = (index.concept_similarities(terms, measure=name) for name in ("resnik", "lin"))
    assert index.lub(terms[0], terms[0]).lub == OBO + terms[0].replace(":", "_")
    assert resnik.diagonal() == pytest.approx(
        [semantic.get_info_content(term, counts) for term in terms], abs=1e-6
    )
    for ours, theirs in ((resnik, semantic.resnik_sim), (lin, semantic.lin_sim)):
        expected = [[theirs(a, b, dag, counts) for b in terms] for a in terms]
        assert ours == pytest.approx(np.array(expected), abs=1e-6)
