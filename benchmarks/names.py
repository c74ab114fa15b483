"""The look-up and mentions: how often they are right on what they were not tuned on, and how fast."""

import gzip
import json
import random
from statistics import median
from time import perf_counter

import numpy as np

import wosr_kg
from benchmarks.measuring import Row, each, timed
from benchmarks.peers import HPO, patients
from benchmarks.vocabularies import RememberingModel, Vocabulary, exercises, some
from wosr_kg.names.lookup import SURE
from wosr_kg.names.words import spaced
from wosr_kg.vocabulary import OBO

DATA = HPO[0].parent.parent
ROUNDS, TAKEN = 3, 400


def judged(lookup, cases):
    """For each case: whether its concept comes first, the score of the first, and whether it is replaced."""
    firsts = [next(iter(lookup.rank(case.name, 1)), None) for case in cases]
    pairs = list(zip(firsts, cases, strict=True))
    right = [bool(first) and lookup.lexicon.iris[first.concept] == case.concept for first, case in pairs]
    scores = [first.score if first else 0 for first in firsts]
    replaced = [
        score >= SURE and bool(lookup.replacement(case.name))
        for score, case in zip(scores, cases, strict=True)
    ]
    return np.array(right), np.array(scores), np.array(replaced)


def accuracy(title, whole, model):
    """On synonyms that are taken out; then with slips, and with names whose concepts are taken out."""
    chance, firsts, times = random.Random(0), [], []
    for _ in range(ROUNDS):
        cases = some(whole.names(synonyms=True, held_out=True), TAKEN, chance)
        lookup = whole.without_names(cases).lookup(model)
        lookup.prepare()
        for case in cases if model else ():  # so that the time includes that of embedding the name
            model.known.pop(spaced(case.name), None)
        for name, concept in cases:
            start, found = perf_counter(), lookup.candidates(name, 10)
            times.append(perf_counter() - start)
            firsts.append(bool(found) and found[0].concept == concept)
    vocabulary, cases = exercises(whole, 3 * TAKEN, chance, held_out=True)
    right, scores, replaced = judged(vocabulary.lookup(model), cases)
    tenths = np.minimum(scores * 10, 9).astype(int)
    miscalibration = np.abs(np.bincount(tenths, right - scores)).sum() / len(cases)
    note = (
        f"right first {np.mean(firsts):.3f} of {len(firsts):,}; of {len(cases):,} mixed names "
        f"{replaced.sum()} replaced, {right[replaced].mean():.3f} rightly; "
        f"calibration error {miscalibration:.3f}"
    )
    return Row(f"Look up a synonym, {title}, {'with a' if model else 'no'} model", median(times), note=note)


def vocabularies():
    yield "HPO", Vocabulary.read(HPO[0])
    stw = Vocabulary.read(DATA / "stw/stw.ttl.gz")
    yield "STW in English", stw.speaking("en")
    yield "STW in German", stw.speaking("de")


def lookup(work):
    from benchmarks.service import Client
    from tests.service.running import serving

    for title, whole in vocabularies():
        yield accuracy(title, whole, None)
    index = wosr_kg.open(*HPO).index()
    index.save(work / "names.wosr")
    chance = random.Random(0)
    unknown = [case.name for case in exercises(Vocabulary.read(HPO[0]), 300, chance, held_out=True)[1]]
    first = timed(lambda: index.lookup("warm up"))
    yield Row("The first look-up on HPO, which builds its tables", first)
    with serving("-s", work / "names.wosr") as service:
        searches = each(Client(service).search, patients().values())
    looked_up = each(index.lookup, unknown)
    yield Row("Look up a name on HPO", median(looked_up), "a search over HTTP", median(searches))


def lookup_embedding(work):
    model = RememberingModel()
    for title, whole in vocabularies():
        yield accuracy(title, whole, model)


def abstracts(data):
    with gzip.open(data / "hpo/abstracts.jsonl.gz") as lines:
        return list(map(json.loads, lines))


def agreement(opened, part):
    """Micro F1, precision and recall, counting each concept once in an abstract."""
    found = [{mention.concept for mention in opened.mentions(abstract["text"])} for abstract in part]
    gold = [{OBO + name.replace(":", "_") for name in abstract["concepts"]} for abstract in part]
    right, given, wanted = (sum(map(len, sets)) for sets in (map(set.intersection, found, gold), found, gold))
    return 2 * right / (given + wanted), right / given, right / wanted


def mentions(work):
    """The rules were developed on the abstracts at even places, and never on the others."""
    index, every = wosr_kg.open(*HPO, root="Phenotypic abnormality").index(), abstracts(DATA)
    yield Row("The first mentions on HPO, which build their tables", timed(lambda: index.mentions("warm up")))
    texts = [abstract["text"] for abstract in every]
    for title in ("read for the first time", "whose words were met before"):
        seconds = sum(each(index.mentions, texts)) / len(texts)
        yield Row(f"Mentions in an abstract, {title}", seconds, note=f"{1 / seconds:,.0f} a second")
    for title, part in (("developed on", every[::2]), ("held out", every[1::2]), ("in all", every)):
        note = "micro F1 {:.3f}, precision {:.3f}, recall {:.3f}".format(*agreement(index, part))
        seconds = sum(each(index.mentions, [abstract["text"] for abstract in part]))
        yield Row(f"Mentions in the {len(part)} abstracts {title}", seconds, note=note)
