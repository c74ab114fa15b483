"""A taxonomy that people keep by hand, and the SKOS that it stands for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from unicodedata import normalize
from urllib.parse import quote

from pyoxigraph import Literal

from wosr_kg.files.rdf import Rdf
from wosr_kg.files.source_file import SourceFile
from wosr_kg.iris import escape_iri, is_iri
from wosr_kg.request import MAX_NAME_LENGTH
from wosr_kg.vocabulary import OBO, PREFIXES

_BASE = "urn:wosr:concept:"
_OBO_ID = re.compile(r"[A-Za-z][\w.-]*:\d+", re.ASCII)
_MOST_PATHS = 16  # of one concept: several parents multiply them at each level


@dataclass(eq=False, slots=True)
class Taxon:
    name: str  # its id, or else its label or path
    label: str = ""
    has_id: bool = False
    parents: list["Taxon"] = field(default_factory=list)
    synonyms: list[str] = field(default_factory=list)


def name_key(name: str) -> str:
    """Names that differ only in letter case, spacing or Unicode form are one."""
    return " ".join(normalize("NFKC", name).replace(">", " > ").casefold().split())


def as_skos(file: SourceFile, taxa: list[Taxon]) -> Rdf:
    """The id and the paths of a concept are its notations, so that either names it."""
    namespaces = PREFIXES | {name.rstrip(":"): iri.strip("<>") for name, iri in file.settings.prefix.items()}
    # The id 3 means something else in each taxonomy, but a name means the same.
    own_base = f"{_BASE}{quote(file.path.name.partition('.')[0], safe='', errors='surrogateescape')}:"
    iris = {taxon: _iri(taxon.name, namespaces, own_base if taxon.has_id else _BASE) for taxon in taxa}
    paths = paths_of(taxa)

    def statements() -> Iterator[str]:
        for taxon, iri in iris.items():
            facts = [f"skos:broader <{iris[parent]}>" for parent in taxon.parents]
            texts = {
                "prefLabel": [taxon.label or taxon.name] * (bool(taxon.label) or iri.startswith(_BASE)),
                "altLabel": taxon.synonyms,
                "notation": [taxon.name] * taxon.has_id + paths.get(taxon, []),
            }
            facts += (f"skos:{link} {Literal(text)}" for link, some in texts.items() for text in some)
            yield f"<{iri}> a skos:Concept ; {' ; '.join(facts)} .\n"

    return replace(Rdf.of_turtle(file.path, statements()), depends_on_settings=True)


def _iri(name: str, namespaces: dict[str, str], base: str) -> str:
    prefix, colon, local = name.partition(":")
    if colon and " " not in name:
        if prefix in namespaces and is_iri(iri := escape_iri(namespaces[prefix] + local)):
            return iri
        if (local.startswith("//") or prefix == "urn") and is_iri(iri := escape_iri(name)):
            return iri
        if _OBO_ID.fullmatch(name):
            return f"{OBO}{prefix}_{local}"
    return base + quote(name, safe="")


def paths_of(taxa: list[Taxon]) -> dict[Taxon, list[str]]:
    """The "A > B > C" paths of each concept that is in no cycle, and below none."""
    children: dict[Taxon, list[Taxon]] = {}
    for taxon in taxa:
        for parent in taxon.parents:
            children.setdefault(parent, []).append(taxon)
    waiting = {taxon: len(taxon.parents) for taxon in taxa}
    ready = [taxon for taxon in taxa if not taxon.parents]
    paths: dict[Taxon, list[str]] = {}
    for taxon in ready:
        step = taxon.label or taxon.name
        above = (path for parent in taxon.parents for path in paths[parent] if len(path) < MAX_NAME_LENGTH)
        paths[taxon] = [f"{path} > {step}" for path in above][:_MOST_PATHS] if taxon.parents else [step]
        for child in children.get(taxon, ()):
            waiting[child] -= 1
            if not waiting[child]:
                ready.append(child)
    return paths
