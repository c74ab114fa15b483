"""`wosr serve`."""

import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from wosr_kg.cli.display import complain, tell
from wosr_kg.cli.options import SCORING, SOURCES, CommandOptions, command
from wosr_kg.cli.parameters import ACCESS, COMMON, LIMITS, F, option
from wosr_kg.errors import UsageError, needs_extra
from wosr_kg.service.config import Config, Limits

if TYPE_CHECKING:
    from wosr_kg.service.state import Service


def _option(
    flags: str, metavar: str | None, about: str, group: str = COMMON, **attributes: Any
) -> Callable[[F], F]:
    variable = "WOSR_" + flags.split()[0].removeprefix("--").replace("-", "_").upper()
    return option(flags, metavar, about, group=group, envvar=variable, show_default=True, **attributes)


@command(SOURCES, SCORING)
@_option("--host", "ADDRESS", "Where to listen.", default=Config.host)
@_option(
    "--port", "N", "The port. 0 takes any that is free.", default=Config.port, type=click.IntRange(0, 65535)
)
@_option(
    "--refresh",
    "SECONDS",
    "How often to check the sources: 2, or 60 for an endpoint. 0 is never.",
    type=float,
)
@_option(
    "--settle", "SECONDS", "How long a changed source must rest before it is read.", default=Config.settle
)
@_option(
    "--token-file",
    "FILE",
    "Ask for the bearer token in this file, or set WOSR_SERVE_TOKEN.",
    ACCESS,
    type=Path,
)
@_option("--allow-origin origins", "URL", "Let pages from there read answers.", ACCESS, multiple=True)
@_option("--allow-host hosts", "NAME", "Answer to this name too, as behind a proxy.", ACCESS, multiple=True)
@_option("--allow-where", None, "Take SPARQL patterns, which can read all of the sources.", ACCESS)
@_option("--max-top top", "N", "The most hits of a search.", LIMITS, default=Limits.top)
@_option("--max-batch batch", "N", "The most requests in a batch.", LIMITS, default=Limits.batch)
@_option("--max-body body", "BYTES", "The size of its body.", LIMITS, default=Limits.body)
@_option("--max-seconds seconds", "SECONDS", "The time to work on it.", LIMITS, default=Limits.seconds)
@_option("--max-stall stall", "SECONDS", "The time for its client to send it.", LIMITS, default=Limits.stall)
def serve(
    options: CommandOptions,
    host: str,
    port: int,
    refresh: float | None,
    settle: float,
    token_file: Path | None,
    origins: tuple[str, ...],
    hosts: tuple[str, ...],
    **limits: Any,
) -> None:
    """Serve a web page, a JSON API, SPARQL and reconciliation."""
    config = Config(host, port, _token(token_file), origins, hosts, refresh, settle, Limits(**limits))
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
