"""Look words up in a corpus, with any ranking."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice

import numpy as np

from wosr_kg import progress
from wosr_kg.errors import UsageError, choose
from wosr_kg.terms.corpus import PROBES, Corpus
from wosr_kg.terms.learned.ranker import Ranker, Ranking
from wosr_kg.terms.learned.word_vectors import embedder
from wosr_kg.terms.model import Model, shipped_model
from wosr_kg.terms.published import rankings
from wosr_kg.terms.published.patterns import SNIPPETS_PER_QUERY, Pattern, extract, query_count
from wosr_kg.terms.relations import COUNT_RANKINGS, LEARNED, RANKINGS, RELATIONS, RelatedTerm, Scored
from wosr_kg.terms.text import normal, stem, words
from wosr_kg.terms.threads import one_thread


class Finder:
    """Finds related terms in one corpus.

    Args:
        corpus: From `open_corpus`.
        model: From `learn` or `Model.load`. The default is the English one that ships with the package.
        embedding: A sentence-embedding model, by hub name or folder, which makes `learned` more precise.
            A ranker that was learned without one makes no use of it.
    """

    def __init__(self, corpus: Corpus, model: Model | None = None, *, embedding: str | None = None) -> None:
        self.corpus = corpus
        self._embed = embedder(embedding)
        self.model = model or shipped_model()

    def find(
        self, terms: str | Sequence[str], relation: str, *, rank: str = LEARNED, top: int | None = 10
    ) -> list[RelatedTerm]:
        """Find the related terms of one word or of several.

        Args:
            terms: The words. One that the corpus lacks has no results.
            relation: synonym, hypernym or hyponym.
            rank: learned, or one of the published rankings such as weight-tf.
            top: How many for each word, or None for all.

        Returns:
            Each word's related terms, best first, with their evidence.

        Raises:
            UsageError: An argument cannot be right, or the corpus or the model cannot give that ranking.
            LimitError: A remote corpus's budget is too small.
            StoreError: A remote corpus failed.
        """
        terms = [terms] if isinstance(terms, str) else list(dict.fromkeys(terms))
        if top is not None and top < 1:
            raise UsageError("top must be at least 1")
        if empty := [term for term in terms if not words(term)]:
            raise UsageError(f"{empty[0]!r} holds no word to look up")
        self.announce({relation: terms}, [rank])
        results = []
        with progress.step(f"Finding {relation}s", len(terms)) as advance:
            for term in terms:
                best = islice(self.rankings(term, relation, [rank])[rank], top)
                results += [
                    RelatedTerm(term, at, name, score, show())
                    for at, (name, score, show) in enumerate(best, 1)
                ]
                advance(1)
        return results

    def announce(self, terms: Mapping[str, Collection[str]], ranks: Collection[str]) -> None:
        """Check that these look-ups, by relation, can be made, and state what they may cost."""
        searches = 0
        for rank in ranks:
            choose("ranking", rank, dict.fromkeys(RANKINGS))
            if rank in COUNT_RANKINGS:
                rankings.counting(self.corpus.source, rank)
        for relation, wanted in terms.items():
            choose("relation", relation, dict.fromkeys(RELATIONS))
            searches += len(wanted) * len(PROBES) * (LEARNED in ranks)
            if set(ranks) - {LEARNED}:
                searches += len(wanted) * query_count(self._patterns(relation))
        self.corpus.source.expect(searches, SNIPPETS_PER_QUERY)

    def rankings(self, term: str, relation: str, ranks: Collection[str]) -> dict[str, Iterator[Scored]]:
        """Each ranking's candidates, best first. The published ones share one extraction."""
        found = {LEARNED: self._learned(term, relation)} if LEARNED in ranks else {}
        if published := [rank for rank in ranks if rank != LEARNED]:
            source = self.corpus.source
            candidates = list(extract(source, term, self._patterns(relation)).values())
            scores = rankings.scores(source, term, candidates, published)
            found |= {rank: rankings.ranked(candidates, scores[rank]) for rank in published}
        return found

    def ranking(
        self, term: str, relations: Collection[str], favoured: frozenset[str] = frozenset()
    ) -> Ranking | None:
        """The `learned` scores of one term's pool, or None if the corpus says nothing of it."""
        statistics = self.corpus.about(normal(term))
        with one_thread(), progress.hidden():
            return self._ranker(relations).rank(statistics, normal(term), self._embed, favoured)

    def _learned(self, term: str, relation: str) -> Iterator[Scored]:
        if ranking := self.ranking(term, [relation]):
            scores, seen = ranking.scores(relation), set()
            for row in np.argsort(-scores, kind="stable").tolist():
                if (key := stem(name := ranking.pool.names[row])) not in seen:
                    seen.add(key)
                    yield Scored(name, float(scores[row]), partial(ranking.evidence, row, relation))

    def _ranker(self, relations: Collection[str]) -> Ranker:
        """A model that had too few pairs to learn these relations leaves them to the shipped one."""
        own = self.model.ranker
        ranker = own if own and set(relations) <= set(own.relations) else shipped_model().ranker
        assert ranker is not None
        return ranker

    def _patterns(self, relation: str) -> list[Pattern]:
        if not self.model.patterns.get(relation):
            raise UsageError(
                f"the model has no {relation} patterns; learn from {relation} pairs, or use learned"
            )
        return self.model.patterns[relation]
