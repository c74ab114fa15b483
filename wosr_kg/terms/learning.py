"""From example pairs to a model."""

from dataclasses import dataclass

from wosr_kg.errors import SourceError, UsageError
from wosr_kg.records import Notice
from wosr_kg.terms.corpus import Corpus
from wosr_kg.terms.learned.training import LEAST_PAIRS, train_ranker
from wosr_kg.terms.learned.word_vectors import embedder
from wosr_kg.terms.model import Model
from wosr_kg.terms.published.pattern_selection import learn_patterns, most_queries
from wosr_kg.terms.published.patterns import SNIPPETS_PER_QUERY
from wosr_kg.terms.relations import PAIR_COUNT, RELATIONS, Pairs
from wosr_kg.terms.threads import one_thread


@dataclass(frozen=True)
class Learned:
    model: Model
    notices: list[Notice]


def learn(
    corpus: Corpus, pairs: Pairs, *, pair_count: int = PAIR_COUNT, embedding: str | None = None
) -> Learned:
    """Learn a model from example pairs. The same inputs give the same model.

    Args:
        corpus: Only an index folder can train the `learned` ranker. Any corpus gives patterns.
        pairs: From `read_pairs` or `ontology_pairs`.
        pair_count: How many pairs of each relation the published method finds its patterns from.
        embedding: A sentence-embedding model, by hub name or folder. The ranker then works with or without.

    Returns:
        The model, and notices about the relations that had too few pairs.

    Raises:
        UsageError: An argument cannot be right.
        SourceError: No pair occurs in the corpus, or the embedding model cannot be had.
    """
    if pair_count < 1 or not set(pairs) <= set(RELATIONS):
        raise UsageError(f"learning needs at least one pair, of the relations {', '.join(RELATIONS)}")
    pairs = {relation: pairs[relation] for relation in RELATIONS if pairs.get(relation)}
    source, embed = corpus.source, embedder(embedding)
    if embed:
        embed(["word"])  # a model that cannot be had should fail before minutes of work
    source.expect(sum(most_queries(related, pair_count) for related in pairs.values()), SNIPPETS_PER_QUERY)
    patterns = {name: learn_patterns(source, name, related, pair_count) for name, related in pairs.items()}
    with one_thread():
        ranker = train_ranker(corpus.whole, pairs, embed) if corpus.whole else None
    if not (ranker or any(patterns.values())):
        raise SourceError(f"no pair occurs within three words in {source.name}, so there is nothing to learn")

    reason = f"fewer than {LEAST_PAIRS} pairs were found" if corpus.whole else "that needs an index folder"
    untrained = [relation for relation in pairs if not ranker or relation not in ranker.relations]
    barren = [relation for relation, found in patterns.items() if not found]
    notices = [
        *Notice.about("no-patterns", "no pair of these relations occurs within three words", barren),
        *Notice.about(
            "shipped-ranker", f"`learned` keeps the shipped ranker for these, as {reason}", untrained
        ),
    ]
    return Learned(Model(patterns, ranker), notices)
