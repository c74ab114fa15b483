"""How well each model ranks in three domains, with hpo3 in the same run. It prints docs/models.md's table.

Usage: python -m benchmarks.quality
"""

import random
import subprocess
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.stats import spearmanr

import wosr_kg
from benchmarks.peers import DATA, HPO, hpo3, patients
from wosr_kg import progress
from wosr_kg.api.models import Model
from wosr_kg.cli.display import Display
from wosr_kg.evaluation.cases import Cases
from wosr_kg.evaluation.judgements import ratings_in
from wosr_kg.files.tables.table_rows import read_rows
from wosr_kg.scoring.arrays import Floats

MODELS = (
    *(
        f"{weights}/semsim"
        for weights in ("uniform", "annotation-frequency", "concept-frequency", "intrinsic")
    ),
    *(f"annotation-frequency/semsim/{part}" for part in ("resnik", "jiang-conrath")),
    *(f"annotation-frequency/semsim/{part}" for part in ("larger", "smaller", "mean", "geometric")),
    *(f"annotation-frequency/{score}" for score in ("best-match", "symmetric-best-match", "simgic")),
    *(
        f"{weights}/likelihood"
        for weights in ("annotation-frequency", "uniform", "concept-frequency", "intrinsic")
    ),
    *("jaccard", "dice", "salton", "cosine"),
)
DIAGNOSES = DATA / "hpo" / "judgements.tsv"
WORDNET = Path("/usr/share/wordnet")
PAPERS = 500
DEPTH = 100  # a right answer further down earns our models nothing

Column = dict[str, float]  # by model


def mrr(index: wosr_kg.Index, requests: dict, judgements: object) -> Column:
    found = wosr_kg.evaluate(index, requests, judgements, models=MODELS, depth=DEPTH)
    return {outcome.model: outcome.metrics["mrr"].value for outcome in found.models}


def peer_reciprocals(index: wosr_kg.Index, scores_of: Callable[[list[str]], dict[str, float]]) -> Floats:
    """By the same code as ours. A peer's greater score is its better one."""
    requests, number = patients(), cache(index.numbers.resource)
    cases = Cases.of(index, requests, ratings_in(DIAGNOSES, (), index.settings)).cases
    reciprocals = []
    with progress.step("Asking hpo3", len(cases)) as advance:
        for request, case in zip(requests.values(), cases, strict=True):
            found = scores_of(request)
            resources, scores = np.array(list(map(number, found))), np.array(list(found.values()))
            order = np.argsort(-scores)
            reciprocals.append(case.ranked(resources[order], scores[order], 1).reciprocal_rank())
            advance(1)
    return np.array(reciprocals)


def enrichment(request: list[str]) -> dict[str, float]:
    return {
        f"https://omim.org/entry/{hit['item'].id}": -hit["enrichment"] for hit in hpo3().enrichment(request)
    }


def lin(request: list[str]) -> dict[str, float]:
    return dict(zip(hpo3().diseases, hpo3().lin(request), strict=True))


def hpo() -> Column:
    """Find each patient's disease."""
    index = wosr_kg.open(*HPO).index()
    peers = {"hpo3, enrichment": enrichment, "hpo3, Lin": lin}
    return mrr(index, patients(), DIAGNOSES) | {
        name: peer_reciprocals(index, ask).mean() for name, ask in peers.items()
    }


def stw() -> Column:
    """Find a paper from half of its subjects, each blurred to a parent or to a sibling."""
    index = wosr_kg.open(DATA / "stw" / "stw.ttl.gz", DATA / "stw" / "papers.tsv.gz").index()
    hierarchy, collection, rng = index.snapshot.hierarchy, index.snapshot.collection, random.Random(0)

    def blurred(concept: int) -> str:
        parent = rng.choice(hierarchy.parents_of(concept).tolist())
        siblings = [other for other in hierarchy.children_of(parent).tolist() if other != concept]
        return index.concepts[rng.choice(siblings) if siblings and rng.random() < 0.5 else parent]

    requests = {}
    for paper in rng.sample(range(len(index.resources)), PAPERS):
        subjects = collection.concepts_of(paper).tolist()
        requests[index.resources[paper]] = list(map(blurred, rng.sample(subjects, (len(subjects) + 1) // 2)))
    return mrr(index, requests, {paper: {paper: 1} for paper in requests})


def wordnet_index() -> wosr_kg.Index:
    """Each noun synset is a resource, annotated with itself."""
    with TemporaryDirectory() as folder:
        nouns = Path(folder) / "nouns.ttl"
        subprocess.run(
            [sys.executable, Path(__file__).parent.parent / "scripts" / "convert-wordnet", nouns], check=True
        )
        offsets = (line[:8] for line in (WORDNET / "data.noun").read_text().splitlines() if line[0] != " ")
        table = Path(folder) / "senses.tsv"
        table.write_text("resource\tconcept\n" + "".join(f"{offset}\twn:{offset}-n\n" for offset in offsets))
        return wosr_kg.open(nouns, table).index()


def wordnet() -> dict[str, Column]:
    """Spearman's correlation with people. Two words score as their nearest senses do (Resnik, 1995)."""
    entries = (line.split() for line in (WORDNET / "index.noun").read_text().splitlines() if line[0] != " ")
    senses = {entry[0]: entry[-int(entry[2]) :] for entry in entries}
    weighed, columns = cache(wordnet_index().reweighed), {}
    for path in sorted((DATA / "wordsim").glob("*.tsv")):
        rows = [row for _, row in read_rows(path, ["a", "b", "score"])]
        pairs = [
            (senses.get(row["a"].lower()), senses.get(row["b"].lower()), float(row["score"])) for row in rows
        ]
        pairs = [pair for pair in pairs if pair[0] and pair[1]]
        column = columns[f"{path.stem} ({len(pairs)})"] = {}
        with progress.step(f"Scoring {path.name}", len(MODELS)) as advance:
            for name in MODELS:
                scoring = Model.named(name, "uniform").settings
                index = weighed(scoring.pop("weights"))
                scores = [index.resource_similarities(a, b, **scoring).max() for a, b, _ in pairs]
                column[name] = spearmanr(scores, [rating for _, _, rating in pairs]).statistic
                advance(1)
    return columns


def main() -> None:
    with Display() as display, progress.shown_by(display.step):
        columns = {"HPO": hpo(), "STW": stw(), **wordnet()}
    print("| Model |", " | ".join(columns), "|\n|---|" + "--:|" * len(columns))
    for name in columns["HPO"]:
        cells = (f"{column[name]:.3f}" if name in column else "" for column in columns.values())
        print(f"| {f'`{name}`' if name in MODELS else name} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
