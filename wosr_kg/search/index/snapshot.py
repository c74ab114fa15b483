"""The weighted ontology and its annotations, read once into arrays."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from wosr_kg.names.embedding import NameVectors
from wosr_kg.names.lexicon import Lexicon
from wosr_kg.names.strings import Strings
from wosr_kg.scoring.arrays import Ids
from wosr_kg.scoring.collection import Collection
from wosr_kg.scoring.hierarchy import Hierarchy, Weights


@dataclass(frozen=True)
class Resources:
    iris: Strings  # sorted
    written: Strings  # "" unless the IRI was minted
    labels: Strings


@dataclass(frozen=True)
class Types:
    """The classes that resources are typed with, and those above them. They need not be concepts."""

    lexicon: Lexicon
    child: Ids
    parent: Ids
    resource: Ids
    type: Ids


@dataclass(frozen=True)
class Snapshot:
    """Its field names, and theirs, are the names of the arrays in an index file."""

    hierarchy: Hierarchy
    weights: Weights
    lexicon: Lexicon
    collection: Collection
    resources: Resources
    types: Types
    about: Mapping[str, Any]  # plain JSON
    vectors: NameVectors | None = None
