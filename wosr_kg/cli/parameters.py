"""Click's options, arguments and commands, with help that comes in groups."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])

# In the order in which help shows them, so that a newcomer meets the common options first.
GROUPS = COMMON, FILTERS, MODEL, NAMING, READING, REMOTE, ACCESS, LIMITS, GENERAL = (
    "Common options",
    "Which resources may be hits",
    "How hits are scored",
    "How names are understood",
    "How the sources are read",
    "A remote server",
    "Access",
    "Limits of one request",
    "Other options",
)


class Option(click.Option):
    def __init__(self, flags: Sequence[str], *, group: str = COMMON, **attributes: Any) -> None:
        super().__init__(flags, **attributes)
        self.group = group

    def get_help_record(self, ctx: click.Context) -> tuple[str, str] | None:
        """A text may name a list of `model_choices` in braces. Only showing it pays for their imports."""
        if not (record := super().get_help_record(ctx)):
            return None
        flags, about = record
        if "{" in about:
            from wosr_kg.settings import model_choices

            for title, names in model_choices().items():
                about = about.replace(f"{{{title}}}", ", ".join(names))
        return flags, about + " Repeatable." * self.multiple


class Argument(click.Argument):
    def __init__(self, names: Sequence[str], *, about: str, **attributes: Any) -> None:
        super().__init__(names, **attributes)
        self.about = about


class Command(click.Command):
    def sections(self, context: click.Context) -> dict[str, list[tuple[str, str]]]:
        """Each parameter and what it is for, under its heading."""
        sections: dict[str, list[tuple[str, str]]] = {title: [] for title in ("Arguments", *GROUPS)}
        for parameter in self.get_params(context):
            if isinstance(parameter, Argument):
                sections["Arguments"].append((parameter.metavar or "", parameter.about))
            elif record := parameter.get_help_record(context):
                sections[getattr(parameter, "group", GENERAL)].append(record)
        return {title: rows for title, rows in sections.items() if rows}

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, rows in self.sections(ctx).items():
            with formatter.section(title):
                formatter.write_dl(rows)


class Group(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # as they were added, not by the alphabet


def option(flags: str, metavar: str | None, about: str, **attributes: Any) -> Callable[[F], F]:
    """`flags` may end in the parameter's name. An option with no `metavar` takes no value."""
    return click.option(
        *flags.split(), cls=Option, metavar=metavar, help=about, is_flag=not metavar or None, **attributes
    )


def argument(name: str, metavar: str, about: str, **attributes: Any) -> Callable[[F], F]:
    """As in a usage line, dots in `metavar` allow several values, and brackets allow none."""
    shape = {"nargs": -1 if "..." in metavar else 1, "required": not metavar.startswith("[")}
    return click.argument(name, cls=Argument, metavar=metavar, about=about, **shape, **attributes)


def format_option(*forms: str) -> Callable[[F], F]:
    """The first is the default."""
    about = f"One of {', '.join(forms).replace('rdf', 'rdf (Turtle)')}."
    return option("--format form", "FORMAT", about, type=click.Choice(forms), default=forms[0])
