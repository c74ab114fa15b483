"""The options that the `terms` commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from wosr_kg import terms
from wosr_kg.cli.display import tell
from wosr_kg.cli.options import CommandOptions
from wosr_kg.cli.parameters import REMOTE, option
from wosr_kg.disk import refuse_overwriting
from wosr_kg.errors import OutputError
from wosr_kg.terms.relations import RemoteLimits

if TYPE_CHECKING:
    from wosr_kg.terms.corpus import Corpus

CORPUS = option("--corpus", "DIR", "An index folder, opensearch:URL/NAME or searxng:URL.", required=True)
MODEL = option("--model", "MODEL", "One from `terms learn`, in the place of the English one.", type=Path)
RATE = option("--rate", "N", "Requests a second (SearXNG 1, OpenSearch 200).", group=REMOTE, type=float)
BUDGET = option(
    "--budget", "N", "Requests in all (SearXNG 1,000, OpenSearch 200,000).", group=REMOTE, type=int
)
CACHE = option("--cache", "FILE", "Keep the answers here, so that a stopped run resumes.", group=REMOTE)


def opened(corpus: str, limits: RemoteLimits | None = None) -> "Corpus":
    return terms.open_corpus(corpus, limits=limits, announce=lambda notice: tell([notice]))


@contextmanager
def finding(
    options: CommandOptions, corpus: str, model: Path | None, limits: RemoteLimits | None = None
) -> Iterator["terms.Finder"]:
    with opened(corpus, limits) as source:
        own = None if model is None else terms.Model.load(model)
        yield terms.Finder(source, own, embedding=options.settings.get("embedding"))


def reads_sources(options: CommandOptions, *, has_other_input: bool) -> bool:
    """The sources in wosr.toml are a default, which other input overrides."""
    from wosr_kg.settings import NamedByFile

    return any(not (has_other_input and isinstance(source, NamedByFile)) for source in options.sources)


def check_output(path: Path, inputs: list[object]) -> None:
    """Before minutes of work, not after."""
    refuse_overwriting(path, inputs)
    if path.is_dir() or not path.resolve().parent.is_dir():
        raise OutputError(
            f"cannot write {path}: {'it is a folder' if path.is_dir() else 'its folder does not exist'}"
        )
