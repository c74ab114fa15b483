"""The file of --among, as SPARQL consoles and spreadsheets export it."""

import os
from pathlib import Path

import openpyxl
import pyoxigraph
import pytest

from tests.support import wosr, written
from wosr_kg import SourceError
from wosr_kg.api.resource_list import read_resources
from wosr_kg.settings import Settings

PARIS = "http://example.org/Paris,_Texas"
IRIS = {PARIS, "http://example.org/a;b"}


def read(path, **column):
    return {name.strip("<>") for name in read_resources(Path(path), Settings.of(column=column))}


def exported(tmp_path, variables, ending):
    values = " ".join(f"(<{iri}> <{iri}> 5)" for iri in IRIS)
    query = f"SELECT {variables} {{ VALUES (?resource ?item ?price) {{ {values} }} }}"
    syntax = pyoxigraph.QueryResultsFormat.from_extension(ending)
    text = pyoxigraph.Store().query(query).serialize(format=syntax).decode()
    if ending == "csv" and "?price" in variables:  # Oxigraph leaves out the quotes that CSV needs
        text = text.replace(PARIS, f'"{PARIS}"')
    return written(tmp_path, text, f"results.{ending}")


@pytest.mark.parametrize("ending", ["srj", "srx", "csv", "tsv"])
def test_results_of_a_query(tmp_path, ending):
    assert read(exported(tmp_path, "?resource", ending)) == IRIS
    assert read(exported(tmp_path, "?price ?resource", ending)) == IRIS
    assert read(exported(tmp_path, "?price ?resource", ending), resource="SKU") == IRIS
    assert read(exported(tmp_path, "?item", ending)) == IRIS | ({"item"} if ending == "csv" else set())
    assert read(exported(tmp_path, "?price ?item", ending), resource="item") == IRIS
    with pytest.raises(SourceError, match=r"no column called 'resource'; found '\??price', '\??item'"):
        read(exported(tmp_path, "?price ?item", ending))


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("", set()),
        ("\n".join(sorted(IRIS)), IRIS),
        ("Smith, John\nJones, Ann\n", {"Smith, John", "Jones, Ann"}),
        ('a;;\n;;\n"b ""c""";;\n', {"a", 'b "c"'}),
        ("In stock\n\nResource\n# none today\n#12\n", {"#12"}),
        ("In stock\n\nResource;Price\na;4,50\n", {"a"}),
    ],
)
def test_lists_and_tables_from_a_file_or_a_pipe(tmp_path, text, names):
    assert read(written(tmp_path, text, "among.txt")) == names
    reading, writing = os.pipe()
    with os.fdopen(reading), os.fdopen(writing, "w") as pipe:
        pipe.write(text)
        pipe.close()
        assert read(f"/dev/fd/{reading}") == names


@pytest.mark.parametrize("rows", [[["a"], ["b"]], [["Price", "Resource"], [1, "a"], [2, "b"]]])
def test_workbooks(tmp_path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "among.xlsx")
    assert read(tmp_path / "among.xlsx") == {"a", "b"}


@pytest.mark.parametrize("text", ['{"resources": ["a"]}', '{"head": {}, "boolean": true}', "<?xml?><a/>"])
def test_other_json_and_xml_are_refused(tmp_path, text):
    with pytest.raises(SourceError, match="query"):
        read(written(tmp_path, text, "among.json"))


def test_the_list_is_not_overwritten_by_the_answers(tmp_path):
    among = written(tmp_path, "R2\n", "among.csv")
    done = wosr("match", "-s", "example:clothing", "--all", "--among", among, "-o", among, status=2)
    assert "write to another file" in done.stderr
    assert Path(among).read_text() == "R2\n"
