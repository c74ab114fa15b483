"""A search by postings against a scan of everything, which the oracle checks."""

import pytest

import wosr_kg
from tests.oracle import THING, World, ranking
from wosr_kg.scoring import postings_search
from wosr_kg.scoring.postings_search import PostingsSearch

WEIGHTS = ["uniform", "annotation-frequency", "concept-frequency", "intrinsic"]
SCORINGS = [
    *(
        {"score": s, "measure": m}
        for s in ["semsim", "best-match"]
        for m in ["lin", "resnik", "jiang-conrath"]
    ),
    *({"divisor": divisor} for divisor in ["larger", "smaller", "mean", "geometric"]),
    *({"score": score} for score in ["jaccard", "dice", "salton", "cosine", "symmetric-best-match"]),
]


@pytest.fixture
def pruned(monkeypatch):
    """Has every collection searched by postings, and lists whether each search left rows out."""
    for name in ("LEAST_SIZE", "ROWS_FOR_EACH_HIT", "SCANS_FIRST"):
        monkeypatch.setattr(postings_search, name, int(name == "ROWS_FOR_EACH_HIT"))
    outcomes, candidates = [], PostingsSearch.candidates

    def listed(self, matcher, *rest):
        rows = candidates(self, matcher, *rest)
        outcomes.append(rows is not None and len(rows) < len(matcher.collection.row))
        return rows

    monkeypatch.setattr(PostingsSearch, "candidates", listed)
    return outcomes


@pytest.mark.parametrize("seed", range(16))
def test_postings_lose_no_hit(seed, tmp_path, pruned):
    world = World(
        seed, concepts=[40, 400][seed % 2], resources=[1500, 150][seed % 4 // 3], longest=[3, 12][seed // 8]
    )
    index = wosr_kg.open(world.write(tmp_path / "world.nt"), weights=WEIGHTS[seed // 2 % 4]).index()
    rng, concepts = world.random, [iri for iri in index.concepts if iri != THING or seed % 3]
    for options in SCORINGS * 4:
        request = rng.sample(concepts, min(rng.choice([1, 2, 3, 5, 20]), len(concepts)))
        if options.get("score") in ("semsim", "best-match") and rng.random() < 0.5:
            request = {concept: rng.choice([0.01, 1, 2, 30]) for concept in request}
        if rng.random() < 0.3:
            options = options | {"without": rng.choice(world.classes)}
        everything = ranking(index.search(request, top="all", **options))
        assert not pruned.pop()
        top, threshold = rng.choice([1, 3, 10]), rng.choice(everything[:30] or [("", 0.5)])[1]
        above = [hit for hit in everything if hit[1] > threshold]
        assert ranking(index.search(request, top=top, **options)) == everything[:top], options
        assert ranking(index.search(request, threshold=threshold, **options)) == above, options
        assert index.search(request, top=1, threshold=threshold, **options).total == len(above)
    assert sum(pruned) > len(pruned) / 4
