"""The report of `wosr check`, for people."""

from wosr_kg.output.tables import aligned, printable
from wosr_kg.records import Finding, Report

_ROOTS_SHOWN = 20


def readable_report(report: Report) -> str:
    roots = [f"{label} <{iri}>" for iri, label in report.roots.items()]
    if len(roots) > _ROOTS_SHOWN:
        roots[_ROOTS_SHOWN:] = [f"and {len(roots) - _ROOTS_SHOWN:,} more, which --format json lists"]
    facts = [
        ("concepts", f"{report.concepts:,}"),
        ("depth", str(report.depth)),
        ("roots", f"{len(report.roots):,}"),
        *(("", root) for root in roots),
        ("resources", f"{report.resources:,}"),
        ("annotations", f"{report.annotations:,}"),
        *((f"{part} from", ", ".join(links) or "-") for part, links in report.properties.items()),
        ("weights", f"{report.weights or '-'} (stored: {report.stored_weights})"),
    ]
    findings = [
        *(_finding("Problem", each) for each in report.problems),
        *(_finding("Warning", each) for each in report.warnings),
    ]
    return "\n\n".join(["\n".join(aligned(facts)), *findings, *["No problems."] * report.ok]) + "\n"


def _finding(kind: str, finding: Finding) -> str:
    count = f" ({finding.count:,})" if finding.examples else ""
    lines = [f"{kind}: {finding.message}{count}", *(f"  {example}" for example in finding.examples)]
    return "\n".join(map(printable, [*lines, f"  Cure: {finding.cure}."]))
