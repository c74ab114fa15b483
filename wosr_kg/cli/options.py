"""The options that several commands share. Flags come before the environment, and that before wosr.toml."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import wosr_kg
from wosr_kg.cli.display import Display
from wosr_kg.cli.parameters import COMMON, FILTERS, GENERAL, MODEL, NAMING, READING, REMOTE, Command, Option
from wosr_kg.cli.settings_file import read_config
from wosr_kg.disk import refuse_overwriting
from wosr_kg.errors import UsageError
from wosr_kg.request import NAME_LISTS

if TYPE_CHECKING:
    from wosr_kg import Graph, Index

_OF_ONE_REQUEST = (*NAME_LISTS, "among", "where", "offset")


def _one(flags: str, metavar: str, about: str, group: str, **attributes: Any) -> Option:
    """A setting has an environment variable; a part of one request does not."""
    name = flags.split()[-1].removeprefix("--").replace("-", "_")
    variable = None if name in _OF_ONE_REQUEST else f"WOSR_{name.upper()}"
    return Option(flags.split(), metavar=metavar, help=about, group=group, envvar=variable, **attributes)


def _many(flags: str, metavar: str, about: str, group: str) -> Option:
    return _one(flags, metavar, about, group, multiple=True)


EVERYWHERE = (
    _one(
        "--config", "FILE", "Read the settings from this file, and not from ./wosr.toml.", GENERAL, type=Path
    ),
    Option(["-q", "--quiet"], is_flag=True, help="Show no progress.", group=GENERAL, envvar="WOSR_QUIET"),
)
STORE = (
    _many("--prefix", "NAME=IRI", "A prefix for CURIEs.", NAMING),
    _one("--timeout", "SECONDS", "How long an endpoint may take to answer (60).", REMOTE, type=float),
    _one("--update-url", "URL", "Where an endpoint takes writes.", REMOTE),
)
TABLES = (
    _many("--column", "NAME=TITLE", "A table's own title for a column, such as resource=SKU.", READING),
    _many(
        "--rows", "COLUMN=A|B", "Keep only these rows of annotation files. With != leave them out.", READING
    ),
    _one("--base", "IRI", "Where resources that are no IRI are minted.", READING),
)
EMBEDDING = (_one("--embedding", "MODEL", "A sentence-embedding model, by its hub name or folder.", NAMING),)
SOURCES = (
    _many(
        "-s --source",
        "SOURCE",
        "An ontology, annotations, a store directory, an endpoint, an index or example:clothing.",
        COMMON,
    ),
    _many("--root", "CONCEPT", "Use only the concepts at or below this one.", READING),
    _many("--scheme", "IRI", "Use only the concepts of this SKOS scheme.", READING),
    _many("--graph", "IRI", "Read only this named graph.", READING),
    _many("--via", "PATH", "The property path from a resource to its concepts.", READING),
    _many("--hierarchy", "PROPERTY", "The property from a concept to its parent, such as wdt:P279.", READING),
    _many("--part-of", "PROPERTY", "Count this relation as a parent too, such as part_of.", READING),
    *TABLES,
    _many("--language", "TAG", "The language of labels, such as de.", NAMING),
    *EMBEDDING,
    *STORE,
    _one(
        "--weights",
        "NAME",
        "How concepts are weighed: {weightings}.",
        MODEL,
    ),
)
MEASURE = (_one("--measure", "NAME", "How two concepts are compared: {measures}.", MODEL),)
SCORING = (
    _one(
        "--score",
        "NAME",
        "How two sets are compared: {scores}.",
        MODEL,
    ),
    *MEASURE,
    _one("--divisor", "NAME", "What semsim is divided by: {divisors}.", MODEL),
)
CUT = (
    _one("--top", "N|all", "How many hits: 10, or all when there is a threshold.", COMMON),
    _one("--threshold", "H", "Keep only the hits that score above this.", COMMON, type=float),
    _one("--offset", "N", "Skip this many hits. Ranks keep their numbers.", FILTERS, type=int),
)
REQUEST = (
    _many("--like", "RESOURCE", "Ask for this resource's concepts, and leave it out.", COMMON),
    _one("--where", "PATTERN", "Only each ?resource that this SPARQL group pattern finds.", FILTERS),
    _one("--among", "FILE", "Only those in this list, table or SPARQL results file.", FILTERS, type=Path),
    _many("--type", "CLASS", "Only those of this class, or of one below it.", FILTERS),
    _many("--require", "CONCEPT", "Only those annotated at or below this concept.", FILTERS),
    _many("--without", "CONCEPT", "None that is annotated at or below this concept.", FILTERS),
    _many("--absent", "CONCEPT", "A concept that is known not to hold, for --score {taking_absent}.", MODEL),
)


@dataclass(frozen=True)
class CommandOptions:
    """The shared options of one command, once flags, environment and settings file are merged."""

    sources: list[str]
    settings: dict[str, Any]  # keywords of `wosr_kg.open`
    search: dict[str, Any]  # keywords of `search`

    def open(self) -> "Graph | Index":
        return wosr_kg.open(*self.sources, **self.settings)

    def graph(self, command: str) -> "Graph":
        """For a command that needs the sources themselves."""
        opened = self.open()
        if not isinstance(opened, wosr_kg.Graph):
            raise UsageError(f"{command} needs the sources, not a saved index")
        return opened


def command(*groups: Sequence[Option]) -> Callable[[Callable[..., None]], Command]:
    """Make a command with these shared options, which it receives first, as one `CommandOptions`."""
    shared = [option for group in (*groups, EVERYWHERE) for option in group]

    def decorate(function: Callable[..., None]) -> Command:
        @wraps(function)
        def run(**arguments: Any) -> None:
            flags = {option.name or "": arguments.pop(option.name or "") for option in shared}
            Display.quiet = flags.pop("quiet")
            for output in filter(None, map(arguments.get, ("output", "plot"))):
                refuse_overwriting(Path(output), map(flags.get, ("among", "config")))
            function(_merged(read_config(flags.pop("config")), flags), **arguments)

        return click.command(cls=Command, params=list(shared))(run)

    return decorate


def _merged(config: dict[str, Any], flags: dict[str, Any]) -> CommandOptions:
    flags = {name: value for name, value in flags.items() if value not in (None, ())}
    for name in ("prefix", "column"):  # these add up, and the last of a name stands
        if name in flags and isinstance(config.get(name), dict):
            flags[name] = [*(f"{key}={value}" for key, value in config[name].items()), *flags[name]]
    if flags.get("score", config.get("score")) != config.get("score", "semsim") and "score" in flags:
        config = {
            name: value for name, value in config.items() if name not in ("measure", "divisor", "threshold")
        }
    values = config | flags
    if isinstance(top := values.get("top"), str) and top.isdecimal():
        values["top"] = int(top)
    search: Any = {
        name: values.pop(name) for name in ("top", "threshold", *_OF_ONE_REQUEST) if name in values
    }
    if "among" in search:
        from wosr_kg.api.resource_list import read_resources
        from wosr_kg.settings import Settings

        search["among"] = read_resources(search["among"], Settings.of(column=values.get("column")))
    return CommandOptions(list(values.pop("source", ())), values, search)
