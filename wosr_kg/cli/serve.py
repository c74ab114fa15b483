"""`wosr serve`."""

import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from wosr_kg.cli.display import complain, tell
from wosr_kg.cli.options import SCORING, SOURCES, CommandOptions, taking
from wosr_kg.errors import UsageError, needs_extra
from wosr_kg.service.config import Config, Limits

if TYPE_CHECKING:
    from wosr_kg.service.state import Service


def _option(flag: str, metavar: str, text: str, panel: str | None = None, **checks: Any) -> Any:
    variable = "WOSR_" + flag.removeprefix("--").replace("-", "_").upper()
    return typer.Option(
        flag, metavar=metavar, help=text, rich_help_panel=panel, envvar=variable, show_envvar=False, **checks
    )


_ACCESS, _LIMITS = "Access", "Limits of one request"


@taking(SOURCES, SCORING)
def serve(
    options: CommandOptions,
    host: Annotated[str, _option("--host", "ADDRESS", "Where to listen.")] = Config.host,
    port: Annotated[int, _option("--port", "N", "0 takes any free port.", min=0, max=65535)] = Config.port,
    refresh: Annotated[
        float | None,
        _option(
            "--refresh", "SECONDS", "How often to check the sources: 2, or 60 for an endpoint. 0 is never."
        ),
    ] = None,
    settle: Annotated[
        float, _option("--settle", "SECONDS", "How long a changed source must rest before it is read.")
    ] = Config.settle,
    token_file: Annotated[
        Path | None,
        _option(
            "--token-file", "FILE", "Ask for the bearer token in this file, or set WOSR_SERVE_TOKEN.", _ACCESS
        ),
    ] = None,
    origins: Annotated[
        list[str] | None, _option("--allow-origin", "URL", "Let pages from there read answers.", _ACCESS)
    ] = None,
    hosts: Annotated[
        list[str] | None,
        _option("--allow-host", "NAME", "Answer to this name too, as behind a proxy.", _ACCESS),
    ] = None,
    allow_where: Annotated[
        bool,
        _option("--allow-where", "", "Take SPARQL patterns, which can read all of the sources.", _ACCESS),
    ] = False,
    max_top: Annotated[int, _option("--max-top", "N", "Hits of a search.", _LIMITS)] = Limits.top,
    max_batch: Annotated[int, _option("--max-batch", "N", "Requests in a batch.", _LIMITS)] = Limits.batch,
    max_body: Annotated[int, _option("--max-body", "BYTES", "Size of a body.", _LIMITS)] = Limits.body,
    max_seconds: Annotated[
        float, _option("--max-seconds", "SECONDS", "Time to work on it.", _LIMITS)
    ] = Limits.seconds,
    max_stall: Annotated[
        float, _option("--max-stall", "SECONDS", "Time for its client to send it.", _LIMITS)
    ] = Limits.stall,
) -> None:
    """Serve a web page, a JSON API, a SPARQL endpoint and reconciliation."""
    limits = Limits(
        body=max_body,
        batch=max_batch,
        top=max_top,
        seconds=max_seconds,
        stall=max_stall,
        allow_where=allow_where,
    )
    config = Config(
        host, port, _token(token_file), tuple(origins or ()), tuple(hosts or ()), refresh, settle, limits
    )
    from wosr_kg.service import children

    children.prepare()  # its imports then run beside those below
    with needs_extra("serve"):
        from wosr_kg.service import server

    logging.basicConfig(format="wosr: %(message)s")
    logging.getLogger("wosr").setLevel(logging.INFO)
    server.serve(options.sources, options.settings, config, _announce)


def _token(file: Path | None) -> str | None:
    """It has no flag, which other users could read in the list of processes."""
    try:
        return file.read_text("utf-8", "replace").strip() if file else os.environ.get("WOSR_SERVE_TOKEN")
    except OSError as error:
        raise UsageError(f"{file}: {error.strerror}") from error


def _announce(url: str, service: "Service") -> None:
    index = service.served.index
    tell(index.notices)
    complain(f"serving {len(index.resources):,} resources at {url} (Ctrl-C ends it)")
