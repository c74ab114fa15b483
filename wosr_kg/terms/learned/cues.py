"""Cues: patterns of tags around two terms in one passage. Unlike the published patterns, they keep
punctuation, generalise over content words, and reach from a defined term to the end of its definition.

A cue is packed into 64 bits: its template and direction, a tag to the left, one to the right, and
up to five in the middle.
"""

from dataclasses import dataclass

import numpy as np

from wosr_kg.terms.statistics import tags
from wosr_kg.terms.statistics.corpus_statistics import Statistics
from wosr_kg.terms.statistics.stream import Array, is_head, spans

MOST_MENTIONS = 2_500
_WIDEST_GAP = 5
_MASKS = np.array([256**length - 1 for length in range(_WIDEST_GAP + 1)], np.uint64)

# A and B are the terms in the order of the text. Where `left` is not shown, it holds a distance or a flag.
_TEMPLATES = (
    "{A} {middle} {B}",
    "{left} {A} {middle} {B}",
    "{A} {middle} {B} {right}",
    "{left} {A} {middle} {B} {right}",
    "{A} {middle} … {B} {right}",
    "{A} … {middle} {B} {right}",
    "[definition] {A} … {middle} {B} {right}",
    "[definition] {A} … {middle} … {B}",
    "[definition] {A} … {middle} … {B} {right}",
    "{A} {middle} … {B}",
    "{left} {A} {middle} … {B} {right}",
)


@dataclass
class Cooccurrences:
    """Each time that the word and another term share a passage, by the last token of either."""

    terms: Array
    word_lasts: Array
    term_lasts: Array
    passages: Array
    word_width: int

    def where(self, kept: Array) -> "Cooccurrences":
        return Cooccurrences(
            self.terms[kept],
            self.word_lasts[kept],
            self.term_lasts[kept],
            self.passages[kept],
            self.word_width,
        )


def find_cooccurrences(corpus: Statistics, lasts: Array, width: int) -> Cooccurrences:
    lasts = lasts[:MOST_MENTIONS]
    passages = corpus.passages_at(lasts)
    positions, owners = spans(corpus.starts[passages], corpus.starts[passages + 1])
    is_term = corpus.terms[positions] >= 0
    positions, owners = positions[is_term], owners[is_term]
    phrases = corpus.phrases_at(positions)
    terms = np.concatenate([corpus.terms[positions], phrases[phrases >= 0]])
    positions, owners = (np.concatenate([column, column[phrases >= 0]]) for column in (positions, owners))
    cooccurrences = Cooccurrences(terms, lasts[owners], positions, passages[owners], width)
    return cooccurrences.where(gaps(corpus, cooccurrences) >= 0)


def gaps(corpus: Statistics, cooccurrences: Cooccurrences) -> Array:
    """The number of tokens between the two terms; negative where they overlap."""
    distance = cooccurrences.term_lasts - cooccurrences.word_lasts
    between: Array = abs(distance) - np.where(
        distance > 0, corpus.occurrences.widths(cooccurrences.terms), cooccurrences.word_width
    )
    return between


def find_cues(corpus: Statistics, cooccurrences: Cooccurrences) -> tuple[Array, Array]:
    """Every cue, and the index of the meeting that shows it."""
    stream = corpus.tags
    word_leads = cooccurrences.word_lasts < cooccurrences.term_lasts
    first = np.minimum(cooccurrences.word_lasts, cooccurrences.term_lasts)
    second = np.maximum(cooccurrences.word_lasts, cooccurrences.term_lasts)
    first_width = np.where(
        word_leads, cooccurrences.word_width, corpus.occurrences.widths(cooccurrences.terms)
    )
    gap = gaps(corpus, cooccurrences)
    second_start = first + gap + 1
    phrase_start = second_start.copy()  # of the noun phrase that the second term is part of
    for _ in range(3):
        phrase_start -= tags.MODIFIER[stream[phrase_start - 1]] & (phrase_start > first + 1)
    phrase_gap = phrase_start - first - 1

    left, right = stream[first - first_width], stream[second + 1]
    body = corpus.bodies[cooccurrences.passages]
    is_defined = (first < body) & (second_start >= body) & (body - first <= 2)
    is_defined |= (
        (corpus.defined[cooccurrences.passages] == corpus.terms[first]) & (first < body) & (second >= body)
    )
    are_heads = is_head(stream, first) & is_head(stream, second)
    depth = np.clip(phrase_start - body, 0, 14)
    none, one, two = np.zeros_like(gap), np.ones_like(gap), np.full_like(gap, 2)
    templates = (  # where it applies; left; where the middle starts, and its length; right
        (gap <= 5, none, first + 1, gap, none),
        (gap <= 4, left, first + 1, gap, none),
        (gap <= 4, none, first + 1, gap, right),
        (gap <= 3, left, first + 1, gap, right),
        ((phrase_gap < gap) & (phrase_gap <= 4), none, first + 1, phrase_gap, right),
        ((gap > 4) & are_heads, gap > 12, second_start - 2, two, right),
        (is_defined, none, second_start - 2, two, right),
        (is_defined, are_heads, phrase_start - 2, two, none),
        (is_defined, np.minimum(depth, depth // 3 + 3), body, one, right),
        ((gap > 4) & are_heads, gap > 12, first + 1, two, none),
        (is_defined & (depth <= 1) & are_heads, left, body - 1, two, right),
    )
    # The eight tags from each position on, as one number.
    windows = np.ndarray(len(stream) - 7, "<u8", stream, strides=(1,))
    cues, owners = [], []
    for number, (applies, before, start, length, after) in enumerate(templates):
        rows = np.flatnonzero(applies)
        frame = (
            2 * number + word_leads[rows] + (before[rows].astype(int) << 8) + (after[rows].astype(int) << 16)
        )
        middle = (windows[start[rows]] & _MASKS[length[rows]]) << np.uint64(24)
        cues.append(middle | frame.astype(np.uint64))
        owners.append(rows)
    return np.concatenate(cues), np.concatenate(owners)


def reversed_cues(cues: Array) -> Array:
    """The same cues with X and Y exchanged."""
    exchanged: Array = cues ^ np.uint64(1)
    return exchanged


def describe(cue: int) -> str:
    """The cue as a pattern, with X for the word that was asked about and Y for the related term."""
    frame, left, right, *middle = cue.to_bytes(8, "little")
    template, word_leads = divmod(frame, 2)
    text = _TEMPLATES[template].format(
        A="X" if word_leads else "Y",
        B="Y" if word_leads else "X",
        left=tags.TAGS[left],
        right=tags.TAGS[right],
        middle=" ".join(tags.TAGS[tag] for tag in middle if tag),
    )
    return " ".join(text.split())
