"""The administrator's commands: `check`, `index`, `weigh`, `load` and `drop`."""

import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import wosr_kg
from wosr_kg.cli.display import tell
from wosr_kg.cli.options import SOURCES, STORE, TABLES, CommandOptions, taking
from wosr_kg.disk import refuse_overwriting
from wosr_kg.output.check_report import readable_report
from wosr_kg.output.formats import as_json

Location = Annotated[str, typer.Argument(metavar="STORE", help="A store directory, or an endpoint's URL.")]
Force = Annotated[
    bool, typer.Option("--force", help="Discard edits that were made to the graph in the store.")
]
Format = Annotated[Literal["table", "json"], typer.Option("--format")]


@taking(SOURCES)
def check(options: CommandOptions, form: Format = "table") -> None:
    """Report what the sources hold, and what is wrong with them. A problem gives status 1."""
    report = wosr_kg.check(options.open())
    sys.stdout.write(as_json(report.to_dict()) if form == "json" else readable_report(report))
    raise typer.Exit(0 if report.ok else 1)


@taking(SOURCES)
def index(
    options: CommandOptions,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE.wosr", help="Write here.")],
) -> None:
    """Save a snapshot of the sources, for quick searches."""
    refuse_overwriting(output, options.sources)
    built = options.open().index()
    tell(built.notices)
    built.save(output)
    print(f"Indexed {len(built.resources):,} resources and {len(built.concepts) - 1:,} concepts in {output}")


@taking(SOURCES)
def weigh(
    options: CommandOptions,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="An OWL file to write.")
    ] = None,
    merge: Annotated[bool, typer.Option("--merge", help="Put the ontology in that file too.")] = False,
    write: Annotated[
        bool, typer.Option("--write", help="Write into the store, in a graph of its own.")
    ] = False,
) -> None:
    """Keep each concept's weight as OWL annotations: in a file, or in the store."""
    done = options.graph("weigh").weigh(output, merge=merge, write=write)
    tell(done.notices)
    roots = f"{len(done.roots):,} roots" if len(done.roots) != 1 else done.roots[0]
    print(f"Wrote {done.weights} weights for {done.concepts:,} concepts under {roots} to {done.target}")


@taking(TABLES, STORE)
def load(
    options: CommandOptions,
    store: Location,
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="RDF or OBO files, and annotation tables.")
    ],
    into: Annotated[
        str | None, typer.Option(metavar="GRAPH", help="One graph for all, not one for each file.")
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace a graph whose file has changed.")
    ] = False,
    force: Force = False,
) -> None:
    """Put files and tables into a store, all of them or none."""
    settings = _taken_by(wosr_kg.load, options)
    for done in wosr_kg.load(store, *files, into=into, replace=replace, force=force, **settings):
        tell(done.notices)
        outcome = "is already in" if done.triples is None else f"gave {done.triples:,} triples to"
        print(f"{', '.join(done.files)} {outcome} {done.graph}")


@taking(STORE)
def drop(
    options: CommandOptions,
    store: Location,
    graph: Annotated[
        str, typer.Argument(metavar="GRAPH", help="Its IRI, the name of its file, or 'weights'.")
    ],
    force: Force = False,
) -> None:
    """Remove a graph that wosr wrote, unless it was edited since."""
    print(f"Dropped {wosr_kg.drop(store, graph, force=force, **_taken_by(wosr_kg.drop, options))}")


def _taken_by(call: Callable[..., object], options: CommandOptions) -> dict[str, Any]:
    """A settings file also holds settings for other commands."""
    keywords = inspect.signature(call).parameters.values()
    names = {each.name for each in keywords if each.kind == each.KEYWORD_ONLY}
    return {name: value for name, value in options.settings.items() if name in names}
