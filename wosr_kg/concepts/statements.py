"""The triples that the rules read, and a checksum of them that a store works out by itself."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace

from wosr_kg.iris import is_blank
from wosr_kg.settings import Settings
from wosr_kg.store import sparql
from wosr_kg.store.dataset import Dataset
from wosr_kg.store.prefixes import Prefixes
from wosr_kg.store.sparql import Query, query
from wosr_kg.vocabulary import DCTERMS, OBO, OBO_IN_OWL, OWL, RDFS, SKOS, WOSR

SUBCLASS = RDFS + "subClassOf"
EQUIVALENT = OWL + "equivalentClass"
BROADER, NARROWER = SKOS + "broader", SKOS + "narrower"
DEPRECATED = OWL + "deprecated"
REPLACED_BY = (OBO + "IAO_0100001", DCTERMS + "isReplacedBy")
ALTERNATIVE_ID = OBO_IN_OWL + "hasAlternativeId"
AUTHORED_WEIGHT = WOSR + "authoredWeight"
IN_SCHEME, TOP_CONCEPT_OF, HAS_TOP_CONCEPT = SKOS + "inScheme", SKOS + "topConceptOf", SKOS + "hasTopConcept"

# Subjects and objects by property. Three queries give pairs of their own, under their names.
Statements = Mapping[str, Sequence[tuple[str, str]]]


@dataclass(frozen=True)
class WeightOptions:
    """The settings that decide the weights. Stored weights and indexes record it."""

    hierarchy: tuple[str, ...] = ()  # property IRIs; one that points down starts with ^
    part_of: tuple[str, ...] = ()
    root: tuple[str, ...] = ()  # names, until the concepts are known; then IRIs
    scheme: tuple[str, ...] = ()
    weights: str = ""

    @classmethod
    def of(cls, settings: Settings, prefixes: Prefixes) -> "WeightOptions":
        def link(text: str) -> str:
            iri = prefixes.property(text.removeprefix("^"), "a hierarchy property")
            return "^" + iri if text.startswith("^") else iri

        wholes = {prefixes.property(text, "a part-of property") for text in settings.part_of}
        return cls(
            hierarchy=tuple(sorted(set(map(link, settings.hierarchy)))),
            part_of=tuple(sorted(wholes)),
            root=settings.root,
            scheme=tuple(sorted({prefixes.iri(text, "a scheme") for text in settings.scheme})),
            weights=settings.weights,
        )

    def completed_by(self, recorded: "WeightOptions") -> "WeightOptions":
        """This recipe, with what it leaves open taken from one that was recorded."""
        left_open = (each.name for each in fields(self) if not getattr(self, each.name))
        return replace(self, **{name: getattr(recorded, name) for name in left_open})

    def queries(self) -> dict[str, Query]:
        properties = {SUBCLASS, EQUIVALENT, BROADER, NARROWER, DEPRECATED, *REPLACED_BY, ALTERNATIVE_ID}
        properties |= {AUTHORED_WEIGHT, *(link.removeprefix("^") for link in self.hierarchy)}
        if self.scheme:
            properties |= {IN_SCHEME, TOP_CONCEPT_OF, HAS_TOP_CONCEPT}
        queries = {name: query(name) for name in ("declarations", "definitions")}
        queries["statements"] = query("statements").bind(property=sparql.column(sorted(properties)))
        if self.part_of:
            queries["restrictions"] = query("restrictions").bind(property=sparql.column(self.part_of))
        return queries


def read_statements(dataset: Dataset, recipe: WeightOptions) -> Statements:
    """A blank node is given as "", since no rule can name one."""
    found: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for name, asked in recipe.queries().items():
        if name == "statements":
            for subject, link, target in dataset.select(asked):
                found[link].append(("" if is_blank(subject) else subject, "" if is_blank(target) else target))
        else:
            found[name] = [(a, b) for a, b in dataset.select(asked) if not is_blank(a) and not is_blank(b)]
    return found


def checksum(dataset: Dataset, queries: Iterable[Query]) -> str | None:
    """Text that changes with the rows of any of `queries`, or None if a store cannot work it out."""
    parts = []
    for asked in queries:
        sums = [row for row in dataset.select(sparql.summed(asked)) if row[0] != "0"]
        if not all(total for _, total in sums):
            return None
        parts.append("+".join(sorted(f"{count}:{total}" for count, total in sums)))
    return " ".join(parts)
