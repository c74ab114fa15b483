"""The candidates for one word, and everything that the corpus says about each.

No feature here identifies the word or a candidate. Their order is part of the format of models.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Indel, Postfix, Prefix

from wosr_kg.terms.learned import cues
from wosr_kg.terms.learned.signals import Signal, linked_sums, places_in, spread, vectors_of
from wosr_kg.terms.statistics import profiles
from wosr_kg.terms.statistics.corpus_statistics import LINKS, Statistics
from wosr_kg.terms.statistics.stream import Array, is_head
from wosr_kg.terms.statistics.vectors import SPACES
from wosr_kg.terms.text import spaced, stem, words

# Two steps, and how many candidates they may add. A space's name stands for the nearest terms in it.
_PATHS = (
    ("gloss", "gloss", 60),
    ("gloss", "genus", 30),
    ("gloss", "genus~", 40),
    ("genus", "genus", 10),
    ("genus", "gloss", 25),
    ("genus", "genus~", 10),
    ("genus~", "genus~", 30),
    ("genus~", "gloss", 30),
    ("genus~", "genus", 15),
    ("listed", "listed", 20),
    ("listed", "genus", 15),
    ("listed", "example", 10),
    ("example~", "listed", 25),
    ("definer", "definer~", 20),
    ("definer~", "definer", 10),
    ("syntax", "genus", 25),
    ("syntax", "example", 15),
    ("definition", "genus", 25),
    ("definition", "gloss", 20),
)
_PER_LINK = 100
_PER_SPACE = 100
_FAVOURED_PER_SIGNAL = 15
_COMPANY_LINKS = ("genus~", "example~", "gloss", "genus", "listed")
_NEIGHBOURS_ON_PATHS = 20
_ENDINGS = (
    ("ness", "ity", "cy"),
    ("ion", "ment"),
    ("er", "or", "ist", "ian", "man"),
    ("ance", "ence"),
    ("ism",),
)
# Likeness to these broad nouns says what sort of thing a term is, in the same way in every corpus
# (relative representations: Moschella et al. 2023).
_ANCHORS = tuple(
    """act activity change motion event process state condition quality property feeling idea knowledge
    statement writing person worker group place region structure device container substance food animal
    plant organ quantity period money relation""".split()  # noqa: SIM905 (a list would take 32 lines)
)
_FEEDBACK_TERMS = 12
_FEEDBACK_LINKS = ("gloss", "listed", "genus", "genus~")


@dataclass
class Candidates:
    terms: Array  # sorted
    names: list[str]
    is_phrase: Array
    features: Array


@dataclass
class Pool(Candidates):
    cooccurrences: cues.Cooccurrences


def gather(
    corpus: Statistics, word: str, offered: Sequence[str] = (), favoured: frozenset[str] = frozenset()
) -> Pool | None:
    """None if the corpus says nothing of the word. `offered` terms join, and `favoured` have more room."""
    parts, lasts, width = corpus.locate(word)
    if any(len(part) == 1 or part[0].isdigit() for part in words(word)):
        # The stream has only the shape of numbers and letters, but "vitamin C" is not "vitamin D".
        numbers = corpus.passages_at(lasts).tolist()
        lasts = lasts[np.array([spaced(word) in spaced(corpus.passage(it).text) for it in numbers], bool)]
    if not len(lasts):
        return None
    # A long name has no statistics of its own, so its last word stands in.
    own = corpus.term(word)
    term = parts[-1] if own is None else own
    with_vector = np.array([term] if corpus.vector_rows[term] >= 0 else parts)
    cosines = [space @ vectors_of(corpus, space, with_vector).mean(axis=0) for space in corpus.vectors]
    cooccurrences = cues.find_cooccurrences(corpus, lasts, width)
    signals = [*_link_signals(corpus, term, cosines), *_cooccurrence_signals(corpus, cooccurrences)]
    signals.append((Signal.summing(corpus.ending_in(word, 30)), 30))

    offers = [np.array(parts[-1:]), *(_nouns(corpus, signal, most) for signal, most in signals)]
    if favoured:
        wanted = corpus.terms_named(favoured)
        offers += [signal.among(wanted).best(_FAVOURED_PER_SIGNAL).terms for signal, _ in signals]
    chosen = np.setdiff1d(np.concatenate([*offers, corpus.terms_of(offered)]), [-1])
    word_stem = stem(word)
    named = {found: name for found in chosen.tolist() if stem(name := corpus.name(found)) != word_stem}
    if not named:
        return None
    terms, names = np.array(list(named)), list(named.values())

    rows = corpus.vector_rows[terms]
    near = [values[rows] * (rows >= 0) for values in cosines]
    sorts = _sorts(corpus, np.array([term, *terms]))
    about_word = [*corpus.profiles[term], *sorts[:, 0], *_endings(word), np.log(len(corpus.terms))]
    columns = [
        *(column for signal, _ in signals for column in _scaled(signal, terms)),
        *near,
        *(_rank_among(values, found) for values, found in zip(cosines, near, strict=True)),
        rows >= 0,
        *_company(corpus, terms, term, cosines),
        *corpus.profiles[terms].T,
        *sorts[:, 1:],
        sorts[:, 0] @ sorts[:, 1:],
        *_spelling(word, names),
        *(np.full(len(terms), value) for value in about_word),
    ]
    in_pool = cooccurrences.where(places_in(terms, cooccurrences.terms)[1])
    return Pool(
        terms, names, terms >= corpus.occurrences.word_count, np.array(columns, np.float32).T, in_pool
    )


def feedback(corpus: Statistics, terms: Array, log_odds: Array) -> Array:
    """How each candidate stands to the leaders of each relation's first ranking (after Rocchio 1971)."""
    vectors = [vectors_of(corpus, space, terms) for space in corpus.vectors]
    columns = []
    for scores in log_odds.T:
        order = np.argsort(-scores, kind="stable")
        best = np.sort(order[:_FEEDBACK_TERMS])
        weights = np.zeros(len(terms), np.float32)
        weights[best] = np.exp((scores[best] - scores.max()) / 2)
        weights /= weights.sum()
        columns += [scores, scores - scores.max(), np.log1p(np.argsort(order))]
        # A candidate's likeness to itself is taken out.
        columns += [space @ (weights @ space) - weights * space.any(axis=1) for space in vectors]
        leaders = Signal(terms[best], weights[best])
        columns += [np.log1p(100 * spread(corpus, leaders, link).at(terms)) for link in _FEEDBACK_LINKS]
    return np.array(columns, np.float32).T


