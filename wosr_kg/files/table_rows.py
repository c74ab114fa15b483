from wosr_kg.files.tables.cells import parse_number
from wosr_kg.files.tables.table_rows import read_rows

__all__ = ["parse_number", "read_rows"]
