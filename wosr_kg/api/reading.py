"""Reading the user's other files, such as judgements and corpora, by the rules for all files."""

from wosr_kg.arguments import is_frame
from wosr_kg.files.judgement_files import read_judgements
from wosr_kg.files.streams import malformed, open_text, plain_name
from wosr_kg.files.tables.cells import parse_number
from wosr_kg.files.tables.table_rows import read_rows
from wosr_kg.search.request_tables import RequestRow, named_requests, phenopacket_paths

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
]
