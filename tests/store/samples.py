"""Tiny graphs and queries for the store tests. "abc" stands for the links a to b and b to c."""

from itertools import pairwise

from pyoxigraph import NamedNode, Triple

from wosr_kg.store.sparql import Query

EVERYTHING = Query("", "SELECT ?s ?p ?o WHERE { ?s ?p ?o }")
LINKS = Query("", "SELECT ?s ?o WHERE { ?s <urn:p> ?o }")
ANCESTORS = Query("", "SELECT DISTINCT ?o WHERE { VALUES (?s ?unused) { (<urn:a> 0) } ?s <urn:p>+ ?o }")


def links(*chains):
    return {(f"urn:{a}", f"urn:{b}") for names in chains for a, b in pairwise(names)}


def chain(names):
    return [Triple(NamedNode(s), NamedNode("urn:p"), NamedNode(o)) for s, o in sorted(links(names))]


def insert(names, graph=None):
    triples = " . ".join(map(str, chain(names)))
    return f"INSERT DATA {{ GRAPH <{graph}> {{ {triples} }} }}" if graph else f"INSERT DATA {{ {triples} }}"


def selected(store, query, graphs=()):
    with store.read(graphs) as reader:
        return set(reader.select(query))
