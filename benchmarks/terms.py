"""Every figure in docs/terms.md and docs/growing.md: python -m benchmarks.terms [PART...] [--work DIR]"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from rapidfuzz import fuzz, process

import wosr_kg
from wosr_kg import terms
from wosr_kg.cli.terms import reports
from wosr_kg.output.tables import aligned
from wosr_kg.store.sparql import iri, string
from wosr_kg.store.turtle import HEADER
from wosr_kg.terms import precision
from wosr_kg.terms.corpus import Corpus
from wosr_kg.terms.growth import substitution
from wosr_kg.terms.growth.concept_words import ConceptWords
from wosr_kg.terms.growth.placement import Placer
from wosr_kg.terms.relations import CONCEPT, LABEL, LEARNED, RELATIONS

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("WOSR_DATA", ROOT.parent / "shared" / "data")) / "terms"
WORDNET = "http://wordnet-rdf.princeton.edu/wn30/"
# Placement was tuned on the subtrees of clothing, vehicle, tool and worker.
SUBTREES = {"animal": "00015388-n", "food": "00021265-n", "structure": "04341686-n"}
REMOVED = 100


def show(title, rows):
    print(f"\n{title}", *aligned(rows), sep="\n", flush=True)


def timed(title, *arguments):
    """Run `wosr terms` in a process of its own, so that its peak memory is its own."""
    command = [sys.executable, "-c", "from wosr_kg.cli.terms import app; app()", *map(str, arguments)]
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen([*command, "--quiet"]).pid, 0)
    if status:
        sys.exit(f"{title} failed")
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    print(f"{title}: {wall:.1f} s, {cpu:.1f} s of CPU, at most {peak:.2f} GB\n", flush=True)


def index(work):
    timed("Indexing", "index", *sorted(DATA.glob("*.jsonl.xz")), "-o", work / "corpus")


def learn(work):
    pairs = DATA / "train-pairs.tsv.gz"
    timed("Learning", "learn", "--corpus", work / "corpus", "--pairs", pairs, "-o", work / "model")


def finder_in(work):
    """With the model that `learn` left there, or else with the shipped one."""
    model = terms.Model.load(work / "model") if (work / "model").exists() else None
    return terms.Finder(terms.open_corpus(work / "corpus"), model)


def speed(work):
    finder, words = finder_in(work), sorted(terms.read_pairs(DATA / "test-pairs.tsv.gz")["synonym"])
    rows = [["ranking", "median s", "95% s", "slowest s", "median CPU s"]]
    for rank in (LEARNED, "weight-tf"):
        finder.find("cord", "synonym", rank=rank)
        walls, cpus = [], []
        for word in words:
            for relation in RELATIONS:
                wall, cpu = time.perf_counter(), time.process_time()
                finder.find(word, relation, rank=rank)
                walls.append(time.perf_counter() - wall)
                cpus.append(time.process_time() - cpu)
        high = statistics.quantiles(walls, n=20)[-1]
        rows.append([rank, statistics.median(walls), high, max(walls), statistics.median(cpus)])
    show(f"A warm look-up of the top 10, over {len(walls)} of them", rows)
    timed("A whole command", "find", "--corpus", work / "corpus", "--relation", "synonym", "--top", 3, "cord")


def quality(work):
    finder = finder_in(work)
    gold, training = (terms.read_pairs(DATA / f"{name}-pairs.tsv.gz") for name in ("test", "train"))
    measured = terms.evaluate(finder, gold, training=training)
    print("\nThe test words", reports.measurements_as("table", measured), sep="\n")
    precision.plot(measured, work / "terms.png")

    by_ranking = {(it.relation, it.ranking): it for it in measured}
    from_snippets = terms.Finder(Corpus(finder.corpus.source), finder.model)
    remote = {
        it.relation: it
        for it in terms.evaluate(from_snippets, gold, ranks=[LEARNED])
        if it.ranking == LEARNED
    }
    rows = [
        ["relation", "learned", "standard error", "× weight-tf", "same spelling only", "from snippets alone"]
    ]
    for relation, related in gold.items():
        ours, theirs = (by_ranking[relation, rank] for rank in (LEARNED, "weight-tf"))
        exact = sum(it.related in related[it.term] for it in finder.find(list(related), relation, top=5))
        ratio = ours.precision[5] / theirs.precision[5]
        others = exact / 5 / len(related), remote[relation].precision[5]
        rows.append([relation, ours.precision[5], ours.standard_error[5], ratio, *others])
    show("Precision at 5", rows)


def without_some_words(wordnet, root, finder, path):
    """Write a subtree less some leaves and synonyms. Gives each removed word's action and right concepts."""
    whole = ConceptWords.of(wosr_kg.open(wordnet, root=WORDNET + root))
    names, iris, chance = dict(whole.names), whole.lexicon.iris, random.Random(0)
    trained_on = terms.read_pairs(DATA / "train-pairs.tsv.gz")["synonym"]

    def can_be_asked(word, concept):
        is_own = whole.concepts_by_form[word] == [concept] and word not in trained_on
        return is_own and len(finder.corpus.about(word)[0].locate(word)[1]) > 0

    inner = set(whole.hierarchy.edge_parent.tolist())
    removed = {CONCEPT: {}, LABEL: {}}
    for concept in chance.sample(sorted(names), len(names)):
        first, *others = names[concept]
        if concept not in inner and len(removed[CONCEPT]) < REMOVED and can_be_asked(first, concept):
            removed[CONCEPT][first] = {iris[parent] for parent in whole.parents(concept)}
            del names[concept]
        elif others and len(removed[LABEL]) < REMOVED and can_be_asked(others[0], concept):
            removed[LABEL][others[0]] = {iris[concept]}
            names[concept] = [first, *others[1:]]
    lines = [HEADER]
    for concept, (first, *others) in names.items():
        said = [f"skos:prefLabel {string(first)}", *(f"skos:altLabel {string(name)}" for name in others)]
        said += [f"skos:broader {iri(iris[parent])}" for parent in whole.parents(concept)]
        lines.append(f"{iri(iris[concept])} a skos:Concept; {'; '.join(said)} .\n")
    path.write_text("".join(lines), encoding="utf-8")
    return removed


