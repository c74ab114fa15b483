"""`wosr match`."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import click

import wosr_kg
from wosr_kg.cli.display import complain, report_failure, tell
from wosr_kg.cli.options import CUT, REQUEST, SCORING, SOURCES, CommandOptions, command
from wosr_kg.cli.parameters import REMOTE, argument, option
from wosr_kg.disk import refuse_overwriting, replacing
from wosr_kg.errors import UsageError
from wosr_kg.output.formats import answers_as
from wosr_kg.records import Answer, Notice

_FORMATS = ("tsv", "csv", "jsonl", "json", "trec", "rdf")
_FORMAT = f"One of {', '.join(_FORMATS)}. The default is tsv, or as the ending of --output says."
_BY_ENDING = {
    ".csv": "csv",
    ".jsonl": "jsonl",
    ".json": "json",
    ".trec": "trec",
    ".run": "trec",
    ".ttl": "rdf",
}
# These promise a format that is not written, so a table under such a name would not open.
_MISLEADING = {".xlsx", ".xls", ".ods", ".parquet", ".nt", ".nq", ".rdf", ".owl", ".xml", ".jsonld", ".gz"}


@command(SOURCES, CUT, SCORING, REQUEST)
@argument(
    "requests",
    "[REQUESTS]...",
    "A table with the columns request and concept, or files and folders of phenopackets.",
    type=Path,
)
@option("--all everything", None, "Link every resource to its nearest others.")
@option("--against", "SOURCE", "Rank the resources of this source, under the ontology of -s.", multiple=True)
@option("-o --output", "FILE", "Write the answers here.", type=Path)
@option("--format form", "FORMAT", _FORMAT, type=click.Choice(_FORMATS))
@option("--explain", None, "Show each pair of concepts, with its least upper bound and similarity.")
@option("--into", "GRAPH", "Write the answers into this graph of the store.")
@option("--scheduler", "ADDRESS", "Run on this Dask cluster.", group=REMOTE)
def match(
    options: CommandOptions,
    requests: Sequence[Path],
    everything: bool,
    against: Sequence[str],
    output: Path | None,
    form: str | None,
    explain: bool,
    into: str | None,
    scheduler: str | None,
) -> None:
    """Answer many requests, or link each resource to its nearest."""
    if everything if requests else not (everything or against):
        raise UsageError("give either a table of requests, or --all")
    if into and (output or form):
        raise UsageError("--into writes to the store, so it takes no --output or --format")
    if output:
        among = click.get_current_context().params["among"]
        refuse_overwriting(output, [*options.sources, *against, *requests, among])
    chosen = form or _format_of(output)
    opened = options.graph("--into") if into else options.open()
    index = opened.index()
    tell(index.notices)
    if requests:
        batch = requests[0] if len(requests) == 1 else list(requests)
        answers = index.match(batch, against=against, scheduler=scheduler, **options.search)
    else:
        answers = index.match_all(*against, scheduler=scheduler, **options.search)
    tally = _Tally(requests[0] if requests else None, index.notices)
    watched = tally.watching(answers)

    texts = answers_as(chosen, watched, explain=explain, importance=answers.has_importance)
    if into and isinstance(opened, wosr_kg.Graph):
        print(f"Wrote {opened.write(watched, into, explain=explain):,} triples to {into}")
    elif output:
        with replacing(output) as file:
            file.writelines(map(str.encode, texts))
    else:
        for text in texts:
            sys.stdout.write(text)
    if tally.failed:
        complain(tally.summary)
        sys.exit(3)


def _format_of(output: Path | None) -> str:
    ending = output.suffix.lower() if output else ""
    if ending in _MISLEADING:
        raise UsageError(f"match writes no {ending} file; end the name in .tsv, {', '.join(_BY_ENDING)}")
    return _BY_ENDING.get(ending, "tsv")


class _Tally:
    """Reports each bad request, and each notice once, as the answers pass."""

    def __init__(self, table: Path | None, told: Iterable[Notice]) -> None:
        self._table, self._told = table, set(told)
        self.failed = self._answered = 0

    @property
    def summary(self) -> str:
        return f"{self.failed:,} of {self.failed + self._answered:,} requests failed"

    def watching(self, answers: Iterable[Answer]) -> Iterator[Answer]:
        """If every request fails, this raises, so that no earlier output is replaced by an empty one."""
        for answer in answers:
            if answer.results is None:
                self.failed += 1
                report_failure(answer, self._table)
            else:
                self._answered += 1
                tell(notice for notice in answer.results.notices if notice not in self._told)
                self._told.update(answer.results.notices)
            yield answer
        if not self._answered:
            raise wosr_kg.WosrError(self.summary)
