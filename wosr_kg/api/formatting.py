"""Rows and records as text, by the rules for all output: no cell runs as a formula or moves a cursor."""

from wosr_kg.output.formats import SEPARATORS, as_json
from wosr_kg.output.tables import Cell, aligned, delimited, inert, printable

__all__ = ["SEPARATORS", "Cell", "aligned", "as_json", "delimited", "inert", "printable"]
