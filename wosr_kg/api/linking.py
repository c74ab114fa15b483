"""Keeping the answers of a batch in a store, where plain SPARQL can use them."""

from collections.abc import Iterable

from wosr_kg.errors import StoreError, UsageError
from wosr_kg.output.formats import answers_as
from wosr_kg.records import Answer, now
from wosr_kg.sources.sources import Sources
from wosr_kg.store.prefixes import Prefixes
from wosr_kg.store.turtle import triples_in
from wosr_kg.vocabulary import WEIGHTS_GRAPH

_DIGEST = "answers of "


def write_answers(sources: Sources, answers: Iterable[Answer], graph: str, *, explain: bool) -> int:
    """Earlier answers in the graph are replaced, but never a file or weights."""
    store = sources.store_for("--into")
    iri = Prefixes(sources.settings.prefix).iri(graph, "the graph")
    if iri == WEIGHTS_GRAPH:
        raise UsageError(f"{WEIGHTS_GRAPH} is kept for wosr weigh; choose another graph")
    with store.read() as reader:
        if not reader.written.get(iri, _DIGEST).startswith(_DIGEST):
            raise StoreError(f"the graph {iri} holds a loaded file or weights; drop it, or choose another")
    statements = answers_as("rdf", answers, explain=explain)
    next(statements)  # the header, whose prefixes are known
    return store.write(iri, triples_in(statements), _DIGEST + now())
