"""The weighted ontology: the one form that everything reads, and its triples."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from wosr_kg.concepts.rules import Concepts
from wosr_kg.concepts.statements import WeightOptions
from wosr_kg.errors import SourceError
from wosr_kg.records import now
from wosr_kg.scoring.collection import Collection
from wosr_kg.scoring.hierarchy import Hierarchy, Weights
from wosr_kg.scoring.weights import Evidence, weigh
from wosr_kg.store import sparql
from wosr_kg.store.protocol import Row
from wosr_kg.vocabulary import PROV, WEIGHTS_GRAPH, WOSR

FORMAT_VERSION = 1


def weights_of(
    model: str,
    hierarchy: Hierarchy,
    iris: Sequence[str],
    authored: Mapping[int, Sequence[str]],
    collection: Callable[[], Collection],
) -> Weights:
    """Raises `SourceError`, naming the concept, for an authored weight that cannot be used."""
    given = {}
    for concept, texts in authored.items() if model == "authored" else ():
        try:
            (weight,) = set(map(float, texts))
        except ValueError:
            weight = 0.0
        if not 0 < weight <= 1 or (concept == hierarchy.top and weight != 1):
            problem = "must be one number above 0 and at most 1 (exactly 1 for the top)"
            raise SourceError(f"the authored weight of {iris[concept]}, {' and '.join(texts)}, {problem}")
        given[concept] = weight
    weights = weigh(model, Evidence(hierarchy, given, collection))
    for concept, weight in sorted(given.items(), key=lambda pair: hierarchy.depth[pair[0]]):
        if weight > weights.weight[concept] * (1 + 1e-9):
            parent = min(hierarchy.parents_of(concept), key=lambda above: weights.weight[above])
            problem = f"is more than the {weights.weight[parent]:g} of its parent {iris[parent]}"
            raise SourceError(f"the authored weight of {iris[concept]}, {weight:g}, {problem}")
    return weights


@dataclass(frozen=True)
class WeightedOntology:
    concepts: Concepts
    recipe: WeightOptions  # with its roots as IRIs
    model: str
    weights: Weights

    @cached_property
    def digest(self) -> str:
        """Equal for equal weighted ontologies, wherever their triples came from."""
        meanings = sorted((iri, *meaning) for iri, meaning in self.concepts.meanings.items())
        digest = hashlib.sha256(repr(meanings).encode())
        hierarchy = self.concepts.hierarchy
        for array in (hierarchy.starts, hierarchy.parents, self.weights.information.round(9)):
            digest.update(array.astype("<f8").tobytes())
        return digest.hexdigest()

    def turtle(self) -> Iterator[str]:
        """Each concept's annotations."""
        terms = list(map(sparql.iri, self.concepts.iris))
        starts, parents = self.concepts.hierarchy.starts.tolist(), self.concepts.hierarchy.parents.tolist()
        values = self.weights.weight.tolist(), self.weights.information.tolist(), self.weights.rank.tolist()
        for concept, (term, weight, information, rank) in enumerate(zip(terms, *values, strict=True)):
            own = parents[starts[concept] : starts[concept + 1]]
            above = "".join(f"; wosr:parent {terms[parent]}" for parent in own)
            yield (
                f'{term} wosr:weight "{weight!r}"^^xsd:double; wosr:rank {rank};'
                f' wosr:informationContent "{information!r}"^^xsd:double{above} .\n'
            )
        for iri, (concept_iri, retired) in sorted(self.concepts.meanings.items()):
            if iri != concept_iri:
                target = sparql.iri(concept_iri) if concept_iri else "owl:Nothing"
                yield f"{sparql.iri(iri)} wosr:{'retiredFor' if retired else 'aliasOf'} {target} .\n"

    def totals(self) -> dict[str, float]:
        """What queries/weight-totals.rq must find if no triple was lost or edited."""
        return {
            "weight": float(self.weights.weight.sum()),
            "informationContent": float(np.sum(self.weights.information)),
            "parent": len(self.concepts.hierarchy.parents),
            "concepts": len(self.concepts.iris),
        }


@dataclass(frozen=True)
class WeightingRecord:
    """The record of how some weights were made: their provenance, and what shows them to be stale."""

    model: str
    recipe: WeightOptions
    reading: Mapping[str, Sequence[str]]  # the graphs and annotation paths that were read
    checksum: str  # of the inputs, by the store that held them
    digest: str
    totals: Mapping[str, float]
    made_at: str

    @classmethod
    def of(
        cls, weighted: WeightedOntology, reading: Mapping[str, Sequence[str]], checksum: str
    ) -> "WeightingRecord":
        return cls(
            weighted.model, weighted.recipe, reading, checksum, weighted.digest, weighted.totals(), now()
        )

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
            recipe: dict[str, Any] = {
                name: value if name == "weights" else tuple(value)
                for name, value in settings["recipe"].items()
            }
            return cls(
                record["model"],
                WeightOptions(**recipe),
                settings["reading"],
                record["checksum"],
                record["digest"],
                json.loads(record["totals"]),
                record["generatedAtTime"],
            )
        except (KeyError, TypeError, ValueError, AttributeError):
            return None

    def turtle(self, sources: Iterable[str], *, stands_alone: bool = False) -> str:
        from importlib.metadata import version

        texts = {
            "model": self.model,
            "settings": json.dumps({"recipe": asdict(self.recipe), "reading": self.reading}),
            "checksum": self.checksum,
            "digest": self.digest,
            "totals": json.dumps(self.totals),
            "software": f"wosr-kg {version('wosr-kg')}",
        }
        lines = [f"<{WEIGHTS_GRAPH}:{self.digest[:16]}> a wosr:Weighting, owl:NamedIndividual"]
        lines += ["wosr:standsAlone true"] * stands_alone + [f"wosr:formatVersion {FORMAT_VERSION}"]
        lines += [f"wosr:{name} {sparql.string(text)}" for name, text in texts.items()]
        lines += [f"wosr:source {sparql.string(source)}" for source in sources]
        lines += [f'prov:generatedAtTime "{self.made_at}"^^xsd:dateTime']
        return " ;\n".join(lines) + " .\n"
