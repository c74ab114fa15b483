"""Reading the user's other files, such as example pairs and corpora, by the rules for all files."""

from collections.abc import Iterable

from pyoxigraph import Store

from wosr_kg.files.documents import load_documents
from wosr_kg.files.judgement_files import read_judgements
from wosr_kg.files.rdf_writer import write_rdf
from wosr_kg.files.streams import malformed, open_text, plain_name
from wosr_kg.files.tables.cells import parse_number, split_cell
from wosr_kg.files.tables.data_frames import is_frame
from wosr_kg.files.tables.table_rows import read_rows, renamed_columns
from wosr_kg.search.request_tables import RequestRow, named_requests, phenopacket_paths
from wosr_kg.settings import Settings

__all__ = [
    "RequestRow",
    "is_frame",
    "malformed",
    "named_requests",
    "open_text",
    "parse_number",
    "phenopacket_paths",
    "plain_name",
    "read_judgements",
    "read_rows",
    "read_triples",
    "renamed_columns",
    "split_cell",
    "write_rdf",
]


def read_triples(sources: Iterable[object], settings: Settings | None = None) -> Store:
    """Read ontologies whole, with the definitions and comments that a search skips.

    Args:
        sources: Paths, rdflib graphs or owlready2 ontologies.
        settings: Its columns and prefixes apply to taxonomies that are tables.

    Returns:
        A store in memory, with a named graph for each source.

    Raises:
        SourceError: A file is missing or malformed.
        LimitError: A file is past a limit.
    """
    store = Store()
    load_documents(sources, store, settings, descriptions=True)
    return store
