"""Weights in a file: an OWL module that is authored with owlready2, and what counts of one that is read."""

import io
import types
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import chain, pairwise
from typing import Any

from pyoxigraph import Literal, NamedNode, Quad, RdfFormat, Store, Triple, parse

from wosr_kg.concepts.statements import AUTHORED_WEIGHT, SUBCLASS, WEIGHT, authored_weights
from wosr_kg.concepts.weight_options import WeightOptions
from wosr_kg.concepts.weighted_ontology import WeightedOntology
from wosr_kg.concepts.weighting_record import FORMAT_VERSION, WeightingRecord
from wosr_kg.files.documents import Document
from wosr_kg.files.streams import byte_blocks
from wosr_kg.store.embedded import MemoryStore
from wosr_kg.store.sparql import query
from wosr_kg.vocabulary import META_NAMESPACES, OWL, PROV, RDF, TOP, WEIGHTS_GRAPH, WOSR

_TYPE = NamedNode(RDF + "type")
_OF_MEMBERS = [NamedNode(WOSR + name) for name in ("rank", "aliasOf")]  # each IRI in use has one of these
_COMPUTED = {WOSR + name for name in ("informationContent", "rank", "parent", "aliasOf", "retiredFor")}


class _Double(float):
    """owlready2 writes a plain float as xsd:decimal, which some stores cut short."""


def annotate(ontology: Any, weighted: WeightedOntology) -> None:
    """Put the weights on the entities of an owlready2 ontology, declaring those that its world lacks."""
    import owlready2

    owlready2.declare_datatype(_Double, "http://www.w3.org/2001/XMLSchema#double", _Double, float.__repr__)
    concepts, weights = weighted.concepts, weighted.weights
    declared = _declared(ontology, WOSR, ["weight", "informationContent", "rank", "parent"])
    with ontology:
        entities = [_entity(ontology, iri, is_class=not concepts.is_thesaurus) for iri in concepts.iris]
        for number, entity in enumerate(entities):
            parents = [entities[parent] for parent in concepts.hierarchy.parents_of(number)]
            own = (
                _Double(weights.weight[number]),
                _Double(weights.information[number]),
                int(weights.rank[number]),
            )
            for annotation, values in zip(declared, ([own[0]], [own[1]], [own[2]], parents), strict=True):
                annotation[entity] = values


def add_record(ontology: Any, record: WeightingRecord, values: Mapping[str, Sequence[object]]) -> None:
    """Put the record of some weights in an owlready2 ontology, with `values` by their names in wosr."""
    import owlready2

    values = {"formatVersion": [FORMAT_VERSION], **{name: own for name, own in values.items() if own}}
    annotations = [*_declared(ontology, WOSR, values), *_declared(ontology, PROV, ["generatedAtTime"])]
    with ontology.get_namespace(WOSR):
        kind = types.new_class("Weighting", (owlready2.Thing,))
    with ontology:
        individual = kind(record.iri.removeprefix("urn:"), namespace=ontology.get_namespace("urn:"))
        for annotation, own in zip(
            annotations, [*values.values(), [datetime.fromisoformat(record.made_at)]], strict=True
        ):
            annotation[individual] = list(own)


def module_triples(
    weighted: WeightedOntology, record: WeightingRecord, sources: Iterable[str], *, stands_alone: bool
) -> Iterator[Triple]:
    """The OWL module that holds some weights. One that `stands_alone` is an ontology of its own."""
    import owlready2

    ontology = owlready2.World().get_ontology(WEIGHTS_GRAPH + "#")
    add_record(ontology, record, {"standsAlone": [True] * stands_alone, **record.texts(sources)})
    annotate(ontology, weighted)
    with ontology:
        for iri, meaning in weighted.concepts.meanings.items():
            if iri != meaning.concept and not meaning.retired and not iri.startswith(META_NAMESPACES):
                _entity(ontology, iri, is_class=not weighted.concepts.is_thesaurus)
    ontology.save(saved := io.BytesIO(), format="ntriples")
    top, header = NamedNode(TOP), NamedNode(WEIGHTS_GRAPH)
    for quad in parse(saved.getvalue(), RdfFormat.N_TRIPLES, lenient=True):
        # owlready2 puts everything below owl:Thing, but a module says nothing of the ontology's hierarchy.
        is_implied = quad.object == top and quad.predicate.value in (SUBCLASS, _TYPE.value)
        if not is_implied and (stands_alone or quad.subject != header):
            yield quad.triple
    yield from (Triple(*map(NamedNode, triple)) for triple in weighted.aliases())


