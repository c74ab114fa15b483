"""The README's chart: each job beside its peer."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.measuring import Row, duration, times


def draw(rows: Sequence[Row], path: Path) -> None:
    rows = [row for row in rows if row.peer_seconds and row.peer.startswith(("hpo3", "semsimian"))][::-1]
    figure = Figure(figsize=(9.5, 0.52 * len(rows) + 1.1), layout="constrained")
    axes = figure.subplots()
    for shift, colour, name, seconds in (
        (0.19, "#0b7a75", "wosr-kg", [row.seconds for row in rows]),
        (-0.19, "#b8bec6", "the peer", [row.peer_seconds for row in rows]),
    ):
        bars = axes.barh(
            [place + shift for place in range(len(rows))], seconds, 0.36, color=colour, label=name
        )
        axes.bar_label(bars, list(map(duration, seconds)), padding=3, fontsize=8)
    axes.set_yticks(
        range(len(rows)), [f"{row.job.replace('`', '')}\nbeside {row.peer}" for row in rows], fontsize=8.5
    )
    ratios = axes.secondary_yaxis("right")
    ratios.set_yticks(range(len(rows)), list(map(times, rows)), weight="bold")
    ratios.spines["right"].set_visible(False)
    ratios.tick_params(length=0)
    axes.set(xscale="log", xlabel="seconds (logarithmic; shorter is better)", xlim=(1e-4, 1e4))
    axes.set_title(
        "Time on the Human Phenotype Ontology, and speed relative to the peer", loc="left", fontsize=11
    )
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper right")
    figure.savefig(path, dpi=130)
