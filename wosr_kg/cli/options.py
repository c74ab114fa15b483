"""The options that several commands share. Flags come before the environment, and that before wosr.toml."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import wosr_kg
from wosr_kg.cli.display import Display
from wosr_kg.cli.settings_file import read_config
from wosr_kg.errors import UsageError
from wosr_kg.records import NAME_LISTS

if TYPE_CHECKING:
    from wosr_kg import Graph, Index

Command = Callable[..., None]


def _option(
    name: str, kind: Any, metavar: str | None, text: str, panel: str | None, *short: str
) -> inspect.Parameter:
    """A setting has an environment variable; a part of a request does not."""
    variable = None if name in (*NAME_LISTS, "among", "where", "offset") else f"WOSR_{name.upper()}"
    flag = "--" + name.replace("_", "-")
    option = typer.Option(
        flag,
        *short,
        metavar=metavar,
        help=text,
        rich_help_panel=panel,
        envvar=variable,
        show_envvar=False,
        show_default=False,
    )
    default = False if kind is bool else None
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option]
    )


_TEXT, _TEXTS = str | None, list[str] | None
_READING, _MODEL, _REQUEST = "How the sources are read", "The model", "The request"

EVERYWHERE = (
    _option("config", Path | None, "FILE", "Settings, in the place of ./wosr.toml.", None),
    _option("quiet", bool, None, "Show no progress.", None, "-q"),
)
STORE = (
    _option("prefix", _TEXTS, "NAME=IRI", "A prefix for CURIEs.", _READING),
    _option("timeout", float | None, "SECONDS", "How long an endpoint may take to answer (60).", _READING),
    _option("update_url", _TEXT, "URL", "Where an endpoint takes writes.", _READING),
)
TABLES = (
    _option(
        "column", _TEXTS, "NAME=TITLE", "A table's own title for a column, such as resource=SKU.", _READING
    ),
    _option(
        "rows", _TEXTS, "COLUMN=A|B", "Keep only these rows of annotation files; != leaves out.", _READING
    ),
    _option("base", _TEXT, "IRI", "Where resources that are no IRI are minted.", _READING),
)
SOURCES = (
    _option(
        "source",
        _TEXTS,
        "SOURCE",
        "A file, store directory, endpoint, index or example:clothing. Repeatable.",
        None,
        "-s",
    ),
    _option("graph", _TEXTS, "IRI", "Read only this named graph.", _READING),
    _option("via", _TEXTS, "PATH", "The property path from a resource to its concepts.", _READING),
    _option("hierarchy", _TEXTS, "PROPERTY", "From a concept to its parent, such as wdt:P279.", _READING),
    _option(
        "part_of", _TEXTS, "PROPERTY", "Count restrictions on it as parents, such as BFO:0000050.", _READING
    ),
    _option("root", _TEXTS, "CONCEPT", "Use only the concepts at or below this one.", _READING),
    _option("scheme", _TEXTS, "IRI", "Use only the concepts of this SKOS scheme.", _READING),
    _option("language", _TEXTS, "TAG", "The language of labels, such as de.", _READING),
    _option(
        "embedding", _TEXT, "MODEL", "A sentence-embedding model for names: hub name or folder.", _READING
    ),
    *TABLES,
    *STORE,
    _option(
        "weights",
        _TEXT,
        "NAME",
        "uniform, annotation-frequency, concept-frequency, intrinsic or authored.",
        _MODEL,
    ),
)
MEASURE = (_option("measure", _TEXT, "NAME", "lin, resnik or jiang-conrath.", _MODEL),)
SCORING = (
    _option(
        "score",
        _TEXT,
        "NAME",
        "semsim, likelihood, best-match, symmetric-best-match, jaccard, dice, salton or cosine.",
        _MODEL,
    ),
    *MEASURE,
    _option("divisor", _TEXT, "NAME", "Of semsim: request, larger, smaller, mean or geometric.", _MODEL),
)
CUT = (
    _option("top", _TEXT, "N|all", "How many hits: 10, or all when there is a threshold.", None),
    _option("threshold", float | None, "H", "Only hits that score above this.", None),
    _option("offset", int | None, "N", "Skip this many hits. Ranks keep their numbers.", None),
)
REQUEST = (
    _option("like", _TEXTS, "RESOURCE", "Add this resource's concepts, and leave it out.", _REQUEST),
    _option("where", _TEXT, "PATTERN", "Only each ?resource that this SPARQL pattern finds.", _REQUEST),
    _option("among", Path | None, "FILE", "Only the resources that this file lists.", _REQUEST),
    _option("type", _TEXTS, "CLASS", "Only resources of this class, or of one below it.", _REQUEST),
    _option("require", _TEXTS, "CONCEPT", "Only resources annotated at or below this concept.", _REQUEST),
    _option("without", _TEXTS, "CONCEPT", "No resource annotated at or below this concept.", _REQUEST),
    _option("absent", _TEXTS, "CONCEPT", "A concept known not to hold, for --score likelihood.", _REQUEST),
)

Explain = Annotated[bool, typer.Option("--explain", help="Show each pairing, with its lub and similarity.")]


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


def taking(*groups: tuple[inspect.Parameter, ...]) -> Callable[[Command], Command]:
    """Add groups of options to a command, which receives them as its first argument, a `CommandOptions`."""
    shared = [parameter for group in (*groups, EVERYWHERE) for parameter in group]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**arguments: Any) -> None:
            flags = {parameter.name: arguments.pop(parameter.name) for parameter in shared}
            Display.quiet = flags.pop("quiet")
            command(_merged(read_config(flags.pop("config")), flags), **arguments)

        own = list(inspect.signature(command).parameters.values())[1:]
        run.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *shared)}
        return run

    return decorate


def _merged(config: dict[str, Any], flags: dict[str, Any]) -> CommandOptions:
    flags = {name: value for name, value in flags.items() if value not in (None, [])}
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
        name: values.pop(name)
        for name in ("top", "threshold", "offset", *NAME_LISTS, "among", "where")
        if name in values
    }
    if "among" in search:
        from wosr_kg.api.resource_list import read_resources
        from wosr_kg.settings import Settings

        search["among"] = read_resources(search["among"], Settings.of(column=values.get("column")))
    return CommandOptions(values.pop("source", []), values, search)
