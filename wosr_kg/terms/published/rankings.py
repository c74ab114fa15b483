"""The four pattern rankings and the four hit-count baselines (the paper's step 4)."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from wosr_kg import progress
from wosr_kg.errors import UsageError
from wosr_kg.terms.published.patterns import Candidate, Pattern
from wosr_kg.terms.relations import PATTERN_RANKINGS, Scored
from wosr_kg.terms.snippets.snippet_source import CountingSource, Phrase, SnippetSource
from wosr_kg.terms.text import words

# Watanabe et al. 2011: c is a candidate's count under a pattern, and w that pattern's weight.
BY_PATTERNS: dict[str, Callable[[Counter[Pattern]], float]] = {
    "pf": len,
    "tf": Counter.total,
    "weight-pf": lambda counts: math.fsum(pattern.weight for pattern in counts),
    "weight-tf": lambda counts: math.fsum(pattern.weight * count for pattern, count in counts.items()),
}

# Its baselines, from the hits of P, of Q and of both, among n documents.
BY_HITS: dict[str, Callable[[int, int, int, int], float]] = {
    "web-jaccard": lambda p, q, both, n: both / (p + q - both),
    "web-overlap": lambda p, q, both, n: both / min(p, q),
    "web-dice": lambda p, q, both, n: 2 * both / (p + q),
    "web-pmi": lambda p, q, both, n: math.log2(both * n / (p * q)),
}


def counting(source: SnippetSource, ranking: str) -> CountingSource:
    if not isinstance(source, CountingSource):
        raise UsageError(
            f"{ranking} ranks by hit counts, which {source.name} does not report; "
            f"use learned, {', '.join(PATTERN_RANKINGS)}, or another corpus"
        )
    return source


def scores(
    source: SnippetSource, word: str, candidates: Sequence[Candidate], rankings: Sequence[str]
) -> dict[str, list[float]]:
    """The candidates' scores under each ranking. The baselines share one set of counts."""
    found = {
        name: [BY_PATTERNS[name](it.counts) for it in candidates] for name in rankings if name in BY_PATTERNS
    }
    if baselines := [name for name in rankings if name in BY_HITS]:
        counts = _hit_counts(counting(source, baselines[0]), words(word), candidates)
        found |= {name: [BY_HITS[name](*hits) if all(hits) else 0.0 for hits in counts] for name in baselines}
    return found


def ranked(candidates: Sequence[Candidate], values: Sequence[float]) -> Iterator[Scored]:
    """Best first. Ties go to the commoner candidate, then by the alphabet."""
    scored = zip(values, candidates, strict=True)
    for score, candidate in sorted(scored, key=lambda it: (-it[0], -it[1].counts.total(), it[1].name)):
        yield Scored(candidate.name, float(score), candidate.evidence)


def _hit_counts(
    source: CountingSource, word: Phrase, candidates: Sequence[Candidate]
) -> list[tuple[int, int, int, int]]:
    source.expect(2 * len(candidates) + 2, 0)
    own, everything = source.count([word]), source.count([])
    counts = []
    with progress.step("Counting hits", len(candidates)) as advance:
        for phrase in (words(candidate.name) for candidate in candidates):
            counts.append((own, source.count([phrase]), source.count([word, phrase]), everything))
            advance(1)
    return counts
