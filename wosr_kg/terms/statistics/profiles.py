"""How each term is used: whether it behaves like a noun, and how general it is."""

from collections.abc import Iterator, Mapping

import numpy as np
from scipy import sparse

from wosr_kg.terms.statistics import tags
from wosr_kg.terms.statistics.links import Definitions
from wosr_kg.terms.statistics.occurrences import Occurrences
from wosr_kg.terms.statistics.stream import Array, Stream, is_head
from wosr_kg.terms.statistics.tags import among

_MENTIONS_PER_TERM = 600
_TERMS_PER_BLOCK = 10_000
_BEFORE = (
    among("a", "an"),
    among("the"),
    among("to"),
    among("of"),
    among("other", "such", "any", "some", "various", "certain"),
    among("this", "these"),
    among("his", "her", "their", "its", "my", "your", "our", "thy", tags.POSSESSIVE),
    among("is", "are", "was", "were", "be", "been", "very", "more", "most", tags.LY),
    among("he", "they", "we", "i", "it", "who", "which", "will", "would", "can", "may", "not"),
    among(tags.ADJECTIVE),
    tags.NOMINAL,
)
_AFTER = (
    among("of"),
    among("a", "an", "the", "his", "their", "it", "him", "them"),
    among(",", ";", ".", ")"),
    among("such", "including", "like"),
    among("that", "which", "used", "for"),
    among("who", "whose"),
    among("is", "are", "was", "were", "has"),
)
_OWN = (among(tags.PLURAL), among(tags.NAME), among(tags.ING), among(tags.ED, tags.LY), among(tags.ADJECTIVE))
_GENERALITY_LINKS = ("genus~", "gloss", "example~", "definer~", "listed")
_OPENINGS = (among("a", "an"), among("the"), among("to"), among("one"), tags.MODIFIER)
# Where general words stand: two tags, each with its distance from the mention.
_FRAMES = (
    ((-2, among(*tags.KINDS)), (-1, among("of"))),
    ((-2, among("a", "an")), (-1, among(tags.ADJECTIVE))),
    ((1, among("of")), (2, among(tags.ING))),
    ((1, among("or")), (2, tags.NOMINAL)),
    ((1, among(";")), (2, among("a", "an") | tags.NOMINAL)),
)

NAME_SHARE = len(_BEFORE) + len(_AFTER) + 1
HEAD_SHARE = len(_BEFORE) + len(_AFTER) + len(_OWN)
LOG_COUNT = HEAD_SHARE + 1 + len(_FRAMES)
_COMMON = np.log(150)


def build_profiles(
    stream: Stream,
    occurrences: Occurrences,
    definitions: Definitions,
    defined: Array,
    links: Mapping[str, sparse.csr_array],
) -> Array:
    """A row for each term: shares of its mentions by context, its log counts, and what it links to."""
    size = len(occurrences.offsets) - 1
    openings = stream.tags[definitions.bodies]
    counts = [
        np.diff(occurrences.offsets),
        *(np.bincount(defined[(defined >= 0) & opening[openings]], minlength=size) for opening in _OPENINGS),
        *(np.diff(matrix.indptr) for matrix in links.values()),
    ]
    profiles = np.empty((size, LOG_COUNT + len(counts) + 3 * len(_GENERALITY_LINKS)), np.float16)
    for column, values in enumerate(counts, LOG_COUNT):
        profiles[:, column] = np.log1p(values)
    for start in range(0, size, _TERMS_PER_BLOCK):
        terms = np.arange(start, min(start + _TERMS_PER_BLOCK, size))
        profiles[terms, :LOG_COUNT] = _shares(stream, occurrences, terms)
    for column, values in enumerate(_neighbours(profiles, links), LOG_COUNT + len(counts)):
        profiles[:, column] = values
    return profiles


def _neighbours(profiles: Array, links: Mapping[str, sparse.csr_array]) -> Iterator[Array]:
    """A word that is the genus of common words, or of other genera, stands high in the hierarchy."""
    frequency = profiles[:, LOG_COUNT].astype(np.float32)
    is_common = (frequency > _COMMON) & (profiles[:, NAME_SHARE] < 0.7)
    kinds = np.log1p(np.diff(links["genus~"].indptr))
    for name in _GENERALITY_LINKS:
        linked, degrees = links[name].sign(), np.diff(links[name].indptr) + 1
        yield from (np.log1p(linked @ is_common), linked @ frequency / degrees, linked @ kinds / degrees)


def _shares(stream: Stream, occurrences: Occurrences, terms: Array) -> Array:
    positions, owners = occurrences.sample(terms, _MENTIONS_PER_TERM)
    before = positions - occurrences.widths(terms)[owners]
    columns: list[Array] = []
    for tables, places in ((_BEFORE, before), (_AFTER, positions + 1), (_OWN, positions)):
        by_tag = np.bincount(owners * 256 + stream.tags[places], minlength=256 * len(terms))
        columns.append(by_tag.reshape(-1, 256).astype(np.float32) @ np.array(tables, np.float32).T)

    def has(distance: int, table: Array) -> Array:
        found: Array = table[stream.tags[positions + distance if distance > 0 else before + distance + 1]]
        return found

    for fits in (is_head(stream.tags, positions), *(has(*first) & has(*second) for first, second in _FRAMES)):
        columns.append(np.bincount(owners[fits], minlength=len(terms))[:, None])
    # The square root spreads the small shares, where most of the difference between words lies.
    shares: Array = np.sqrt(np.hstack(columns) / (np.bincount(owners, minlength=len(terms))[:, None] + 0.5))
    return shares
