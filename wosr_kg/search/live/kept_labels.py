"""All the labels of the sources, read once, and the look-ups that show whether some still hold."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import chain

from wosr_kg import progress
from wosr_kg.iterables import grouped
from wosr_kg.names.labels import ALL_PROPERTIES, Labels, label_queries
from wosr_kg.store import sparql
from wosr_kg.store.dataset import Dataset
from wosr_kg.store.protocol import Row
from wosr_kg.store.sparql import Query, Term
from wosr_kg.vocabulary import XSD

_LANGUAGES_TRIED = 3


class KeptLabels:
    def __init__(self, dataset: Dataset) -> None:
        with progress.step("Reading labels"):
            self.rows = set(chain.from_iterable(map(dataset.select, label_queries())))
        self.labels = Labels(sorted(self.rows), dataset.settings.language)
        self._asked_languages = dataset.settings.language

    def look_up(self, names: Collection[str], subjects: Collection[str]) -> Query:
        """For whatever now bears one of `names`, in its usual spellings or as one of `subjects` spells it."""
        cases = (str, str.lower, str.upper, str.title, str.capitalize)
        texts = {case(" ".join(name.split())) for name in names for case in cases}
        folded = {text.casefold() for text in texts}
        own = [
            row
            for subject in subjects
            for row in self._by_subject.get(subject, ())
            if row[2].casefold() in folded
        ]
        texts.update(row[2] for row in own)
        tags = {*self._languages, *(row[3] for row in own)} - {""}
        # To Virtuoso, a text with the datatype xsd:string is another than the plain one.
        endings = [
            "",
            f"^^{sparql.iri(XSD + 'string')}",
            *(f"@{tag}" for tag in sorted(tags) if sparql.is_language_tag(tag)),
        ]
        literals = [[Term(sparql.string(text) + ending)] for text in sorted(texts) for ending in endings]
        return sparql.query("labelled-as").bind({"rdfs:label": sparql.listed(ALL_PROPERTIES)}, label=literals)

    def hold(self, subjects: Collection[str], about: Sequence[Row], looked_up: Sequence[Row]) -> bool:
        """Whether `subjects`, which `about` describes, have the same labels, and no other has gained one."""
        kept = {row for subject in subjects for row in self._by_subject.get(subject, ())}
        return kept == {row for row in about if row[0] in subjects} and self.rows.issuperset(looked_up)

    @cached_property
    def _by_subject(self) -> dict[str, list[Row]]:
        return grouped((row[0], row) for row in self.rows)

    @cached_property
    def _languages(self) -> list[str]:
        commonest = Counter(row[3] for row in self.rows if row[3]).most_common(_LANGUAGES_TRIED)
        return ["en", *self._asked_languages, *(tag for tag, _ in commonest)]
