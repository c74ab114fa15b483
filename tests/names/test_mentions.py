"""Concepts in running text, and requests that are made from them."""

import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wosr_kg
from benchmarks.names import abstracts, agreement
from tests.support import EX, turtle, written
from wosr_kg import LimitError, Request, UnknownConceptError, UsageError


def read(opened, text):
    found = opened.mentions(text)
    assert all(text[each.start : each.end] == each.text and 0 < each.score <= 1 for each in found)
    return ", ".join("-" * each.negated + each.label for each in found if not each.nested)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She has SEIZURES and a cleft\npalate.", "Seizure, Cleft palate"),
        ("loss of hearing; her hands are small", "Hearing impairment, Small hand"),
        ("Tumours, naevi and café-au-lait spots", "Tumor, Nevus, Café au lait spot"),
        ("İİ 😀 cafe\u0301 au lait spots, fever", "Café au lait spot, Fever"),
        ("siezures", "Seizure"),
        ("He is blind.", "Blindness"),
        ("a blind trial of retinal marketing", ""),
        ("ASD", "Atrial septal defect"),
        ("asd", ""),
        ("autism spectrum disorder (ASD); ASD is common", ""),
        ("vitamin A deficiency", "Vitamin A deficiency"),
        ("a vitamin deficiency", "Vitamin deficiency"),
        ("kidney stones", "Renal stone"),  # as the synonyms of other concepts say it
        ("It was small. Hands were not.", ""),
        ("small hands and feet", "Small foot, Small hand"),
        ("cleft lip/palate", "Cleft palate, Cleft lip"),
        ("hand and foot pain", "Hand pain, Foot pain"),
        ("hand, foot or neck pain", "Hand pain, Foot pain, Neck pain"),
        ("short stature and neck pain", "Short stature, Neck pain"),
        ("small hands and large feet", "Small hand"),
        ("no hearing loss", "-Hearing impairment"),
        ("seizures but no hearing loss", "Seizure, -Hearing impairment"),
        ("no hearing loss but seizures", "-Hearing impairment, Seizure"),
        ("No fever. Seizures.", "-Fever, Seizure"),
        ("no fever, seizures or hearing loss", "-Fever, -Seizure, -Hearing impairment"),
        ("seizures, no fever, and short stature", "Seizure, -Fever, Short stature"),
        ("He denies fever, seizures and neck pain", "-Fever, -Seizure, -Neck pain"),
        ("without small hands and feet", "-Small foot, -Small hand"),
        ("neither fever nor seizures", "-Fever, -Seizure"),
        ("She doesn't have any seizures", "-Seizure"),
        ("no evidence or family history of seizures", "-Seizure"),
        ("has no fever and has seizures", "-Fever, Seizure"),
        ("a boy without fever who has seizures", "-Fever, Seizure"),
        ("no fever, with seizures or neck pain", "-Fever, Seizure, Neck pain"),
        ("not only fever but also seizures", "Fever, Seizure"),
        ("no speech and seizures", "Absent speech, Seizure"),
        ("absence of fever", "-Fever"),
        ("negative for fever", "-Fever"),
        ("Fever and seizures were not observed and neck pain was.", "-Fever, -Seizure, Neck pain"),
        ("Seizures were not controlled.", "Seizure"),
        ("Hearing loss was ruled out; seizure-free; fever: none", "-Hearing impairment, -Seizure, -Fever"),
        ("fever: no\nseizures: yes", "-Fever, Seizure"),
        ("CleftPalate", "Cleft palate"),
        ("x" * 40_000 + " fever", "Fever"),
        ("T cells and fever", "Fever"),
        ("no improvement in seizures", "Seizure"),
        ("fever rather than seizures", "Fever, -Seizure"),
        ("The market is free, and rather small hands work in it", "Market, Small hand"),
        ("non-febrile seizures", "Seizure"),
        ("cleft lip with or without cleft palate", "Cleft lip, Cleft palate"),
        ("the presence or absence of fever", "Fever"),
        ("", ""),
    ],
    ids=lambda text: text[:40],
)
def test_what_a_text_mentions(findings, text, expected):
    assert read(findings, text) == expected


