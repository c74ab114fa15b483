"""Ranking the concepts that a name may mean, and replacing a name without asking."""

import csv
import random

import numpy as np
import pytest

import wosr_kg
from benchmarks.names import judged
from benchmarks.vocabularies import Vocabulary, exercises
from tests.support import EX, ROOT, codes, search_both, turtle, wosr, wosr_json
from wosr_kg import LimitError, UnknownConceptError, UsageError
from wosr_kg.names.label_to_concept import concept_named
from wosr_kg.names.lookup import SURE

GEAR = {
    "en": "Tents|Knife|Mouse|Sleeping bag|Markets|Colour chart|Organization|Cactus|"
    "Type 1 rope|C++|Toxic paint",
    "de": "Lohn|Zelte|Häuser|Medizin",
    "fr": "Cheval|Chaussure",
    "ru": "Палатка",
}


@pytest.fixture(scope="module")
def gear(tmp_path_factory):
    labels = [(label, language) for language, own in GEAR.items() for label in own.split("|")]
    triples = "".join(
        f':c{n} a skos:Concept ; skos:prefLabel "{label}"@{language} . :r{n} dcterms:subject :c{n} .\n'
        for n, (label, language) in enumerate(labels)
    )
    return wosr_kg.open(turtle(tmp_path_factory.mktemp("gear"), triples))


@pytest.mark.parametrize(
    ("typed", "label"),
    [
        ("tent", "Tents"),
        ("knives", "Knife"),
        ("mice", "Mouse"),
        ("Sleeping-Bags", "Sleeping bag"),
        ("cacti", "Cactus"),
        ("color charts", "Colour chart"),
        ("Löhne", "Lohn"),
        ("Loehne", "Lohn"),
        ("Zelt", "Zelte"),
        ("Haus", "Häuser"),
        ("chevaux", "Cheval"),
        ("палатки", "Палатка"),
    ],
)
def test_an_inflection_is_taken_with_a_notice(gear, typed, label):
    results = search_both(gear, typed)
    assert results == gear.search(label)
    assert codes(results) == {"substituted": 1}
    assert f"{typed!r} is not in the ontology, so {label!r} was taken" in str(results.notices[0])
    assert gear.lookup(typed)[0].score >= SURE


@pytest.mark.parametrize(
    ("typed", "nearest"),
    [
        ("marketing", "Markets"),
        ("organ", "Organization"),
        ("tnets", "Tents"),
        ("type 2 rope", "Type 1 rope"),
        ("c#", "C"),
        ("non-toxic paint", "Toxic paint"),
        ("Mediziner", "Medizin"),
        ("bag", "Sleeping bag"),
        (EX + "tent", "Tents"),
    ],
)
def test_anything_less_sure_is_refused_with_the_nearest(gear, typed, nearest):
    for opened in (gear, gear.index()):
        with pytest.raises(UnknownConceptError, match=f"nearest: {nearest}") as refusal:
            opened.search(typed)
        assert refusal.value.suggestions[0] == opened.lookup(typed)[0].label


def test_a_name_that_two_concepts_share_splits_its_chance(tmp_path):
    triples = ':a a owl:Class ; rdfs:label "Banks" . :b a owl:Class ; rdfs:label "Banks" .'
    graph = wosr_kg.open(turtle(tmp_path, triples))
    assert [(each.rank, each.concept, each.score) for each in graph.lookup("banks")] == [
        (1, EX + "a", 0.5),
        (2, EX + "b", 0.5),
    ]
    with pytest.raises(UnknownConceptError):
        graph.lub("bank", "bank")


def test_a_corpus_passes_the_same_gate(gear):
    def related(chance):
        return lambda name: [(EX + "c0", chance, f"“{name}s and other tents”"), (EX + "gone", 1, "")]

    assert [each.label for each in gear.lookup("yurt", top=1, related=related(0.6))] == ["Tents"]
    with pytest.raises(UnknownConceptError, match="nearest: Tents"):
        concept_named("yurt", gear.names, related=related(0.94))
    with pytest.raises(UnknownConceptError):
        concept_named("moose", gear.names, related=lambda name: [])
    concept, (notice,) = concept_named("yurt", gear.names, related=related(0.96))
    assert (gear.names.lexicon.labels[concept], notice.code) == ("Tents", "substituted")
    assert "yurts and other tents" in notice.message


def test_a_look_up_follows_its_sources(tmp_path):
    graph = wosr_kg.open(turtle(tmp_path, ":Tent a owl:Class ."))
    assert graph.lookup("tents")[0].label == graph.mentions("two tents")[0].label == "Tent"
    turtle(tmp_path, ':Tent a owl:Class ; rdfs:label "Yurt" .')
    assert graph.lookup("yurts")[0].label == graph.mentions("two yurts")[0].label == "Yurt"


def test_an_index_of_the_first_release_looks_up():
    index = wosr_kg.open(ROOT / "tests/stored/index-1.wosr")
    assert index.lookup("house cats")[0].label == index.mentions("two house cats")[0].label == "House cat"


@pytest.mark.parametrize("name", ["", " ", "?!", "\udcff", "a\0b", "x" * 4000, "a b " * 1000, "心"], ids=len)
def test_any_name_gives_chances(gear, name):
    assert 0 <= sum(each.score for each in gear.lookup(name)) <= 1.001


def test_what_is_refused(gear):
    for top, error in ((0, UsageError), (1.5, UsageError), (1001, LimitError)):
        with pytest.raises(error):
            gear.lookup("tent", top=top)
    with pytest.raises(LimitError, match="4,000"):
        gear.lookup("x" * 4001)


def test_scores_are_chances_on_names_that_training_never_saw(data):
    whole = Vocabulary.read(data / "stw/stw.ttl.gz").speaking("en")
    vocabulary, cases = exercises(whole, 600, random.Random(2), held_out=True)
    right, scores, replaced = judged(vocabulary.lookup(), cases)
    assert right[:600].mean() >= 0.37
    for low, high in ((0, 0.2), (0.2, 0.6), (0.6, 1)):
        band = (low < scores) & (scores <= high)
        assert right[band].mean() == pytest.approx(scores[band].mean(), abs=0.08)
    assert np.count_nonzero(replaced) > 30
    assert right[replaced].mean() >= SURE


def test_the_commands():
    found = wosr_json("lookup", "-s", "example:clothing", "coton", "jackets", "--top", 1)["results"]
    assert [list(row) for row in found] == [["name", "rank", "concept", "label", "score"]] * 2
    assert [(row["name"], row["label"]) for row in found] == [("coton", "Cotton"), ("jackets", "Jacket")]
    table = wosr("lookup", "-s", ROOT / "ontology/clothing.owl", "=wool", "--format", "csv").stdout
    assert next(csv.DictReader(table.splitlines()))["name"] == "'=wool"
    done = wosr("search", "-s", "example:clothing", "--text", "cotton jackets, not wool", "--top", 1)
    assert "R2" in done.stdout
    assert "understood 'cotton' as Cotton; 'jackets' as Jacket; 'wool' as not Wool" in done.stderr
