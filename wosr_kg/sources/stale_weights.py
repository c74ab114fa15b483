"""Where stale weights are noticed, and fresh ones take their place.

Stored weights are used only while the store's checksums (concepts/weight_checksums.py) are those that their
record expects. Otherwise the ontology is read and weighed in memory. If that gives the same weights, the
stored ones are still used; if not, they are stale, and a notice says so.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Literal, TypeVar

from wosr_kg import progress
from wosr_kg.concepts.rules import Meaning
from wosr_kg.concepts.statements import SourceTerms
from wosr_kg.concepts.weight_checksums import WeightChecksums
from wosr_kg.concepts.weight_options import WeightOptions
from wosr_kg.concepts.weighted_ontology import WeightedOntology
from wosr_kg.concepts.weighting_record import WeightingRecord
from wosr_kg.errors import StoreChangedError
from wosr_kg.names.labels import Labels
from wosr_kg.names.lexicon import Lexicon
from wosr_kg.records import Notice
from wosr_kg.sources.knowledge_base import KnowledgeBase
from wosr_kg.store.checksums import Sums, hashed, sums_of
from wosr_kg.store.sparql import Query

T = TypeVar("T")


@dataclass(eq=False)
class CurrentWeights:
    """The weights that fit the sources. It stays the same object for as long as they do."""

    model: str
    weighted: WeightedOntology | None  # None if the store's own are fresh
    proof: "_StoredProof | _MemoryProof"
    record: WeightingRecord | None  # that the sources held when these weights were chosen
    own_notices: Sequence[Notice] = ()
    version: Hashable | None = None  # of the sources, when they were last seen to fit
    notices: Sequence[Notice] = field(default=(), init=False)


def with_fresh_weights(
    knowledge: KnowledgeBase,
    before: CurrentWeights | None,
    job: Callable[[CurrentWeights], T],
    *,
    has_copy: bool = False,
) -> tuple[CurrentWeights, T]:
    """Do `job` with weights that fit the sources, and give those weights too, as the next call's `before`.

    On an endpoint the job runs beside the check of `before`, and again if that fails. With `has_copy`, it
    compares whatever it takes from the stored weights with a copy from an earlier job, so edits to them
    need not be looked for.
    """
    dataset = knowledge.dataset

    def run(current: CurrentWeights) -> tuple[CurrentWeights, T]:
        current.version, current.notices = dataset.version, [*dataset.notices, *current.own_notices]
        return current, job(current)

    if before and before.record == knowledge.recorded:
        if dataset.version is not None:
            if before.version == dataset.version or before.proof.holds(knowledge):
                return run(before)
        else:
            with ThreadPoolExecutor(1) as pool:
                holds = pool.submit(before.proof.holds, knowledge, has_copy)
                try:
                    answer = run(before)
                except Exception:
                    if holds.result():
                        raise
                else:
                    if holds.result():
                        return answer
    with progress.step("Checking the weights"):
        current = _as_recorded(knowledge)
    return run(current or _weighed_anew(knowledge))


def stored_weights_state(knowledge: KnowledgeBase) -> Literal["none", "fresh", "stale"]:
    """By weighing the ontology again, and by looking for edits to the weights of a store."""
    if not knowledge.recorded_as_asked():
        return "none"
    return "stale" if stale_notices(knowledge) or _verified(knowledge)[1] else "fresh"


def stale_notices(knowledge: KnowledgeBase, *, are_edited: bool = False) -> list[Notice]:
    """Weights that were made with other settings are not stale."""
    recorded = knowledge.recorded_as_asked()
    if not (recorded and (are_edited or recorded.digest != knowledge.weighted.digest)):
        return []
    message = f"the weights stored on {recorded.made_at[:10]} are stale, so fresh ones were used"
    return [Notice("stale-weights", message + "; run wosr weigh again")]


def expected_checksums(knowledge: KnowledgeBase) -> WeightChecksums | None:
    """What the store will give while it holds `knowledge.weighted`, and its ontology stays as it was read."""
    dataset, annotations = knowledge.dataset, _annotation_queries(knowledge)
    if not dataset.stored or (knowledge.reads_annotations and knowledge.annotations.tables):
        return None
    before = dataset.version_of(annotations)
    in_files = _sums_of_files(knowledge, knowledge.terms) or {}
    expected = WeightChecksums.expected(
        dataset.stored, knowledge.weighted, knowledge.statements, annotations, in_files
    )
    after = dataset.version_of(knowledge.ontology_queries), dataset.version_of(annotations)
    if after != (knowledge.ontology_version, before):
        raise StoreChangedError("the store kept changing while it was weighed")
    return expected


@dataclass
class _StoredProof:
    checksums: WeightChecksums
    files_version: Hashable | None = None  # at which the files were last seen to be as they were weighed

    def holds(self, knowledge: KnowledgeBase, has_copy: bool = False) -> bool:
        dataset, checksums = knowledge.dataset, self.checksums
        if not dataset.stored or (knowledge.reads_annotations and knowledge.annotations.tables):
            return False
        if self.files_version != dataset.files.stamp:
            if _sums_of_files(knowledge, checksums.terms) != checksums.in_files:
                return False
            self.files_version = dataset.files.stamp
        annotations = _annotation_queries(knowledge)
        return not checksums.differences(
            dataset.stored, knowledge.options, annotations, of_weights=not has_copy
        )


@dataclass(frozen=True)
class _MemoryProof:
    queries: Mapping[str, Query]
    version: Hashable | None

    @classmethod
    def of(cls, knowledge: KnowledgeBase, queries: Mapping[str, Query]) -> "_MemoryProof":
        version = knowledge.dataset.version_of(queries)
        if knowledge.reads_annotations and knowledge.annotations.tables:  # whose cells may be labels
            version = knowledge.dataset.version
        return cls(queries, version)

    def holds(self, knowledge: KnowledgeBase, has_copy: bool = False) -> bool:
        return self.version is not None and self == self.of(knowledge, self.queries)


def _as_recorded(knowledge: KnowledgeBase) -> CurrentWeights | None:
    """The store's weights, if its checksums alone show them to be fresh."""
    recorded = knowledge.recorded
    if not (recorded and recorded.checksums and knowledge.in_store):
        return None
    proof = _StoredProof(recorded.checksums)
    if knowledge.is_as_recorded(_with_recorded_roots(knowledge, recorded)) and proof.holds(knowledge):
        return CurrentWeights(recorded.model, None, proof, recorded)
    return None