def by_spelling(ontology, word, scorer):
    """The concepts whose names are spelt most like the word."""
    close = process.extract(word, list(ontology.concepts_by_form), scorer=scorer, limit=30)
    found = dict.fromkeys(concept for name, _, _ in close for concept in ontology.concepts_by_form[name])
    return [ontology.lexicon.iris[concept] for concept in found]


def shared_ending(word, name, **options):
    """A name that ends the word, as a compound's head does, comes before one that is merely like it."""
    return fuzz.ratio(word, name) / 2 + 50 * word.endswith(name)


def placement(work):
    finder, wordnet = finder_in(work), work / "wordnet.ttl"
    subprocess.run([sys.executable, ROOT / "scripts" / "convert-wordnet", wordnet], check=True)
    rows = [
        [
            "subtree",
            "concepts",
            "removed",
            "words",
            "first",
            "in three",
            "spelling first",
            "in three",
            "right action",
        ]
    ]
    substituted = []
    for name, root in SUBTREES.items():
        removed = without_some_words(wordnet, root, finder, work / "subtree.ttl")
        graph = wosr_kg.open(work / "subtree.ttl")
        ontology = ConceptWords.of(graph)
        for action, right in removed.items():
            proposals = terms.propose(graph, finder, list(right), min_score=0).proposals
            ours = {word: [it.concept for it in proposals if it.term == word] for word in right}
            spelt = {word: by_spelling(ontology, word, shared_ending) for word in right}
            shares = [
                statistics.fmean(not right[word].isdisjoint(found[word][:cut]) for word in right)
                for found in (ours, spelt)
                for cut in (1, 3)
            ]
            agreed = statistics.fmean(it.action == action for it in proposals if it.concept in right[it.term])
            kind = "leaves" if action == CONCEPT else "synonyms"
            rows.append([name, len(ontology.names), kind, len(right), *shares, agreed])
            substituted += [verdict(ontology, finder, word, right[word]) for word in right]
    show("Removed WordNet words: the share placed at the right concept", rows)
    counts = [[outcome, substituted.count(outcome)] for outcome in sorted(set(substituted))]
    show("What search --corpus does with the same words", [["outcome", "words"], *counts])


def verdict(ontology, finder, word, right):
    placements = Placer(finder, ontology).place(word)
    if not substitution.is_convincing(placements):
        return "refused"
    above = {list(ontology.lexicon.iris).index(concept) for concept in right}
    if placements[0].concept in above:
        return "the right concept"
    while (wider := above | {parent for concept in above for parent in ontology.parents(concept)}) != above:
        above = wider
    return "a concept above it" if placements[0].concept in above else "another concept"


PARTS = {part.__name__: part for part in (index, learn, speed, quality, placement)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)} (all of them)")
    parser.add_argument(
        "--work", type=Path, help="where the index, the model and the plot are kept between runs"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - PARTS.keys():
        parser.error(f"unknown part {unknown.pop()!r}")
    if not DATA.is_dir():
        parser.error(f"no data at {DATA}; set WOSR_DATA")
    with tempfile.TemporaryDirectory() as scratch:
        work = arguments.work or Path(scratch)
        work.mkdir(parents=True, exist_ok=True)
        for name, part in PARTS.items():
            if name in (arguments.parts or PARTS) or (name == "index" and not (work / "corpus").exists()):
                part(work)


if __name__ == "__main__":
    main()
