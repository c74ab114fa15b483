"""`wosr search` and `wosr lub`."""

import sys
from typing import Annotated, Literal

import typer

from wosr_kg.cli.display import tell
from wosr_kg.cli.options import CUT, MEASURE, REQUEST, SCORING, SOURCES, Explain, Given, taking
from wosr_kg.formats.answers import lub_as, results_as

Format = Annotated[
    Literal["table", "json", "tsv", "csv", "rdf"], typer.Option("--format", help="rdf is Turtle.")
]
_NAMING = "By IRI, CURIE, label, local name or synonym."


@taking(SOURCES, CUT, SCORING, REQUEST)
def search(
    given: Given,
    concepts: Annotated[
        list[str] | None, typer.Argument(metavar="CONCEPT...", help=_NAMING, show_default=False)
    ] = None,
    explain: Explain = False,
    form: Format = "table",
) -> None:
    """Rank resources by how near their concepts are to these."""
    results = given.open().search(concepts or (), **given.search)
    tell(results.notices)
    sys.stdout.write(results_as(form, results, explain=explain))


@taking(SOURCES, MEASURE)
def lub(
    given: Given,
    first: Annotated[str, typer.Argument(metavar="A", help=_NAMING)],
    second: Annotated[str, typer.Argument(metavar="B", help=_NAMING)],
    form: Format = "table",
) -> None:
    """Show the least upper bound of two concepts, and their similarity."""
    found = given.open().lub(first, second)
    tell(found.notices)
    sys.stdout.write(lub_as(form, found))
