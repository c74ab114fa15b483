"""Graphs between terms, read from definitions and lists. Each is noisy; the ranker learns what to trust.

Definitions: Chodorow, Byrd and Heidorn 1985. "Such as": Hearst 1992. Lists: Widdows and Dorow 2002.
The expressions here read the role letters of `tags.ROLE_OF`, one letter a token.
"""

import re
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from wosr_kg.terms.statistics import tags
from wosr_kg.terms.statistics.occurrences import phrases_at
from wosr_kg.terms.statistics.stream import Array, Stream, is_head, spans

_PHRASE = r'"?[mwk]{0,4}[wk]"?'
_LIST = rf"(?:a?{_PHRASE}(?:,&?|&)){{0,6}}a?{_PHRASE}"
_ASIDE = r"(?:\([^\n)]{0,30}\))?"
_DEFINITION = re.compile(
    rf'\n(?:xw{{1,2}},)?a?"?(?P<term>[mwk]{{0,2}}[wk])"?{_ASIDE}(?:(?:,?&|,h?cz?)a?{_PHRASE},?{_ASIDE})?'
    rf"(?:(?::|-)(?:[^\n]{{0,80}}\]n\.)?|bh?(?=a)|b(?=[mw]{{1,3}}[xom,.])|rt)".encode()
)
_GENUS = re.compile(rf"(?:h[.,]{{0,2}})?(?:a?[mw]?ko|aoa|ao)?(?P<list>{_LIST})(?P<end>[;.\n])?".encode())
_CLAUSE = re.compile(rb"[^;]+;?")
_EXAMPLES_AFTER = re.compile(
    rf"(?:sz|i)(?:(?<=[wk]sz)|(?<=[wk][,(]sz)|(?<=[wk]i)|(?<=[wk][,(]i))({_LIST})".encode()
)
_EXAMPLES_BEFORE = re.compile(rf"&e{_PHRASE}".encode())
_OTHER_NAME = re.compile(rf"[,(]h?cz?a?{_PHRASE}|\(&a?{_PHRASE}(?=\))".encode())
_LIST_ITEM = re.compile(rb"[,;&](?<=[wk].)&?a?[mwk]{0,1}[wk](?=[,;&.)\n])")

DIRECTED = ("genus", "definer", "example")
SYMMETRIC = ("gloss", "listed")


@dataclass
class Definitions:
    """For each passage: where the term that it defines starts and ends, and where the definition starts."""

    firsts: Array
    lasts: Array  # 0 in a passage that defines nothing
    bodies: Array


def roles(stream: Stream) -> bytes:
    return bytes(tags.ROLE_OF[stream.tags].data)


def find_definitions(stream: Stream, letters: bytes) -> Definitions:
    found = [(*match.span("term"), match.end()) for match in _DEFINITION.finditer(letters)]
    firsts, ends, bodies = np.array(found, np.int32).reshape(-1, 3).T
    table = np.zeros((3, len(stream.starts) - 1), np.int32)
    table[:, np.searchsorted(stream.starts, firsts, "right") - 1] = firsts, ends - 1, bodies
    table[:, stream.terms[table[1]] < 0] = 0
    return Definitions(*table)


