"""GA4GH phenopackets in JSON, versions 1 and 2: alone, in a family or a cohort, or as a folder of files."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from wosr_kg.errors import SourceError
from wosr_kg.files.json_file import JsonFile, JsonObject
from wosr_kg.files.source_file import SourceFile
from wosr_kg.files.streams import content_suffix, malformed
from wosr_kg.settings import Settings

_SUFFIXES = (".json", ".jsonl", ".ndjson", ".phenopacket")
_FEATURES = ("phenotypicFeatures", "phenotypic_features")  # protobuf's JSON allows both spellings
_GROUPS = ("proband", "relatives", "members")
_MARKS = {*_FEATURES, "subject", "metaData", "meta_data", "diseases", "interpretations"}


class Phenopacket(NamedTuple):
    id: str
    observed: list[str]
    excluded: list[str]
    diagnoses: list[str]


def holds_phenopackets(path: Path) -> bool:
    """Requests are otherwise a table, so any folder or JSON counts."""
    if path.is_dir() or content_suffix(path) in _SUFFIXES:
        return True
    return SourceFile(path, Settings()).start.startswith("{")


def read_phenopackets(paths: Iterable[Path]) -> list[Phenopacket]:
    """Raises SourceError for a file that is no phenopacket, and for two packets with one id."""
    found: dict[str, tuple[Phenopacket, Path]] = {}
    for path in (file for given in paths for file in _files(given)):
        json = JsonFile(path)
        if not json.records or not all(isinstance(record, dict) for record in json.records):
            raise malformed(path, None, "this is not a phenopacket, a family or a cohort")
        for record in _packets(json, json.records):
            packet = _packet(json, record)
            earlier, place = found.setdefault(packet.id, (packet, path))
            if earlier != packet:
                raise json.fault(record, f"another phenopacket in {place} has the id {packet.id!r} too")
    return [packet for packet, _ in found.values()]


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    visible = (
        file for file in path.rglob("*") if not any(part[0] == "." for part in file.relative_to(path).parts)
    )
    if files := sorted(file for file in visible if file.is_file() and content_suffix(file) in _SUFFIXES):
        return files
    raise SourceError(f"{path} holds no phenopackets: no file in it ends in .json")


def _packets(json: JsonFile, records: list[JsonObject]) -> Iterator[JsonObject]:
    for record in records:
        if record.keys().isdisjoint(_GROUPS):
            if _MARKS.isdisjoint(record):
                raise json.fault(record, "this is not a phenopacket, a family or a cohort")
            yield record
            continue
        yield from json.items(record, "proband", dict) + json.items(record, "members", dict)
        # A relative with no features is there only for the pedigree.
        yield from (each for each in json.items(record, "relatives", dict) if any(map(each.get, _FEATURES)))


def _packet(json: JsonFile, record: JsonObject) -> Phenopacket:
    def terms(items: Iterable[JsonObject], key: str, *, excluded: bool = False) -> list[str]:
        chosen = (
            item
            for item in items
            if (json.field(item, "excluded", bool) or json.field(item, "negated", bool)) == excluded
        )
        return list(dict.fromkeys(json.text(json.field(item, key, dict) or item, "id") for item in chosen))

    features = [feature for key in _FEATURES for feature in json.items(record, key, dict)]
    observed = terms(features, "type")
    # A feature may be excluded at one age and seen at another.
    excluded = [term for term in terms(features, "type", excluded=True) if term not in observed]
    interpretations = json.items(record, "interpretations", dict)
    diagnosed = [found for each in interpretations for found in json.items(each, "diagnosis", dict)]
    diagnoses = terms((each for each in diagnosed if each.get("disease")), "disease")
    name = json.field(record, "id", str).strip() or json.text(
        json.field(record, "subject", dict) or record, "id"
    )
    return Phenopacket(
        name, observed, excluded, diagnoses or terms(json.items(record, "diseases", dict), "term")
    )
