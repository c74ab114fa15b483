"""Results as tables and JSON."""

from collections.abc import Sequence
from dataclasses import asdict

from wosr_kg.output.formats import SEPARATORS, as_json
from wosr_kg.output.tables import Cell, aligned, delimited, printable
from wosr_kg.records import Notice
from wosr_kg.terms.model import Model
from wosr_kg.terms.precision import Measurement
from wosr_kg.terms.relations import Evidence, RelatedTerm

_PATTERNS_SHOWN = 10


def related_as(form: str, results: Sequence[RelatedTerm], notices: Sequence[Notice], *, explain: bool) -> str:
    """`form` is table, json, tsv or csv."""
    if form == "json":
        return as_json({"results": list(map(asdict, results)), "notices": list(map(asdict, notices))})
    header: list[Cell] = ["term", "rank", "related", "score"]
    rows: list[tuple[list[Cell], Evidence]] = [
        ([it.term, it.rank, it.related, it.score], it.evidence) for it in results
    ]
    if form in SEPARATORS:
        full = ([*row, " | ".join(it.patterns), it.snippet, it.source] for row, it in rows)
        return delimited([[*header, "patterns", "snippet", "source"], *full], SEPARATORS[form])
    if not results:
        return "No related terms were found.\n"
    if not explain:
        return (
            "\n".join(aligned([[*header, "pattern"], *([*row, it.patterns[0]] for row, it in rows)])) + "\n"
        )
    top, *lines = aligned([header, *(row for row, _ in rows)])
    details = ((" | ".join(it.patterns), f"“{it.snippet}”", it.source) for _, it in rows)
    blocks = ("\n    ".join(map(printable, [line, *more])) for line, more in zip(lines, details, strict=True))
    return "\n".join([top, *blocks]) + "\n"


def best_patterns(model: Model) -> str:
    """Each relation's patterns of highest weight."""
    rows: list[list[Cell]] = [["relation", "pattern (Y is that of X)", "F", "χ²"]]
    for relation, patterns in model.patterns.items():
        best = sorted(patterns, key=lambda pattern: -pattern.weight)[:_PATTERNS_SHOWN]
        rows += [[relation, pattern.text, pattern.weight, pattern.chi_square] for pattern in best]
    return "\n".join(aligned(rows))


def measurements_as(form: str, measurements: Sequence[Measurement]) -> str:
    """`form` is table, json, tsv or csv. The table gives only the peak of each F curve."""
    if form == "json":
        return as_json({"results": list(map(asdict, measurements))})
    first = measurements[0]
    curve = [f"F@{length:g}" for length in first.f_curve] if form in SEPARATORS else ["best F", "at length"]
    rows: list[list[Cell]] = [
        ["relation", "ranking", "terms", *(f"P@{cut}" for cut in first.precision), *curve]
    ]
    for it in measurements:
        length, best = max(it.f_curve.items(), key=lambda point: point[1])
        values: list[Cell] = [*it.f_curve.values()] if form in SEPARATORS else [best, f"{length:g}"]
        rows.append([it.relation, it.ranking, it.terms, *it.precision.values(), *values])
    return delimited(rows, SEPARATORS[form]) if form in SEPARATORS else "\n".join(aligned(rows)) + "\n"
