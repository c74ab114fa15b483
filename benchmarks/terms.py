"""Every figure in docs/terms.md and docs/growing.md: python -m benchmarks.terms [PART...] [--work DIR]"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from functools import cache, partial
from pathlib import Path

from rapidfuzz import fuzz, process

from benchmarks.measuring import Row, each, markdown
from benchmarks.subtrees import MEASURED, Subtree
from wosr_kg import terms
from wosr_kg.cli.terms import reports
from wosr_kg.output.tables import aligned
from wosr_kg.terms import precision
from wosr_kg.terms.corpus import Corpus
from wosr_kg.terms.relations import CONCEPT, LABEL, LEARNED, RELATIONS

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("WOSR_DATA", ROOT.parent / "shared" / "data")) / "terms"
EMBEDDING = "Xenova/all-MiniLM-L6-v2"
REMOVED = 100
STRANGERS = 50


def show(title, rows):
    print(f"\n{title}", *aligned(rows), sep="\n", flush=True)


def command(title, *arguments):
    """Run `wosr terms` in a process of its own, so that its peak memory is its own."""
    start, line = (
        time.perf_counter(),
        [sys.executable, "-m", "wosr_kg", "terms", *map(str, arguments), "--quiet"],
    )
    _, status, usage = os.wait4(subprocess.Popen(line, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"{title} failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    note = f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU, at most {peak:.2f} GB"
    return Row(title, time.perf_counter() - start, note=note)


def index(work):
    return command("Index 44 million words", "index", *sorted(DATA.glob("*.jsonl.xz")), "-o", work / "corpus")


def learn(work):
    given = "--corpus", work / "corpus", "--pairs", DATA / "train-pairs.tsv.gz", "--embedding", EMBEDDING
    print(markdown(command("Learn all three relations", "learn", *given, "-o", work / "model")))


def speed(work):
    print(*map(markdown, related_terms(work)), sep="\n")


def finder_in(work, embedding=None):
    """With the model that `learn` left there, or else with the shipped one."""
    model = terms.Model.load(work / "model") if (work / "model").exists() else None
    return terms.Finder(terms.open_corpus(work / "corpus"), model, embedding=embedding)


def remembering(finder):
    """The shipped ranker scores all three relations at once, so a word need be ranked only once."""
    rank = cache(partial(terms.Finder.ranking, finder))
    finder.ranking = lambda term, relations, favoured=frozenset(): rank(term, RELATIONS, favoured)
    return finder


def look_ups(finder, rank, words):
    """The seconds that each warm look-up of the top 10 hypernyms takes."""
    finder.find("cord", "hypernym", rank=rank)
    return each(lambda word: finder.find(word, "hypernym", rank=rank), words)


def related_terms(work):
    """The rows for scripts/benchmark."""
    if not (work / "corpus").exists():
        yield index(work)
    words = sorted(terms.read_pairs(DATA / "test-pairs.tsv.gz")["synonym"])
    for rank, embedding in ((LEARNED, None), (LEARNED, EMBEDDING), ("weight-tf", None)):
        seconds = look_ups(finder_in(work, embedding), rank, words)
        note = f"95% under {statistics.quantiles(seconds, n=20)[-1]:.2f} s"
        yield Row(
            f"Related terms by `{rank}`{' with MiniLM' * bool(embedding)}",
            statistics.median(seconds),
            note=note,
        )
    yield command(
        "A whole `terms find`", "find", "--corpus", work / "corpus", "--relation", "synonym", "cord"
    )


def quality(work):
    finder = remembering(finder_in(work))
    gold, training = (terms.read_pairs(DATA / f"{name}-pairs.tsv.gz") for name in ("test", "train"))
    measured = terms.evaluate(finder, gold, training=training)
    print("\nThe test words", reports.measurements_as("table", measured), sep="\n")
    precision.plot(measured, work / "terms.png")

    others = {
        "with the embedding model": finder_in(work, EMBEDDING),
        "from snippets alone": terms.Finder(Corpus(finder.corpus.source), finder.model),
    }
    ways = {"as above": measured} | {
        way: terms.evaluate(remembering(it), gold, ranks=[LEARNED]) for way, it in others.items()
    }
    rows = [
        [way, it.relation, it.precision[5], it.standard_error[5], max(it.f_curve.values())]
        for way, measurements in ways.items()
        for it in measurements
        if it.ranking == LEARNED
    ]
    show("The learned ranking", [["", "relation", "P@5", "standard error", "best F"], *rows])


def by_spelling(subtree, word):
    """The baseline: by edit similarity, with the names that end the word first, as a compound's head does."""

    def likeness(word, name, **options):
        return fuzz.ratio(word, name) / 2 + 50 * word.endswith(name)

    close = process.extract(word, list(subtree.concepts_by_form), scorer=likeness, limit=30)
    return list(dict.fromkeys(iri for name, _, _ in close for iri in subtree.concepts_by_form[name]))


