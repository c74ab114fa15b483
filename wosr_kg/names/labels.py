"""Which properties hold labels and synonyms, how they are read, and which label is shown."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, repeat
from typing import Protocol

from wosr_kg.concepts.rules import Meaning
from wosr_kg.iris import local_name
from wosr_kg.iterables import grouped
from wosr_kg.store import sparql
from wosr_kg.store.dataset import Dataset, select_for
from wosr_kg.store.protocol import Row
from wosr_kg.store.sparql import Query
from wosr_kg.vocabulary import DCTERMS, OBO_IN_OWL, PREFIXES, RDFS, SKOS, SKOSXL, WOSR

PREFERRED = (SKOS + "prefLabel", SKOSXL + "prefLabel", RDFS + "label")
SYNONYMS = (
    *(namespace + name for namespace in (SKOS, SKOSXL) for name in ("altLabel", "hiddenLabel")),
    *(f"{OBO_IN_OWL}has{scope}Synonym" for scope in ("Exact", "Narrow", "Broad", "Related", "")),
)
NOTATION = SKOS + "notation"  # a code, or the path "A > B > C" of a taxonomy's concept
# These name resources only, in this order, after the preferred labels.
_TITLES = (
    DCTERMS + "title",
    PREFIXES["dc"] + "title",
    PREFIXES["schema"] + "name",
    "http://schema.org/name",
    PREFIXES["foaf"] + "name",
)
IDENTIFIER = WOSR + "identifier"  # what a minted resource was in its table
_SHOWN = {link: place for place, link in enumerate((*PREFERRED, *_TITLES))}
ALL_PROPERTIES = (*_SHOWN, *SYNONYMS, NOTATION, IDENTIFIER)


def label_queries() -> list[Query]:
    """For every label, synonym and notation that there is."""
    by_query = grouped(
        ("labels-xl" if link.startswith(SKOSXL) else "labels", link) for link in ALL_PROPERTIES
    )
    return [sparql.query(name).bind(property=sparql.column(own)) for name, own in by_query.items()]


def labels_query(links: Sequence[str] = (*_SHOWN, IDENTIFIER)) -> Query:
    """For the labels of subjects that are still to be bound. By default, those that are shown."""
    return sparql.query("labels-of").bind({"rdfs:label": sparql.listed(links)})


class NamedResources(Protocol):
    """What a table of annotations says of its resources, by their IRIs."""

    @property
    def written(self) -> Mapping[str, str]: ...
    @property
    def labels(self) -> Mapping[str, str]: ...


class Labels:
    """Rows of subject, property, text and language, from one of the label queries."""

    def __init__(self, rows: Iterable[Row], languages: Sequence[str]) -> None:
        self._languages = [tag for language in languages for tag in _fallbacks(language)]
        self.language = languages[0] if languages else ""  # taken for that of a label that states none
        self._places: dict[str, int] = {}
        self._names: list[Row] = []
        self._written: dict[str, str] = {}
        best: dict[str, tuple[int, int, str]] = {}
        for row in rows:
            subject, link, text, language = row
            if link == IDENTIFIER:
                self._written[subject] = text
                continue
            if link not in _TITLES:
                self._names.append(row)
            if link in _SHOWN and text:
                entry = (self._place(language), _SHOWN[link], text)
                if entry < best.setdefault(subject, entry):
                    best[subject] = entry
        self._shown = {subject: entry[2] for subject, entry in best.items()}

    @classmethod
    def everything(cls, dataset: Dataset) -> "Labels":
        return cls(chain.from_iterable(map(dataset.select, label_queries())), dataset.settings.language)

    @classmethod
    def of(cls, dataset: Dataset, subjects: Iterable[str]) -> "Labels":
        return cls(select_for(dataset.select, labels_query(), "subject", subjects), dataset.settings.language)

    def rows(self) -> Sequence[Row]:
        """The rows that can name a concept: those in a language that was asked for, or in none."""
        if not self._languages:
            return self._names
        return [row for row in self._names if self._place(row[3]) <= 2 * len(self._languages)]

    def of_concepts(self, concepts: Iterable[str], meanings: Mapping[str, Meaning]) -> list[str]:
        """A concept's own label, else that of its first member with one, else its local name."""
        aliases = (iri for iri, (concept, retired) in meanings.items() if iri != concept and not retired)
        borrowed = {
            meanings[iri].concept: self._shown[iri] for iri in sorted(aliases)[::-1] if iri in self._shown
        }
        return [self._shown.get(iri) or borrowed.get(iri) or local_name(iri) for iri in concepts]

    def of_resources(
        self, iris: Sequence[str], tables: Sequence[NamedResources]
    ) -> tuple[list[str], list[str]]:
        """How each resource was written if its IRI was minted, and its label; "" where there is none."""
        written, shown = dict(self._written), dict(self._shown)
        for table in reversed(tables):
            written |= table.written
            shown |= table.labels
        return list(map(written.get, iris, repeat(""))), list(map(shown.get, iris, repeat("")))

    def _place(self, language: str) -> int:
        """The languages asked for, in order, each before its variants; then none; then English; then any."""
        if language not in self._places:
            wanted = [*self._languages, "", "en"] if self._languages else ["en", ""]
            tag = language.lower()
            fits = (
                2 * place + (tag != want)
                for place, want in enumerate(wanted)
                if tag == want or tag.startswith(want + "-")
            )
            self._places[language] = next(fits, 2 * len(wanted))
        return self._places[language]


def _fallbacks(language: str) -> list[str]:
    """A tag and each shorter one, as in the look-up of RFC 4647: en-us, then en."""
    subtags = language.lower().replace("_", "-").split("-")
    return ["-".join(subtags[:count]) for count in range(len(subtags), 0, -1)]
