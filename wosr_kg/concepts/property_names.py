"""The properties and schemes that the settings name: found by label, and refused if they match nothing."""

import re
from collections.abc import Collection, Iterable
from difflib import get_close_matches

from wosr_kg.concepts.rules import scheme_members
from wosr_kg.concepts.statements import (
    BROADER,
    SUBCLASS,
    SourceTerms,
    Statements,
    read_statements,
    specialised,
)
from wosr_kg.concepts.weight_options import WeightOptions
from wosr_kg.errors import SourceError, UsageError
from wosr_kg.iris import local_name
from wosr_kg.iterables import grouped
from wosr_kg.store import sparql
from wosr_kg.store.dataset import Dataset, instances_of
from wosr_kg.store.prefixes import Prefixes
from wosr_kg.store.sparql import query
from wosr_kg.vocabulary import OBO, PREFIXES, RDF, SKOS

# OBO's names for these hold even in a file that uses them without declaring them.
_WELL_KNOWN = {"isa": SUBCLASS, "partof": OBO + "BFO_0000050"}
WIKIDATA_SUBCLASS, _WIKIDATA_INSTANCE = PREFIXES["wdt"] + "P279", PREFIXES["wdt"] + "P31"
_INSTANCE_OF = ("instanceOf", "instance_of", "isInstanceOf")


def is_bare_name(text: str) -> bool:
    """Whether `text` is neither an IRI, a CURIE nor a property path."""
    return text != "a" and re.fullmatch(r"[^:<>/|()*+?!^]+", text) is not None


def prefixes_with_names(dataset: Dataset) -> Prefixes:
    """The sources' prefixes, with the IRIs of the properties and schemes that the settings give by name."""
    version, plain = dataset.triples_version or dataset.files.stamp, dataset.files.prefixes
    prefixes = Prefixes(plain.given, plain.found, dataset.memo.get("names", version, lambda: _named(dataset)))
    for flag, name in _settings(dataset):
        if is_bare_name(name) and name not in prefixes.named:
            dataset.memo.clear()  # the sources may have it next time
            raise unmatched(dataset, prefixes, flag, name)
    return prefixes


def refuse_unmatched(dataset: Dataset, prefixes: Prefixes, statements: Statements) -> None:
    """A mistyped property or scheme would change every score without a word."""
    for flag, name in _settings(dataset):
        iri = prefixes.named.get(name) or prefixes.iri(name, flag)
        if flag == "--scheme":
            matches = iri in scheme_members(statements)
        elif flag == "--part-of":
            matches = bool(statements[iri] or statements.defined.get(iri))
        else:
            matches = statements.make_concepts_by(iri)
        if not matches:
            raise unmatched(dataset, prefixes, flag, name)


def _settings(dataset: Dataset) -> list[tuple[str, str]]:
    settings = dataset.settings
    given = {"--hierarchy": settings.hierarchy, "--part-of": settings.part_of, "--scheme": settings.scheme}
    return [(flag, text.removeprefix("^")) for flag, texts in given.items() for text in texts]


def _named(dataset: Dataset) -> dict[str, str]:
    """What the bare names in the settings stand for. One that stands for nothing is left out."""
    settings = dataset.settings
    texts = [text.removeprefix("^") for text in (*settings.hierarchy, *settings.part_of, *settings.via)]
    found = {}
    if names := list(filter(is_bare_name, texts)):
        in_use = _in_use(dataset)
        known = _by_name(
            [*dataset.select(query("property-names")), *zip(in_use, map(local_name, in_use), strict=True)]
        )
        for name, iri in _WELL_KNOWN.items():
            known.setdefault(name, {iri})
        for name in names:
            iris = known.get(_key(name), set())
            found[name] = iris & in_use or iris
    if names := list(filter(is_bare_name, settings.scheme)):
        kind = SKOS + "ConceptScheme"
        rows = [*dataset.select(query("property-names").bind(kind=sparql.column([kind])))]
        rows += [(iri, local_name(iri)) for iri in instances_of(dataset.select, kind)]
        found |= {name: _by_name(rows).get(_key(name), set()) for name in names}
    for name, iris in found.items():
        if len(iris) > 1:
            raise UsageError(
                f"{name!r} names {len(iris)} of these; choose one by IRI: {', '.join(sorted(iris))}"
            )
    return {name: min(iris) for name, iris in found.items() if iris}


def unmatched(dataset: Dataset, prefixes: Prefixes, flag: str, text: str) -> SourceError | UsageError:
    """The error for a setting that matches nothing, with the nearest properties or schemes in use."""
    if flag == "--scheme":
        iris = set(
            scheme_members(read_statements(dataset, SourceTerms.of(dataset), WeightOptions(scheme=(text,))))
        )
    else:
        iris = _in_use(dataset)
    names = [(iri, text) for iri, text in dataset.select(query("property-names")) if iri in iris]
    labels = dict(sorted(names, reverse=True))
    shown = {iri: prefixes.shorten(iri) + (f" ({labels[iri]})" if iri in labels else "") for iri in iris}
    spellings = [(iri, form(iri)) for iri in iris for form in (local_name, prefixes.shorten)]
    by_name = _by_name([*spellings, *names])
    typed = _key(local_name(text.strip("^<>")) if "//" in text else text)
    nearest = [iri for name in get_close_matches(typed, by_name, 15, 0) for iri in sorted(by_name[name])]
    hint = ", ".join(shown[iri] for iri in list(dict.fromkeys(nearest))[:5]) or "none"
    kind = UsageError if is_bare_name(text) and text not in prefixes.named else SourceError
    return kind(f"{flag} {text} matches nothing in the sources; nearest: {hint}")


def type_properties(dataset: Dataset, hierarchy: Collection[str], via: Iterable[str]) -> list[str]:
    """The properties that say what a resource is an instance of.

    These are rdf:type, Wikidata's P31, their subproperties, and an "instance of" that is declared, is an
    annotation property, or is in the namespace of the user's own hierarchy property.
    """
    found = specialised(dataset.select, [RDF + "type", _WIKIDATA_INSTANCE])
    found.update(iri for (iri,) in dataset.select(query("instance-of")))
    found.update(iri for iri in via if local_name(iri) in _INSTANCE_OF)
    for link in set(hierarchy) - {SUBCLASS, BROADER, WIKIDATA_SUBCLASS}:
        namespace, name = link.removeprefix("^").removesuffix(local_name(link)), local_name(link)
        found.update(namespace + own for own in (["P31"] if name == "P279" else _INSTANCE_OF))
    return sorted(link for link in found if not link.startswith("^"))


def _in_use(dataset: Dataset) -> set[str]:
    return {iri for (iri,) in dataset.select(query("properties-in-use"))}


def _by_name(rows: Iterable[tuple[str, ...]]) -> dict[str, set[str]]:
    return {key: set(iris) for key, iris in grouped((_key(text), iri) for iri, text in rows).items()}


def _key(name: str) -> str:
    """The same for "part of", "part_of" and "partOf"."""
    return re.sub(r"[\s_-]", "", name).casefold()
