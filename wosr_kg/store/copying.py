"""Copying triples out of any store, with their datatypes and blank nodes."""

from collections.abc import Collection, Iterator

from pyoxigraph import BlankNode, Literal, NamedNode, Quad

from wosr_kg.iris import escape_iri, is_blank
from wosr_kg.store.dataset import select_for
from wosr_kg.store.protocol import Reader
from wosr_kg.store.sparql import query


def copied_quads(
    reader: Reader, properties: Collection[str] | None = None, source: int = 0
) -> Iterator[Quad]:
    """The triples with some properties, or all. Blank nodes of different `source`s stay apart."""

    def node(text: str) -> NamedNode | BlankNode:
        return (
            BlankNode(f"s{source}x{text.encode().hex()}") if is_blank(text) else NamedNode(escape_iri(text))
        )

    if properties is None:
        properties = {iri for (iri,) in reader.select(query("properties"))}
    for subject, link, target, text, kind, language in select_for(
        reader.select, query("triples-with"), "property", sorted(properties)
    ):
        value = (
            Literal(text, language=language)
            if language
            else Literal(text, datatype=NamedNode(kind) if kind else None)
        )
        yield Quad(node(subject), NamedNode(link), node(target) if target else value)
