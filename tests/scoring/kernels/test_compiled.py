"""Kernels as plain Python, and the cache of their machine code."""

import math
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

import wosr_kg
from tests.oracle import World, ranking
from tests.support import ROOT
from wosr_kg.scoring import postings_search
from wosr_kg.scoring.kernels import brackets, pairings
from wosr_kg.scoring.kernels.compiled import Interpretation
from wosr_kg.scoring.scores import SCORES, scoring

KERNEL = """
from wosr_kg.scoring.kernels.compiled import always_compile, kernel
from wosr_kg.scoring.step import step
always_compile()

@kernel
def following(number):
    return number + step()
"""
HELPER = "from wosr_kg.scoring.kernels.compiled import helper\n@helper\ndef step():\n    return {}\n"
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))"
CHANGED_NUMBA = (
    "from numba.core.runtime import rtsys, nrt; nrt.rtsys = type('Changed', (), {'initialize': None})"
)


def interpret(monkeypatch):
    monkeypatch.setattr(Interpretation, "seconds_left", math.inf)
    monkeypatch.setattr(Interpretation, "most_cells", math.inf)


@pytest.mark.parametrize("seed", range(6))
def test_interpreted_kernels_answer_as_compiled_ones_do(seed, tmp_path, monkeypatch):
    world = World(seed, concepts=40, resources=25, longest=9)
    path, requests = world.write(tmp_path / "world.nt"), [world.sample(4), world.classes[:18]]

    def answers():
        index = wosr_kg.open(path, weights=["uniform", "annotation-frequency"][seed % 2]).index()
        found = [index.search(request, score=score, top=4) for request in requests for score in SCORES]
        found.append(index.search({world.classes[3]: 3}, like=index.resources[0], without=world.classes[-1]))
        numbers = np.arange(len(index.concepts))
        pairs = index.ranker.matcher.pair_similarities(numbers, numbers[::-1], scoring().measure)
        return [[hit.to_dict() for hit in results] for results in found], pairs.tolist()

    if seed % 3 == 0:
        for name in ("LEAST_SIZE", "ROWS_FOR_EACH_HIT", "SCANS_FIRST"):
            monkeypatch.setattr(postings_search, name, 1)
    compiled = answers()
    interpret(monkeypatch)
    assert answers() == compiled


@pytest.mark.parametrize(("moves", "cells"), [(0, 0), (0, 1000), (1, 0)])
def test_scipy_solves_what_the_kernels_leave_open(moves, cells, tmp_path, monkeypatch):
    """Only interpreted kernels see these constants change. So few cells keep hardly any matrix."""
    interpret(monkeypatch)
    monkeypatch.setattr(pairings, "_MOVES_EACH", moves)
    monkeypatch.setattr(brackets, "_CELLS_KEPT", cells)
    world = World(moves + cells, concepts=30, resources=40, longest=8)
    index, oracle = wosr_kg.open(world.write(tmp_path / "world.nt")).index(), world.oracle()
    for request in (world.classes[:3], world.classes[-7:]):
        assert ranking(index.search(request, top=5)) == oracle.search(request, top=5)
        assert index.search(request, top=1, threshold=0.4).total == len(oracle.search(request, threshold=0.4))


def test_the_example_needs_no_compiler():
    program = """
import sys, wosr_kg
from wosr_kg.scoring.kernels.compiled import Interpretation
Interpretation.seconds_left = 1e9
wosr_kg.open("example:clothing").search(["OuterW", "Cotton", "Dblue", "CHN"]).to_dict()
sys.exit("numba" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_no_state_of_the_cache_stops_or_changes_an_answer(tmp_path):
    shutil.copytree(ROOT / "wosr_kg", tmp_path / "wosr_kg", ignore=shutil.ignore_patterns("__pycache__"))
    folder = tmp_path / "wosr_kg" / "scoring"
    (folder / "counting.py").write_text(KERNEL)
    (folder / "step.py").write_text(HELPER.format(1))
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}

    def answer(before=""):
        program = f"{before}\nfrom wosr_kg.scoring.counting import following\nprint(following(1))"
        return int(subprocess.check_output([sys.executable, "-Bc", program], cwd=tmp_path, env=environment))

    def cached():
        return [path for path in sorted(folder.rglob("*.nb[ic]")) if path.stat().st_size]

    assert (answer(FULL_DISK), cached()) == (2, [])
    assert answer() == 2
    for path in (files := cached()):
        path.write_bytes(b"")
        assert (answer(), cached()) == (2, files)
    assert answer(CHANGED_NUMBA) == 2
    (folder / "step.py").write_text(HELPER.format(5))
    assert (answer(), len(cached())) == (6, 2)
