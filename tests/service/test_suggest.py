import random

import pytest

import wosr_kg
from wosr_kg.names.suggest import Suggester, words_of

LABELS = ["Heart", "Heartburn", "Small heart", "Heart murmur", "Café au lait spot", "Head", "心臓"]


@pytest.fixture(scope="module")
def suggest(tmp_path_factory, taxonomy):
    source = tmp_path_factory.mktemp("suggest") / "names.ttl"
    concepts = "".join(f':H_{n} a owl:Class ; rdfs:label "{label}" .\n' for n, label in enumerate(LABELS))
    old = ':Old owl:deprecated true ; a owl:Class ; rdfs:label "Heart trouble" .'
    source.write_text(
        f'{taxonomy}{concepts}{old} :H_5 skos:altLabel "Caput" . :r wosr:annotatedWith :Cat .', "utf-8"
    )
    index = wosr_kg.open(source).index()
    lexicon = index.snapshot.lexicon
    suggester = Suggester(lexicon, index.prefixes)
    return lambda text, limit=10: [lexicon.labels[one.concept] for one in suggester.suggest(text, limit)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("HEAR", ["Heart", "Heartburn", "Heart murmur", "Small heart"]),
        ("mur hea", ["Heart murmur"]),
        ("cafe-au", ["Café au lait spot"]),
        ("capu", ["Head"]),
        ("heart murmer", ["Heart murmur"]),
        ("http://example.org/H_1", ["Heartburn"]),
        ("心", ["心臓"]),
        ("trouble", []),
        ("", []),
        ("?!", []),
        ("\ud800", []),
    ],
    ids=ascii,
)
def test_suggestions(suggest, text, expected):
    assert suggest(text) == expected


def test_labels_come_before_codes(suggest):
    assert suggest("h", 3) == ["Head", "Heart", "Heartburn"]


def test_it_finds_what_a_scan_does(data):
    index = wosr_kg.open(data / "ontologies/pizza.owl", via="rdf:type").index()
    lexicon = index.snapshot.lexicon
    suggester, concepts = Suggester(lexicon, index.prefixes), lexicon.member_concept[lexicon.name_member]
    names = [(words_of(name), concept) for name, concept in zip(lexicon.names, concepts, strict=True)]
    names = [(words, concept) for words, concept in names if concept != index.snapshot.hierarchy.top]
    for words, _ in random.Random(1).sample(names, 100):
        start = words[0][:2]
        scanned = {concept for own, concept in names if any(word.startswith(start) for word in own)}
        assert {found.concept for found in suggester.suggest(start, 1000)} == scanned