@pytest.mark.parametrize(
    ("names", "text", "expected"),
    [
        ("Hypoplasia of the cochlea", "a hypoplastic cochlea", "Hypoplasia of the cochlea"),
        ("Vertebra fracture", "vertebral fractures", "Vertebra fracture"),
        ("Ventricular septum", "the septum of the ventricle", "Ventricular septum"),
        ("Limb pain|Limbic pain", "limb pains", "Limb pain"),
        ("Capita tax|Capital tax", "a tax on capital", "Capital tax"),
        ("Microcephaly|Macrocephalus", "microcephalus", "Microcephaly"),
        ("Macrocephalus", "microcephalus", ""),
        ("Cellulitis|Retina", "cellular and retinal", ""),
        ("Type A1 brachydactyly", "brachydactyly type A-1", "Type A1 brachydactyly"),
        ("Brachycephaly", "microbrachycephaly", "Brachycephaly"),
        ("Papilledema", "pseudopapilledema", ""),
        ("Keratocyst of the jaw|Bone cyst", "jaw cysts", "Keratocyst of the jaw"),
        ("Conspicuously happy disposition", "a happy disposition", "Conspicuously happy disposition"),
        ("Abnormally short neck|Abnormal middle ear", "the middle ear", ""),
        ("Stereotyped|Vomiting", "stereotyped movements and vomiting daily", "Vomiting"),
        ("Embryonic tumor", "embryonic growth and for tumors", ""),
        ("Pain in the foot", "pain in the hand and in the foot", "Pain in the foot"),
        ("Posterior cortical cataract", "posterior polar cataract and cortical cataract", ""),
        ("Absent speech", "absence of speech", "Absent speech"),
        ("Absence seizure|Seizure", "absence seizures", "Absence seizure"),
        ("Absence seizure|Seizure", "absence of seizures; seizures were absent", "-Seizure, -Seizure"),
    ],
)
def test_words_that_are_made_from_others(tmp_path, names, text, expected):
    triples = (f':c{n} a owl:Class ; rdfs:label "{name}" .' for n, name in enumerate(names.split("|")))
    assert read(wosr_kg.open(turtle(tmp_path, "".join(triples))), text) == expected


@pytest.mark.parametrize(
    ("language", "fever", "cough", "text"),
    [
        ("sv", "feber", "hosta", "ingen feber men hosta"),
        ("nb", "feber", "hoste", "uten feber, men hoste"),
        ("pl", "gorączka", "kaszel", "nie gorączka, ale kaszel"),
        ("ru", "лихорадка", "кашель", "лихорадки нет, но кашель"),
        ("el", "πυρετός", "βήχας", "όχι πυρετός αλλά βήχας"),
        ("tr", "ateş", "öksürük", "ateş yok ama öksürük var"),
        ("zh", "发热", "咳嗽", "没有发热，但有咳嗽"),
    ],
)
def test_negation_in_more_languages(tmp_path, language, fever, cough, text):
    triples = "".join(
        f':c{n} a owl:Class ; rdfs:label "{name}"@{language} .' for n, name in enumerate((fever, cough))
    )
    assert read(wosr_kg.open(turtle(tmp_path, triples)), text) == f"-{fever}, {cough}"


def test_a_more_general_concept_within_a_mention_is_marked_and_never_denied(findings):
    found = findings.mentions("sensorineural hearing loss")
    assert [(each.text, each.nested) for each in found] == [
        ("sensorineural hearing loss", False),
        ("hearing loss", True),
    ]
    assert findings.search(text="sensorineural hearing loss").request == [found[0].concept]
    assert [each.concept for each in findings.mentions("no sensorineural hearing loss")] == [found[0].concept]


def test_a_descriptor_comes_before_a_heading_of_the_same_name(tmp_path):
    triples = ':h a skos:Concept ; rdfs:label "Trade liberalization" ; skos:prefLabel "V.1" .'
    triples += ':d skos:broader :h ; skos:prefLabel "Trade liberalization" .'
    (found,) = wosr_kg.open(turtle(tmp_path, triples)).mentions("on trade liberalisation")
    assert (found.concept, found.score) == (EX + "d", 0.9)


