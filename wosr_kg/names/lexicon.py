"""The table of every IRI, label, synonym and code that stands for a concept, searched by exact name."""

import pickle
import re
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from wosr_kg.concepts.rules import Meaning
from wosr_kg.iris import local_name
from wosr_kg.iterables import grouped
from wosr_kg.names.labels import NOTATION, PREFERRED, Labels
from wosr_kg.names.strings import Strings
from wosr_kg.names.words import fold
from wosr_kg.scoring.arrays import Ids, Mask
from wosr_kg.store.prefixes import Prefixes
from wosr_kg.vocabulary import META_NAMESPACES, RDFS

# The tiers, after IRIs. A thesaurus may give a heading the rdfs:label that is a descriptor's skos:prefLabel.
SKOS_LABEL, LABEL, LOCAL_NAME, SYNONYM, BUILT_IN, CODE = range(6)
WORDED = (SKOS_LABEL, LABEL, SYNONYM)
_TIERS = dict.fromkeys(PREFERRED, SKOS_LABEL) | {RDFS + "label": LABEL, NOTATION: CODE}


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
    name_language: NDArray[np.bytes_] | None = None  # the start of its tag; indexes of 0.1.0 lack it

    @classmethod
    def of(cls, meanings: Mapping[str, Meaning], labels: Labels) -> "Lexicon":
        iris = sorted(filter(None, dict.fromkeys(meaning.concept for meaning in meanings.values())))
        concept = {iri: number for number, iri in enumerate(iris)}
        members = sorted(meanings)
        member = {iri: number for number, iri in enumerate(members)}
        meant = [meanings[iri] for iri in members]
        labelled = [
            row for row in labels.rows() if row[0] in member and not row[0].startswith(META_NAMESPACES)
        ]
        subjects, links, texts, tags = zip(*labelled, strict=True) if labelled else [()] * 4
        names = [*texts, *map(local_name, members)]
        hashes = np.fromiter(map(_hash, map(fold, names)), np.uint32, len(names))
        owners = np.array([*map(member.__getitem__, subjects), *range(len(members))], np.int32)
        local_tiers = (BUILT_IN if iri.startswith(META_NAMESPACES) else LOCAL_NAME for iri in members)
        tiers = np.array([*map(_TIERS.get, links, repeat(SYNONYM)), *local_tiers], np.uint8)
        primary = {
            tag: re.split("[-_]", tag or labels.language)[0].lower().encode("ascii", "replace")
            for tag in set(tags)
        }
        languages = np.array([*map(primary.__getitem__, tags), *[b""] * len(members)], "S4")
        # Ties are broken too, so that the order in which a store gave the labels does not matter.
        order = np.lexsort((languages.view(np.uint32), tiers, owners, hashes))
        return cls(
            iris=Strings.of(iris),
            labels=Strings.of(labels.of_concepts(iris, meanings)),
            members=Strings.of(members),
            member_concept=np.array([concept.get(meaning.concept, -1) for meaning in meant], np.int32),
            member_retired=np.array([meaning.retired for meaning in meant], np.bool_),
            names=Strings.of(np.array(names, object)[order].tolist()),
            name_hash=hashes[order],
            name_member=owners[order],
            name_tier=tiers[order],
            name_language=languages[order],
        )

    def has_names_of(self, other: "Lexicon") -> bool:
        """Whether the two are the same in every part."""
        return pickle.dumps(self) == pickle.dumps(other)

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
        found = self._by_iri(_spellings(name, prefixes)) if ":" in name else []
        return self._distinct(found) or self.members_named(self._entries(name) or self._by_path(name))

    def members_named(self, entries: Sequence[int]) -> list[int]:
        """As `matches`, among these entries."""
        if len(entries) < 2:
            return [self.name_member.data[entry] for entry in entries]
        tiers = grouped((self.name_tier.data[entry], self.name_member.data[entry]) for entry in entries)
        found = tiers[min(tiers)]
        # A root's label is also its whole path, and so tells it from its namesakes further down.
        return self._distinct([member for member in found if member in tiers.get(CODE, ())] or found)

    def worded(self) -> Ids:
        """The entries that are words and not codes: labels, synonyms, and local names that stand in."""
        concepts = self.member_concept[self.name_member]
        labelled = np.zeros(len(self.members), np.bool_)
        labelled[self.name_member[self.name_tier <= LABEL]] = True
        is_worded = np.isin(self.name_tier, WORDED)
        for entry in np.flatnonzero(self.name_tier == LOCAL_NAME).tolist():
            is_worded[entry] = not labelled[self.name_member[entry]] or self.names[entry].isalpha()
        return np.flatnonzero(is_worded & (concepts >= 0)).astype(np.int32)

    def languages(self, entries: Ids) -> list[str]:
        """Of these names; "" for one that states none."""
        if self.name_language is None:
            return [""] * len(entries)
        return list(map(bytes.decode, self.name_language[entries].tolist()))

    def codes(self, member: int) -> list[str]:
        entries = np.flatnonzero((self.name_member == member) & (self.name_tier == CODE))
        return sorted(self.names.take(entries.tolist()))

    def _distinct(self, members: list[int]) -> list[int]:
        if len(members) < 2:
            return members
        live = [member for member in members if not self.member_retired[member]] or members
        return list({self.member_concept[member]: member for member in live}.values())

    def _by_path(self, name: str) -> list[int]:
        """The entries of "A>B", or of a taxonomy's whole line "7 - A > B"."""
        line = " > ".join(name.split(">"))
        code, _, path = line.partition(" - ")
        coded = {self.name_member[entry] for entry in self._entries(code)}
        entries = self._entries(line) or [at for at in self._entries(path) if self.name_member[at] in coded]
        return [entry for entry in entries if self.name_tier[entry] == CODE]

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


def _spellings(name: str, prefixes: Prefixes) -> Sequence[str]:
    """The IRIs that `name` may spell: as a CURIE, and as it stands."""
    expanded = prefixes.expand(name := name.strip())
    return () if expanded is None else (expanded,) if expanded == name else (expanded, name)
