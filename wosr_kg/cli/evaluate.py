"""`wosr evaluate`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

import wosr_kg
from wosr_kg.cli.display import complain, report_failure, tell
from wosr_kg.cli.options import SCORING, SOURCES, CommandOptions, command
from wosr_kg.cli.parameters import argument, format_option, option
from wosr_kg.cli.settings_file import DEFAULT, update_config
from wosr_kg.disk import refuse_overwriting
from wosr_kg.request import DEFAULT_TOP

_MODEL = "Such as annotation-frequency/likelihood, or all. The others are tested against the first."
_FILES = (
    "A table with the columns request and concept, then one with request, resource and relevance, or TREC "
    "qrels. Or else files and folders of phenopackets, whose diagnoses are the judgements."
)
_METRICS = "What chooses the best: ndcg, mrr, hits, hits@1, map, precision, recall, f, pearson or spearman."


@command(SOURCES, SCORING)
@argument("files", "REQUESTS... [JUDGEMENTS]", _FILES, type=Path)
@option("-m --model models", "NAME", _MODEL, multiple=True)
@option("--by", "METRIC", _METRICS, default="ndcg")
@option("--top", "K", "Where hits and nDCG are cut (10).", default=DEFAULT_TOP)
@option("--depth", "N", "How many hits of each request count (1,000).", default=1000)
@option("--threshold", "H", "One for every model, in the place of each one's best.", type=float)
@option("--relevant", "RATING", "The least rating that is relevant (any above 0).", type=float)
@option("--absent", "TABLE", "Each request's concepts that are known not to hold.", type=Path)
@option("--seed", "N", "The seed of the folds and the resampling.", default=0)
@option("--plot", "FILE", "Draw the comparison to a PNG, SVG or PDF file.", type=Path)
@option("--save", None, "Keep the best model and its threshold in wosr.toml.")
@format_option("table", "json", "tsv", "csv")
def evaluate(
    options: CommandOptions, files: Sequence[Path], plot: Path | None, save: bool, form: str, **choices: Any
) -> None:
    """Compare models on your own judged requests, and name the best."""
    from wosr_kg.api.reading import phenopacket_paths
    from wosr_kg.evaluation.report import evaluation_as

    judgements = files[-1] if len(files) > 1 and not phenopacket_paths(files[-1]) else None
    asked = files[:-1] if judgements else files
    requests = asked[0] if len(asked) == 1 else list(asked)

    if plot:  # whatever can stop the plot should do so before the long part
        from wosr_kg.evaluation.plot import format_of, save_plot

        format_of(plot)
        refuse_overwriting(plot, [*options.sources, *files, choices["absent"]])
    opened = options.open()
    found = wosr_kg.evaluate(opened, requests, judgements, **choices)
    tell(found.notices)
    for failed in found.failures:
        report_failure(failed, requests)
    sys.stdout.write(evaluation_as(form, found))
    if plot:
        save_plot(found, plot)
    if save:
        path, settings = Path(click.get_current_context().params["config"] or DEFAULT), found.best.settings
        if isinstance(opened, wosr_kg.Index) and settings["weights"] != opened.weights:
            raise wosr_kg.WosrError(
                f"nothing was saved, since the index has {opened.weights} weights and would be refused; "
                f"index the sources again with --weights {settings['weights']}"
            )
        update_config(path, {**settings, "threshold": found.best.threshold})
        complain(f"saved {found.best.model} and its threshold in {path}")
    if found.failures:
        complain(f"{len(found.failures):,} requests failed, and were left out")
        sys.exit(3)
