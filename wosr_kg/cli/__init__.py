"""The `wosr` command: arguments in, one library call, output out."""

import gc
import io
import os
import sys

import click

from wosr_kg import progress
from wosr_kg.cli import administration, evaluate, match, search, serve, terms
from wosr_kg.cli.display import Display, complain
from wosr_kg.cli.parameters import Group
from wosr_kg.errors import ConceptError, UnknownResourceError, UsageError, WosrError

wosr = Group(
    "wosr",
    [
        search.search,
        search.lub,
        search.lookup,
        match.match,
        administration.index,
        evaluate.evaluate,
        serve.serve,
        administration.check,
        administration.load,
        administration.weigh,
        administration.drop,
        terms.group,
    ],
    help="Rank the annotated resources in a triple store by meaning, and show why.",
    epilog="Try: wosr search -s example:clothing OuterW Cotton Dblue CHN --explain",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
click.version_option(package_name="wosr-kg", message="wosr-kg %(version)s")(wosr)


def main() -> None:
    """Exit with 0; 1 for a failure; 2 for wrong usage; 3 when only some rows failed; 130 when interrupted."""
    gc.set_threshold(100_000, 10, 10)  # imports and reads make many objects, and hardly any garbage
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        try:
            # Click's own `main` would report any EOFError as "Aborted!", and give Ctrl-C the status 1.
            with (
                Display() as display,
                progress.shown_by(display.step),
                wosr.make_context("wosr", sys.argv[1:]) as context,
            ):
                wosr.invoke(context)
        finally:
            gc.freeze()  # so that leaving does not search them all once more
            sys.stdout.flush()
    except click.exceptions.Exit as asked:
        sys.exit(asked.exit_code)
    except click.ClickException as error:
        error.show(shown := io.StringIO())
        sys.stderr.write(_without_secrets(shown.getvalue()))
        sys.exit(error.exit_code)
    except KeyboardInterrupt:
        sys.exit(130)
    except WosrError as error:
        names_an_iri = isinstance(error, ConceptError | UnknownResourceError)
        complain(str(error) if names_an_iri else _without_secrets(str(error)))
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except MemoryError:
        complain("out of memory")
        sys.exit(1)
    except OSError as error:
        # Python would otherwise try to flush the output again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            complain(_without_secrets(str(error)))
        sys.exit(1)
    sys.exit(0)


def _without_secrets(message: str) -> str:
    """An endpoint's URL may be typed in the wrong place, as in `wosr check URL`."""
    if "?" not in message and "@" not in message:
        return message
    from wosr_kg.api.clients import with_urls_shown

    return with_urls_shown(message, sys.argv[1:])
