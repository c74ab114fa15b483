"""Results as frames and in a notebook."""

import io

import pandas
import pytest

import wosr_kg
from tests.support import LIFE, PETS, turtle
from wosr_kg.output.formats import answers_as, results_as


@pytest.fixture
def pets(tmp_path):
    return wosr_kg.open(turtle(tmp_path, LIFE + PETS + ':rex rdfs:label "<b>Rex</b>" .')).index()


def cells(frame):
    return [list(frame), *frame.astype(object).where(frame.notna(), None).to_numpy().tolist()]


def as_read(text):
    return cells(pandas.read_csv(io.StringIO(text), sep="\t"))


@pytest.mark.parametrize("explain", [False, True])
def test_frames_have_the_cells_of_the_tsv(pets, explain):
    for results in (pets.search(["Cat", "Oak"]), pets.search(["Cat^2", "Oak"]), pets.search("Cat", among=[])):
        header, *rows = as_read(results_as("tsv", results, explain=explain))
        assert cells(results.to_pandas(explain=explain)) == [header, *rows]
        frame = results.to_polars(explain=explain)
        assert (frame.columns, frame.rows()) == (header, list(map(tuple, rows)))
    requests = {"a": ["Cat", "Oak"], "typo": ["Zebra"], "b": ["Fern"]}
    header, *rows = as_read("".join(answers_as("tsv", pets.match(requests), explain=explain)))
    with pytest.warns(wosr_kg.NoticeWarning, match="1 of 3 requests failed; the first is 'typo'"):
        assert cells(pets.match(requests).to_pandas(explain=explain)) == [header, *rows]
    del requests["typo"]
    assert pets.match(requests).to_polars(explain=explain).rows() == list(map(tuple, rows))


def test_a_notebook_shows_text_as_text(pets):
    page = pets.search(["Cat^2"], among=["rex", "<i>"])._repr_html_()
    assert "&lt;b&gt;Rex&lt;/b&gt;" in page
    assert "0.50 House cat^2 ~ Dog lub: Animal" in page
    assert "&lt;i&gt;" in page
    assert "No resource matches" in pets.search("Cat", among=[])._repr_html_()
