"""`wosr match`."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Literal

import typer

import wosr_kg
from wosr_kg.cli.display import complain, tell
from wosr_kg.cli.options import CUT, REQUEST, SCORING, SOURCES, CommandOptions, Explain, taking
from wosr_kg.disk import refuse_overwriting, replacing
from wosr_kg.errors import UsageError
from wosr_kg.output.formats import answers_as
from wosr_kg.records import Answer, Notice

Format = Literal["tsv", "csv", "jsonl", "json", "trec", "rdf"]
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


@taking(SOURCES, CUT, SCORING, REQUEST)
def match(
    options: CommandOptions,
    requests: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="REQUESTS...",
            help="A table with the columns request and concept, or files and folders of phenopackets.",
        ),
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Link every resource to its nearest others.")
    ] = False,
    against: Annotated[
        list[str] | None, typer.Option(metavar="SOURCE", help="Rank the resources of this source instead.")
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write here.")] = None,
    into: Annotated[
        str | None, typer.Option(metavar="GRAPH", help="Write into this graph of the store.")
    ] = None,
    form: Annotated[
        Format | None, typer.Option("--format", help="tsv, or as the ending of --output says.")
    ] = None,
    explain: Explain = False,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
) -> None:
    """Answer a table of requests, or link every resource to its nearest."""
    if everything if requests else not (everything or against):
        raise UsageError("give either a table of requests, or --all")
    if into and (output or form):
        raise UsageError("--into writes to the store, so it takes no --output or --format")
    if output:
        refuse_overwriting(output, [*options.sources, *(against or ()), *(requests or ())])
    chosen = form or _format_of(output)
    opened = options.graph("--into") if into else options.open()
    index = opened.index()
    tell(index.notices)
    if requests:
        batch = requests[0] if len(requests) == 1 else requests
        answers = index.match(batch, against=against, scheduler=scheduler, **options.search)
    else:
        answers = index.match_all(*(against or ()), scheduler=scheduler, **options.search)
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
        raise typer.Exit(3)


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
                place = f"{self._table}, line {answer.line}, " if answer.line else ""
                complain(f"{place}request {answer.request!r}: {answer.error}")
            else:
                self._answered += 1
                tell(notice for notice in answer.results.notices if notice not in self._told)
                self._told.update(answer.results.notices)
            yield answer
        if not self._answered:
            raise wosr_kg.WosrError(self.summary)
