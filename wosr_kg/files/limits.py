"""What a file may ask of a reader. Each limit is far above real use; docs/files.md lists them."""

from wosr_kg.errors import LimitError

FREE_EXPANSION = 64 << 20  # bytes that any compressed file may hold, whatever its ratio
EXPANSION_RATIO = 250
LINE_LENGTH = 4 << 20
NESTING_DEPTH = 500
ENTITIES = 2_000
ENTITY_TEXT = 1_000_000
WORKBOOK_MEMORY = 2 << 30


def check_expansion(name: object, packed: int, unpacked: int) -> None:
    if unpacked > FREE_EXPANSION + EXPANSION_RATIO * packed:
        raise LimitError(
            f"{name} expands to more than {EXPANSION_RATIO} times its size, which is past the limit; "
            "if you trust it, unpack it first"
        )


def too_deep(name: object, line: int | None = None) -> LimitError:
    place = f"{name}, line {line}" if line else name
    return LimitError(f"{place}: nested deeper than the limit of {NESTING_DEPTH} levels")
