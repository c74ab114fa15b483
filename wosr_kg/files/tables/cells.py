"""What the text of a cell means: a title, several names, a number, or a frequency."""

import math
import re
from contextlib import suppress
from functools import lru_cache

_DECIMAL = r"[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d+)?"
_NUMBER = re.compile(rf"({_DECIMAL})\s*(?:(%)|/\s*({_DECIMAL}))?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_UNKNOWN = ("", "-", "na", "n/a", "#n/a", "nan", "null", "none", "unknown")
# HPO's terms for a range of frequencies, from Obligate to Excluded, each with about the middle of its range.
_FREQUENCY_TERMS = {f"hp:004028{n}": share for n, share in enumerate((1.0, 0.9, 0.55, 0.17, 0.025, 0.0))}


def title_key(title: str) -> str:
    """The same text for every spelling of a column's title."""
    return " ".join(title.replace("_", " ").casefold().split())


def split_cell(cell: str) -> list[str]:
    """The names in a cell that may hold several."""
    return [name for part in cell.split("|") if (name := part.strip())]


def is_missing(cell: str) -> bool:
    """Whether a cell is one of the ways in which programs write "no value"."""
    return cell.lower() in _UNKNOWN


def is_negated(qualifier: str) -> bool:
    """Whether a qualifier, such as NOT or NOT|enables, says that the resource lacks the concept."""
    return "NOT" in split_cell(qualifier.upper())


def parse_number(text: str) -> float:
    """Read `0.5`, `0,5`, `50%` or `3/7`. Raises ValueError for anything that is not clearly one number."""
    found = _NUMBER.fullmatch(text.strip().replace("−", "-"))
    if found is None:
        raise ValueError(f"{text!r} is not a number, a percentage or a fraction")
    top, bottom = found[1], "100" if found[2] else found[3] or "1"
    if (_THOUSANDS.fullmatch(top) and not found[2]) or _THOUSANDS.fullmatch(bottom):
        raise ValueError(f"the comma in {text!r} may mark thousands or decimals; drop it, or write a point")
    divisor = float(bottom.replace(",", "."))
    if not divisor or not math.isfinite(number := float(top.replace(",", ".")) / divisor):
        raise ValueError(f"{text!r} is not a finite number")
    return number


@lru_cache(maxsize=1 << 12)
def parse_frequency(text: str) -> float:
    """A share from 0 to 1, or NaN if it is not known. Raises ValueError."""
    if is_missing(text):
        return math.nan
    with suppress(ValueError):
        if 0 <= (share := parse_number(str(_FREQUENCY_TERMS.get(text.lower(), text)))) <= 1:
            return share
    raise ValueError(f"the frequency {text!r} is not a share from 0 to 1, such as 0.25, 25% or 1/4")
