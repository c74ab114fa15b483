"""Results as an HTML table, which Jupyter shows."""

from html import escape

from wosr_kg.output.tables import pair_cells
from wosr_kg.records import Hit, Match, Results

_HITS_SHOWN, _PAIRS_SHOWN = 50, 12
_CELL = '<td style="text-align: left; vertical-align: top" dir="auto">'


def as_html(results: Results) -> str:
    titles = "".join(
        f'<th style="text-align: left">{title}</th>' for title in ("rank", "score", "resource", "why")
    )
    rows = "".join(_row(hit, results) for hit in results[:_HITS_SHOWN])
    table = f"<table><thead><tr>{titles}</tr></thead><tbody>{rows}</tbody></table>" if results else ""
    notes = [f"Notice: {notice}" for notice in results.notices]
    if not results:
        notes.insert(0, "No resource matches.")
    elif len(results) > _HITS_SHOWN:
        notes.insert(0, f"These are the first {_HITS_SHOWN} of {len(results):,} hits.")
    return table + "".join(f"<p>{escape(note)}</p>" for note in notes)


def _row(hit: Hit, results: Results) -> str:
    pairs = [_pair(match, results) for match in hit.matches[:_PAIRS_SHOWN]]
    if len(hit.matches) > _PAIRS_SHOWN:
        pairs.append(f"and {len(hit.matches) - _PAIRS_SHOWN:,} more")
    cells = [str(hit.rank)], [f"{hit.score:.4f}"], [text for text in (hit.label, hit.resource) if text], pairs
    return "<tr>" + "".join(f"{_CELL}{'<br>'.join(map(escape, lines))}</td>" for lines in cells) + "</tr>"


def _pair(match: Match, results: Results) -> str:
    similarity, *words = pair_cells(match, results)
    return " ".join([*([] if similarity is None else [f"{similarity:.2f}"]), *(str(w) for w in words if w)])
