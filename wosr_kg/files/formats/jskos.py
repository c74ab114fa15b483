"""JSKOS, the JSON form of SKOS: a list of concepts, one on each line, or a scheme that holds them."""

from collections.abc import Iterator
from itertools import pairwise

from pyoxigraph import Literal

from wosr_kg.files.json_file import JsonFile, JsonObject
from wosr_kg.files.rdf import Rdf, repaired_iri
from wosr_kg.files.source_file import SourceFile
from wosr_kg.files.streams import malformed
from wosr_kg.vocabulary import SKOS

_LABELS = ("prefLabel", "altLabel", "hiddenLabel")
_NOTES = ("definition", "scopeNote", "note", "example", "historyNote", "editorialNote", "changeNote")
# Each field's property, and whether it leads to schemes.
_LINKS = {
    "broader": ("skos:broader", False),
    "narrower": ("skos:narrower", False),
    "topConcepts": ("skos:hasTopConcept", False),
    "inScheme": ("skos:inScheme", True),
    "topConceptOf": ("skos:topConceptOf", True),
}
_MARKS = {*_LABELS, *_LINKS, "notation", "concepts"}


def recognises(file: SourceFile) -> bool:
    """JSKOS is JSON-LD too, but its context is implied or remote."""
    first = next(iter(file.json.records), None) if file.json else None
    if not isinstance(first, dict) or "jskos" not in str(first.get("@context", "jskos")):
        return False
    return "concepts" in first or ("uri" in first and not _MARKS.isdisjoint(first))


def read(file: SourceFile) -> Rdf:
    assert file.json
    return Rdf.of_turtle(
        file.path, _statements(file.json, (*_LABELS, *_NOTES) if file.descriptions else _LABELS)
    )


def _statements(json: JsonFile, text_fields: tuple[str, ...]) -> Iterator[str]:
    if not all(isinstance(record, dict) for record in json.records):
        raise malformed(json.path, None, "each record of JSKOS must be an object")
    pending = [(record, _is_scheme(json, record)) for record in json.records]
    for item, is_scheme in pending:
        members = json.items(item, "concepts", dict)
        pending += [(member, False) for member in members]
        if members and "uri" not in item:
            continue
        subject = _uri(json, item)
        facts = ["a skos:ConceptScheme" if is_scheme else "a skos:Concept", *_texts(json, item, text_fields)]
        facts += [f"skos:notation {Literal(code)}" for code in json.items(item, "notation", str)]
        for key, (link, to_scheme) in _LINKS.items():
            targets = json.items(item, key, dict)
            facts += [f"{link} {_uri(json, target)}" for target in targets]
            pending += [(target, to_scheme) for target in targets if len(target) > 1]
        facts += [f"skos:related {_uri(json, other)}" for other in json.items(item, "related", dict)]
        facts += [
            f"dcterms:isReplacedBy {_uri(json, other)}" for other in json.items(item, "replacedBy", dict)
        ]
        facts += ["owl:deprecated true"] * json.field(item, "deprecated", bool)
        yield f"{subject} {' ; '.join(facts)} .\n"
        yield from (f"{_uri(json, member)} skos:inScheme {subject} .\n" for member in members)
        # Ancestors run from the parent to the top, and some services give them in the place of `broader`.
        line = [item, *json.items(item, "ancestors", dict)] if "broader" not in item else []
        yield from (f"{_uri(json, a)} skos:broader {_uri(json, b)} .\n" for a, b in pairwise(line))
        pending += [(ancestor, False) for ancestor in line[1:]]


def _is_scheme(json: JsonFile, record: JsonObject) -> bool:
    has_concepts = "topConcepts" in record or "concepts" in record
    return has_concepts or SKOS + "ConceptScheme" in json.items(record, "type", str)


def _uri(json: JsonFile, item: JsonObject) -> str:
    try:
        return str(repaired_iri(json.text(item, "uri")))
    except ValueError as error:
        raise json.fault(item, str(error)) from error


def _texts(json: JsonFile, item: JsonObject, fields: tuple[str, ...]) -> Iterator[str]:
    for key in fields:
        by_language = json.field(item, key, dict)
        for language in by_language:
            if language.endswith("-"):  # a range, which only says that more languages exist
                continue
            tag = None if language in ("und", "") else language.replace("_", "-")
            try:
                yield from (
                    f"skos:{key} {Literal(text, language=tag)}"
                    for text in json.items(by_language, language, str)
                )
            except ValueError as error:
                raise json.fault(by_language, f"{language!r} is not a language tag") from error
