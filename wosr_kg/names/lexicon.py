"""From a name to its concept: by IRI or CURIE, preferred label, local name, then synonym."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from wosr_kg.concepts.rules import Meaning
from wosr_kg.errors import AmbiguousConceptError, UnknownConceptError
from wosr_kg.iris import local_name
from wosr_kg.names.labels import PREFERRED, Labels
from wosr_kg.names.strings import Strings
from wosr_kg.records import Notice
from wosr_kg.scoring.arrays import Ids, Mask
from wosr_kg.store.prefixes import Prefixes
from wosr_kg.vocabulary import META_NAMESPACES, RDFS

# The tiers, after IRIs. A thesaurus may give a heading the rdfs:label that is a descriptor's skos:prefLabel.
SKOS_LABEL, LABEL, LOCAL_NAME, SYNONYM, BUILT_IN = range(5)
WORDED = (SKOS_LABEL, LABEL, SYNONYM)
_TIERS = dict.fromkeys(PREFERRED, SKOS_LABEL) | {RDFS + "label": LABEL}


def fold(name: str) -> str:
    """The same text for every letter case, spacing and Unicode form of a name."""
    if not name.isascii():
        name = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold())
    return " ".join(name.lower().split())


def sieve(names: Iterable[str], prefixes: Prefixes) -> str:
    """A regular expression, for any store, that lets through every label and IRI that `names` can match."""
    texts = [text for name in names for text in (name, *map(local_name, spellings(name, prefixes)))]
    runs = {max(re.findall("[a-z0-9]*", fold(text)), key=len) for text in texts}
    # Text that is not plain ASCII may fold to anything, and so may a percent-encoded local name.
    return "|".join([*sorted(runs - {""}), "[^ -~]", "%", "^[^a-z0-9]*$"])


def _hash(key: str) -> int:
    return crc32(key.encode(errors="replace"))


@dataclass(frozen=True)
class Lexicon:
    """A member is an IRI that stands for a concept; a name is a text that stands for a member."""

    iris: Strings  # of each concept, sorted
    labels: Strings
    members: Strings
    member_concept: Ids  # -1 for a deprecated member with no single replacement
    member_retired: Mask
    names: Strings
    name_hash: NDArray[np.uint32]  # of the folded name, ascending
    name_member: Ids
    name_tier: NDArray[np.uint8]

    @classmethod
    def of(cls, meanings: Mapping[str, Meaning], labels: Labels) -> "Lexicon":
        iris = sorted({meaning.concept for meaning in meanings.values()} - {""})
        concept = {iri: number for number, iri in enumerate(iris)}
        members = sorted(meanings)
        member = {iri: number for number, iri in enumerate(members)}
        labelled = [
            row for row in labels.names() if row[0] in member and not row[0].startswith(META_NAMESPACES)
        ]
        names = [*(text for _, text, _ in labelled), *map(local_name, members)]
        name_member = [*(member[iri] for iri, _, _ in labelled), *range(len(members))]
        name_tier = [_TIERS.get(link, SYNONYM) for _, _, link in labelled]
        name_tier += [BUILT_IN if iri.startswith(META_NAMESPACES) else LOCAL_NAME for iri in members]
        hashes = np.fromiter(map(_hash, map(fold, names)), np.uint32, len(names))
        order = np.argsort(hashes, kind="stable")
        return cls(
            iris=Strings.of(iris),
            labels=Strings.of(labels.of_concepts(iris, meanings)),
            members=Strings.of(members),
            member_concept=np.array([concept.get(meanings[iri].concept, -1) for iri in members], np.int32),
            member_retired=np.array([meanings[iri].retired for iri in members], np.bool_),
            names=Strings.of(map(names.__getitem__, order.tolist())),
            name_hash=hashes[order],
            name_member=np.array(name_member, np.int32)[order],
            name_tier=np.array(name_tier, np.uint8)[order],
        )

    def meanings(self) -> dict[str, Meaning]:
        """What it was made from."""
        concepts = [*self.iris, ""]
        rows = zip(self.members, self.member_concept.tolist(), self.member_retired.tolist(), strict=True)
        return {iri: Meaning(concepts[concept], retired) for iri, concept, retired in rows}

    def label(self, iri: str) -> str:
        """Of a concept, by its IRI."""
        return self.labels[self.member_concept.data[self._by_iri([iri])[0]]]

    def matches(self, name: str, prefixes: Prefixes) -> list[int]:
        """The members in the first tier that has any: one for each concept, and live ones by choice."""
        name = name.strip()
        found = self._by_iri(spellings(name, prefixes)) if ":" in name else []
        if not found and (entries := self._entries(name)):
            tier = min(self.name_tier[entry] for entry in entries)
            found = [int(self.name_member[entry]) for entry in entries if self.name_tier[entry] == tier]
        if len(found) > 1:
            found = [member for member in found if not self.member_retired[member]] or found
            found = list({self.member_concept[member]: member for member in found}.values())
        return found

    def has_label(self, name: str) -> bool:
        return any(self.name_tier[entry] <= LABEL for entry in self._entries(name))

    def resolve(self, name: str, prefixes: Prefixes, kind: str = "concept") -> tuple[int, list[Notice]]:
        """The concept that `name` stands for. Raises `UnknownConceptError` or `AmbiguousConceptError`."""
        found = self.matches(name, prefixes)
        if not found:
            nearest = self.nearest(name)
            hint = f"; nearest: {', '.join(nearest)}" if nearest else ""
            parts = re.split("[,;]", name)
            if len(parts) > 1 and all(self.matches(part, prefixes) for part in parts):
                hint = "; that is several, so give them apart, or in a table put | between them"
            raise UnknownConceptError(f"unknown {kind} {name!r}{hint}", name, nearest)
        if len(found) > 1:
            iris = sorted(self.members.take(found))
            listed = ", ".join(iris[:10]) + (f" and {len(iris) - 10} more" if len(iris) > 10 else "")
            raise AmbiguousConceptError(
                f"{name!r} names {len(iris)} of these; choose one by IRI: {listed}", name, iris
            )
        concept = self.member_concept.data[found[0]]
        if concept < 0:
            raise UnknownConceptError(f"{name!r} is deprecated, and has no single replacement", name)
        if self.member_retired.data[found[0]]:
            case = f"{name} → {self.iris[concept]}"
            return concept, Notice.about("deprecated-concept", "a deprecated concept was replaced", [case])
        return concept, []

    def nearest(self, name: str, count: int = 5) -> list[str]:
        """The labels of the concepts whose names are spelt most like `name`."""
        from rapidfuzz import fuzz, process

        key = fold(local_name(name) if "://" in name else name)[:200].encode(errors="replace").decode()
        close = process.extract(
            key, list(self.names), scorer=fuzz.ratio, processor=str.casefold, limit=8 * count, score_cutoff=50
        )
        concepts = (self.member_concept[self.name_member[entry]] for _, _, entry in close)
        return list(dict.fromkeys(self.labels[concept] for concept in concepts if concept >= 0))[:count]

    def _hashed(self, key: str) -> range:
        hashes, wanted = self.name_hash.data, _hash(key)
        end = start = bisect_left(hashes, wanted)
        while end < len(hashes) and hashes[end] == wanted:
            end += 1
        return range(start, end)

    def _entries(self, name: str) -> list[int]:
        key = fold(name)
        return [entry for entry in self._hashed(key) if fold(self.names[entry]) == key]

    def _by_iri(self, iris: Iterable[str]) -> list[int]:
        """An IRI is found through its local name. Letter case counts only where it tells two apart."""
        for iri in iris:
            found = []
            for entry in self._hashed(fold(local_name(iri))):
                member = self.name_member.data[entry]
                if (text := self.members[member]) == iri:
                    return [member]
                if fold(text) == fold(iri):
                    found.append(member)
            if found:
                return found
        return []


def spellings(name: str, prefixes: Prefixes) -> Sequence[str]:
    """The IRIs that `name` may spell: as a CURIE, and as it stands."""
    expanded = prefixes.expand(name := name.strip())
    return () if expanded is None else (expanded,) if expanded == name else (expanded, name)