class LinkFinder:
    def __init__(self, stream: Stream, letters: bytes, phrases: Array) -> None:
        self._stream, self._letters, self._phrases = stream, letters, phrases
        self._size = len(stream.vocabulary) + len(phrases)

    def links(self, definitions: Definitions) -> dict[str, sparse.csr_array]:
        """Counts by name. A directed link leads from the narrower term to the broader, or to its definers."""
        links = self._from_definitions(definitions)
        links["example"] = self._examples()
        links["gloss"] += self._neighbours(_OTHER_NAME)
        links["listed"] = self._neighbours(_LIST_ITEM)
        return links | {name: (links[name] + links[name].T).tocsr() for name in SYMMETRIC}

    def defined_terms(self, definitions: Definitions) -> Array:
        """The term that each passage defines, or -1."""
        stream, lasts = self._stream, definitions.lasts
        is_word = definitions.firsts == lasts
        return np.where(is_word, stream.terms[lasts], self._phrases_at(lasts))

    def _from_definitions(self, definitions: Definitions) -> dict[str, sparse.csr_array]:
        stream = self._stream
        passages = np.flatnonzero(definitions.lasts)
        defined = self.defined_terms(definitions)[passages]
        bodies, ends = definitions.bodies[passages], stream.starts[passages + 1]
        found = [
            (index, *genus.span("list"), genus["end"] is not None)
            for index, (body, end) in enumerate(zip(bodies.tolist(), ends.tolist(), strict=True))
            for clause in _CLAUSE.finditer(self._letters, body, end)
            if (genus := _GENUS.match(self._letters, *clause.span()))
        ]
        indexes, starts, stops, is_whole_clause = np.array(found, np.int32).reshape(-1, 4).T
        heads, owners = self._heads(starts, stops)
        is_bare = (is_whole_clause[owners] > 0) & ~tags.MODIFIER[stream.tags[heads - 1]]
        sources = defined[indexes[owners]]
        positions, definers = spans(bodies, np.minimum(ends, bodies + 40))
        return {
            "genus": self._to_mentions(sources[~is_bare], heads[~is_bare]),
            "gloss": self._to_mentions(sources[is_bare], heads[is_bare]),
            "definer": self._matrix(defined[definers], stream.terms[positions]),
        }

    def _examples(self) -> sparse.csr_array:
        terms = self._stream.terms
        cues, starts, ends = self._matches(_EXAMPLES_AFTER, 1)
        heads, owners = self._heads(starts, ends)
        after = self._to_mentions(terms[self._word_before(cues)][owners], heads)
        cues, _, ends = self._matches(_EXAMPLES_BEFORE)
        return (after + self._to_mentions(terms[ends - 1], self._word_before(cues))).T.tocsr()

    def _neighbours(self, expression: re.Pattern[bytes]) -> sparse.csr_array:
        """Link the term before each match to the term that ends it."""
        cues, _, ends = self._matches(expression)
        before, last = self._word_before(cues), self._word_before(ends)
        phrases = self._matrix(self._phrases_at(before), self._stream.terms[last])
        return self._to_mentions(self._stream.terms[before], last) + phrases

    def _matches(self, expression: re.Pattern[bytes], group: int = 0) -> Array:
        """Three rows: where each match starts, and where its `group` starts and ends."""
        found = (
            n for match in expression.finditer(self._letters) for n in (match.start(), *match.span(group))
        )
        return np.fromiter(found, np.int32).reshape(-1, 3).T

    def _word_before(self, positions: Array) -> Array:
        """Step back over one mark, such as the comma in "birds, such as"."""
        return np.where(self._stream.terms[positions - 1] >= 0, positions - 1, positions - 2)

    def _heads(self, starts: Array, ends: Array) -> tuple[Array, Array]:
        positions, owners = spans(starts, ends)
        kept = is_head(self._stream.tags, positions)
        return positions[kept], owners[kept]

    def _phrases_at(self, positions: Array) -> Array:
        return phrases_at(self._stream.terms, self._phrases, len(self._stream.vocabulary), positions)

    def _to_mentions(self, sources: Array, positions: Array) -> sparse.csr_array:
        """Link each source to the word at its position, and to the two-word term that ends there."""
        targets = np.concatenate([self._stream.terms[positions], self._phrases_at(positions)])
        return self._matrix(np.tile(sources, 2), targets)

    def _matrix(self, sources: Array, targets: Array) -> sparse.csr_array:
        kept = (sources >= 0) & (targets >= 0) & (sources != targets)
        ones = np.ones(np.count_nonzero(kept), np.float32)
        return sparse.csr_array((ones, (sources[kept], targets[kept])), shape=(self._size, self._size))
