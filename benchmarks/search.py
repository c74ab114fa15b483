"""Jobs on HPO, beside the peers."""

import random
import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from statistics import median

import numpy as np

import wosr_kg
from benchmarks.measuring import WOSR, Row, duration, each, process, side_by_side, silenced, timed, typical
from benchmarks.peers import HPO, Semsimian, hpo3, patients
from wosr_kg.scoring.measures import MEASURES
from wosr_kg.scoring.scores import DIVISORS, SCORES

SOURCES = [part for path in HPO for part in ("-s", path)]
_COLD_PEER = """
import sys, pyhpo
pyhpo.Ontology(sys.argv[1])
if sys.argv[2:]:
    sets = [disease.hpo_set() for disease in pyhpo.Ontology.omim_diseases]
    query = pyhpo.HPOSet.from_queries(sys.argv[2:])
    print(sorted(query.similarity_scores(sets, kind="omim", method="lin", combine="funSimAvg"))[-10:])
"""


def held_out() -> list[list[str]]:
    """The second half of the patients. The matcher was profiled on the first."""
    requests = list(patients().values())
    return requests[len(requests) // 2 :]


def saved_index(work: Path) -> Path:
    process(*WOSR, "index", "-q", *SOURCES, "-o", work / "hpo.wosr")
    return work / "hpo.wosr"


def top_ten(work: Path) -> Iterator[Row]:
    index, requests = wosr_kg.open(saved_index(work)), held_out()
    warm_up = list(patients().values())[: len(requests)]
    each(index.search, warm_up)
    ours, lin = each(index.search, requests), median(each(hpo3().lin, requests))
    tail = np.percentile(ours, 99)
    yield Row(
        "Top 10",
        median(ours),
        "hpo3 Lin",
        lin,
        f"99th percentile {duration(tail)}, {tail / median(ours):.1f}× the median",
    )
    yield Row("Top 10", median(ours), "hpo3 enrichment", median(each(hpo3().enrichment, requests)))
    with silenced():  # it prints as it works
        jaccard = median(each(Semsimian().jaccard, [warm_up[0], *requests[:50]])[1:])
    yield Row("Top 10", median(ours), "semsimian Jaccard", jaccard)
    index.search(requests[0]).to_dict()
    explained = median(each(lambda request: index.search(request).to_dict(), requests))
    yield Row("Top 10 with every pairing", explained, "hpo3 Lin", lin)

    options = [{"score": name} for name in SCORES]
    options += [{"measure": measure, "divisor": divisor} for measure, divisor in product(MEASURES, DIVISORS)]
    options += [
        {"score": name, "measure": measure} for name in SCORES if "best-match" in name for measure in MEASURES
    ]
    times = {}
    for weighted, scoring in product([index, index.reweighed("annotation-frequency")], options):
        name = f"{weighted.weights}, {weighted.search(warm_up[0], **scoring).scoring}"
        times[name] = median(each(lambda request, i=weighted, s=scoring: i.search(request, **s), requests))
    slowest = max(times, key=times.__getitem__)
    yield Row(f"Top 10, slowest of {len(times)} models", times[slowest], "hpo3 Lin", lin, slowest)


def matrices(work: Path) -> Iterator[Row]:
    from pyhpo import Ontology, helper

    index, peer, rng = wosr_kg.open(saved_index(work)), hpo3(), random.Random(0)
    concepts = rng.sample([iri[-10:].replace("_", ":") for iri in index.concepts if "HP_" in iri], 2000)
    terms = list(map(Ontology.get_hpo_object, concepts))
    pairs = list(product(terms[:1000], terms[1000:]))
    yield Row(
        "1M concept pairs (1,000 by 1,000)",
        typical(lambda: index.concept_similarities(concepts[:1000], concepts[1000:])),
        "hpo3 Lin",
        typical(lambda: helper.batch_similarity(pairs, kind="omim", method="lin")),
    )
    chosen = rng.sample([place for place, iri in enumerate(peer.diseases) if len(peer.sets[place])], 500)
    annotated = set(index.resources)
    chosen = [place for place in chosen if peer.diseases[place] in annotated]
    sets = list(product([peer.sets[place] for place in chosen], repeat=2))
    yield Row(
        f"{len(chosen)} diseases, full matrix",
        typical(lambda: index.resource_similarities([peer.diseases[place] for place in chosen]), 3),
        "hpo3 funSimAvg",
        timed(lambda: helper.batch_set_similarity(sets, kind="omim", method="lin", combine="funSimAvg")),
    )


def first_search(work: Path) -> Iterator[Row]:
    """An empty folder for Numba's cache is what a new installation has."""
    search = "search", "-s", "example:clothing", "OuterW", "Cotton", "Dblue", "CHN", "--top", "1", "--explain"
    runs = []
    for attempt in range(5):
        command = "env", f"NUMBA_CACHE_DIR={work / f'numba-{attempt}'}", *WOSR, *search
        runs.append((process(*command)[0], process(*command)[0]))
    first, second = map(median, zip(*runs, strict=True))
    yield Row("The README's first search after an install", first, "the second", second)


def commands(work: Path) -> Iterator[Row]:
    saved, peer = saved_index(work), [sys.executable, "-c", _COLD_PEER, hpo3().folder]
    requests = held_out()
    many = 8352 * median(each(hpo3().lin, requests[:40]))
    linking = typical(lambda: process(*WOSR, "match", "-q", "--all", "-s", saved), 3)
    yield Row("`wosr match --all`", linking, "hpo3 Lin, 8,352 patients", many, "the whole process")
    request = sorted(requests, key=len)[len(requests) // 2]
    ours, theirs = side_by_side([*WOSR, "search", "-q", "-s", saved, *request], [*peer, *request])
    yield Row("`wosr search` on an index, cold process", ours, "hpo3", theirs)
    ours, theirs = side_by_side([*WOSR, "index", "-q", *SOURCES, "-o", work / "again.wosr"], peer, 5)
    yield Row("`wosr index` on the two files", ours, "hpo3's load", theirs)
    yield Row(
        "`wosr search` on the two files",
        typical(lambda: process(*WOSR, "search", "-q", *SOURCES, *request), 3),
    )
    yield Row("`wosr --help`", typical(lambda: process(*WOSR, "--help")))
