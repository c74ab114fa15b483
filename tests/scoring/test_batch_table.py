import pytest

import wosr_kg
from tests.oracle import World
from wosr_kg.scoring import batch_table
from wosr_kg.scoring.kernels.best_matches import add_lines


@pytest.mark.parametrize(
    "options", [{}, {"measure": "jiang-conrath"}, {"score": "symmetric-best-match"}, {"score": "jaccard"}]
)
def test_a_batch_with_a_table_answers_as_single_searches_do(options, tmp_path, monkeypatch):
    used = []
    monkeypatch.setattr(batch_table, "LEAST_ANNOTATIONS", 0)
    monkeypatch.setattr(batch_table, "add_lines", lambda *given: used.append(1) or add_lines(*given))
    world = World(3, concepts=120, resources=2100, longest=3)
    world.annotations = {
        name: [c for c in own if c not in world.classes[-5:]] for name, own in world.annotations.items()
    }
    index = wosr_kg.open(world.write(tmp_path / "world.nt")).index()
    requests = [wosr_kg.Request(world.sample(20), **options) for _ in range(200)]
    # The table serves none of these, nor a request with a concept that annotates nothing.
    requests += [
        wosr_kg.Request({world.classes[1]: 3, world.classes[2]: 1}),
        wosr_kg.Request(world.classes[:3], measure="resnik"),
        wosr_kg.Request(world.classes[:3], score="dice", without=world.classes[9]),
        wosr_kg.Request(world.classes[:3], score="semsim" if options.get("score") == "jaccard" else "cosine"),
    ]
    ranker, jobs = index.ranker, [index.resolve(wosr_kg.Request.of(request)) for request in requests]
    for together, job in zip(ranker.for_batch().rank_all(jobs), jobs, strict=True):
        assert [part.tolist() for part in together] == [part.tolist() for part in ranker.rank(job)]
    assert 50 < len(used) < 170
