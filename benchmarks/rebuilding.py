"""What an open graph saves when its sources have not changed, or only their annotations."""

import gzip
from collections.abc import Iterator
from pathlib import Path

import wosr_kg
from benchmarks.measuring import Row, typical
from benchmarks.peers import HPO
from tests.servers import oxigraph_server
from wosr_kg.sources.knowledge_base import KnowledgeBase


def rebuilding(work: Path) -> Iterator[Row]:
    table = work / "changing.tsv"
    table.write_bytes(gzip.decompress(HPO[1].read_bytes()))
    graph = wosr_kg.open(HPO[0], table)
    graph.index()

    def after_a_change() -> None:
        table.touch()
        graph.index()

    afresh = typical(lambda: wosr_kg.open(HPO[0], table).index(), 3)
    yield Row("HPO's index after a change to its annotations", typical(after_a_change), "afresh", afresh)

    with oxigraph_server() as server:
        wosr_kg.load(server.location, HPO[0])
        (graph := wosr_kg.open(server.location)).weigh(write=True)
        yield graph.sources.ask(_freshness)


def _freshness(knowledge: KnowledgeBase) -> Row:
    dataset, checksums = knowledge.dataset, knowledge.recorded.checksums
    assert not checksums.differences(dataset.stored, knowledge.options, {})
    return Row(
        "Showing that HPO's stored weights are fresh, Oxigraph server",
        typical(lambda: checksums.differences(dataset.stored, knowledge.options, {}, of_weights=False)),
        "a checksum of the ontology",
        typical(lambda: dataset.version_of(knowledge.ontology_queries)),
    )