def placement_cases(finder):
    """Each subtree less some words, their cases, and words of the next subtree, which have no place in it."""
    nouns, trained_on = Subtree.of_all_nouns(), terms.read_pairs(DATA / "train-pairs.tsv.gz")["synonym"]

    def can_be_asked(word):
        return word not in trained_on and len(finder.corpus.about(word).locate(word)[1]) > 0

    wholes = [nouns.below(root) for root in MEASURED.values()]
    parts = [whole.without_some_words(REMOVED, can_be_asked, random.Random(0)) for whole in wholes]
    for place, (name, whole) in enumerate(zip(MEASURED, wholes, strict=True)):
        strangers = [it.word for it in parts[place - 1][1] if it.word not in whole.concepts_by_form]
        yield name, *parts[place], strangers[:STRANGERS]


def placement(work):
    exercises = list(placement_cases(finder_in(work)))
    for embedding in (None, EMBEDDING):
        finder, outcomes = remembering(finder_in(work, embedding)), Counter()
        rows = [
            ["subtree", "concepts", "removed", "first", "in three", "spelling first", "in three", "action"]
        ]
        for name, subtree, cases, strangers in exercises:
            graph = subtree.open(embedding)
            proposals = terms.propose(graph, finder, [case.word for case in cases], min_score=0).proposals
            for action, kind in ((CONCEPT, "leaves"), (LABEL, "synonyms")):
                right = {case.word: case.right for case in cases if case.action == action}
                ours = {word: [it.concept for it in proposals if it.term == word] for word in right}
                spelt = {word: by_spelling(subtree, word) for word in right}
                shares = [
                    statistics.fmean(not right[word].isdisjoint(found[word][:cut]) for word in right)
                    for found in (ours, spelt)
                    for cut in (1, 3)
                ]
                actions = [it.action == action for it in proposals if it.concept in right.get(it.term, ())]
                rows.append([name, len(subtree.names), kind, *shares, statistics.fmean(actions)])
            lookup, related = graph.names, terms.related_concepts(graph, finder)
            for case in (*cases, *(subtree.case(word, None, ()) for word in strangers)):
                outcomes[verdict(lookup, related, case)] += 1
        show(f"Removed WordNet words, {embedding or 'no embedding model'}: the share placed right", rows)
        show(
            "What search --corpus does with them and with strangers",
            [["outcome", "words"], *outcomes.items()],
        )


def verdict(lookup, related, case):
    if not (guess := lookup.replacement(case.word, related)):
        return "refused"
    iri = lookup.lexicon.iris[guess.concept]
    return (
        "the right concept" if iri in case.right else "a concept above it" if iri in case.above else "another"
    )


PARTS = {part.__name__: part for part in (learn, speed, quality, placement)}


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
        if not (work / "corpus").exists():
            print(markdown(index(work)))
        for name in arguments.parts or PARTS:
            PARTS[name](work)


if __name__ == "__main__":
    main()