def drop_module_declarations(triples: Store) -> None:
    """A module declares its classes so that OWL tools show them.

    Those declarations must not keep a class alive once the ontology has dropped it.
    """
    for graph in {
        quad.graph_name for quad in triples.quads_for_pattern(None, NamedNode(WOSR + "standsAlone"), None)
    }:
        members = [
            quad.subject
            for link in _OF_MEMBERS
            for quad in triples.quads_for_pattern(None, link, None, graph)
        ]
        for quad in [
            quad for member in members for quad in triples.quads_for_pattern(member, _TYPE, None, graph)
        ]:
            triples.remove(quad)


def drop_computed_weights(triples: Store) -> list[Quad]:
    """Remove all that wosr computed but its records, and give the wosr:weight triples of authors."""
    with MemoryStore(triples).read() as reader:
        authored = set(authored_weights(reader.select))
    kept = []
    for link in (WEIGHT, *_COMPUTED):
        for quad in list(triples.quads_for_pattern(None, NamedNode(link), None)):
            subject, value = quad.subject, quad.object
            row = (
                isinstance(subject, NamedNode)
                and isinstance(value, Literal)
                and (subject.value, value.value, value.datatype.value)
            )
            if link == WEIGHT and row in authored:
                kept.append(quad)
            else:
                triples.remove(quad)
    return kept


def to_load(document: Document) -> Store | None:
    """What a store gets of a document that holds computed weights. None for any other, which goes in whole.

    A module is there to be queried, so its weights stay. An ontology's are left out, since they would
    stand beside those of `weigh --write` as a second weight for each concept.
    """
    blocks = pairwise(chain([b""], byte_blocks(document.path))) if document.path else None
    if blocks and not any(b"informationContent" in last[-20:] + block for last, block in blocks):
        return None
    document.load(triples := Store())
    if not any(triples.quads_for_pattern(None, NamedNode(WOSR + "informationContent"), None)):
        return None
    if any(triples.quads_for_pattern(None, NamedNode(WOSR + "standsAlone"), None)):
        drop_module_declarations(triples)
        return triples
    with MemoryStore(triples).read() as reader:
        record = WeightingRecord.latest(reader.select(query("weighting")))
    drop_computed_weights(triples)
    if record and record.options == WeightOptions():  # it has no settings to pass on to searches
        for quad in list(triples.quads_for_pattern(NamedNode(record.iri), None, None)):
            triples.remove(quad)
    return triples


def to_merge(triples: Store) -> Iterator[Triple]:
    """An ontology's triples, less weights from before, and less the imports that they now include.

    A wosr:weight that its author wrote becomes a wosr:authoredWeight, so that a class has only one.
    """
    for quad in drop_computed_weights(triples):
        triples.remove(quad)
        triples.add(Quad(quad.subject, NamedNode(AUTHORED_WEIGHT), quad.object, quad.graph_name))
    ontologies = {
        quad.subject for quad in triples.quads_for_pattern(None, _TYPE, NamedNode(OWL + "Ontology"))
    }
    kept = (
        quad.triple
        for quad in triples
        if not str(quad.subject).startswith(f"<{WEIGHTS_GRAPH}")
        and not (quad.predicate.value == OWL + "imports" and quad.object in ontologies)
    )
    return iter(sorted(kept, key=lambda triple: (triple.subject not in ontologies, str(triple.subject))))


def _declared(ontology: Any, namespace: str, names: Iterable[str]) -> list[Any]:
    """OWL tools show an annotation only if the file declares its property."""
    import owlready2

    with ontology.get_namespace(namespace):
        return [types.new_class(name, (owlready2.AnnotationProperty,)) for name in names]


def _entity(ontology: Any, iri: str, *, is_class: bool) -> Any:
    import owlready2

    if iri == TOP:
        return owlready2.Thing
    scheme, colon, name = iri.partition(":")
    with ontology.get_namespace(scheme + colon):
        return ontology.world[iri] or (
            types.new_class(name, (owlready2.Thing,)) if is_class else owlready2.Thing(name)
        )
