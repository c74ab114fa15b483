"""Everything that follows from the sources at one moment. Each part is read when it is first needed."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from wosr_kg import progress
from wosr_kg.annotations.pairs import Pairs, collect
from wosr_kg.annotations.reader import Annotations, cell_meanings, numbered
from wosr_kg.annotations.table import Table
from wosr_kg.concepts.property_names import (
    WIKIDATA_SUBCLASS,
    prefixes_with_names,
    refuse_unmatched,
    type_properties,
)
from wosr_kg.concepts.rules import Concepts, Meaning, StatedHierarchy
from wosr_kg.concepts.statements import (
    EQUIVALENT,
    SUBCLASS,
    SourceTerms,
    Statements,
    inverted,
    read_statements,
)
from wosr_kg.concepts.weight_options import WeightOptions
from wosr_kg.concepts.weighted_ontology import WeightedOntology, weights_of
from wosr_kg.concepts.weighting_record import WeightingRecord
from wosr_kg.errors import SourceError, StoreChangedError, choose
from wosr_kg.names.label_to_concept import concept_named
from wosr_kg.names.labels import Labels
from wosr_kg.names.lexicon import Lexicon
from wosr_kg.names.lookup import Lookup
from wosr_kg.names.words import fold
from wosr_kg.records import Notice
from wosr_kg.scoring.collection import Collection
from wosr_kg.scoring.weights import READS_ANNOTATIONS, WEIGHTINGS
from wosr_kg.sources.background import beside
from wosr_kg.store import sparql
from wosr_kg.store.dataset import Dataset
from wosr_kg.store.sparql import Query, query
from wosr_kg.vocabulary import WEIGHTS_GRAPH


@dataclass(frozen=True)
class Annotated:
    resources: Sequence[str]  # sorted IRIs
    collection: Collection
    notices: Sequence[Notice]


class KnowledgeBase:
    """The parts of an earlier one are used again if what they were made from has not changed.

    With `afresh`, the settings that stored weights record are not taken as defaults.
    """

    def __init__(self, dataset: Dataset, tables: Sequence[Table] = (), *, afresh: bool = False) -> None:
        self.dataset, self._memo = dataset, dataset.memo
        self.prefixes = prefixes_with_names(dataset)
        self.annotations = Annotations(dataset, tables, self.prefixes)
        self.options = WeightOptions.of(dataset.settings, self.prefixes)
        if self.options.weights:
            choose("weights", self.options.weights, WEIGHTINGS)
        self.in_store = dataset.stored is not None and WEIGHTS_GRAPH in dataset.stored.written
        self.recorded = None if afresh else self._recorded()
        if self.recorded:
            self.options = self.options.completed_by(self.recorded.options)

    @property
    def reads_annotations(self) -> bool:
        """Whether the weights depend on the annotations."""
        return self.options.weights in READS_ANNOTATIONS

    @cached_property
    def reading(self) -> Mapping[str, Sequence[str]]:
        """What decides, beside the options, which triples the weights come from."""
        paths = self.annotations.all_paths if self.reads_annotations else []
        graphs = sorted(set(map(self.prefixes.graph, self.dataset.settings.graph)))
        return {"graph": graphs, "via": [path.term for path in paths]}

    @cached_property
    def terms(self) -> SourceTerms:
        return self._memo.get("terms", self.dataset.triples_version, lambda: SourceTerms.of(self.dataset))

    @cached_property
    def ontology_queries(self) -> dict[str, Query]:
        return self.terms.queries(self.options)

    @cached_property
    def ontology_version(self) -> Hashable | None:
        """Of every triple that the rules read, from before they were read."""
        return self.dataset.version_of(self.ontology_queries)

    @cached_property
    def statements(self) -> Statements:
        """They take several queries, and an endpoint gives no snapshot: so it must be the same after them."""

        def read() -> Statements:
            statements = read_statements(self.dataset, self.terms, self.options)
            is_same = self.dataset.version_of(self.ontology_queries) == version
            if not (is_same and (self.dataset.version or SourceTerms.of(self.dataset) == self.terms)):
                raise StoreChangedError("the hierarchy kept changing while it was read")
            return statements

        with progress.step("Reading the hierarchy"):
            version = self.ontology_version
            return self._memo.get("statements", None if version is None else (version, self.options), read)

    @cached_property
    def labels(self) -> Labels:
        with progress.step("Reading labels"):
            return self._memo.get(
                "labels", self.dataset.triples_version, lambda: Labels.everything(self.dataset)
            )

    def adopt(self, concepts: Concepts, lexicon: Lexicon) -> None:
        """Read the annotations under an ontology from elsewhere."""
        self.concepts, self.lexicon = concepts, lexicon

    @cached_property
    def concepts(self) -> Concepts:
        return self._scoped[0]

    @cached_property
    def lexicon(self) -> Lexicon:
        concepts, labels = self.concepts, self.labels
        return self._memo.get("lexicon", (concepts, labels), lambda: Lexicon.of(concepts.meanings, labels))

    def meanings_of(self, cells: Iterable[str]) -> Mapping[str, Meaning]:
        """What the concept cells of a table stand for."""
        return cell_meanings(cells, lambda: self.lexicon, self.prefixes, self.concepts.meanings)

    @cached_property
    def annotated(self) -> Annotated:
        """May be empty: see `require_annotations`."""
        concepts, annotations = self.concepts, self.annotations

        def with_meanings(pairs: Pairs) -> tuple[Pairs, Mapping[str, Meaning]]:
            return pairs, concepts.meanings if pairs.by_iri else self.meanings_of(pairs.concepts)

        parts = [with_meanings(source.pairs) for source in annotations.sources]
        notices = [notice for triples in annotations.triples for notice in triples.notices]
        notices += annotations.notices(parts)
        with progress.step("Ordering annotations"):
            found = collect([numbered(*part, concepts.numbers) for part in parts], concepts.hierarchy)
        return Annotated(*found, notices)

    def require_annotations(self) -> None:
        if not self.annotated.resources:
            raise self.annotations.none_found(self.concepts.meanings, self.annotated.notices)
        if "_scoped" in vars(self):  # under an ontology from elsewhere, `--via` may be meant for that source
            self.annotations.refuse_unmatched_settings()

    def read_all(self) -> None:
        """Read what an index needs, the labels beside the rest. Raises `SourceError` if it would be empty."""
        if self.options.root:  # which may be a label
            self.require_annotations()
        else:
            beside(lambda: self.labels, self.require_annotations)

    @cached_property
    def weighted(self) -> WeightedOntology:
        concepts, options = self._scoped
        model = options.weights or ("authored" if concepts.authored else "uniform")

        def weigh() -> WeightedOntology:
            with progress.step("Weighing concepts"):
                iris, authored = concepts.iris, concepts.authored
                weights = weights_of(
                    model, concepts.hierarchy, iris, authored, lambda: self.annotated.collection
                )
            return WeightedOntology(concepts, options, model, weights)

        if self.reads_annotations:
            self.require_annotations()
        return self._memo.get("weighted", None if self.reads_annotations else (concepts, options), weigh)

    @cached_property
    def type_properties(self) -> Sequence[str]:
        """The properties by which `--type` finds what a resource is an instance of."""
        via = (iri for group in self.annotations.all_paths for path in group.paths for iri in path.properties)
        find = partial(type_properties, self.dataset, self.options.hierarchy, via)
        return self._memo.get("types", self.dataset.triples_version, find)

    @property
    def subtype_links(self) -> Sequence[str]:
        """The links by which `--type` goes from a class to those above it."""
        return sorted(
            {SUBCLASS, EQUIVALENT, inverted(EQUIVALENT), WIKIDATA_SUBCLASS, *self.options.hierarchy}
        )

    @property
    def type_queries(self) -> tuple[Query, Query]:
        """For what the resources are instances of, and for the `subtype_links` that `statements` lack."""
        instances = query("types").bind(property=sparql.column(self.type_properties))
        return instances, query("statements").bind(property=sparql.column([WIKIDATA_SUBCLASS]))

    def supertypes(self) -> list[tuple[str, str]]:
        """Each class, with each that is stated to be above it or equal to it."""
        edges = [edge for link in self.subtype_links for edge in self.statements[link]]
        edges += [(child, parent) for child, _, parent in self.dataset.select(self.type_queries[1])]
        return [edge for edge in edges if all(edge)]

    def recorded_as_asked(self) -> WeightingRecord | None:
        """The record of the stored weights, unless they were made with other settings."""
        return self.recorded if self.is_as_recorded(self.weighted.options) else None

    def is_as_recorded(self, asked: WeightOptions) -> bool:
        recorded = self.recorded
        if not recorded or recorded.reading != self.reading:
            return False
        same_model = asked.weights in (recorded.options.weights, recorded.model)
        return same_model and replace(asked, weights="") == replace(recorded.options, weights="")

    def notices(self) -> list[Notice]:
        """About the sources and the ontology."""
        return [*self.dataset.notices, *self.concepts.notices]

    @cached_property
    def _scoped(self) -> tuple[Concepts, WeightOptions]:
        """The concepts, and the options with their roots as IRIs."""
        names = {fold(name) for name in self.options.root if not self.prefixes.surely(name)}
        root_labels = {row for row in self.labels.rows() if fold(row[2]) in names} if names else None
        version = (self.statements, self.options, self.prefixes.found, root_labels)
        return self._memo.get("concepts", version, self._apply_rules)

    def _apply_rules(self) -> tuple[Concepts, WeightOptions]:
        refuse_unmatched(self.dataset, self.prefixes, self.statements)
        stated = StatedHierarchy(self.statements, self.options, self.prefixes)
        concepts = stated.concepts(with_parts=not self.options.root)
        if len(concepts.meanings) <= 2 and len(concepts.iris) == 1:
            looked_for = ", ".join(map(self.prefixes.shorten, self.options.hierarchy))
            raise SourceError(
                f"the sources hold no concepts; looked for {looked_for or 'classes and SKOS concepts'}. "
                "Add an ontology as a source, or name its hierarchy property with --hierarchy"
            )
        if not self.options.root:
            return concepts, self.options
        roots = set(map(self._root_in(concepts), self.options.root))
        members = [iri for iri, meaning in concepts.meanings.items() if meaning.concept in roots]
        return stated.concepts(stated.at_or_below(members)), replace(self.options, root=tuple(sorted(roots)))

    def _root_in(self, concepts: Concepts) -> Callable[[str], str]:
        lookup = Lookup(Lexicon.of(concepts.meanings, self.labels), self.prefixes)
        kind = (
            "root" if self.dataset.settings.root else "root of the stored weights (name another with --root)"
        )
        return lambda name: concepts.iris[concept_named(name, lookup, kind, exact=True)[0]]

    def _recorded(self) -> WeightingRecord | None:
        """The record of the store's weights, or else that of a weights file among the sources."""
        dataset, asked = self.dataset, query("weighting")
        if dataset.stored and self.in_store:
            rows = partial(dataset.stored.select, asked, graph=WEIGHTS_GRAPH)
            version: Hashable = dataset.stored.version or dataset.stored.written[WEIGHTS_GRAPH]
        else:
            rows, version = partial(dataset.select, asked), dataset.triples_version
        return self._memo.get("record", version, lambda: WeightingRecord.latest(rows()))
