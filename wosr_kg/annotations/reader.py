"""The annotations of all the sources."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache, cached_property, partial
from itertools import chain, islice

import numpy as np

from wosr_kg.annotations.annotation_source import AnnotationSource
from wosr_kg.annotations.pairs import Pairs
from wosr_kg.annotations.path_following import followed, must_be_followed
from wosr_kg.annotations.paths import (
    DEFAULT_VIA,
    AnnotationPath,
    PropertyPath,
    along,
    alternatives,
    annotation_paths,
    by_ending,
)
from wosr_kg.annotations.table import Table
from wosr_kg.annotations.triples import ABSENCE, TripleAnnotations, stated_frequencies
from wosr_kg.concepts.property_names import is_bare_name, unmatched
from wosr_kg.concepts.rules import Meaning
from wosr_kg.errors import SourceError, UsageError
from wosr_kg.iris import is_blank
from wosr_kg.names.lexicon import Lexicon
from wosr_kg.records import Notice
from wosr_kg.scoring.arrays import Ids
from wosr_kg.store.dataset import Dataset, finds, instances_of, select_for
from wosr_kg.store.prefixes import Prefixes
from wosr_kg.store.sparql import Query, query
from wosr_kg.vocabulary import META_NAMESPACES, OWL, SKOS

AMBIGUOUS = Meaning("")


class Annotations:
    def __init__(self, dataset: Dataset, tables: Sequence[Table], prefixes: Prefixes) -> None:
        self._dataset, self._prefixes, self._memo = dataset, prefixes, dataset.memo
        self.tables = tables

    @cached_property
    def all_paths(self) -> list[AnnotationPath]:
        via = self._dataset.settings.via
        for text in via:
            if is_bare_name(text) and text not in self._prefixes.named:
                raise unmatched(self._dataset, self._prefixes, "--via", text)
        return annotation_paths(via, self._prefixes)

    @cached_property
    def triples(self) -> list[TripleAnnotations]:
        dataset, frequencies = self._dataset, cache(partial(stated_frequencies, self._dataset))
        paths = [path for group in self.all_paths for path in group.paths]
        in_python = {path for path in paths if must_be_followed(dataset, path)}
        return [
            TripleAnnotations(dataset, group, frequencies, is_followed)
            for is_followed, own in ((False, set(paths) - in_python), (True, in_python))
            for group in by_ending(own)
        ]

    @property
    def sources(self) -> list[AnnotationSource]:
        return [*self.triples, *self.tables]

    @cached_property
    def paths(self) -> list[AnnotationPath]:
        """Those that a store follows itself."""
        self.refuse_unmatched_settings()
        return [triples.path for triples in self.triples if not triples.is_followed]

    def checksum_queries(self) -> dict[str, Query]:
        """Queries whose rows change whenever the annotations in triples do."""
        asked = [query("frequencies")]
        for triples in self.triples:
            steps = sorted({iri for path in triples.path.paths for iri in path.properties})
            if triples.is_followed:
                asked += [along("path-step", PropertyPath(iri=iri)) for iri in steps]
            else:
                asked.append(along("annotations", triples.path))
        asked.append(along("annotations", ABSENCE))
        return {f"annotations {place}": each for place, each in enumerate(asked)}

    def notices(self, parts: Iterable[tuple[Pairs, Mapping[str, Meaning]]]) -> list[Notice]:
        """What an ontology says its own subject is, is no faulty annotation."""

        def without_headers(pairs: Pairs) -> Pairs:
            if headers.isdisjoint(pairs.resources):
                return pairs
            return pairs.where(np.array([iri not in headers for iri in pairs.resources])[pairs.resource])

        notices = annotation_notices(parts := list(parts))
        if all(notice.code != "unknown-annotation" for notice in notices):  # so the store need not be asked
            return notices
        read_headers = partial(instances_of, self._dataset.select, OWL + "Ontology", SKOS + "ConceptScheme")
        headers = self._memo.get("headers", self._dataset.triples_version, read_headers)
        return annotation_notices((without_headers(pairs), meanings) for pairs, meanings in parts)

    def any_by(self, via: str) -> bool:
        """Whether the triples hold an annotation along one path."""
        dataset = self._dataset
        return any(
            any(followed(dataset, path))
            if must_be_followed(dataset, path)
            else finds(dataset.select, along("annotations", path))
            for path in alternatives(via, self._prefixes)
        )

    def refuse_unmatched_settings(self) -> None:
        """A mistyped `--via` would leave annotations out without a word. It is checked until it passes."""

        def check() -> None:
            if self._dataset.settings.rows and not self.tables:
                raise UsageError("--rows chooses rows of an annotation file, and no source is one")
            for text in self._dataset.settings.via if self.all_paths else ():
                if not self.any_by(text):
                    raise unmatched(self._dataset, self._prefixes, "--via", text)

        self._memo.get("via", (), check)

    def none_found(self, meanings: Collection[str], notices: Iterable[Notice]) -> SourceError:
        """Why there is nothing to rank, with the properties that do point at concepts."""
        counts: Counter[str] = Counter()
        for link, count in select_for(
            self._dataset.select, query("pointing-at"), "concept", sample_of(meanings)
        ):
            if not link.startswith(META_NAMESPACES) or link.endswith("-ns#type"):
                counts[self._prefixes.shorten(link)] += int(count)
        looked_for = ", ".join(self._dataset.settings.via or [via for via in DEFAULT_VIA if "//" not in via])
        causes = [f"no resource is annotated with a concept; looked for {looked_for}", *map(str, notices)]
        if counts:
            candidates = ", ".join(link for link, _ in counts.most_common(5))
            causes.append(f"these properties point at concepts, so try one with --via: {candidates}")
        elif not self.tables:
            causes.append("add a table with the columns resource and concept as a source")
        return SourceError("; ".join(causes))


def sample_of(concepts: Collection[str]) -> list[str]:
    """About 2,000 of some concepts, evenly spread."""
    sample = islice(sorted(concepts), 0, None, len(concepts) // 2000 + 1)
    return [iri for iri in sample if not iri.startswith(META_NAMESPACES)]


def cell_meanings(
    cells: Iterable[str],
    lexicon: Lexicon | Callable[[], Lexicon],
    prefixes: Prefixes,
    known: Mapping[str, Meaning] | None = None,
) -> dict[str, Meaning]:
    """What the texts in a table's concept column stand for. Those that name nothing are left out.

    A cell that spells one of the `known` IRIs needs no lexicon, so that can be given as a way to make it.
    """
    meanings = {}
    for cell in cells:
        if known and (spelt := known.get(prefixes.expand(cell) or "")):
            meanings[cell] = spelt
            continue
        lexicon = lexicon if isinstance(lexicon, Lexicon) else lexicon()
        if found := lexicon.matches(cell, prefixes):
            concept, retired = lexicon.member_concept.data[found[0]], lexicon.member_retired.data[found[0]]
            meaning = Meaning(lexicon.iris[concept] if concept >= 0 else "", bool(retired))
            meanings[cell] = meaning if len(found) == 1 else AMBIGUOUS
    return meanings


def numbered(pairs: Pairs, meanings: Mapping[str, Meaning], numbers: Mapping[str, int]) -> tuple[Pairs, Ids]:
    """A part as `collect` takes it."""
    concepts = (
        numbers.get(meanings[text].concept, -1) if text in meanings else -1 for text in pairs.concepts
    )
    return pairs, np.fromiter(concepts, np.int32, len(pairs.concepts))


def annotation_notices(parts: Iterable[tuple[Pairs, Mapping[str, Meaning]]]) -> list[Notice]:
    """Count the annotations that were replaced or left out."""
    messages = {
        "unknown-annotation": "annotations outside the ontology were left out",
        "ambiguous-annotation": "annotations that name several concepts were left out",
        "obsolete-annotation": "deprecated annotations with no single replacement were left out",
        "deprecated-annotation": "deprecated annotations were moved to their replacement",
        "absent-annotation": "statements of absence (NOT, or a frequency of 0) were left out",
    }
    cases: dict[str, Counter[str]] = {code: Counter() for code in messages}
    for pairs, meanings in parts:
        absent = pairs.absent
        for text, count, denied in zip(
            pairs.concepts, pairs.counts(~absent), pairs.counts(absent), strict=True
        ):
            meaning = meanings.get(text)
            if denied:
                cases["absent-annotation"][meaning.concept or text if meaning else text] += denied
            if not count or (meaning and meaning.concept and not meaning.retired):
                continue
            if meaning is None:
                if not (pairs.by_type and (text.startswith(META_NAMESPACES) or is_blank(text))):
                    cases["unknown-annotation"]["[]" if is_blank(text) else text] += count
            elif meaning.retired:
                cases["deprecated-annotation" if meaning.concept else "obsolete-annotation"][text] += count
            else:
                cases["ambiguous-annotation"][text] += count
    notices = (Notice.about(code, messages[code], found, found.total()) for code, found in cases.items())
    return list(chain.from_iterable(notices))
