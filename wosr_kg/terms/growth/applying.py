"""Check the accepted rows of a review against the ontology, and add them to it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from os import PathLike
from pathlib import Path
from urllib.parse import quote

from wosr_kg.api.extending import Addition, extend
from wosr_kg.api.graph import Graph
from wosr_kg.api.index import Index
from wosr_kg.api.reading import malformed
from wosr_kg.api.taxonomy import Taxonomy, fold
from wosr_kg.errors import ConceptError, UsageError
from wosr_kg.iris import is_iri
from wosr_kg.records import Notice
from wosr_kg.terms.growth.review import Accepted, read_accepted
from wosr_kg.terms.relations import CONCEPT, DEFAULT_NAMESPACE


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
    """Add the accepted rows of a table to the ontology: all of them, or none.

    Args:
        graph: The ontology. Its own triples are never changed.
        table: From `write_proposals`, with yes in the `accept` column of the rows to keep.
        output: An OWL file for the additions.
        write: Write them into a new graph of the store instead.
        namespace: Where new concepts are minted.

    Returns:
        Where they went, and how many labels and concepts there were.

    Raises:
        UsageError: An argument cannot be right.
        SourceError: A row is unclear, names no concept, gives a term two meanings, or makes a cycle.
        OutputError: The file cannot be written.
        StoreError: The store refused them.
    """
    if isinstance(graph, Index):
        raise UsageError("a saved index cannot grow; apply the table to its sources, and index them again")
    if write == (output is not None):
        raise UsageError("the additions go either to a file (-o FILE) or into the store (--write)")
    if not is_iri(namespace):
        raise UsageError(f"the namespace must be the start of an IRI, not {namespace!r}")
    rows, taxonomy = read_accepted(table := Path(table)), Taxonomy.of(graph)
    additions = _additions(rows, table, taxonomy, namespace)
    edges = {(it.child, it.concept): row for row, it in zip(rows, additions, strict=True) if it.child}
    _refuse_cycles(edges, table, taxonomy)
    target, notices = extend(graph, additions, taxonomy.link, table, None if output is None else Path(output))
    labels = {addition.term for addition in additions if addition.child is None}
    return Applied(target, len(labels), len({child for child, _ in edges}), notices)


def _additions(rows: Sequence[Accepted], table: Path, taxonomy: Taxonomy, namespace: str) -> list[Addition]:
    def existing(row: Accepted, name: str) -> str:
        try:
            return taxonomy.resolve(name, exact=True)[0]
        except ConceptError as error:
            raise malformed(table, row.line, str(error)) from error

    def known(row: Accepted) -> str | None:
        return existing(row, row.term) if taxonomy.has(row.term) else None

    # A term that names a concept already gives that concept one more parent.
    children = {
        fold(row.term): known(row) or namespace + quote(fold(row.term).replace(" ", "_"), safe="")
        for row in rows
        if row.action == CONCEPT
    }
    meanings, additions, iris = dict(children), [], set(taxonomy.iris)
    for row in rows:
        concept = children.get(fold(row.concept)) or existing(row, row.concept)
        child = children[fold(row.term)] if row.action == CONCEPT else None
        if not child and (meaning := meanings.setdefault(fold(row.term), known(row) or concept)) != concept:
            raise malformed(
                table, row.line, f"{row.term!r} would name both {meaning} and {concept}; accept one"
            )
        # A child is declared even if an earlier table made it, so that either graph can be dropped alone.
        is_ours = child is not None and (child.startswith(namespace) or child not in iris)
        additions.append(Addition(row.term, concept, child, is_ours, row.score, row.snippet, row.source))
    return additions


def _refuse_cycles(edges: Mapping[tuple[str, str], Accepted], table: Path, taxonomy: Taxonomy) -> None:
    iris, order = taxonomy.iris, TopologicalSorter[str]()
    for child, parent in (*((iris[below], iris[above]) for below, above in taxonomy.edges), *edges):
        order.add(child, parent)
    try:
        order.prepare()
    except CycleError as error:
        upwards = error.args[1][::-1]
        line = max(edges[edge].line for edge in pairwise(upwards) if edge in edges)
        names = dict(zip(iris, taxonomy.labels, strict=True))
        names |= {child: row.term for (child, _), row in edges.items()}
        chain = " under ".join(names[iri] for iri in upwards)
        raise malformed(table, line, f"this would make a cycle: {chain}") from None
