"""Adding labels and concepts, in a file or a graph of their own. The user's triples are never changed."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from pyoxigraph import Triple

from wosr_kg.api.graph import Graph
from wosr_kg.api.weighing import weigh_into_store
from wosr_kg.concepts.statements import BROADER, SUBCLASS
from wosr_kg.concepts.weight_options import WeightOptions
from wosr_kg.disk import refuse_overwriting
from wosr_kg.errors import WosrError
from wosr_kg.files.rdf_writer import write_rdf
from wosr_kg.records import Notice, now
from wosr_kg.sources.sources import Sources
from wosr_kg.store import sparql
from wosr_kg.store.turtle import triples_in
from wosr_kg.vocabulary import SKOS

GRAPH_PREFIX = "urn:wosr:terms:"
_ANNOTATIONS = "skos:altLabel prov:value prov:generatedAtTime wosr:score wosr:source wosr:software"
_AXIOM_PARTS = ("Source", "Property", "Target")
_STYLES = {SUBCLASS: ("owl:Class", "rdfs:label"), BROADER: ("skos:Concept", "skos:prefLabel")}


class Addition(NamedTuple):
    """`term` as another label of `concept`, or as the concept `child` below it. The rest is its evidence."""

    term: str
    concept: str
    child: str | None
    declares_child: bool
    score: float | None
    snippet: str
    source: str


def extend(
    graph: Graph, additions: Sequence[Addition], link: str, origin: Path, output: Path | None
) -> tuple[str, list[Notice]]:
    """Write all the additions or none. Weights that a store keeps are renewed.

    Args:
        graph: What they add to.
        additions: With concepts by their IRIs.
        link: The property of the hierarchy, as `Taxonomy.link` gives it.
        origin: The file that they came from, which is recorded with them.
        output: An RDF file, or None for a new graph of the store.

    Returns:
        The path or the graph's IRI, and notices.

    Raises:
        UsageError: There is no store to write to, or `output` is an input.
        OutputError: The file cannot be written.
        StoreError: The store refused them.
    """
    sources = graph.sources
    body = "".join(_turtle(additions, link))
    digest = hashlib.sha256(body.encode()).hexdigest()
    name = GRAPH_PREFIX + digest[:12]
    triples = _with_provenance(body, name, origin)
    if output is not None:
        refuse_overwriting(output, [*sources.paths, origin])
        write_rdf(triples, output)
        return str(output), []
    store = sources.store_for("--write")
    with store.read() as reader:
        is_there = reader.written.get(name) == digest
    if is_there:
        store.tidy(name)
    else:
        store.write(name, triples, digest)
    return name, _reweigh(sources)


def _turtle(additions: Sequence[Addition], link: str) -> Iterator[str]:
    """In the ontology's own style, OWL or SKOS. Each statement has its evidence as an axiom annotation."""
    kind, label = _STYLES.get(link, ("owl:NamedIndividual", "rdfs:label"))
    for addition in additions:
        concept, term = sparql.iri(addition.concept), sparql.string(addition.term)
        if addition.child is None:
            statement = (concept, sparql.iri(SKOS + "altLabel"), term)
        else:
            child, edge = sparql.iri(addition.child), sparql.iri(link.removeprefix("^"))
            statement = (concept, edge, child) if link.startswith("^") else (child, edge, concept)
            if addition.declares_child:
                yield f"{child} a {kind}; {label} {term} .\n"
        notes = [f"owl:annotated{part} {node}" for part, node in zip(_AXIOM_PARTS, statement, strict=True)]
        texts = (("prov:value", addition.snippet), ("wosr:source", addition.source))
        notes += [f"{name} {sparql.string(text)}" for name, text in texts if text]
        if addition.score is not None:
            notes.append(f"wosr:score {sparql.double(addition.score)}")
        yield f"{' '.join(statement)} .\n[] a owl:Axiom; {'; '.join(notes)} .\n"


def _with_provenance(body: str, name: str, origin: Path) -> list[Triple]:
    header = (
        f'<{name}> a owl:Ontology; prov:generatedAtTime "{now()}"^^xsd:dateTime;'
        f" wosr:source {sparql.string(origin.name)};"
        f" wosr:software {sparql.string('wosr-kg ' + version('wosr-kg'))} .\n"
    )
    declarations = "".join(f"{link} a owl:AnnotationProperty .\n" for link in _ANNOTATIONS.split())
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
