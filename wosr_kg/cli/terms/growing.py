"""`wosr terms propose` and `apply`."""

import sys
from collections.abc import Sequence
from pathlib import Path

from wosr_kg import terms
from wosr_kg.cli.display import tell
from wosr_kg.cli.options import SOURCES, CommandOptions, command
from wosr_kg.cli.parameters import argument, option
from wosr_kg.cli.terms.corpus_options import (
    BUDGET,
    CACHE,
    CORPUS,
    MODEL,
    RATE,
    check_output,
    finding,
)
from wosr_kg.terms.relations import DEFAULT_NAMESPACE, MIN_SCORE, RemoteLimits


@command(SOURCES)
@CORPUS
@argument("words", "[WORD]...", "Place these, and look for no others.")
@option("-o --output", "FILE", "Write to this .tsv or .csv file, and not to standard output.", type=Path)
@MODEL
@option("--min-score", "S", "Leave out rows whose chance is lower.", default=MIN_SCORE, show_default=True)
@option("--per-term", "N", "The most rows for one term (3).", default=3)
@RATE
@BUDGET
@CACHE
def propose(
    options: CommandOptions,
    corpus: str,
    words: Sequence[str],
    output: Path | None,
    model: Path | None,
    min_score: float,
    per_term: int,
    rate: float | None,
    budget: int | None,
    cache: str | None,
) -> None:
    """Write a table of new labels and new concepts, with evidence, for a person to review."""
    from wosr_kg.terms.growth import review

    if output:
        check_output(output, [model, cache, *options.sources])
        review.check_output(output)
    with finding(options, corpus, model, RemoteLimits(rate, budget, cache)) as finder:
        done = terms.propose(options.open(), finder, words, min_score=min_score, per_term=per_term)
    tell(done.notices)
    if output is None:
        sys.stdout.write(review.proposals_as_text(done.proposals))
        return
    terms.write_proposals(done.proposals, output)
    count = len({proposal.term for proposal in done.proposals})
    print(f"Wrote {len(done.proposals):,} proposals for {count:,} terms to {output}")
    print("Put yes in the accept column of those to keep, then run wosr terms apply")


@command(SOURCES)
@argument("table", "TABLE", "The table from `terms propose`, once it is reviewed.", type=Path)
@option("-o --output", "FILE", "Write the additions to this OWL file.", type=Path)
@option("--write", None, "Write the additions into the store, in a graph of their own.")
@option("--namespace", "IRI", "Where new concepts are minted.", default=DEFAULT_NAMESPACE)
def apply(options: CommandOptions, table: Path, output: Path | None, write: bool, namespace: str) -> None:
    """Add the accepted rows to the ontology, leaving its own triples as they are."""
    done = terms.apply(options.open(), table, output, write=write, namespace=namespace)
    tell(done.notices)
    print(f"Wrote the additions (labels: {done.labels:,}, concepts: {done.concepts:,}) to {done.target}")
    print(
        f"To undo it: wosr drop STORE {done.target}"
        if write
        else f"To use it, add {done.target} to your sources"
    )
