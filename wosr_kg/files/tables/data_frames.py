"""pandas and Polars frames, and mappings, as tables. Neither library is imported unless the caller has it."""

from collections.abc import Iterable, Iterator
from numbers import Real
from typing import Any

from wosr_kg.errors import SourceError
from wosr_kg.files.tables.header import Chunk, Columns, Header
from wosr_kg.lazy import is_a

_CHUNK_ROWS = 1 << 16


def is_series(source: object) -> bool:
    return is_a(source, "pandas.Series", "polars.Series")


def series_items(series: Any) -> Iterator[tuple[object, object]]:
    """Values with their names: a pandas index, or else 1, 2 and so on."""
    return iter(series.items()) if hasattr(series, "index") else enumerate(series.to_list(), 1)


def read_frame(native: Any, columns: Columns) -> Iterator[Chunk]:
    """Rows are numbered from 1. A named pandas index counts as a column."""
    import narwhals

    header = Header("the frame", columns)
    if is_a(native, "pandas.DataFrame"):
        index = [name for name in native.index.names if name is not None and name not in native.columns]
        native = (native.reset_index(index) if index else native).rename(columns=str)
        header.find(None, list(native.columns))  # which refuses a doubled column by name
        native = native.loc[:, ~native.columns.duplicated()]
    frame = narwhals.from_native(native)
    frame = frame.collect() if isinstance(frame, narwhals.LazyFrame) else frame
    if not header.find(None, frame.columns):
        raise header.not_found()
    for start in range(0, len(frame), _CHUNK_ROWS):
        part = frame[start : start + _CHUNK_ROWS]
        cells = {}
        for name, place in header.places.items():
            column = part.get_column(frame.columns[place])
            cells[name] = cell_texts(
                column.to_list(),
                f"the frame's column {column.name!r}",
                several=name not in ("resource", "request", "label"),
            )
        chunk = Chunk(header.source, range(start + 1, start + len(part) + 1), cells, "row")
        is_full = all(cells[columns.required[0]])
        yield chunk if is_full else chunk.where(list(map(any, zip(*cells.values(), strict=True))))


def cell_texts(values: list[Any], place: str, *, several: bool = True) -> list[str]:
    """Python values as a file would have them, lists too if a cell may hold `several`. Raises SourceError."""
    kinds = set(map(type, values))
    if kinds == {str}:
        return list(map(str.strip, values))
    if kinds <= {str, int, float, type(None)}:  # which repeat, and can be looked up
        texts = {value: _cell_text(value, place, several) for value in set(values)}
        return list(map(texts.__getitem__, values))
    return [_cell_text(value, place, several) for value in values]


def _cell_text(value: Any, place: str, several: bool) -> str:
    if isinstance(value, str):
        return str.strip(value)
    if several and type(value) is list and set(map(type, value)) == {str}:
        return "|".join(value)
    if is_null(value):
        return ""
    if isinstance(value, Real) or type(value).__name__ in ("Decimal", "UUID", "bool"):
        # pandas keeps whole numbers as floats if their column has a gap.
        return str(int(value) if isinstance(value, float) and value.is_integer() else value)
    if isinstance(getattr(value, "iri", None), str):  # an owlready2 entity
        return str(value.iri)
    is_keyed = hasattr(value, "items")  # a dict or a pandas Series would lose its keys or its values
    if several and isinstance(value, Iterable) and not is_keyed and not isinstance(value, bytes):
        return "|".join(_cell_text(item, place, several=False) for item in value)
    raise SourceError(f"{place} holds a {type(value).__name__}; expected a text or a number")


def is_null(value: Any) -> bool:
    return (
        value is None
        or type(value).__name__ in ("NAType", "NaTType")
        or (isinstance(value, Real) and value != value)
    )
