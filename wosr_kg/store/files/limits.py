"""What a file may ask of a reader. Each limit is far above real use; docs/files.md lists them."""

from wosr_kg.errors import LimitError

FREE_EXPANSION = 64 << 20  # bytes that any compressed file may hold, whatever its ratio
EXPANSION_RATIO = 250
LINE_LENGTH = 4 << 20
NESTING_DEPTH = 128
ENTITY_LENGTH = 10_000
SHEET_CELLS = 30_000_000


def check_expansion(name: object, packed: int, unpacked: int) -> None:
    if unpacked > FREE_EXPANSION + EXPANSION_RATIO * packed:
        raise LimitError(
            f"{name} expands to more than {EXPANSION_RATIO} times its size, which is past the limit; "
            "if you trust it, unpack it first"
        )


def check_depth(name: object, line: int, depth: int) -> None:
    if depth > NESTING_DEPTH:
        raise LimitError(f"{name}, line {line}: nested deeper than the limit of {NESTING_DEPTH} levels")