def _link_signals(corpus: Statistics, term: int, cosines: list[Array]) -> list[tuple[Signal, int]]:
    steps = {link: spread(corpus, Signal(np.array([term]), np.ones(1)), link) for link in LINKS}
    signals = [(signal, _PER_LINK) for signal in steps.values()]
    for space, values in zip(SPACES, cosines, strict=True):
        nearest = Signal(corpus.embedded, np.maximum(values, 0) * (corpus.embedded != term)).best(
            3 * _PER_SPACE
        )
        signals.append((nearest, _PER_SPACE))
        steps[space] = nearest.best(_NEIGHBOURS_ON_PATHS)
    return signals + [(spread(corpus, steps[first], second), most) for first, second, most in _PATHS]


def _cooccurrence_signals(corpus: Statistics, cooccurrences: cues.Cooccurrences) -> list[tuple[Signal, int]]:
    gap = cues.gaps(corpus, cooccurrences)
    is_close = (
        (gap <= 4)
        & is_head(corpus.tags, cooccurrences.term_lasts)
        & is_head(corpus.tags, cooccurrences.word_lasts)
    )
    signals = []
    for kept, most in ((gap >= 0, 40), (is_close, 120)):
        terms, counts = Signal.summing(cooccurrences.terms[kept])
        frequencies = corpus.occurrences.offsets[terms + 1] - corpus.occurrences.offsets[terms]
        signals += [
            (Signal(terms, counts / 20), most // 3),
            (Signal(terms, counts / (frequencies + 10) ** 0.6), most),
        ]
    return signals


def _company(corpus: Statistics, terms: Array, term: int, cosines: list[Array]) -> Iterator[Array]:
    """How like the word each candidate's linked terms are: a hypernym's other kinds resemble the word."""
    likeness = np.array(cosines) * (corpus.embedded != term)
    values = np.vstack([np.ones_like(likeness[0]), likeness, np.square(np.square(likeness.clip(0)))]).T.copy()
    for link in _COMPANY_LINKS:
        count, *sums = linked_sums(corpus, terms, link, values).T
        yield from (total / (count + 1) for total in sums[: len(cosines)])
        yield from (np.log1p(10 * total) for total in sums[len(cosines) :])


def _sorts(corpus: Statistics, terms: Array) -> Array:
    """A row for each anchor: its cosine to each term. An anchor that the corpus lacks gives zeros."""
    anchors = corpus.terms_of(_ANCHORS)
    syntax, _, definition = (
        vectors_of(corpus, it, anchors) @ vectors_of(corpus, it, terms).T for it in corpus.vectors
    )
    sorts: Array = syntax + definition
    return sorts


def _nouns(corpus: Statistics, signal: Signal, most: int) -> Array:
    """The signal's best terms. Names, phrases and words that seldom head a noun phrase come later."""
    terms, values = signal
    shares = corpus.profiles[terms[:, None], [profiles.HEAD_SHARE, profiles.NAME_SHARE]].astype(np.float32)
    values = values * shares[:, 0] * (1.1 - shares[:, 1] ** 2) / corpus.occurrences.widths(terms)
    return Signal(terms[values > 0], values[values > 0]).best(most).terms


def _scaled(signal: Signal, terms: Array) -> tuple[Array, Array]:
    """The signal in absolute terms, and against its own best."""
    values = signal.at(terms)
    return np.log1p(20 * values), np.sqrt(values / (signal.values.max(initial=0) or 1))


def _rank_among(values: Array, found: Array) -> Array:
    ranks: Array = np.log1p(len(values) - np.searchsorted(np.sort(values), found))
    return ranks


def _endings(name: str) -> list[bool]:
    return [name.endswith(endings) for endings in _ENDINGS]


def _spelling(word: str, names: list[str]) -> list[Array]:
    """Head words ("barn owl", "catfish"), shared roots, and suffixes that tell acts from agents."""
    rows = [
        (
            name.endswith(word),
            word.endswith(name),
            min(Prefix.similarity(word, name), 6),
            min(Postfix.similarity(word, name), 5),
            min(len(name.rpartition(" ")[2]), 14),
            "-" in name,
            " " in name,
            *_endings(name),
        )
        for name in names
    ]
    return [
        process.cdist([word], names, scorer=Indel.normalized_similarity)[0],
        *np.array(rows, np.float32).T,
    ]
