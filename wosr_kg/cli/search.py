"""`wosr search`, `wosr lub` and `wosr lookup`."""

import sys
from typing import Annotated, Literal

import typer

from wosr_kg import terms
from wosr_kg.cli.display import tell
from wosr_kg.cli.options import CUT, MEASURE, REQUEST, SCORING, SOURCES, CommandOptions, Explain, taking
from wosr_kg.cli.terms.corpus_options import ModelFile, finding
from wosr_kg.errors import UsageError
from wosr_kg.output.formats import candidates_as, lub_as, results_as
from wosr_kg.records import Request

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
    text: Annotated[
        str | None,
        typer.Option("--text", metavar="TEXT", help="Ask for the concepts that this sentence mentions."),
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
        with finding(options, corpus, model) as finder:
            results = terms.search(
                options.open(), finder, Request(concepts or (), text=text), **options.search
            )
    elif model is not None:
        raise UsageError("--model goes with --corpus; the model of the weights is chosen with --weights")
    else:
        results = options.open().search(concepts or (), text=text, **options.search)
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


@taking(SOURCES)
def lookup(
    options: CommandOptions,
    names: Annotated[list[str], typer.Argument(metavar="NAME...", help="Any words.", show_default=False)],
    count: Annotated[int, typer.Option("--top", metavar="N", help="How many concepts for each name.")] = 10,
    form: Annotated[Literal["table", "json", "tsv", "csv"], typer.Option("--format")] = "table",
) -> None:
    """Show the concepts that each name may mean, with the chance that each is the one meant."""
    found = options.open().lookup(names, top=count)
    sys.stdout.write(candidates_as(form, found))
