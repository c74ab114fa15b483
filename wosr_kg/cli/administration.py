"""The administrator's commands: `check`, `index`, `weigh`, `load` and `drop`."""

import inspect
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import wosr_kg
from wosr_kg.cli.display import tell
from wosr_kg.cli.options import SOURCES, STORE, TABLES, CommandOptions, command
from wosr_kg.cli.parameters import argument, format_option, option
from wosr_kg.disk import refuse_overwriting
from wosr_kg.output.check_report import readable_report
from wosr_kg.output.formats import as_json

_STORE = argument("store", "STORE", "A store directory, or an endpoint's URL.")
_FORCE = option("--force", None, "Discard edits that were made to the graph in the store.")


@command(SOURCES)
@format_option("table", "json")
def check(options: CommandOptions, form: str) -> None:
    """Report what the sources hold, and what is wrong with them. A problem gives status 1."""
    report = wosr_kg.check(options.open())
    sys.stdout.write(as_json(report.to_dict()) if form == "json" else readable_report(report))
    sys.exit(0 if report.ok else 1)


@command(SOURCES)
@option("-o --output", "FILE.wosr", "Write the index here.", type=Path, required=True)
def index(options: CommandOptions, output: Path) -> None:
    """Save a snapshot of the sources, for quick searches."""
    refuse_overwriting(output, options.sources)
    built = options.open().index()
    tell(built.notices)
    built.save(output)
    print(f"Indexed {len(built.resources):,} resources and {len(built.concepts) - 1:,} concepts in {output}")


@command(SOURCES)
@option("-o --output", "FILE", "Write the weights to this OWL file.", type=Path)
@option("--merge", None, "Put the ontology in that file too.")
@option("--write", None, "Write the weights into the store, in a graph of their own.")
def weigh(options: CommandOptions, output: Path | None, merge: bool, write: bool) -> None:
    """Keep the weights as OWL annotations, in a file or the store."""
    done = options.graph("weigh").weigh(output, merge=merge, write=write)
    tell(done.notices)
    roots = f"{len(done.roots):,} roots" if len(done.roots) != 1 else done.roots[0]
    print(f"Wrote {done.weights} weights for {done.concepts:,} concepts under {roots} to {done.target}")


@command(TABLES, STORE)
@_STORE
@argument("files", "FILE...", "Ontologies and annotation files.")
@option("--into", "GRAPH", "Use this one graph for all, and not one for each file.")
@option("--replace", None, "Replace a graph whose file has changed.")
@_FORCE
def load(
    options: CommandOptions, store: str, files: Sequence[str], into: str | None, replace: bool, force: bool
) -> None:
    """Put files and tables into a store, all of them or none."""
    settings = _taken_by(wosr_kg.load, options)
    for done in wosr_kg.load(store, *files, into=into, replace=replace, force=force, **settings):
        tell(done.notices)
        outcome = "is already in" if done.triples is None else f"gave {done.triples:,} triples to"
        print(f"{', '.join(done.files)} {outcome} {done.graph}")


@command(STORE)
@_STORE
@argument("graph", "GRAPH", "Its IRI, the name of its file, or 'weights'.")
@_FORCE
def drop(options: CommandOptions, store: str, graph: str, force: bool) -> None:
    """Remove a graph that wosr wrote, unless it was edited since."""
    print(f"Dropped {wosr_kg.drop(store, graph, force=force, **_taken_by(wosr_kg.drop, options))}")


def _taken_by(call: Callable[..., object], options: CommandOptions) -> dict[str, Any]:
    """A settings file also holds settings for other commands."""
    keywords = inspect.signature(call).parameters.values()
    names = {each.name for each in keywords if each.kind == each.KEYWORD_ONLY}
    return {name: value for name, value in options.settings.items() if name in names}
