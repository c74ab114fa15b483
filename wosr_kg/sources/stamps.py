"""The version of a source that is not a store: a value that changes whenever the source does."""

from collections.abc import Hashable
from pathlib import Path
from typing import Any

from wosr_kg.disk import file_stamp
from wosr_kg.errors import SourceError
from wosr_kg.lazy import is_a
from wosr_kg.store import directory


def stamp_of(source: Any) -> Hashable:
    """It never changes for what is read only once: a pipe, a frame or a mapping. Raises `SourceError`.

    A store directory is not locked for this: whoever opens it for writing changes its fingerprint.
    """
    if isinstance(source, Path):
        try:
            if source.is_dir():
                return directory.fingerprint(source)
            stamp = file_stamp(source)
        except FileNotFoundError:
            return "missing"
        except OSError as error:
            raise SourceError(f"{source}: {error.strerror}") from error
        return stamp if source.is_file() else "read once"
    if is_a(source, "rdflib.Graph"):
        return sum(map(hash, source))
    if is_a(source, "owlready2.World", "owlready2.Ontology"):
        changes: int = getattr(source, "world", source).graph.db.total_changes  # its triples are in SQLite
        return changes
    return "read once"
