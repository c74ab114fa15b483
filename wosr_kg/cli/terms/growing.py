"""`wosr terms propose` and `apply`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from wosr_kg import terms
from wosr_kg.cli.display import tell
from wosr_kg.cli.options import SOURCES, CommandOptions, taking
from wosr_kg.cli.terms.corpus_options import Budget, Cache, CorpusName, ModelFile, Rate, check_output, finding
from wosr_kg.terms.relations import DEFAULT_NAMESPACE, MIN_SCORE, RemoteLimits


@taking(SOURCES)
def propose(
    options: CommandOptions,
    corpus: CorpusName,
    words: Annotated[
        list[str] | None, typer.Argument(metavar="WORD...", help="Place these, and look for no others.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help=".tsv or .csv, or standard output.")
    ] = None,
    model: ModelFile = None,
    min_score: Annotated[
        float, typer.Option(metavar="S", help="Leave out rows whose chance is lower.")
    ] = MIN_SCORE,
    per_term: Annotated[int, typer.Option(metavar="N", help="The most rows for one term.")] = 3,
    rate: Rate = None,
    budget: Budget = None,
    cache: Cache = None,
) -> None:
    """Write a table of new labels and new concepts, with evidence, for a person to review."""
    from wosr_kg.terms.growth import review

    if output:
        check_output(output, [model, cache, *options.sources])
        review.check_output(output)
    with finding(options, corpus, model, RemoteLimits(rate, budget, cache)) as finder:
        done = terms.propose(options.open(), finder, words or (), min_score=min_score, per_term=per_term)
    tell(done.notices)
    if output is None:
        sys.stdout.write(review.proposals_as_text(done.proposals))
        return
    terms.write_proposals(done.proposals, output)
    count = len({proposal.term for proposal in done.proposals})
    print(f"Wrote {len(done.proposals):,} proposals for {count:,} terms to {output}")
    print("Put yes in the accept column of those to keep, then run wosr terms apply")


@taking(SOURCES)
def apply(
    options: CommandOptions,
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="From `terms propose`, once reviewed.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="An OWL file for the additions.")
    ] = None,
    write: Annotated[
        bool, typer.Option("--write", help="Write into the store, in a graph of its own.")
    ] = False,
    namespace: Annotated[
        str, typer.Option(metavar="IRI", help="Where new concepts are minted.")
    ] = DEFAULT_NAMESPACE,
) -> None:
    """Add the accepted rows to the ontology, leaving its own triples as they are."""
    done = terms.apply(options.open(), table, output, write=write, namespace=namespace)
    tell(done.notices)
    print(f"Wrote the additions (labels: {done.labels:,}, concepts: {done.concepts:,}) to {done.target}")
    print(f"To undo it: wosr drop STORE {done.target}" if write else f"To use it, add: -s {done.target}")
