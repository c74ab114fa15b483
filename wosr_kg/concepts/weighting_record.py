"""The record that stands beside stored weights: how they were made, and what shows them to be stale."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from wosr_kg.concepts.weight_checksums import WeightChecksums
from wosr_kg.concepts.weight_options import WeightOptions
from wosr_kg.errors import SourceError
from wosr_kg.store import sparql
from wosr_kg.store.protocol import Row
from wosr_kg.vocabulary import PROV, WEIGHTS_GRAPH, WOSR

FORMAT_VERSION = 1


@dataclass(frozen=True)
class WeightingRecord:
    model: str
    options: WeightOptions
    reading: Mapping[str, Sequence[str]]  # the graphs and annotation paths that were read
    digest: str
    made_at: str
    checksums: WeightChecksums | None = None  # None for weights in a file, and for those of other rules

    @classmethod
    def latest(cls, rows: Iterable[Row]) -> "WeightingRecord | None":
        """From the rows of queries/weighting.rq. A damaged record counts as none."""
        records: dict[str, dict[str, str]] = {}
        for subject, link, value in rows:
            records.setdefault(subject, {})[link.removeprefix(WOSR).removeprefix(PROV)] = value
        if not records:
            return None
        record = max(records.values(), key=lambda found: found.get("generatedAtTime", ""))
        if record.get("formatVersion", str(FORMAT_VERSION)) != str(FORMAT_VERSION):
            raise SourceError(
                f"the stored weights have format {record['formatVersion']}; upgrade wosr-kg to read them"
            )
        try:
            settings = json.loads(record["settings"])
            options: dict[str, Any] = {
                name: value if name == "weights" else tuple(value)
                for name, value in settings["recipe"].items()
            }
            return cls(
                record["model"],
                WeightOptions(**options),
                settings["reading"],
                record["digest"],
                record["generatedAtTime"],
                WeightChecksums.from_json(record.get("checksum", "")),
            )
        except (KeyError, TypeError, ValueError, AttributeError):
            return None

    @property
    def iri(self) -> str:
        return f"{WEIGHTS_GRAPH}:{self.digest[:16]}"

    def texts(self, sources: Iterable[str]) -> dict[str, list[str]]:
        """The values of its properties that are text, by their names in the wosr vocabulary."""
        from importlib.metadata import version

        return {
            "model": [self.model],
            "settings": [json.dumps({"recipe": asdict(self.options), "reading": self.reading})],
            "checksum": [self.checksums.to_json()] if self.checksums else [],
            "digest": [self.digest],
            "software": [f"wosr-kg {version('wosr-kg')}"],
            "source": list(sources),
        }

    def turtle(self, sources: Iterable[str]) -> str:
        lines = [
            f"<{self.iri}> a wosr:Weighting, owl:NamedIndividual",
            f"wosr:formatVersion {FORMAT_VERSION}",
        ]
        lines += [
            f"wosr:{name} {sparql.string(text)}" for name, own in self.texts(sources).items() for text in own
        ]
        lines += [f'prov:generatedAtTime "{self.made_at}"^^xsd:dateTime']
        return " ;\n".join(lines) + " .\n"
