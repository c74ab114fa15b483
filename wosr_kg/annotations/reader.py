"""The annotations of every source: all of them, or those that a live search asks for."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice

import numpy as np

from wosr_kg import progress
from wosr_kg.annotations.pairs import Column, Pairs, chunked
from wosr_kg.annotations.table import parse_frequency
from wosr_kg.concepts.rules import Meaning
from wosr_kg.errors import SourceError
from wosr_kg.iris import is_blank, is_nameless
from wosr_kg.names.lexicon import Lexicon
from wosr_kg.records import Notice
from wosr_kg.scoring.arrays import Ids, Mask
from wosr_kg.store import sparql
from wosr_kg.store.dataset import Dataset, select_for
from wosr_kg.store.prefixes import DEFAULT_VIA, AnnotationPath, Prefixes
from wosr_kg.store.protocol import Row
from wosr_kg.store.sparql import Query, query
from wosr_kg.vocabulary import META_NAMESPACES, OWL, SKOS

FEW = 20_000  # the limit in annotations-up-to.rq
AMBIGUOUS = Meaning("")


class Annotations:
    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._tables = [table.pairs for table in dataset.files.tables]
        self.paths = dataset.files.prefixes.annotation_paths(dataset.settings.via)

    def queries(self, name: str = "annotations") -> list[Query]:
        return [_along(name, path) for path in self.paths]

    def in_triples(self) -> tuple[list[Pairs], list[Notice]]:
        """Every annotation that is not in a table. Those of blank nodes are only counted."""
        parts, nameless = [], []
        with progress.step("Reading annotations") as advance:
            for path in self.paths:
                rows = _marked(self._dataset.select(_along("annotations", path)), advance)
                pairs = Pairs.of(rows, by_type=path.by_type)
                blank = _chosen(pairs.resources, set(filter(is_nameless, pairs.resources)))[pairs.resource]
                nameless += [pairs.concepts[concept] for concept in pairs.concept[blank].tolist()]
                parts.append(replace(pairs, resource=pairs.resource[~blank], concept=pairs.concept[~blank]))
        nameless = [concept for concept in nameless if not concept.startswith(META_NAMESPACES)]
        message = "annotations of resources with no valid IRI were left out; their concepts"
        return parts, Notice.about("blank-resource", message, nameless, len(nameless))

    def with_frequencies(self, parts: Sequence[Pairs]) -> Sequence[Pairs]:
        """The annotations in triples, with the frequencies that other triples give them."""
        stated = Column()

        def rows() -> Iterator[Row]:
            for chunk in chunked(self._dataset.select(query("frequencies"))):
                stated.extend([row[2] for row in chunk])
                yield from chunk

        noted = Pairs.of(rows())
        try:
            shares = np.array(list(map(parse_frequency, stated.numbers)), np.float32)[stated.array()]
        except ValueError as error:
            raise SourceError(f"in wosr:frequency, {error}") from error
        return [pairs.with_frequencies(noted, shares) for pairs in parts] if len(shares) else parts

    def notices(self, parts: Iterable[tuple[Pairs, Mapping[str, Meaning]]]) -> list[Notice]:
        """What an ontology says its own subject is, is no faulty annotation."""
        kinds = sparql.column([OWL + "Ontology", SKOS + "ConceptScheme"])
        headers = {row[0] for row in self._dataset.select(query("declarations").bind(kind=kinds))}

        def without_headers(pairs: Pairs) -> Pairs:
            if headers.isdisjoint(pairs.resources):
                return pairs
            return pairs.where(~_chosen(pairs.resources, headers)[pairs.resource])

        return annotation_notices((without_headers(pairs), meanings) for pairs, meanings in parts)

    def are_few(self) -> bool:
        """Whether reading all that are in triples costs next to nothing."""
        counts = (
            row[0] for asked in self.queries("annotations-up-to") for row in self._dataset.select(asked)
        )
        return sum(map(int, counts)) < FEW

    def any_by(self, via: str) -> bool:
        """Whether the triples hold an annotation along one path."""
        paths = self._dataset.files.prefixes.annotation_paths([via])
        asked = (_along("annotations-up-to", path) for path in paths)
        return any(row[0] != "0" for each in asked for row in self._dataset.select(each))

    def vectors(self, resources: Collection[str]) -> tuple[list[Pairs], list[Pairs]]:
        """All the annotations of some resources: those in triples, and those in tables."""
        in_triples = []
        for path in self.paths:
            rows = select_for(self._dataset.select, _along("annotations-of", path), "resource", resources)
            in_triples.append(Pairs.of(rows, by_type=path.by_type))
        in_tables = []
        for pairs, numbers in zip(self._tables, self._table_resources, strict=True):
            wanted = np.zeros(len(pairs.resources), np.bool_)
            wanted[[numbers[iri] for iri in resources if iri in numbers]] = True
            in_tables.append(pairs.where(wanted[pairs.resource]))
        return in_triples, in_tables

    @cached_property
    def _table_resources(self) -> list[Mapping[str, int]]:
        return [{iri: number for number, iri in enumerate(pairs.resources)} for pairs in self._tables]

    def none_found(self, meanings: Collection[str], notices: Iterable[Notice]) -> SourceError:
        """Why there is nothing to rank, with the properties that do point at concepts."""
        dataset = self._dataset
        counts: Counter[str] = Counter()
        sample = islice(sorted(meanings), 0, None, len(meanings) // 2000 + 1)
        concepts = [iri for iri in sample if not iri.startswith(META_NAMESPACES)]
        for link, count in select_for(dataset.select, query("pointing-at"), "concept", concepts):
            if not link.startswith(META_NAMESPACES) or link.endswith("-ns#type"):
                counts[dataset.files.prefixes.shorten(link)] += int(count)
        looked_for = ", ".join(dataset.settings.via or [via for via in DEFAULT_VIA if "//" not in via])
        causes = [f"no resource is annotated with a concept; looked for {looked_for}", *map(str, notices)]
        if counts:
            candidates = ", ".join(link for link, _ in counts.most_common(5))
            causes.append(f"these properties point at concepts, so try one with --via: {candidates}")
        elif not self._tables:
            causes.append("add a table with the columns resource and concept as a source")
        return SourceError("; ".join(causes))


def cell_meanings(cells: Iterable[str], lexicon: Lexicon, prefixes: Prefixes) -> dict[str, Meaning]:
    """What the texts in a table's concept column stand for. Those that name nothing are left out."""
    meanings = {}
    for cell in cells:
        if found := lexicon.matches(cell, prefixes):
            concept = lexicon.member_concept.data[found[0]]
            meaning = Meaning(
                lexicon.iris[concept] if concept >= 0 else "", bool(lexicon.member_retired.data[found[0]])
            )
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
    }
    cases: dict[str, Counter[str]] = {code: Counter() for code in messages}
    for pairs, meanings in parts:
        for text, count in zip(pairs.concepts, pairs.counts(), strict=True):
            meaning = meanings.get(text)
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


def _along(name: str, path: AnnotationPath) -> Query:
    return query(name).bind({"wosr:annotatedWith": path.term})


def _chosen(texts: Sequence[str], wanted: Collection[str]) -> Mask:
    return np.fromiter(map(wanted.__contains__, texts), np.bool_, len(texts))


def _marked(rows: Iterator[Row], advance: progress.Advance) -> Iterator[Row]:
    """Rows of annotations.rq, with quotes around text so that it cannot pass for an IRI."""
    for chunk in chunked(rows):
        yield from (_quoted(*row) if row[2] else row for row in chunk)
        advance(len(chunk))


def _quoted(resource: str, concept: str, text: str) -> Row:
    return (resource, f"'{concept}'") if text == "'" else (f"'{resource}'", concept)