def test_each_language_has_its_own_names_and_negation(tmp_path):
    names = {
        "Wage": ("Lohn", "工资"),
        "Tax": ("Steuer", "税收"),
        "Gift": ("Geschenk", "上海"),
        "Poison": ("Gift", "毒"),
        "Inflation": ("Inflation", "通胀"),
    }
    triples = "".join(
        f':{en} a skos:Concept ; skos:prefLabel "{en}"@en, "{de}"@de, "{zh}"@zh .\n'
        for en, (de, zh) in names.items()
    )
    graph = wosr_kg.open(turtle(tmp_path, triples + ":r wosr:annotatedWith :Wage ."))
    assert read(graph, "Die Löhne und das Gift, aber keine Steuern") == "Wage, Poison, -Tax"
    assert read(graph, "the gift of wages") == "Gift, Wage"
    assert read(graph, "the inflation") == read(graph, "die Inflation") == "Inflation"
    assert read(graph, "海上的工资和税收") == "Wage, Tax"


def test_labels_that_state_no_language(tmp_path):
    source = turtle(
        tmp_path,
        "".join(f':c{name} a owl:Class ; rdfs:label "{name}" .' for name in ("Lohn", "Hat", "Steuer")),
    )
    assert read(wosr_kg.open(source), "Lohn, aber keine Steuer") == "Lohn, -Steuer"
    assert read(wosr_kg.open(source), "hat") == "Hat"
    assert read(wosr_kg.open(source, language="de"), "Löhne ohne Steuern") == "Lohn, -Steuer"


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(
    st.lists(
        st.sampled_from(
            ["no", "not", ",", "and", "or", ".", "small", "hands", "fever", "was", "free", ":", "(", ")", "a"]
        )
        | st.text(max_size=3)
    )
)
def test_any_text_gives_spans_within_it(findings, words):
    read(findings, " ".join(words))


def test_a_negated_concept_is_never_asked_for_and_is_absent_where_that_counts(findings, findings_files):
    text = "Seizures, but no hearing loss"
    for opened in (findings, wosr_kg.open(*findings_files)):
        results = opened.search(text=text)
        assert results == opened.search("Seizure")
        assert "understood 'Seizures' as Seizure; 'hearing loss' as not Hearing impairment" in map(
            str, results.notices
        )
        assert results.mentions == opened.mentions(text) == pickle.loads(pickle.dumps(results)).mentions
        assert [each["negated"] for each in results.to_dict()["mentions"]] == [False, True]
        weighed = opened.search(text=text, score="likelihood")
        assert weighed == opened.search("Seizure", absent="Hearing loss", score="likelihood")
        assert weighed != opened.search("Seizure", score="likelihood")
        assert opened.search({"Fever": 2}, text=text) == opened.search({"Fever": 2, "Seizure": 1})
        assert opened.search(text="Fever at first, then no fever but seizures") == results


def test_a_table_of_requests_may_hold_texts(findings, tmp_path):
    table = written(tmp_path, "request\ttext\nq1\tsmall hands and feet\nq2\tno fever\n", "requests.tsv")
    first, second = findings.match(table)
    assert (first.results[0].resource, first.results[0].score) == ("c", 1)
    assert "asks for no concept: understood 'fever' as not Fever" in str(second.error)


def test_texts_that_are_refused(findings):
    with pytest.raises(UnknownConceptError, match="no concept in the text"):
        findings.search(text="Nothing to see here")
    for ask in (findings.mentions, lambda text: findings.search(Request(text=text))):
        with pytest.raises(LimitError, match="50,000"):
            ask("fever " * 10_000)
        with pytest.raises(UsageError, match="not a list"):
            ask(["fever"])


def test_published_abstracts_that_the_rules_were_not_developed_on(hpo, data):
    assert agreement(hpo, abstracts(data)[1::2])[0] >= 0.75
