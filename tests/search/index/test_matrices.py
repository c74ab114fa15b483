"""Pairs, distances and the SPARQL functions, against the oracle."""

from itertools import combinations

import numpy as np
import pandas
import polars
import pyoxigraph
import pytest
import rdflib
from scipy.cluster.hierarchy import fcluster, linkage

import wosr_kg
from tests.oracle import World
from tests.support import EX, LIFE, PETS, turtle
from wosr_kg import NoticeWarning, UsageError

PROLOGUE = f"PREFIX wosr: <https://w3id.org/wosr#> PREFIX : <{EX}> "


@pytest.fixture
def pets(tmp_path):
    return wosr_kg.open(turtle(tmp_path, LIFE + PETS + ":wood dcterms:subject :Oak, :Fern .")).index()


@pytest.mark.parametrize("seed", range(6))
def test_pairs_and_distances(seed, tmp_path):
    world = World(seed)
    oracle, index = world.oracle(), wosr_kg.open(world.write(tmp_path / "world.nt")).index()
    pairs = [tuple(world.random.choices(world.classes, k=2)) for _ in range(30)]
    frames = pandas.DataFrame(pairs), polars.DataFrame(pairs, orient="row")
    for measure in ("lin", "resnik", "jiang-conrath"):
        expected = pytest.approx([oracle.similarity(*pair, measure) for pair in pairs])
        for given in (pairs, iter(pairs), np.array(pairs), *frames):
            assert index.pair_similarities(given, measure=measure).tolist() == expected
    names = [*list(world.annotations)[:8], next(iter(world.annotations))]
    for score in ("semsim", "simgic", "jaccard"):
        both = [
            oracle.score(oracle.vectors[a], oracle.vectors[b], score)
            + oracle.score(oracle.vectors[b], oracle.vectors[a], score)
            for a, b in combinations(names, 2)
        ]
        assert index.distances(names, score=score) == pytest.approx(1 - np.array(both) / 2, abs=1e-8)


def test_scipy_clusters_the_distances(pets):
    clusters = fcluster(linkage(pets.distances(["tom", "wood", "rex"]), "average"), 2, "maxclust")
    assert clusters[0] == clusters[2] != clusters[1]
    for options in ({"score": "likelihood"}, {"measure": "resnik"}):
        with pytest.raises(UsageError, match="no distance"):
            pets.distances(**options)


def test_an_unannotated_resource_has_no_values(pets):
    with pytest.warns(NoticeWarning, match="nobody") as warned:
        matrix = pets.resource_similarities(["tom", "nobody", "rex"])
    assert warned[0].filename == __file__
    np.testing.assert_equal(matrix, [[1, np.nan, 0.5], [np.nan] * 3, [0.5, np.nan, 1]])
    with pytest.warns(NoticeWarning):
        np.testing.assert_equal(pets.distances(["tom", "nobody", "rex"]), [np.nan, 0.5, np.nan])
    with pytest.warns(NoticeWarning):
        assert np.isnan(pets.resource_similarities("nobody")).all()


def test_a_replaced_name_is_noticed_each_time(pets):
    for _ in range(2):
        with pytest.warns(NoticeWarning, match="'dogs'"):
            assert pets.pair_similarities([("Cat", "dogs"), ("Cat", "Cat")]).tolist() == [0.5, 1]


def test_only_pairs_are_taken_for_pairs(pets):
    assert pets.pair_similarities([]).shape == (0,)
    for given in (("Cat", "Dog"), ["ab"], [("Cat", "Dog", "Oak"), ("Cat",)], {"Cat": "Dog"}, [("Cat", None)]):
        with pytest.raises(UsageError):
            pets.pair_similarities(given)


def by_pyoxigraph(index, text):
    solutions = pyoxigraph.Store().query(PROLOGUE + text, custom_functions=index.sparql_functions())
    return [[term and term.value for term in row] for row in solutions]


def by_rdflib(index, text):
    index.register_sparql_functions()
    result = rdflib.Graph().query(PROLOGUE + text)
    return [[str(row[name]) if name in row else None for name in result.vars] for row in result.bindings]


@pytest.mark.parametrize("ask", [by_pyoxigraph, by_rdflib])
def test_sparql_functions(ask, tmp_path):
    world = World(3, concepts=25, resources=300)
    oracle, index = world.oracle(), wosr_kg.open(world.write(tmp_path / "world.nt")).index()
    a, b, c = sorted(set(oracle.same.values()))[:3]
    values = " ".join(f"<{name}>" for name in world.annotations)
    rows = ask(
        index,
        f"""SELECT ?r ?s {{ VALUES ?r {{ {values} }} BIND(wosr:semsim(?r, <{a}>, "{b}^2", <{c}>) AS ?s) }}""",
    )
    expected = {name: oracle.score({a: 1, b: 2, c: 1}, vector) for name, vector in oracle.vectors.items()}
    assert {name: float(score) for name, score in rows} == pytest.approx(expected, abs=1e-8)
    values = " ".join(f"<{iri}>" for iri in world.classes)
    rows = ask(
        index,
        f"SELECT ?c (wosr:lub(?c, <{a}>) AS ?l)(wosr:consim(?c, <{a}>) AS ?s) {{ VALUES ?c {{ {values} }} }}",
    )
    assert {iri: (lub, float(alike)) for iri, lub, alike in rows} == {
        iri: (oracle.lub(iri, a), pytest.approx(oracle.similarity(iri, a))) for iri in world.classes
    }


@pytest.mark.parametrize("ask", [by_pyoxigraph, by_rdflib])
def test_a_bad_argument_leaves_the_variable_unbound(ask, pets):
    for call in (
        "consim(:Cat)",
        "consim(:Cat, :Nope)",
        'consim("Cats", :Dog)',
        "lub(:Cat, BNODE())",
        "lub(:Cat, ?unbound)",
        "lub(:Cat, :Dog, :Oak)",
        "semsim(:tom)",
        "semsim(:nobody, :Cat)",
        "semsim(BNODE(), :Cat)",
        'semsim(:tom, "Cat^0")',
        "semsim(:tom, :Cat, 7)",
    ):
        assert ask(pets, f"SELECT ?n ?v {{ VALUES ?n {{ :x }} BIND(wosr:{call} AS ?v) }}") == [
            [EX + "x", None]
        ]
