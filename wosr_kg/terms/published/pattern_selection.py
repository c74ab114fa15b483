"""Learn patterns from pairs, select them by χ² and weigh them by F (the paper's steps 1 and 2)."""

import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from statistics import fmean

from wosr_kg import progress
from wosr_kg.terms.example_pairs import f_measure, stems
from wosr_kg.terms.published.patterns import SNIPPETS_PER_QUERY, Pattern, extract
from wosr_kg.terms.relations import PAIR_COUNT
from wosr_kg.terms.snippets.snippet_source import ANY, Phrase, SnippetSource
from wosr_kg.terms.text import words

PATTERN_COUNT = 100
_MOST_DEVELOPMENT_WORDS = 50
_MOST_AROUND = 2
_MOST_BETWEEN = 3

Related = Mapping[str, set[str]]


def most_queries(related: Related, pair_count: int) -> int:
    pairs = min(pair_count, sum(map(len, related.values())))
    return 2 * pairs * 2 * _MOST_BETWEEN + _development_count(related) * 2 * PATTERN_COUNT


def learn_patterns(
    source: SnippetSource, relation: str, related: Related, pair_count: int = PAIR_COUNT
) -> list[Pattern]:
    """The best patterns by χ². Words that weigh them give no pairs, unless the words are very few."""
    chance = random.Random(0)
    terms = chance.sample(sorted(related), len(related))
    development = terms[: _development_count(related)]
    training = terms if len(terms) < 20 else terms[len(development) :]
    pairs = [(term, other) for term in training for other in sorted(related[term])]
    positive = chance.sample(pairs, min(pair_count, len(pairs)))
    negative = _unrelated(pairs, related, len(positive), chance)

    with progress.step(f"Learning {relation} patterns", len(positive) + len(negative)) as advance:
        counts = Counter[str](), Counter[str]()
        for count, examples in zip(counts, (positive, negative), strict=True):
            for term, other in examples:
                count.update(_patterns_of_pair(source, words(term), words(other)))
                advance(1)
    patterns = select(*counts)[:PATTERN_COUNT]

    measures: dict[Pattern, list[float]] = {pattern: [] for pattern in patterns}
    with progress.step(f"Weighing {relation} patterns", len(development)) as advance:
        for term in development:
            candidates, gold = extract(source, term, patterns), stems(related[term])
            for pattern, values in measures.items():
                found = {key for key, candidate in candidates.items() if pattern in candidate.counts}
                values.append(f_measure(len(found & gold), len(found), len(gold)))
            advance(1)
    return [replace(pattern, weight=fmean(values)) for pattern, values in measures.items()]


def select(positive: Counter[str], negative: Counter[str]) -> list[Pattern]:
    """The patterns that lean towards related pairs, by falling χ² (Watanabe et al. 2011)."""
    all_positive, all_negative = positive.total(), negative.total()
    total = all_positive + all_negative
    patterns = []
    for text, p in positive.items():
        n = negative[text]
        lean = p * (all_negative - n) - n * (all_positive - p)
        spread = all_positive * all_negative * (p + n) * (total - p - n)
        if lean >= 0:
            patterns.append(Pattern(text, total * lean**2 / spread if spread else 0.0))
    # Local text may hold no unrelated pair at all. Then χ² is undefined, and the commonest come first.
    return sorted(patterns, key=lambda it: (-it.chi_square, -positive[it.text], len(it.text), it.text))


def patterns_in(snippet: Phrase, term: Phrase, other: Phrase) -> Iterator[str]:
    """Every span that holds both, with at most two words before, three between and two after."""
    places = [
        [(start, start + len(phrase), slot) for start in _starts(snippet, phrase)]
        for phrase, slot in ((term, "X"), (other, "Y"))
    ]
    for pair in product(*places):
        (start, first_end, first), (second_start, end, second) = sorted(pair)
        if 0 <= second_start - first_end <= _MOST_BETWEEN:
            middle = (first, *snippet[first_end:second_start], second)
            for left in range(max(0, start - _MOST_AROUND), start + 1):
                for right in range(end, min(len(snippet), end + _MOST_AROUND) + 1):
                    yield " ".join((*snippet[left:start], *middle, *snippet[end:right]))


def _starts(snippet: Phrase, phrase: Phrase) -> list[int]:
    return [
        at
        for at, word in enumerate(snippet)
        if word == phrase[0] and snippet[at : at + len(phrase)] == phrase
    ]


def _patterns_of_pair(source: SnippetSource, term: Phrase, other: Phrase) -> Iterator[str]:
    snippets = {
        passage.text
        for gap in range(1, _MOST_BETWEEN + 1)
        for first, second in ((term, other), (other, term))
        for passage in source.search((*first, *[ANY] * gap, *second), SNIPPETS_PER_QUERY)
    }
    for snippet in snippets:
        yield from patterns_in(words(snippet), term, other)


def _development_count(related: Related) -> int:
    return min(_MOST_DEVELOPMENT_WORDS, len(related) if len(related) < 20 else len(related) // 4)


def _unrelated(
    pairs: Sequence[tuple[str, str]], related: Related, count: int, chance: random.Random
) -> list[tuple[str, str]]:
    """One pair's term with another pair's related term."""
    drawn = ((chance.choice(pairs)[0], chance.choice(pairs)[1]) for _ in range(10 * count))
    unrelated = (
        (term, other)
        for term, other in drawn
        if term != other and other not in related[term] and term not in related.get(other, ())
    )
    return list(dict.fromkeys(unrelated))[:count]
