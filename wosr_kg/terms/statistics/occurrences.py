"""Where each term occurs. Two-word terms are found here, and join the vocabulary after the words."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from wosr_kg.terms.statistics import tags
from wosr_kg.terms.statistics.stream import PADDING, Array, Stream, is_head, spans

_TOKENS_PER_REQUIRED_MENTION = 4_000_000
_BLOCK = 2_000_000
_FIRST_OF_PHRASE = tags.among(tags.PLAIN, tags.NAME, tags.ADJECTIVE, tags.ING, tags.ED)


@dataclass
class Occurrences:
    """The last token of each mention, by term. Those in definitions come first, the rest in random order."""

    offsets: Array
    positions: Array
    word_count: int  # terms from this index on have two words

    def sample(self, terms: Array, most: int) -> tuple[Array, Array]:
        """Up to `most` positions for each term, and for each position its term's index in `terms`."""
        starts = self.offsets[terms]
        places, owners = spans(starts, np.minimum(self.offsets[terms + 1], starts + most))
        return self.positions[places], owners

    def widths(self, terms: Array) -> Array:
        return 1 + (terms >= self.word_count).astype(np.int32)


def blocks(stream: Stream) -> Iterator[Array]:
    """The positions of all terms, a block at a time, to bound the memory of what is computed from them."""
    for start in range(PADDING, len(stream.terms), _BLOCK):
        yield np.flatnonzero(stream.terms[start : start + _BLOCK] >= 0) + start


def pair_keys(terms: Array, positions: Array) -> Array:
    """A number for the two words that end at each position; negative if the first is no term."""
    keys: Array = terms[positions - 1].astype(np.int64) << 32 | terms[positions]
    return keys


def find_phrases(stream: Stream, defined: Array) -> Array:
    """The sorted keys of two-word terms: whole noun phrases that recur, or that end at `defined`."""
    keys = []
    for positions in blocks(stream):
        is_whole = ~tags.NOMINAL[stream.tags[positions - 2]] & is_head(stream.tags, positions)
        keys.append(
            pair_keys(stream.terms, positions[is_whole & _FIRST_OF_PHRASE[stream.tags[positions - 1]]])
        )
    found, counts = np.unique(np.concatenate(keys), return_counts=True)
    recurring = found[counts > len(stream.terms) // _TOKENS_PER_REQUIRED_MENTION]
    phrases = np.union1d(recurring, pair_keys(stream.terms, defined))
    return phrases[phrases >= 0]


def phrases_at(terms: Array, phrases: Array, word_count: int, positions: Array) -> Array:
    """The two-word term that ends at each position, or -1."""
    found = np.full(len(positions), -1, np.int32)
    paired = np.flatnonzero(terms[positions - 1] >= 0)
    if len(phrases):
        keys = pair_keys(terms, positions[paired])
        places = np.minimum(np.searchsorted(phrases, keys), len(phrases) - 1)
        found[paired] = np.where(phrases[places] == keys, places + word_count, -1)
    return found


def find_occurrences(stream: Stream, phrases: Array, is_definition: Array) -> Occurrences:
    word_count = len(stream.vocabulary)
    in_definition = np.zeros(len(stream.terms), bool)
    in_definition[PADDING:-PADDING] = np.repeat(is_definition, np.diff(stream.starts))
    keys = []
    for positions in blocks(stream):
        phrase = phrases_at(stream.terms, phrases, word_count, positions)
        terms = np.concatenate([stream.terms[positions], phrase[phrase >= 0]]).astype(np.uint64)
        positions = np.concatenate([positions, positions[phrase >= 0]])
        rank = _shuffled(positions) | (~in_definition[positions]).astype(np.uint64) << np.uint64(31)
        keys.append(terms << np.uint64(32) | rank)
    merged = np.concatenate(keys)
    keys.clear()
    merged.sort()
    bounds = np.arange(word_count + len(phrases) + 1, dtype=np.uint64) << np.uint64(32)
    return Occurrences(np.searchsorted(merged, bounds), _unshuffled(merged), word_count)


# Multiplying by an odd number permutes the integers modulo 2³¹, so one sort both groups and shuffles.
_MULTIPLIER = 1_327_217_885
_MASK = np.uint32(2**31 - 1)


def _shuffled(positions: Array) -> Array:
    return (positions.astype(np.uint32) * np.uint32(_MULTIPLIER) & _MASK).astype(np.uint64)


def _unshuffled(keys: Array) -> Array:
    positions = keys.astype(np.uint32)
    positions *= np.uint32(pow(_MULTIPLIER, -1, 2**31))
    positions &= _MASK
    return positions.view(np.int32)
