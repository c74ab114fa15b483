"""The library's entry points."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wosr_kg.annotations.paths import annotation_paths
from wosr_kg.api.index import Index
from wosr_kg.arguments import checking_keywords
from wosr_kg.concepts.weight_options import WeightOptions
from wosr_kg.errors import UsageError
from wosr_kg.files.tables.row_filter import canonical_rows
from wosr_kg.names.embedding import EmbeddingModel
from wosr_kg.search.index import file
from wosr_kg.search.index.earlier_rules import under_current_rules
from wosr_kg.settings import Settings, Texts
from wosr_kg.store.prefixes import Prefixes
from wosr_kg.vocabulary import DEFAULT_BASE

if TYPE_CHECKING:
    from wosr_kg.api.graph import Graph


@checking_keywords
def open(
    *sources: object,
    graph: Texts = None,
    via: Texts = None,
    hierarchy: Texts = None,
    part_of: Texts = None,
    root: Texts = None,
    scheme: Texts = None,
    language: Texts = None,
    prefix: Mapping[str, str] | None = None,
    column: Mapping[str, str] | None = None,
    rows: Texts = None,
    base: str | None = None,
    weights: str | None = None,
    score: str | None = None,
    measure: str | None = None,
    divisor: str | None = None,
    embedding: str | PathLike[str] | None = None,
    timeout: float | None = None,
    update_url: str | None = None,
) -> "Graph | Index":
    """Open an ontology and its annotations.

    It reads neither wosr.toml nor settings from the environment, only credentials.

    Args:
        sources: Files, at most one store directory or endpoint URL, and objects: an rdflib graph, an
            owlready2 ontology, a pyoxigraph store, a pandas or Polars frame, or a mapping from each
            resource to its concepts. Or else one saved index.
        graph: Read only these named graphs.
        via: The property paths from a resource to its concepts.
        hierarchy: The properties from a concept to its parent. One that points down starts with `^`.
        part_of: Properties whose restrictions count as parents too.
        root: Use only the concepts at or below these.
        scheme: Use only the concepts of these SKOS schemes.
        language: The languages of labels, the most wanted first.
        prefix: Namespaces for CURIEs, by their prefixes.
        column: A table's own titles for its columns, as in `{"resource": "SKU"}`.
        rows: Keep only these rows of annotation files, as in `"aspect=P"` or `"evidence!=IEA"`.
        base: Where resources that are no IRI are minted.
        weights: How concepts are weighed. The default is uniform, or authored where the sources have any.
        score: The default score of searches.
        measure: The default measure of the similarity of two concepts.
        divisor: The default divisor of semsim.
        embedding: A sentence-embedding model for looking up names, by its hub name or folder.
        timeout: How many seconds an endpoint may take to answer. The default is 60.
        update_url: Where an endpoint takes writes.

    Returns:
        An `Index` for a saved index, and a `Graph` for anything else.

    Raises:
        UsageError: A setting cannot be right, or conflicts with those of a saved index.
        SourceError: A file is missing or malformed.
    """
    settings = Settings.among(locals())
    settings.scoring()  # a misspelt name should fail before a long read
    if not sources:
        raise UsageError("name at least one source, such as -s example:clothing")
    if settings.embedding:
        EmbeddingModel(settings.embedding).folder()  # as must a model that cannot be had
    saved = file.saved_among(sources)
    if not saved:
        from wosr_kg.api.graph import Graph
        from wosr_kg.sources.sources import Sources

        return Graph(Sources(sources, settings))
    index = Index(under_current_rules(file.load(saved)), settings, [saved])
    _refuse_conflicts(index, saved)
    return index


def _refuse_conflicts(index: Index, path: Path) -> None:
    """An index cannot be read in another way than it was made."""
    settings, about = index.settings, index.snapshot.about
    prefixes = Prefixes(index.prefixes.given, index.prefixes.found, about.get("named"))
    roots = sorted({index.concepts[root] for root in index.numbers.concepts(settings.root)})
    asked: dict[str, Any] = vars(WeightOptions.of(settings, prefixes)) | {
        "root": roots,
        "graph": sorted(set(map(prefixes.graph, settings.graph))),
        "via": [found.term for found in annotation_paths(settings.via, prefixes)] if settings.via else [],
        "language": settings.language,
        "rows": canonical_rows(settings.rows),
        "base": "" if settings.base == DEFAULT_BASE else settings.base,
    }
    made = {"rows": []} | about["recipe"] | about["settings"] | {"weights": about["model"]}
    for name, value in asked.items():
        if value and (value if isinstance(value, str) else list(value)) != made[name]:
            was = made[name] if isinstance(made[name], str) else ", ".join(made[name]) or "none"
            raise UsageError(
                f"{path} was made with another --{name.replace('_', '-')} ({was}); index the sources again"
            )
