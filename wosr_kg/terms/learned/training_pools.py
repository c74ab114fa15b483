"""Training examples are whole pools, so the ranker learns from the negatives that it will meet."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from wosr_kg.terms.learned.pool import Candidates, gather
from wosr_kg.terms.learned.prototypes import WordView
from wosr_kg.terms.learned.ranker import CueCounts
from wosr_kg.terms.relations import RELATIONS, Pairs
from wosr_kg.terms.statistics.corpus_statistics import Statistics
from wosr_kg.terms.statistics.stream import Array

# So that one model suits any size of corpus, it also meets slices of this one.
# Each entry: what the size is divided by, the number of slices, and the share of the words for each.
_SLICES = ((24, 2, 0.15), (200, 5, 0.08))
_SMALLEST_SLICE = 2_000
_HANDFULS = (2, 5, 15, 50, 150, 400)  # passages about one word, as a remote source or a tiny corpus gives
_HANDFUL_SHARE = 0.35


@dataclass
class Example(Candidates):
    """One word's pool in one corpus. Each step of training adds to its features."""

    word: str
    corpus: Statistics
    views: Sequence[WordView]
    cue_counts: CueCounts
    labels: Array  # a column for each relation

    @classmethod
    def of(cls, corpus: Statistics, word: str, views: Sequence[WordView], pairs: Pairs) -> "Example | None":
        pool = gather(corpus, word, [name for view in views for name in view.offers()])
        if pool is None:
            return None
        answers = [pairs.get(relation, {}).get(word, ()) for relation in RELATIONS]
        labels = np.array([[name in related for related in answers] for name in pool.names])
        features = pool.features.astype(np.float16, order="C")
        counts = CueCounts.of(corpus, pool)
        return cls(pool.terms, pool.names, pool.is_phrase, features, word, corpus, views, counts, labels)

    def extend(self, *features: Array) -> None:
        self.features = np.hstack([self.features, *features], dtype=np.float16)


def smaller_corpora(corpus: Statistics, words: Sequence[str]) -> Iterator[tuple[Statistics, list[str]]]:
    """Each with the words to look up in it."""
    total, chance = len(corpus.starts) - 1, random.Random(0)
    for divisor, slices, share in _SLICES:
        size = total // divisor
        for number in range(slices if size >= _SMALLEST_SLICE else 0):
            start = int((total - size) * number / (slices - 0.5))
            passages = list(map(corpus.passage, range(start, start + size)))
            yield Statistics.of(passages), chance.sample(words, int(share * len(words)))
    for word in chance.sample(words, int(_HANDFUL_SHARE * len(words))):
        about = corpus.passages_at(corpus.locate(word)[1]).tolist()
        size = chance.choice(_HANDFULS)
        # Definitions come first among the occurrences, and a handful that someone collected is rich in them.
        chosen = set(chance.sample(about[: 10 * size], min(size, len(about))))
        chosen.update(chance.choices(range(total), k=chance.choice((0, size, 200))))
        yield Statistics.of(list(map(corpus.passage, sorted(chosen)))), [word]
