"""Training examples are whole pools, so the ranker learns from the negatives that it will meet."""

import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np

from wosr_kg import progress
from wosr_kg.terms.learned.pool import gather
from wosr_kg.terms.learned.ranker import CueCounts
from wosr_kg.terms.relations import RELATIONS, Pairs
from wosr_kg.terms.statistics.corpus_statistics import Statistics
from wosr_kg.terms.statistics.stream import Array
from wosr_kg.terms.text import Passage

# So that one model suits any size of corpus, it also meets slices of this one.
# Each entry: what the size is divided by, the number of slices, and the share of the words for each.
_SLICES = ((24, 2, 0.15), (200, 5, 0.08))
_SMALLEST_SLICE = 2_000
_HANDFULS = (2, 5, 15, 50, 150, 400)  # passages about one word, as a remote source or a tiny corpus gives
_HANDFUL_SHARE = 0.35


@dataclass
class Example:
    """One word's pool in one corpus."""

    word: int
    corpus: Statistics
    terms: Array
    features: Array
    seen: CueCounts
    labels: Array
    is_phrase: Array

    def extend(self, features: Array) -> None:
        self.features = np.hstack([self.features, features.astype(self.features.dtype)])


def in_whole_corpus(corpus: Statistics, words: Sequence[str], pairs: Pairs) -> list[Example]:
    with progress.step("Gathering candidates", len(words)) as advance:
        return list(_examples(corpus, words, range(len(words)), pairs, advance))


def in_smaller_corpora(
    corpus: Statistics, passage: Callable[[int], Passage], words: Sequence[str], pairs: Pairs
) -> list[Example]:
    # Hundreds of small corpora are built here, and their own steps would only flicker.
    unseen = progress.shown_by(lambda description, total: nullcontext(lambda done: None))
    with progress.step("Gathering candidates in smaller corpora") as advance, unseen:
        samples = _smaller_corpora(corpus, passage, words, random.Random(0))
        return [it for sample, chosen in samples for it in _examples(sample, words, chosen, pairs, advance)]


def _examples(
    corpus: Statistics, words: Sequence[str], chosen: Sequence[int], pairs: Pairs, advance: progress.Advance
) -> Iterator[Example]:
    for index in chosen:
        if pool := gather(corpus, words[index]):
            answers = [pairs.get(relation, {}).get(words[index], ()) for relation in RELATIONS]
            labels = np.array([[name in related for related in answers] for name in pool.names])
            features, is_phrase = (
                pool.features.astype(np.float16, order="C"),
                pool.terms >= corpus.occurrences.word_count,
            )
            yield Example(index, corpus, pool.terms, features, CueCounts.of(corpus, pool), labels, is_phrase)
        advance(1)


def _smaller_corpora(
    corpus: Statistics, passage: Callable[[int], Passage], words: Sequence[str], chance: random.Random
) -> Iterator[tuple[Statistics, list[int]]]:
    """Each with the words to look up in it."""
    total, indexes = len(corpus.starts) - 1, range(len(words))
    for divisor, slices, share in _SLICES:
        size = total // divisor
        for number in range(slices if size >= _SMALLEST_SLICE else 0):
            start = int((total - size) * number / (slices - 0.5))
            texts = [passage(place).text for place in range(start, start + size)]
            yield Statistics.of(texts), chance.sample(indexes, int(share * len(words)))
    for index in chance.sample(indexes, int(_HANDFUL_SHARE * len(words))):
        about = corpus.passages_at(corpus.locate(words[index])[1]).tolist()
        size = chance.choice(_HANDFULS)
        # Definitions come first among the mentions, and a handful that someone collected is rich in them.
        chosen = set(chance.sample(about[: 10 * size], min(size, len(about))))
        chosen.update(chance.choices(range(total), k=chance.choice((0, size, 200))))
        yield Statistics.of([passage(place).text for place in sorted(chosen)]), [index]
