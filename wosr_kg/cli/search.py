"""`wosr search`, `wosr lub` and `wosr lookup`."""

import sys
from collections.abc import Sequence
from pathlib import Path

from wosr_kg import terms
from wosr_kg.cli.display import tell
from wosr_kg.cli.options import CUT, MEASURE, REQUEST, SCORING, SOURCES, CommandOptions, command
from wosr_kg.cli.parameters import NAMING, argument, format_option, option
from wosr_kg.cli.terms.corpus_options import finding
from wosr_kg.errors import UsageError
from wosr_kg.output.formats import candidates_as, lub_as, results_as
from wosr_kg.request import Request

_FORMAT = format_option("table", "json", "tsv", "csv", "rdf")
_NAMING = "A concept, by its IRI, CURIE, label, local name or synonym."


@command(SOURCES, CUT, SCORING, REQUEST)
@argument("concepts", "[CONCEPT]...", _NAMING + " Cotton^2 makes Cotton count twice as much.")
@option("--text", "TEXT", "Ask for the concepts that this sentence mentions.")
@option("--explain", None, "Show each pair of concepts, with its least upper bound and similarity.")
@_FORMAT
@option("--corpus", "DIR", "Map unknown words to concepts through this corpus.", group=NAMING)
@option(
    "--model", "MODEL", "The corpus's term model, in the place of the English one.", group=NAMING, type=Path
)
def search(
    options: CommandOptions,
    concepts: Sequence[str],
    text: str | None,
    explain: bool,
    form: str,
    corpus: str | None,
    model: Path | None,
) -> None:
    """Rank resources by how near their concepts are to these."""
    if corpus is not None:
        with finding(options, corpus, model) as finder:
            results = terms.search(options.open(), finder, Request(concepts, text=text), **options.search)
    elif model is not None:
        raise UsageError("--model goes with --corpus; the model of the weights is chosen with --weights")
    else:
        results = options.open().search(concepts, text=text, **options.search)
    tell(results.notices)
    sys.stdout.write(results_as(form, results, explain=explain))


@command(SOURCES, MEASURE)
@argument("first", "A", _NAMING)
@argument("second", "B", "Another concept.")
@_FORMAT
def lub(options: CommandOptions, first: str, second: str, form: str) -> None:
    """Show two concepts' least upper bound and similarity."""
    found = options.open().lub(first, second)
    tell(found.notices)
    sys.stdout.write(lub_as(form, found))


@command(SOURCES)
@argument("names", "NAME...", "Any words. Quote a name of several.")
@option("--top count", "N", "How many concepts for each name (10).", default=10)
@format_option("table", "json", "tsv", "csv")
def lookup(options: CommandOptions, names: Sequence[str], count: int, form: str) -> None:
    """Show the concepts that a name may mean, and the chance of each."""
    found = options.open().lookup(names, top=count)
    sys.stdout.write(candidates_as(form, found))