def _weighed_anew(knowledge: KnowledgeBase) -> CurrentWeights:
    if knowledge.reads_annotations:
        proof = _MemoryProof.of(knowledge, knowledge.ontology_queries | _annotation_queries(knowledge))
    else:
        proof = _MemoryProof(knowledge.ontology_queries, knowledge.ontology_version)
    weighted, notices = knowledge.weighted, knowledge.concepts.notices
    checksums, are_edited = _verified(knowledge)
    if checksums:
        return CurrentWeights(weighted.model, None, _StoredProof(checksums), knowledge.recorded, notices)
    notices = [*notices, *stale_notices(knowledge, are_edited=are_edited)]
    return CurrentWeights(weighted.model, weighted, proof, knowledge.recorded, notices)


def _verified(knowledge: KnowledgeBase) -> tuple[WeightChecksums | None, bool]:
    """New checksums for the store's weights if they equal those made now; and whether they were edited."""
    store = knowledge.dataset.stored
    if not (store and knowledge.in_store and knowledge.recorded_as_asked()) or stale_notices(knowledge):
        return None, False
    if not (expected := expected_checksums(knowledge)):
        return None, False
    changed = expected.differences(store, knowledge.options, _annotation_queries(knowledge))
    return (None if changed else expected), not changed.isdisjoint(expected.OF_THE_WEIGHTS)


def _with_recorded_roots(knowledge: KnowledgeBase, recorded: WeightingRecord) -> WeightOptions:
    """The options that were asked for, with IRIs for the roots that name those of the record."""
    asked, roots = knowledge.options, recorded.options.root
    if asked.root == roots:
        return asked
    lexicon = Lexicon.of({iri: Meaning(iri) for iri in roots}, Labels.of(knowledge.dataset, roots))
    found = [lexicon.matches(name, knowledge.prefixes) for name in asked.root]
    if any(len(members) != 1 for members in found):
        return asked
    return replace(asked, root=tuple(sorted({lexicon.members[member] for (member,) in found})))


def _annotation_queries(knowledge: KnowledgeBase) -> dict[str, Query]:
    return knowledge.annotations.checksum_queries() if knowledge.reads_annotations else {}


def _sums_of_files(knowledge: KnowledgeBase, terms: SourceTerms) -> Sums | None:
    if not knowledge.dataset.files.triples:
        return {}
    queries = terms.queries(knowledge.options) | _annotation_queries(knowledge)
    return sums_of(knowledge.dataset.readers[0], {name: hashed(asked) for name, asked in queries.items()})
