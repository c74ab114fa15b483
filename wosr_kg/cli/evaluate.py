"""`wosr evaluate`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

import wosr_kg
from wosr_kg.cli.display import complain, tell
from wosr_kg.cli.options import SCORING, SOURCES, CommandOptions, taking
from wosr_kg.cli.settings_file import DEFAULT, update_config
from wosr_kg.disk import refuse_overwriting
from wosr_kg.records import DEFAULT_TOP

_MODEL = (
    "Such as annotation-frequency/likelihood, or all. Repeatable; the others are tested against the first."
)
_FILES = (
    "A table with the columns request and concept, then one with request, resource and relevance, or TREC "
    "qrels. Or else files and folders of phenopackets, whose diagnoses are the judgements."
)
_METRICS = "What chooses the best: ndcg, mrr, hits, hits@1, map, precision, recall, f, pearson or spearman."


@taking(SOURCES, SCORING)
def evaluate(
    options: CommandOptions,
    context: typer.Context,
    files: Annotated[list[Path], typer.Argument(metavar="REQUESTS... [JUDGEMENTS]", help=_FILES)],
    models: Annotated[list[str] | None, typer.Option("--model", "-m", metavar="NAME", help=_MODEL)] = None,
    by: Annotated[str, typer.Option(metavar="METRIC", help=_METRICS)] = "ndcg",
    top: Annotated[int, typer.Option(metavar="K", help="Where hits and nDCG are cut.")] = DEFAULT_TOP,
    depth: Annotated[int, typer.Option(metavar="N", help="How many hits of each request count.")] = 1000,
    threshold: Annotated[
        float | None, typer.Option(metavar="H", help="For every model, in the place of each one's best.")
    ] = None,
    relevant: Annotated[
        float | None, typer.Option(metavar="RATING", help="The least that is relevant (any above 0).")
    ] = None,
    absent: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="Each request's concepts that are known not to hold.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Of the folds and the resampling.")] = 0,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw to a PNG, SVG or PDF file.")] = None,
    save: Annotated[
        bool, typer.Option("--save", help="Keep the best model and threshold in wosr.toml.")
    ] = False,
    form: Annotated[Literal["table", "json", "tsv", "csv"], typer.Option("--format")] = "table",
) -> None:
    """Compare models on your own judged requests, and name the best."""
    from wosr_kg.api.reading import phenopacket_paths
    from wosr_kg.evaluation.report import evaluation_as

    judgements = files[-1] if len(files) > 1 and not phenopacket_paths(files[-1]) else None
    asked = files[:-1] if judgements else files
    requests = asked[0] if len(asked) == 1 else asked

    if plot:  # whatever can stop the plot should do so before the long part
        from wosr_kg.evaluation.plot import format_of, save_plot

        format_of(plot)
        refuse_overwriting(plot, [*options.sources, *files, absent])
    opened = options.open()
    found = wosr_kg.evaluate(
        opened,
        requests,
        judgements,
        models=models or (),
        by=by,
        top=top,
        depth=depth,
        threshold=threshold,
        relevant=relevant,
        absent=absent,
        seed=seed,
    )
    tell(found.notices)
    for failed in found.failures:
        place = f"{requests}, line {failed.line}, " if failed.line else ""
        complain(f"{place}request {failed.request!r}: {failed.error}")
    sys.stdout.write(evaluation_as(form, found))
    if plot:
        save_plot(found, plot)
    if save:
        path, settings = Path(context.params["config"] or DEFAULT), found.best.settings
        if isinstance(opened, wosr_kg.Index) and settings["weights"] != opened.weights:
            raise wosr_kg.WosrError(
                f"nothing was saved, since the index has {opened.weights} weights and would be refused; "
                f"index the sources again with --weights {settings['weights']}"
            )
        update_config(path, {**settings, "threshold": found.best.threshold})
        complain(f"saved {found.best.model} and its threshold in {path}")
    if found.failures:
        complain(f"{len(found.failures):,} requests failed, and were left out")
        raise typer.Exit(3)
