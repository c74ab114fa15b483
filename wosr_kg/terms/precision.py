"""Measure rankings against known pairs: precision at k, and F as the list grows."""

import io
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, islice
from pathlib import Path

import numpy as np

from wosr_kg import disk, progress
from wosr_kg.errors import UsageError, needs_extra
from wosr_kg.terms.example_pairs import f_measure, stems
from wosr_kg.terms.finder import Finder
from wosr_kg.terms.relations import LEARNED, PATTERN_RANKINGS, RANKINGS, RELATIONS, Pairs
from wosr_kg.terms.snippets.snippet_source import CountingSource
from wosr_kg.terms.text import stem

CONSTANT = "constant"
CUTS = (1, 5, 10, 20, 30)
LENGTHS = (0.1, 0.25, 0.5, 0.75, 1.0, 1.25, 1.5, 2.0, 2.5, 3.0)  # of the list, in gold lists, as in the paper
_PLOT_FORMATS = ("png", "svg", "pdf")


@dataclass(frozen=True)
class Measurement:
    """Means over the terms. A term with no candidates counts as zero."""

    relation: str
    ranking: str
    terms: int
    precision: dict[int, float]  # by cut
    standard_error: dict[int, float]
    f_curve: dict[float, float]  # by length


def evaluate(
    finder: Finder, pairs: Pairs, *, ranks: Sequence[str] = (), training: Pairs | None = None
) -> list[Measurement]:
    """Measure rankings against known pairs, beside a constant list that ignores the term.

    Args:
        finder: It holds the corpus and the model.
        pairs: The right answers, from `read_pairs`.
        ranks: The rankings to measure. The default is all that the corpus allows.
        training: The constant list is their commonest answers, or else those of the other terms in `pairs`.

    Returns:
        A measurement for each relation and ranking.

    Raises:
        UsageError: The corpus or the model cannot give one of the rankings.
    """
    can_count = isinstance(finder.corpus.source, CountingSource)
    ranks = list(dict.fromkeys(ranks)) or list(RANKINGS if can_count else (LEARNED, *PATTERN_RANKINGS))
    finder.announce(pairs, ranks)
    measurements = []
    for relation in filter(pairs.get, RELATIONS):
        gold = {term: stems(related) for term, related in pairs[relation].items()}
        known = gold if training is None else {k: stems(v) for k, v in training.get(relation, {}).items()}
        answers = Counter(key for related in known.values() for key in sorted(related))
        rows: dict[str, list[list[float]]] = {rank: [] for rank in (*ranks, CONSTANT)}
        with progress.step(f"Measuring {relation}s", len(gold)) as advance:
            for term, right in gold.items():
                for rank, ranked in finder.rankings(term, relation, ranks).items():
                    rows[rank].append(judge((stem(scored.related) for scored in ranked), right))
                others = answers - Counter(known.get(term, ()))
                rows[CONSTANT].append(judge(sorted(others, key=lambda key: (-others[key], key)), right))
                advance(1)
        measurements += [_summary(relation, rank, values) for rank, values in rows.items()]
    return measurements


def judge(ranked: Iterable[str], gold: set[str]) -> list[float]:
    """The precision at each cut, then F at each length."""
    lengths = [math.ceil(length * len(gold)) for length in LENGTHS]
    correct = [0, *accumulate(key in gold for key in islice(ranked, max(*CUTS, *lengths)))]
    found = len(correct) - 1
    return [
        *(correct[min(cut, found)] / cut for cut in CUTS),
        *(f_measure(correct[min(length, found)], min(length, found), len(gold)) for length in lengths),
    ]


def _summary(relation: str, ranking: str, rows: list[list[float]]) -> Measurement:
    means = np.mean(rows, axis=0).tolist()
    errors = (np.std(rows, axis=0) / math.sqrt(max(len(rows) - 1, 1))).tolist()
    precision, error = (dict(zip(CUTS, values, strict=False)) for values in (means, errors))
    return Measurement(
        relation, ranking, len(rows), precision, error, dict(zip(LENGTHS, means[len(CUTS) :], strict=True))
    )


def check_plot(path: Path) -> None:
    """Fail now, not after the measuring, if the plot could not be drawn."""
    if path.suffix[1:].lower() not in _PLOT_FORMATS:
        raise UsageError(f"the plot's name must end in one of .{', .'.join(_PLOT_FORMATS)}")
    with needs_extra("plot"):
        import matplotlib  # noqa: F401


def plot(measurements: Sequence[Measurement], path: Path) -> None:
    """Draw precision and F for each relation, with a line for each ranking."""
    check_plot(path)
    from matplotlib.figure import Figure

    relations = list(dict.fromkeys(measurement.relation for measurement in measurements))
    figure = Figure(figsize=(2 + 3.6 * len(relations), 6.4), layout="constrained")
    grid = figure.subplots(2, len(relations), squeeze=False)
    for measurement in measurements:
        above, below = grid[:, relations.index(measurement.relation)]
        for axes, curve in ((above, measurement.precision), (below, measurement.f_curve)):
            axes.plot(
                list(curve), list(curve.values()), label=measurement.ranking, **_style(measurement.ranking)
            )
        above.set(title=f"{measurement.relation}s of {measurement.terms} terms", xlabel="k", xticks=CUTS)
        below.set(xlabel="length of the list ÷ length of the gold list")
    for axes in grid.flat:
        axes.set_ylim(bottom=0)
        axes.grid(alpha=0.25)
    grid[0, 0].set_ylabel("precision at k")
    grid[1, 0].set_ylabel("F")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    image = io.BytesIO()
    figure.savefig(image, format=path.suffix[1:].lower(), dpi=100)
    with disk.replacing(path) as file:
        file.write(image.getvalue())


def _style(ranking: str) -> Mapping[str, object]:
    if ranking == CONSTANT:
        return {"color": "grey", "linestyle": ":", "linewidth": 2}
    if ranking == LEARNED:
        return {"color": "black", "linewidth": 2.5}
    colour = (0, 1, 2, 3, 4, 5, 6, 9)[RANKINGS.index(ranking) - 1]
    return {
        "color": f"C{colour}",
        "linestyle": "-" if ranking in PATTERN_RANKINGS else "--",
        "linewidth": 1.3,
    }
