"""The sums by which a store shows, in one request, that its weights still fit its ontology.

Hashing a triple costs a store twenty times as much as counting it, since it must read the text of its
IRIs. So the bulk of an ontology, its edges and its declarations, is not hashed. The stored weights are a
copy of these, and only what differs between the two is hashed. The rest of what the rules read is
hashed whole.
"""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass

import numpy as np

from wosr_kg.concepts.statements import SourceTerms, Statements, link_term
from wosr_kg.concepts.weight_options import WeightOptions
from wosr_kg.concepts.weighted_ontology import WeightedOntology
from wosr_kg.store import sparql
from wosr_kg.store.checksums import Sums, counted, hashed, predicted, sums_of
from wosr_kg.store.protocol import Reader, Row
from wosr_kg.store.sparql import Query, query
from wosr_kg.vocabulary import OWL

RULES_VERSION = 2  # raise it when a rule reads other triples, or makes something else of them
_VALUES = "stored-values"
# The check of a large ontology outlasts a search, so it is spread over several of a server's cores.
_LARGE, _REQUESTS_AT_ONCE = 50_000, 4


@dataclass(frozen=True)
class WeightChecksums:
    OF_THE_WEIGHTS = (
        _VALUES,
        "stored-aliases",
        "unstated-edges",
        "unweighed-edges",
    )  # the sums that an edit changes

    terms: SourceTerms
    link: str  # the property of most edges
    kind: str  # the type of most concepts
    in_store: Sums
    in_files: Sums  # of the files that were weighed together with the store

    @classmethod
    def expected(
        cls,
        store: Reader,
        weighted: WeightedOntology,
        statements: Statements,
        annotations: Mapping[str, Query],
        in_files: Sums,
    ) -> "WeightChecksums | None":
        """What `store` will give once it holds `weighted`. None if it cannot work out a checksum."""
        link = max(weighted.concepts.properties, key=lambda link: len(statements[link]))
        kind = max(
            statements.instances, key=lambda kind: len(statements.instances[kind]), default=OWL + "Class"
        )
        draft = cls(statements.terms, link, kind, {}, in_files)
        if (sums := sums_of(store, draft._of_the_sources(weighted.options, annotations))) is None:
            return None

        iris, hierarchy = weighted.concepts.iris, weighted.concepts.hierarchy
        weighed = {(iris[child], iris[parent]) for child, parent in hierarchy.edges()}
        stated, declared = draft._rows(store, "edges"), draft._rows(store, "declared")
        sums |= predicted("unweighed-edges", stated - weighed) | predicted("unstated-edges", weighed - stated)
        sums |= predicted("unweighed-concepts", declared.difference(zip(iris)))
        sums |= predicted("stored-aliases", weighted.aliases())

        weights = weighted.weights
        own = weights.information + 3 * weights.weight + weights.rank * _rank_scale(len(iris))
        own += 1e-3 * np.bincount(hierarchy.parents, minlength=len(iris))
        sums[_VALUES] = f"{len(iris)}:{float(np.sum(own * own))!r}"
        return cls(statements.terms, link, kind, sums, in_files)

    def differences(
        self,
        store: Reader,
        options: WeightOptions,
        annotations: Mapping[str, Query],
        *,
        of_weights: bool = True,
    ) -> set[str]:
        """The names of the sums that changed. Without `of_weights`, edits to the weights may go unseen."""
        concepts = int(self.in_store[_VALUES].partition(":")[0])
        parts = self._of_the_sources(options, annotations)
        if "written-weights" not in self.in_store:  # then counting shows a new one, and is quicker
            parts["written-weights"] = query("freshness/weights-in-sight")
        compared = {name: self._query(name) for name in ("unweighed-edges", "unweighed-concepts")}
        if of_weights:
            parts[_VALUES] = query(f"freshness/{_VALUES}").bind(
                {"0.25e0": sparql.double(_rank_scale(concepts))}
            )
            compared["unstated-edges"] = self._query("unstated-edges")
            compared["stored-aliases"] = query("freshness/stored-aliases")
        parts |= {name: hashed(asked, predictable=True) for name, asked in compared.items()}
        at_once = _REQUESTS_AT_ONCE if store.version is None and concepts > _LARGE else 1
        if (found := sums_of(store, parts, at_once)) is None:
            return set(parts)
        if found.get("written-weights") == f"{concepts}:1":
            del found["written-weights"]
        for name in compared.keys() & found.keys():
            if found[name] != self.in_store.get(
                name
            ):  # Virtuoso encodes some letters wrongly: the rows decide
                found |= predicted(name, set(store.select(compared[name])))
        return {name for name in parts if not _agree(name, found.get(name, ""), self.in_store.get(name, ""))}

    def to_json(self) -> str:
        return json.dumps({"rules": RULES_VERSION, **asdict(self)})

    @classmethod
    def from_json(cls, text: str) -> "WeightChecksums | None":
        """None for a checksum that was made under other rules, since it proves nothing about these."""
        try:
            fields = json.loads(text)
            is_usable = fields.pop("rules") == RULES_VERSION and _VALUES in fields["in_store"]
            return cls(SourceTerms(**fields.pop("terms")), **fields) if is_usable else None
        except (KeyError, TypeError, ValueError, AttributeError):
            return None

    def _of_the_sources(self, options: WeightOptions, annotations: Mapping[str, Query]) -> dict[str, Query]:
        """The sums that are the same before and after weights are written."""
        rest = self.terms.queries(options, apart_from=(self.link.removeprefix("^"), self.kind))
        parts = {name: hashed(asked) for name, asked in {**rest, **annotations}.items()}
        return parts | {name: counted(self._query(name)) for name in ("edges", "declared")}

    def _rows(self, store: Reader, name: str) -> set[Row]:
        """With "" for a blank node, as the queries for the differences have it."""
        rows = store.select(self._query(name))
        return {tuple("" if cell.startswith("_:") else cell for cell in row) for row in rows}

    def _query(self, name: str) -> Query:
        if name.endswith("edges"):
            return query(f"freshness/{name}").bind({"rdfs:subClassOf": link_term(self.link)})
        return query(f"freshness/{name}").bind({"owl:Class": sparql.iri(self.kind)})


def _rank_scale(concepts: int) -> float:
    """Brings ranks to the size of an information content, so that neither is lost in their sum."""
    return 10 / concepts


def _agree(name: str, found: str, expected: str) -> bool:
    if name != _VALUES or not found:
        return found == expected
    counts, totals = zip(found.split(":"), expected.split(":"), strict=True)
    return len(set(counts)) == 1 and math.isclose(*map(float, totals), rel_tol=1e-12)
