"""Suggestions for a text that is still being typed."""

import random

import pytest

import wosr_kg
from tests.support import turtle
from wosr_kg.names.words import words_of

LABELS = ["Heart", "Heartburn", "Small heart", "Heart murmur", "Café au lait spot", "Head", "心臓"]


def suggested(lookup, text, limit=10):
    return [lookup.lexicon.labels[guess.concept] for guess in lookup.suggest(text, limit)]


@pytest.fixture(scope="module")
def names(tmp_path_factory):
    concepts = "".join(f':H_1{n} a owl:Class ; rdfs:label "{label}" .\n' for n, label in enumerate(LABELS))
    old = ':Old owl:deprecated true ; a owl:Class ; rdfs:label "Heart trouble" .'
    more = ':H_15 skos:altLabel "Caput" ; skos:notation "617.51" .'
    return wosr_kg.open(turtle(tmp_path_factory.mktemp("names"), concepts + old + more)).names


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("HEAR", ["Heart", "Heartburn", "Heart murmur", "Small heart"]),
        ("heart", ["Heart", "Heart murmur", "Small heart", "Heartburn"]),
        ("mur hea", ["Heart murmur"]),
        ("cafe-au", ["Café au lait spot"]),
        ("capu", ["Head"]),
        ("heart murmer", ["Heart murmur"]),
        ("617.", ["Head"]),
        ("h:1", LABELS),
        ("心", ["心臓"]),
        ("trouble", []),
        ("", []),
        ("?!", []),
        ("\ud800", []),
    ],
    ids=ascii,
)
def test_suggestions(names, text, expected):
    assert suggested(names, text, len(expected) or 10) == expected


def test_a_name_that_stands_for_a_concept_comes_first(names):
    assert suggested(names, "http://example.org/H_11")[0] == "Heartburn"


def test_it_finds_what_a_scan_does(data):
    lookup = wosr_kg.open(data / "ontologies/pizza.owl").names
    lexicon = lookup.lexicon
    concepts = lexicon.member_concept[lexicon.name_member]
    names = [(words_of(lexicon.names[entry]), concepts[entry]) for entry in lexicon.worded().tolist()]
    for words, _ in random.Random(1).sample(names, 60):
        start = words[0][:2]
        scanned = {concept for own, concept in names if any(word.startswith(start) for word in own)}
        assert {found.concept for found in lookup.suggest(start, len(scanned))} == scanned


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("cleft plate", "Cleft palate"),
        ("hearing lose", "Hearing impairment"),
        ("muscle week", "Muscle weakness"),
        ("small hed", "Microcephaly"),
        ("siezur", "Seizure"),
        ("eharing loss", "Hearing impairment"),
        ("blind", "Blindness"),
    ],
)
def test_slips_on_a_real_ontology(hpo, text, first):
    assert suggested(hpo.names, text)[0] == hpo.lookup(text)[0].label == first


def test_a_word_comes_before_the_start_of_a_longer_one(hpo):
    assert all("heart" in label.lower() for label in suggested(hpo.names, "heart", 5))


def test_umlauts_may_be_spelt_out(data):
    stw = wosr_kg.open(data / "stw/stw.ttl.gz", language="de")
    assert suggested(stw.names, "Loehne")[0] == stw.lookup("Loehne")[0].label == "Lohn"
