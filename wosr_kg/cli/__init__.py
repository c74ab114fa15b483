"""The `wosr` command: arguments in, one library call, output out."""

import gc
import io
import os
import sys
from typing import Annotated

import typer

from wosr_kg import progress
from wosr_kg.cli import administration, evaluate, match, search, serve, terms
from wosr_kg.cli.display import Display, complain
from wosr_kg.errors import UsageError, WosrError

app = typer.Typer(
    help="Rank the annotated resources in a triple store by meaning, and show why.",
    epilog="Try: wosr search -s example:clothing OuterW Cotton Dblue CHN --explain",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    search.search,
    search.lub,
    search.lookup,
    match.match,
    evaluate.evaluate,
    administration.check,
    administration.index,
    administration.weigh,
    administration.load,
    administration.drop,
    serve.serve,
):
    app.command()(command)
app.add_typer(terms.app, name="terms")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("wosr-kg", version("wosr-kg"))
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    """Exit with 0; 1 for a failure; 2 for wrong usage; 3 when only some rows failed; 130 when interrupted."""
    gc.set_threshold(100_000, 10, 10)  # imports and reads make many objects, and hardly any garbage
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        try:
            with Display() as display, progress.shown_by(display.step):
                app(prog_name="wosr")
        finally:
            gc.freeze()  # so that leaving does not search them all once more
            sys.stdout.flush()
    except WosrError as error:
        complain(str(error))
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except MemoryError:
        complain("out of memory")
        sys.exit(1)
    except OSError as error:
        os.dup2(
            os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno()
        )  # or Python would try to flush it again
        if not isinstance(error, BrokenPipeError):
            complain(str(error))
        sys.exit(1)
