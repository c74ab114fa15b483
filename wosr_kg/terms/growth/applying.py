"""Take accepted rows into a file or a graph of their own. The user's triples are never changed."""

import hashlib
from dataclasses import dataclass, replace
from importlib.metadata import version
from os import PathLike
from pathlib import Path

from pyoxigraph import Triple

from wosr_kg.api.graph import Graph
from wosr_kg.api.index import Index
from wosr_kg.api.weighing import weigh_into_store
from wosr_kg.concepts.weight_options import WeightOptions
from wosr_kg.disk import refuse_overwriting
from wosr_kg.errors import UsageError, WosrError
from wosr_kg.files.rdf_writer import write_rdf
from wosr_kg.iris import is_iri
from wosr_kg.records import Notice, now
from wosr_kg.sources.knowledge_base import KnowledgeBase
from wosr_kg.sources.sources import Sources
from wosr_kg.store import sparql
from wosr_kg.store.dataset import Dataset
from wosr_kg.store.turtle import triples_in
from wosr_kg.terms.growth import additions
from wosr_kg.terms.growth.review import read_accepted
from wosr_kg.terms.relations import DEFAULT_NAMESPACE

GRAPH_PREFIX = "urn:wosr:terms:"
_ANNOTATIONS = (
    "skos:altLabel",
    "prov:value",
    "prov:generatedAtTime",
    "wosr:score",
    "wosr:source",
    "wosr:software",
)


@dataclass(frozen=True)
class Applied:
    target: str  # a path, or the graph to drop in order to undo it
    labels: int
    concepts: int
    notices: list[Notice]


def apply(
    graph: Graph | Index,
    table: str | PathLike[str],
    output: str | PathLike[str] | None = None,
    *,
    write: bool = False,
    namespace: str = DEFAULT_NAMESPACE,
) -> Applied:
    """Write the table's accepted rows to an OWL file, or into a new graph of the store: all, or none.

    New concepts are minted under `namespace`. Raises UsageError, SourceError, OutputError or StoreError.
    """
    if isinstance(graph, Index):
        raise UsageError("a saved index cannot grow; apply the table to its sources, and index them again")
    sources, table = graph.sources, Path(table)
    if write == (output is not None):
        raise UsageError("the additions go either to a file (-o FILE) or into the store (--write)")
    if write and sources.store is None:
        raise UsageError("--write needs a store directory or an endpoint as a source; for files, use -o FILE")
    if not is_iri(namespace):
        raise UsageError(f"the namespace must be the start of an IRI, not {namespace!r}")
    rows = read_accepted(table)

    def check(dataset: Dataset) -> tuple[list[additions.Addition], str]:
        knowledge = KnowledgeBase(dataset)
        found = additions.resolve(rows, table, knowledge, namespace)
        return found, "".join(additions.turtle(found, knowledge, namespace))

    found, body = sources.read(check)
    digest = hashlib.sha256(body.encode()).hexdigest()
    name, notices = GRAPH_PREFIX + digest[:12], []
    triples = _with_provenance(body, name, table)
    if output is not None:
        path = Path(output)
        refuse_overwriting(path, [*sources.paths, table])
        write_rdf(triples, path)
    elif sources.store:
        with sources.store.read() as reader:
            is_there = reader.written.get(name) == digest
        if is_there:
            sources.store.tidy(name)
        else:
            sources.store.write(name, triples, digest)
        notices = _reweigh(sources)
    children = {addition.child for addition in found} - {None}
    labels = {addition.row.term for addition in found if addition.child is None}
    return Applied(name if output is None else str(output), len(labels), len(children), notices)


def _with_provenance(body: str, name: str, table: Path) -> list[Triple]:
    header = (
        f'<{name}> a owl:Ontology; prov:generatedAtTime "{now()}"^^xsd:dateTime;'
        f" wosr:source {sparql.string(table.name)};"
        f" wosr:software {sparql.string('wosr-kg ' + version('wosr-kg'))} .\n"
    )
    declarations = "".join(f"{link} a owl:AnnotationProperty .\n" for link in _ANNOTATIONS)
    return list(dict.fromkeys(triples_in([header, declarations, body])))


def _reweigh(sources: Sources) -> list[Notice]:
    """Weights that the store keeps are made again, with the settings that they record."""
    try:
        if sources.ask(lambda knowledge: knowledge.in_store and knowledge.recorded):
            chosen_by_the_record = replace(sources.settings, graph=(), via=(), **vars(WeightOptions()))
            weigh_into_store(sources.with_settings(chosen_by_the_record))
    except WosrError as error:
        return [Notice("stale-weights", f"the rows were applied, but the stored weights are stale: {error}")]
    return []
