"""The `wosr` command: arguments in, one library call, output out."""

import sys

import typer

from wosr_kg.errors import UsageError, WosrError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def main() -> None:
    try:
        app()
    except WosrError as error:
        print(f"wosr: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
