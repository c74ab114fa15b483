"""Everything that follows from one view of the sources. Each part is read when it is first needed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from wosr_kg import progress
from wosr_kg.annotations.pairs import collect
from wosr_kg.annotations.reader import Annotations, cell_meanings, numbered
from wosr_kg.concepts.rules import Concepts, Meaning, apply_rules
from wosr_kg.concepts.statements import Statements, WeightOptions, checksum, read_statements
from wosr_kg.concepts.weighted_ontology import WeightedOntology, WeightingRecord, weights_of
from wosr_kg.errors import SourceError, StoreChangedError, choose
from wosr_kg.names.labels import Labels
from wosr_kg.names.lexicon import Lexicon
from wosr_kg.records import Notice
from wosr_kg.scoring.collection import Collection
from wosr_kg.scoring.weights import READS_ANNOTATIONS, WEIGHTINGS
from wosr_kg.store.dataset import Dataset
from wosr_kg.store.sparql import query
from wosr_kg.vocabulary import WEIGHTS_GRAPH


@dataclass(frozen=True)
class Annotated:
    resources: Sequence[str]  # sorted IRIs
    collection: Collection
    notices: Sequence[Notice]


class KnowledgeBase:
    """With `afresh`, the settings that stored weights record are not taken as defaults."""

    def __init__(self, dataset: Dataset, *, afresh: bool = False) -> None:
        self.dataset = dataset
        self.prefixes = dataset.files.prefixes
        self.annotations = Annotations(dataset)
        self.recipe = WeightOptions.of(dataset.settings, self.prefixes)
        if self.recipe.weights:
            choose("weights", self.recipe.weights, WEIGHTINGS)
        self.in_store = dataset.stored is not None and WEIGHTS_GRAPH in dataset.stored.written
        self.recorded = None if afresh else self._recorded()
        if self.recorded:
            self.recipe = self.recipe.completed_by(self.recorded.recipe)

    @cached_property
    def settings(self) -> Mapping[str, Sequence[str]]:
        """What decides, beside the recipe, which triples the weights come from."""
        paths = self.annotations.paths if self.recipe.weights in READS_ANNOTATIONS else []
        graphs = sorted(set(map(self.prefixes.graph, self.dataset.settings.graph)))
        return {"graph": graphs, "via": [path.term for path in paths]}

    def checksum(self) -> str | None:
        """Of every triple that the rules and the weighting read; None if they read more than triples."""
        queries = list(self.recipe.queries().values())
        if self.recipe.weights in READS_ANNOTATIONS:
            if self.dataset.files.tables:
                return None
            queries += self.annotations.queries()
        return checksum(self.dataset, queries)

    @cached_property
    def statements(self) -> Statements:
        """They take several queries, and an endpoint gives no snapshot: so it must be the same after them."""
        with progress.step("Reading the hierarchy"):
            queries = self.recipe.queries().values() if self.dataset.version is None else ()
            before = checksum(self.dataset, queries)
            statements = read_statements(self.dataset, self.recipe)
            if checksum(self.dataset, queries) != before:
                raise StoreChangedError("the hierarchy kept changing while it was read")
        return statements

    @cached_property
    def labels(self) -> Labels:
        with progress.step("Reading labels"):
            return Labels.everything(self.dataset)

    @cached_property
    def _scoped(self) -> tuple[Concepts, WeightOptions]:
        concepts = apply_rules(self.statements, self.recipe, self.prefixes)
        if len(concepts.meanings) <= 2 and len(concepts.iris) == 1:
            looked_for = ", ".join(map(self.prefixes.shorten, self.recipe.hierarchy))
            raise SourceError(
                f"the sources hold no concepts; looked for {looked_for or 'classes and SKOS concepts'}. "
                "Add an ontology as a source, or name its hierarchy property with --hierarchy"
            )
        if not self.recipe.root:
            return concepts, self.recipe
        lexicon = Lexicon.of(concepts.meanings, self.labels)
        roots = sorted({lexicon.resolve(name, self.prefixes, "root")[0] for name in self.recipe.root})
        scoped = apply_rules(self.statements, self.recipe, self.prefixes, concepts.members_below(roots))
        return scoped, replace(self.recipe, root=tuple(concepts.iris[root] for root in roots))

    def adopt(self, concepts: Concepts, lexicon: Lexicon) -> None:
        """Read the annotations under an ontology from elsewhere."""
        self.concepts, self.lexicon = concepts, lexicon

    @cached_property
    def concepts(self) -> Concepts:
        return self._scoped[0]

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon.of(self.concepts.meanings, self.labels)

    def meanings_of(self, cells: Iterable[str]) -> Mapping[str, Meaning]:
        """What the concept cells of a table stand for. IRIs and CURIEs need no lexicon."""
        known = self.concepts.meanings
        spelt = {cell: known.get(self.prefixes.expand(cell) or "") for cell in cells}
        plain = {cell: meaning for cell, meaning in spelt.items() if meaning}
        others = spelt.keys() - plain.keys()
        return plain | cell_meanings(others, self.lexicon, self.prefixes) if others else plain

    @cached_property
    def annotated(self) -> Annotated:
        """May be empty: see `require_annotations`."""
        concepts = self.concepts
        in_triples, notices = self.annotations.in_triples()
        parts = [(pairs, concepts.meanings) for pairs in self.annotations.with_frequencies(in_triples)]
        parts += [
            (table.pairs, self.meanings_of(table.pairs.concepts)) for table in self.dataset.files.tables
        ]
        notices += self.annotations.notices(parts)
        with progress.step("Ordering annotations"):
            found = collect([numbered(*part, concepts.numbers) for part in parts], concepts.hierarchy)
        return Annotated(*found, notices)

    def require_annotations(self) -> None:
        if not self.annotated.resources:
            raise self.annotations.none_found(self.concepts.meanings, self.annotated.notices)

    @cached_property
    def weighted(self) -> WeightedOntology:
        concepts, recipe = self._scoped
        model = recipe.weights or ("authored" if concepts.authored else "uniform")
        if model in READS_ANNOTATIONS:
            self.require_annotations()
        with progress.step("Weighing concepts"):
            weights = weights_of(
                model, concepts.hierarchy, concepts.iris, concepts.authored, lambda: self.annotated.collection
            )
        return WeightedOntology(concepts, recipe, model, weights)

    def recorded_as_asked(self) -> WeightingRecord | None:
        """The record of the stored weights, unless they were made with other settings."""
        recorded, asked = self.recorded, self.weighted.recipe
        if not recorded or recorded.reading != self.settings:
            return None
        same_model = asked.weights in (recorded.recipe.weights, recorded.model)
        same_scope = replace(asked, weights="") == replace(recorded.recipe, weights="")
        return recorded if same_model and same_scope else None

    def notices(self, *, damaged: bool = False) -> list[Notice]:
        """About the sources and the ontology. Weights that were made with other settings are not stale."""
        notices = [*self.dataset.files.notices, *self.concepts.notices]
        recorded = self.recorded_as_asked()
        if recorded and (damaged or recorded.digest != self.weighted.digest):
            message = f"the weights stored on {recorded.made_at[:10]} are stale, so fresh ones were used"
            notices.append(Notice("stale-weights", message + "; run wosr weigh again"))
        return notices

    def _recorded(self) -> WeightingRecord | None:
        if self.dataset.stored and self.in_store:
            return WeightingRecord.latest(self.dataset.stored.select(query("weighting"), graph=WEIGHTS_GRAPH))
        return WeightingRecord.latest(self.dataset.select(query("weighting")))
