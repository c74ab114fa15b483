"""An evaluation as text."""

from collections.abc import Iterable
from dataclasses import astuple

from wosr_kg.evaluation.comparison import AT_THRESHOLD, CORRELATIONS
from wosr_kg.evaluation.outcomes import Estimate, Evaluation
from wosr_kg.output.formats import SEPARATORS, as_json
from wosr_kg.output.tables import Cell, aligned, delimited


def evaluation_as(form: str, evaluation: Evaluation) -> str:
    """`form` is table, json, tsv or csv."""
    if form in SEPARATORS:
        rows: list[list[Cell]] = [["model", "threshold", "metric", "value", "low", "high", "p"]]
        for each in evaluation.models:
            rows += [[each.model, each.threshold, name, *astuple(one)] for name, one in each.metrics.items()]
        return delimited(rows, SEPARATORS[form])
    return as_json(evaluation.to_dict()) if form == "json" else _readable(evaluation)


def _readable(evaluation: Evaluation) -> str:
    models, by = evaluation.models, evaluation.by
    later = [name for name in models[0].metrics if name in (*AT_THRESHOLD, *CORRELATIONS)]
    ranks = [name for name in models[0].metrics if name not in later]
    first: list[list[Cell]] = [["model", *ranks]]
    first += [[each.model, *(each.metrics[name].value for name in ranks)] for each in models]
    second: list[list[Cell]] = [["model", "threshold", *later]]
    second += [[each.model, each.threshold, *(each.metrics[name].value for name in later)] for each in models]
    if any(each.metrics[by].low is not None for each in models):
        table = first if by in ranks else second
        table[0] += [f"95% of {by}", "p"]
        for row, each in zip(table[1:], models, strict=True):
            row += [_interval(each.metrics[by]), each.metrics[by].p]
    return "\n\n".join(map("\n".join, (aligned(first), aligned(second), _verdict(evaluation)))) + "\n"


def _interval(estimate: Estimate) -> str:
    return "" if estimate.low is None else f"{estimate.low:.3f} to {estimate.high:.3f}"


def _verdict(evaluation: Evaluation) -> Iterable[str]:
    best, by, choices = evaluation.best, evaluation.by, evaluation.fold_choices
    if any(each.metrics[by].p is not None for each in evaluation.models):
        yield f"p tests the difference in {by} from {evaluation.models[0].model}."
    yield f"Best by {by}: {best.model}, with the threshold {best.threshold:g}."
    if evaluation.cross_validated is None:
        yield "This is not cross-validated, which takes more requests with different answers."
    else:
        yield (
            f"It won {choices.count(best.model)} of {len(choices)} folds "
            f"over {evaluation.requests:,} requests in {evaluation.groups:,} groups. "
            f"Held out, the folds' winners reach {evaluation.cross_validated:.4f}."
        )
