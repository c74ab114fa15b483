"""`wosr search` and `wosr lub`."""

import sys
from typing import Annotated, Literal

import typer

from wosr_kg import terms
from wosr_kg.cli.display import tell
from wosr_kg.cli.options import CUT, MEASURE, REQUEST, SCORING, SOURCES, CommandOptions, Explain, taking
from wosr_kg.cli.terms.corpus_options import ModelFile, finding
from wosr_kg.errors import UsageError
from wosr_kg.output.formats import lub_as, results_as

Format = Annotated[
    Literal["table", "json", "tsv", "csv", "rdf"], typer.Option("--format", help="rdf is Turtle.")
]
_NAMING = "By IRI, CURIE, label, local name or synonym."


@taking(SOURCES, CUT, SCORING, REQUEST)
def search(
    options: CommandOptions,
    concepts: Annotated[
        list[str] | None, typer.Argument(metavar="CONCEPT...", help=_NAMING, show_default=False)
    ] = None,
    explain: Explain = False,
    form: Format = "table",
    corpus: Annotated[
        str | None, typer.Option(metavar="DIR", help="Map unknown words to concepts through this corpus.")
    ] = None,
    model: ModelFile = None,
) -> None:
    """Rank resources by how near their concepts are to these."""
    if corpus is not None:
        with finding(corpus, model) as finder:
            results = terms.search(options.open(), finder, concepts or (), **options.search)
    elif model is not None:
        raise UsageError("--model goes with --corpus; the model of the weights is chosen with --weights")
    else:
        results = options.open().search(concepts or (), **options.search)
    tell(results.notices)
    sys.stdout.write(results_as(form, results, explain=explain))


@taking(SOURCES, MEASURE)
def lub(
    options: CommandOptions,
    first: Annotated[str, typer.Argument(metavar="A", help=_NAMING)],
    second: Annotated[str, typer.Argument(metavar="B", help=_NAMING)],
    form: Format = "table",
) -> None:
    """Show the least upper bound of two concepts, and their similarity."""
    found = options.open().lub(first, second)
    tell(found.notices)
    sys.stdout.write(lub_as(form, found))
