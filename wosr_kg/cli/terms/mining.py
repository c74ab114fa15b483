"""`wosr terms index`, `find`, `learn` and `evaluate`."""

import sys
from collections.abc import Sequence
from pathlib import Path

from wosr_kg import terms
from wosr_kg.cli.display import tell
from wosr_kg.cli.options import EMBEDDING, SOURCES, CommandOptions, command
from wosr_kg.cli.parameters import argument, format_option, option
from wosr_kg.cli.terms.corpus_options import (
    BUDGET,
    CACHE,
    CORPUS,
    MODEL,
    RATE,
    check_output,
    finding,
    opened,
    reads_sources,
)
from wosr_kg.errors import UsageError
from wosr_kg.records import Notice
from wosr_kg.terms.relations import LEARNED, PAIR_COUNT, RANKINGS, RELATIONS, RemoteLimits

_FORMAT = format_option("table", "json", "tsv", "csv")
_PAIRS = "A table with the columns term, relation and related."


@command(SOURCES)
@argument("files", "[FILE]...", "JSON Lines, text files and folders.", type=Path)
@option("-o --output", "DIR", "A folder, or opensearch:URL/NAME.", required=True)
@RATE
def index(options: CommandOptions, files: Sequence[Path], output: str, rate: float | None) -> None:
    """Index a corpus: files, or the literals of the sources named with -s."""
    graph = options.open() if reads_sources(options, has_other_input=bool(files)) else None
    if not files and graph is None:
        raise UsageError("name the files or folders to index, or a source with -s")
    done = terms.index_corpus(files, output, graph=graph, limits=RemoteLimits(rate))
    tell(done.notices)
    print(f"Indexed {done.passages:,} passages in {output}")


@command(EMBEDDING)
@argument("words", "WORD...", "Quote a term of several words.")
@CORPUS
@option("--relation", "R", f"One of {', '.join(RELATIONS)}.", required=True)
@MODEL
@option("--rank", "NAME", f"One of {', '.join(RANKINGS)}.", default=LEARNED)
@option("--top", "N|all", "How many for each word (10).", default="10")
@option("--explain", None, "Show all patterns, the snippet and its source.")
@_FORMAT
@RATE
@BUDGET
@CACHE
def find(
    options: CommandOptions,
    words: Sequence[str],
    corpus: str,
    relation: str,
    model: Path | None,
    rank: str,
    top: str,
    explain: bool,
    form: str,
    rate: float | None,
    budget: int | None,
    cache: str | None,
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


@command(SOURCES)
@CORPUS
@option("-o --output", "MODEL", "Write the model here.", type=Path, required=True)
@option("--pairs", "FILE", _PAIRS, type=Path)
@option(
    "--sample", "N", "Pairs of each relation to find patterns from.", default=PAIR_COUNT, show_default=True
)
@RATE
@BUDGET
@CACHE
def learn(
    options: CommandOptions,
    corpus: str,
    output: Path,
    pairs: Path | None,
    sample: int,
    rate: float | None,
    budget: int | None,
    cache: str | None,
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


@command(EMBEDDING)
@CORPUS
@option("--pairs", "FILE", f"{_PAIRS} It holds the answers to judge by.", type=Path, required=True)
@MODEL
@option("--rank", "NAME", "Measure only this ranking.", multiple=True)
@option("--train", "FILE", "Pairs that the constant list is made from.", type=Path)
@option("--plot", "FILE", "Draw the curves to a PNG, SVG or PDF file.", type=Path)
@_FORMAT
@RATE
@BUDGET
@CACHE
def evaluate(
    options: CommandOptions,
    corpus: str,
    pairs: Path,
    model: Path | None,
    rank: Sequence[str],
    train: Path | None,
    plot: Path | None,
    form: str,
    rate: float | None,
    budget: int | None,
    cache: str | None,
) -> None:
    """Measure precision at k and the F curve of each ranking, beside a list that ignores the word."""
    from wosr_kg.cli.terms import reports
    from wosr_kg.terms import precision

    if plot:
        precision.check_plot(plot)
        check_output(plot, [pairs, train, model])
    gold, training = terms.read_pairs(pairs), None if train is None else terms.read_pairs(train)
    with finding(options, corpus, model, RemoteLimits(rate, budget, cache)) as finder:
        measurements = terms.evaluate(finder, gold, ranks=rank, training=training)
    sys.stdout.write(reports.measurements_as(form, measurements))
    if plot:
        precision.plot(measurements, plot)
