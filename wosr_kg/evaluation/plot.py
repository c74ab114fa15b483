"""An evaluation as a picture: precision against recall, and score against rating."""

from pathlib import Path

import numpy as np

from wosr_kg.disk import replacing
from wosr_kg.errors import choose, needs_extra
from wosr_kg.evaluation.outcomes import Evaluation, Outcome

with needs_extra("plot"):
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_FORMATS = {".png": "png", ".svg": "svg", ".pdf": "pdf"}
_CURVES = 6


def format_of(path: Path) -> str:
    return choose("ending of a plot", path.suffix.lower(), _FORMATS)


def figure(evaluation: Evaluation) -> Figure:
    """More curves cannot be told apart, so it shows the first model and the best few."""
    first, best = evaluation.models[0], evaluation.best
    ordered = sorted(evaluation.models, key=lambda each: -(each.metrics[evaluation.by].value or 0))
    shown = list({each.model: each for each in (best, first, *ordered)}.values())[:_CURVES]
    drawn = Figure(figsize=(11, 5.2), layout="constrained")
    left, right = drawn.subplots(1, 2)
    for outcome in shown:
        _curve(left, outcome, prominent=outcome is best)
    left.set(xlabel="Recall", ylabel="Precision", title="As the threshold moves (dots: the chosen one)")
    left.set(xlim=(0, 1.02), ylim=(0, None))
    _scatter(right, best)
    drawn.legend(loc="outside lower center", ncols=3, frameon=False)
    return drawn


def save_plot(evaluation: Evaluation, path: Path) -> None:
    """Write a PNG, SVG or PDF file. Raises `UsageError` or `OutputError`."""
    form = format_of(path)
    with replacing(path) as file:
        figure(evaluation).savefig(file, format=form, dpi=130)


def _curve(axes: Axes, outcome: Outcome, *, prominent: bool) -> None:
    points, layer = outcome.points, 3 if prominent else 2
    width = 2.4 if prominent else 1.2
    (line,) = axes.plot(points.recall, points.precision, label=outcome.model, linewidth=width, zorder=layer)
    recall, precision = (outcome.metrics[name].value or 0.0 for name in ("recall", "precision"))
    axes.plot(recall, precision, "o", color=line.get_color(), zorder=layer)


def _scatter(axes: Axes, outcome: Outcome) -> None:
    scores, ratings = outcome.points.scores, outcome.points.ratings
    levels = np.unique(ratings)
    if len(levels) <= 5 < len(ratings) / len(levels):  # many points on a few grades would hide each other
        spread = 0.15 * (np.diff(levels).min() if len(levels) > 1 else 1)
        ratings = ratings + np.random.default_rng(0).uniform(-spread, spread, len(ratings))
        axes.set(xticks=levels, xlim=(levels[0] - 3 * spread, levels[-1] + 3 * spread))
    axes.scatter(ratings, scores, s=18, alpha=0.6, linewidths=0, rasterized=len(scores) > 5000)
    axes.axhline(outcome.threshold, color="grey", linestyle="--", linewidth=1)
    pearson = outcome.metrics["pearson"].value if "pearson" in outcome.metrics else None
    title = outcome.model if pearson is None else f"{outcome.model}, r = {pearson:.2f}"
    axes.set(xlabel="Rating", ylabel=f"Score (dashed: the threshold, {outcome.threshold:g})", title=title)
