"""A corpus as two parallel arrays: each token's tag, and the term that it mentions."""

import re
from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wosr_kg.errors import LimitError
from wosr_kg.terms.statistics import tags
from wosr_kg.terms.text import STOP_WORDS, singulars

Array = NDArray[Any]

TOKEN = re.compile(r"\w+(?:[-'’]\w+)*|[^ ]")
PADDING = 8  # boundaries at either end, so that a look at a neighbour needs no bounds check
MOST_TOKENS = 2**31 - 2 * PADDING
_BEFORE_ANY_CAPITAL = tags.among(tags.BOUNDARY, ":", ".", '"', "]")
_ING = tags.among(tags.ING)


@dataclass
class Stream:
    vocabulary: list[str]  # lower case and singular, commonest first
    terms: Array  # an index into the vocabulary, or -1
    tags: Array
    starts: Array  # of each passage, and the end of the last


def is_head(stream_tags: Array, positions: Array) -> Array:
    """Whether each token ends its noun phrase, as "falcon" does in "a small falcon found in"."""
    own = stream_tags[positions]
    is_gerund = _ING[own] & ~tags.NOMINAL[stream_tags[positions - 1]]
    heads: Array = (tags.NOMINAL[own] | is_gerund) & ~tags.NOMINAL[stream_tags[positions + 1]]
    return heads


def spans(starts: Array, ends: Array) -> tuple[Array, Array]:
    """Every position in the ranges, with the index of the range that it belongs to."""
    lengths = np.maximum(ends - starts, 0)
    owners = np.repeat(np.arange(len(starts), dtype=np.int32), lengths)
    return np.arange(len(owners)) + (starts - np.cumsum(lengths) + lengths)[owners], owners


class StreamBuilder:
    """Takes passages in batches and keeps four bytes a word.

    It only splits at spaces, which is fast. Each distinct piece is cut into tokens once, at the end.
    """

    def __init__(self) -> None:
        self._pieces = _numbering()
        self._padding = np.full(PADDING, self._pieces["\n"], np.int32)
        self._batches = [self._padding]

    def add(self, texts: Sequence[str]) -> None:
        pieces = " \n ".join([*texts, ""]).split(" ")
        self._batches.append(np.fromiter(map(self._pieces.__getitem__, pieces), np.int32, len(pieces)))

    def finish(self) -> Stream:
        spellings, forms = self._tokens()
        counts = np.zeros(len(spellings), np.int64)
        np.add.at(counts, forms, 1)
        vocabulary, term_of, tag_of = _read_forms(spellings, counts)
        is_capital = np.array([form[0].isupper() for form in spellings])

        stream_tags = tag_of[forms]
        is_name = (is_capital & (term_of >= 0))[forms]
        is_name[1:] &= ~_BEFORE_ANY_CAPITAL[stream_tags[:-1]]
        stream_tags[is_name] = tags.NAME
        boundaries = np.flatnonzero(stream_tags == tags.BOUNDARY)[PADDING - 1 : -PADDING]
        return Stream(vocabulary, term_of[forms], stream_tags, (boundaries + 1).astype(np.int32))

    def _tokens(self) -> tuple[list[str], Array]:
        """The distinct written forms, and the whole text as indexes into them."""
        forms, parts, ends = _numbering(), array("i"), array("i", [0])
        for piece in self._pieces:
            parts.extend(map(forms.__getitem__, TOKEN.findall(piece)))
            ends.append(len(parts))
        self._pieces.clear()
        table, bounds = np.array(parts), np.array(ends)
        batches = [*self._batches, self._padding]
        self._batches.clear()
        for number, batch in enumerate(batches):
            batches[number] = table[spans(bounds[batch], bounds[batch + 1])[0]]
        if sum(map(len, batches)) > MOST_TOKENS:
            raise LimitError(f"the corpus has over {MOST_TOKENS:,} tokens; index it in OpenSearch")
        return list(forms), np.concatenate(batches)


def _numbering() -> defaultdict[str, int]:
    return defaultdict(count().__next__)


def _read_forms(forms: list[str], counts: Array) -> tuple[list[str], Array, Array]:
    """The vocabulary, and each written form's term and tag."""
    lowered = [form.lower() for form in forms]
    totals: defaultdict[str, int] = defaultdict(int)
    for word, number in zip(lowered, counts.tolist(), strict=True):
        totals[word] += number

    ids: dict[str, int] = {}
    readings: dict[str, tuple[int, int]] = {}
    for word in sorted(totals, key=totals.__getitem__, reverse=True):
        tag = tags.tag_of(word)
        if word in STOP_WORDS or len(word) < 2 or not tags.MODIFIER[tag] or tag == tags.POSSESSIVE:
            readings[word] = -1, tag
            continue
        # A singular that is far rarer than its "plural" is a typing error or another word.
        known = (one for one in singulars(word) if len(one) > 2 and totals.get(one, 0) * 20 >= totals[word])
        term = next((one for one in known if one not in STOP_WORDS), word)
        readings[word] = (
            ids.setdefault(term, len(ids)),
            tags.PLURAL if term != word and tag == tags.PLAIN else tag,
        )
    table = np.array([readings[word] for word in lowered], np.int32)
    return list(ids), table[:, 0].copy(), table[:, 1].astype(np.uint8)
