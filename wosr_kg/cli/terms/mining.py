"""`wosr terms index`, `find`, `learn` and `evaluate`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from wosr_kg import terms
from wosr_kg.cli.display import tell
from wosr_kg.cli.options import SOURCES, CommandOptions, taking
from wosr_kg.cli.terms.corpus_options import (
    EMBEDDING,
    Budget,
    Cache,
    CorpusName,
    ModelFile,
    Rate,
    check_output,
    finding,
    opened,
    reads_sources,
)
from wosr_kg.errors import UsageError
from wosr_kg.records import Notice
from wosr_kg.terms.relations import LEARNED, PAIR_COUNT, RANKINGS, RELATIONS, RemoteLimits

Format = Annotated[Literal["table", "json", "tsv", "csv"], typer.Option("--format")]
_PAIRS = "A table with the columns term, relation and related."


@taking(SOURCES)
def index(
    options: CommandOptions,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="DIR", help="A folder, or opensearch:URL/NAME.")
    ],
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="FILE...", help="JSON Lines, text files and folders.")
    ] = None,
    rate: Rate = None,
) -> None:
    """Index a corpus: files, or the literals of the sources named with -s."""
    graph = options.open() if reads_sources(options, has_other_input=bool(files)) else None
    if not files and graph is None:
        raise UsageError("name the files or folders to index, or a source with -s")
    done = terms.index_corpus(files or (), output, graph=graph, limits=RemoteLimits(rate))
    tell(done.notices)
    print(f"Indexed {done.passages:,} passages in {output}")


@taking(EMBEDDING)
def find(
    options: CommandOptions,
    words: Annotated[list[str], typer.Argument(metavar="WORD...", help="Quote a term of several words.")],
    corpus: CorpusName,
    relation: Annotated[str, typer.Option(metavar="R", help=f"{', '.join(RELATIONS)}.")],
    model: ModelFile = None,
    rank: Annotated[str, typer.Option(metavar="NAME", help=f"{', '.join(RANKINGS)}.")] = LEARNED,
    top: Annotated[str, typer.Option(metavar="N|all", help="How many for each word.")] = "10",
    explain: Annotated[
        bool, typer.Option("--explain", help="Show all patterns, the snippet and its source.")
    ] = False,
    form: Format = "table",
    rate: Rate = None,
    budget: Budget = None,
    cache: Cache = None,
) -> None:
    """Find the synonyms, hypernyms or hyponyms of words."""
    from wosr_kg.cli.terms import reports

    if top != "all" and not top.isdecimal():
        raise UsageError(f"top must be 1 or more, or 'all', not {top!r}")
    with finding(options, corpus, model, RemoteLimits(rate, budget, cache)) as finder:
        results = finder.find(words, relation, rank=rank, top=None if top == "all" else int(top))
    barren = set(words) - {result.term for result in results}
    notices = Notice.about("no-candidates", "the corpus offers nothing for some words", barren)
    tell(notices)
    sys.stdout.write(reports.related_as(form, results, notices, explain=explain))


@taking(SOURCES)
def learn(
    options: CommandOptions,
    corpus: CorpusName,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL")],
    pairs: Annotated[Path | None, typer.Option(metavar="FILE", help=_PAIRS)] = None,
    sample: Annotated[
        int, typer.Option(metavar="N", help="Pairs of each relation to find patterns from.")
    ] = PAIR_COUNT,
    rate: Rate = None,
    budget: Budget = None,
    cache: Cache = None,
) -> None:
    """Learn patterns and a ranker from a table of pairs, or from the ontology named with -s."""
    from wosr_kg.cli.terms import reports

    if reads_sources(options, has_other_input=pairs is not None) == (pairs is not None):
        raise UsageError("learn either from --pairs FILE or from an ontology, with -s")
    check_output(output, [pairs, cache, *options.sources])
    examples = terms.ontology_pairs(options.open()) if pairs is None else terms.read_pairs(pairs)
    with opened(corpus, RemoteLimits(rate, budget, cache)) as source:
        done = terms.learn(source, examples, pair_count=sample, embedding=options.settings.get("embedding"))
    done.model.save(output)
    tell(done.notices)
    print(f"{reports.best_patterns(done.model)}\nWrote {output}")


@taking(EMBEDDING)
def evaluate(
    options: CommandOptions,
    corpus: CorpusName,
    pairs: Annotated[Path, typer.Option(metavar="FILE", help=f"{_PAIRS} The answers to judge by.")],
    model: ModelFile = None,
    rank: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this ranking. Repeatable.")
    ] = None,
    train: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Pairs that the constant list is made from.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the curves: .png, .svg or .pdf.")
    ] = None,
    form: Format = "table",
    rate: Rate = None,
    budget: Budget = None,
    cache: Cache = None,
) -> None:
    """Measure precision at k and the F curve of each ranking, beside a list that ignores the word."""
    from wosr_kg.cli.terms import reports
    from wosr_kg.terms import precision

    if plot:
        precision.check_plot(plot)
        check_output(plot, [pairs, train, model])
    gold, training = terms.read_pairs(pairs), None if train is None else terms.read_pairs(train)
    with finding(options, corpus, model, RemoteLimits(rate, budget, cache)) as finder:
        measurements = terms.evaluate(finder, gold, ranks=rank or (), training=training)
    sys.stdout.write(reports.measurements_as(form, measurements))
    if plot:
        precision.plot(measurements, plot)
