"""`load` into a store directory, beside Oxigraph's own bulk loader."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import pyoxigraph

import wosr_kg
from benchmarks.measuring import Row, timed
from benchmarks.peers import HPO


def loading(work: Path) -> Iterator[Row]:
    ontology, table = HPO
    yield _beside_bulk_loader("Load HPO into a directory", [ontology], work)
    yield _beside_bulk_loader("Load HPO and its annotations into a directory", [ontology, table], work)


def _beside_bulk_loader(job: str, files: list[Path], work: Path) -> Row:
    """The bulk loader gets the same triples as uncompressed N-Quads, which leaves it the least to do."""
    ours, theirs, quads = work / "loaded", work / "bulk-loaded", work / "loaded.nq"
    times = []
    for _ in range(3):
        seconds = timed(lambda: wosr_kg.load(ours, *files))
        pyoxigraph.Store.read_only(str(ours)).dump(quads)
        times.append((seconds, timed(lambda: pyoxigraph.Store(theirs).bulk_load(path=quads))))
        for store in (ours, theirs):
            shutil.rmtree(store)
    seconds, bulk_seconds = map(median, zip(*times, strict=True))
    note = f"{seconds / bulk_seconds:.2f} times as long"
    return Row(job, seconds, "Oxigraph's bulk loader", bulk_seconds, note)
