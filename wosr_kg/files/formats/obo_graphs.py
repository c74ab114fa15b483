"""OBO Graphs JSON, as the same triples that the ontology's OBO or OWL file gives."""

from collections.abc import Iterator

from pyoxigraph import Literal

from wosr_kg.files.formats.obo_values import obo_iri, restriction
from wosr_kg.files.json_file import JsonFile, JsonObject
from wosr_kg.files.rdf import Rdf
from wosr_kg.files.source_file import SourceFile
from wosr_kg.files.streams import plain_name
from wosr_kg.iris import is_iri
from wosr_kg.vocabulary import OBO, OBO_IN_OWL

_TYPES = {"CLASS": "owl:Class", "INDIVIDUAL": "owl:NamedIndividual", "PROPERTY": "rdf:Property"}
_PROPERTY_TYPES = {
    "ANNOTATION": "owl:AnnotationProperty",
    "OBJECT": "owl:ObjectProperty",
    "DATA": "owl:DatatypeProperty",
}
_BUILT_IN_EDGES = {
    **dict.fromkeys(("is_a", "subClassOf", "rdfs:subClassOf"), "rdfs:subClassOf"),
    **dict.fromkeys(("type", "rdf:type"), "a"),
    **dict.fromkeys(("subPropertyOf", "rdfs:subPropertyOf"), "rdfs:subPropertyOf"),
    "inverseOf": "owl:inverseOf",
}
_SYNONYMS = {f"has{scope}Synonym" for scope in ("Exact", "Broad", "Narrow", "Related")}
_SEARCHED = (f"<{OBO}IAO_0100001>", f"<{OBO_IN_OWL}hasAlternativeId>", f"<{OBO_IN_OWL}shorthand>")


def recognises(file: SourceFile) -> bool:
    top = file.json.values[0] if file.json and len(file.json.values) == 1 else None
    return isinstance(top, dict) and ("graphs" in top or ("nodes" in top and "@context" not in top))


def read(file: SourceFile) -> Rdf:
    assert file.json
    json, top = file.json, file.json.values[0]
    graphs = json.items(top, "graphs", dict) if "graphs" in top else [top]
    readers = (_Reader(json, graph, file.descriptions) for graph in graphs)
    return Rdf.of_turtle(file.path, (statement for reader in readers for statement in reader.statements()))


class _Reader:
    def __init__(self, json: JsonFile, graph: JsonObject, descriptions: bool) -> None:
        self._json, self._graph, self._descriptions = json, graph, descriptions
        self._ontology = json.field(graph, "id", str)
        self._base = self._ontology if is_iri(self._ontology) else OBO + plain_name(json.path).stem
        self._not_classes: set[str] = set()

    def statements(self) -> Iterator[str]:
        json, graph = self._json, self._graph
        if is_iri(self._ontology):
            yield f"<{self._ontology}> a owl:Ontology .\n"
        for node in json.items(graph, "nodes", dict):
            if facts := list(self._facts(node)):
                yield f"{self._id(node, 'id')} {' ; '.join(facts)} .\n"
        yield from map(self._edge, json.items(graph, "edges", dict))
        for group in json.items(graph, "equivalentNodesSets", dict):
            members = [self._iri(group, name) for name in json.items(group, "nodeIds", str)]
            yield from (f"{members[0]} owl:equivalentClass {other} .\n" for other in members[1:])
        for axiom in json.items(graph, "logicalDefinitionAxioms", dict):
            members = [self._iri(axiom, name) for name in json.items(axiom, "genusIds", str)]
            for part in json.items(axiom, "restrictions", dict):
                members.append(restriction(self._id(part, "propertyId"), self._id(part, "fillerId")))
            meaning = f"[ a owl:Class ; owl:intersectionOf ( {' '.join(members)} ) ]"
            yield f"{self._id(axiom, 'definedClassId')} owl:equivalentClass {meaning} .\n"

    def _facts(self, node: JsonObject) -> Iterator[str]:
        json = self._json
        kind, meta = json.field(node, "type", str).strip().upper(), json.field(node, "meta", dict)
        if kind and kind not in _TYPES:
            raise json.fault(node, f"the type {kind!r} is not one of {', '.join(_TYPES)}")
        if kind:
            yield "a " + _PROPERTY_TYPES.get(json.field(node, "propertyType", str), _TYPES[kind])
        if kind in ("INDIVIDUAL", "PROPERTY"):
            self._not_classes.add(self._id(node, "id"))
        if label := json.field(node, "lbl", str):
            yield f"rdfs:label {Literal(label)}"
        if json.field(meta, "deprecated", bool):
            yield "owl:deprecated true"
        for synonym in json.items(meta, "synonyms", dict):
            scope = json.field(synonym, "pred", str).rpartition("#")[2]
            text = json.field(synonym, "val", str)
            yield f"oboInOwl:{scope if scope in _SYNONYMS else 'hasRelatedSynonym'} {Literal(text)}"
        for value in json.items(meta, "basicPropertyValues", dict):
            link = self._id(value, "pred")
            if (self._descriptions or link in _SEARCHED) and (text := json.field(value, "val", str)):
                yield f"{link} {self._iri(value, text) if link == _SEARCHED[0] else Literal(text)}"
        if self._descriptions:
            yield from self._descriptions_in(meta)

    def _descriptions_in(self, meta: JsonObject) -> Iterator[str]:
        json = self._json
        for key, link in (("definition", "obo:IAO_0000115"), ("xrefs", "oboInOwl:hasDbXref")):
            yield from (f"{link} {Literal(json.field(it, 'val', str))}" for it in json.items(meta, key, dict))
        yield from (f"rdfs:comment {Literal(text)}" for text in json.items(meta, "comments", str))
        yield from (f"oboInOwl:inSubset {self._iri(meta, name)}" for name in json.items(meta, "subsets", str))

    def _edge(self, edge: JsonObject) -> str:
        subject, target = self._id(edge, "subj" if "subj" in edge else "sub"), self._id(edge, "obj")
        if link := _BUILT_IN_EDGES.get(self._json.text(edge, "pred")):
            return f"{subject} {link} {target} .\n"
        if subject in self._not_classes:
            return f"{subject} {self._id(edge, 'pred')} {target} .\n"
        return f"{subject} rdfs:subClassOf {restriction(self._id(edge, 'pred'), target)} .\n"

    def _id(self, owner: JsonObject, key: str) -> str:
        return self._iri(owner, self._json.text(owner, key))

    def _iri(self, owner: JsonObject, identifier: str) -> str:
        try:
            return obo_iri(identifier, {}, self._base)
        except ValueError as error:
            raise self._json.fault(owner, str(error)) from error
