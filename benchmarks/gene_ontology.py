"""From the Gene Ontology's published files to an index, beside goatools."""

import gzip
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.measuring import WOSR, Row, process
from benchmarks.peers import DATA

_GOATOOLS = """
import sys
from goatools.anno.gaf_reader import GafReader
from goatools.obo_parser import GODag
from goatools.semantic import TermCounts
TermCounts(GODag(sys.argv[1], prt=None), GafReader(sys.argv[2], prt=None).get_id2gos_nss(prt=None))
"""


def gene_ontology(work: Path) -> Iterator[Row]:
    """Both read unpacked files, and count the genes at or below each term."""
    files = [work / "go.obo", work / "goa_human.gaf"]
    for file in files:
        file.write_bytes(gzip.decompress((DATA / "go" / f"{file.name}.gz").read_bytes()))
    sources = ["-s", files[0], "-s", files[1]]
    ours = [*WOSR, "index", "-q", *sources, "--weights", "annotation-frequency", "-o", work / "go.wosr"]
    process(*ours)  # the first run after an install compiles the kernels
    runs = [(*process(*ours), *process(sys.executable, "-c", _GOATOOLS, *files)) for _ in range(3)]
    seconds, gigabytes, peer_seconds, peer_gigabytes = map(median, zip(*runs, strict=True))
    note = f"{gigabytes:.2f} GB, against {peer_gigabytes:.2f} GB"
    yield Row("`wosr index` on GO and the human GAF", seconds, "goatools' load", peer_seconds, note)
