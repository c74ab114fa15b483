"""Files that ship with the package, and files that it watches or writes."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from wosr_kg.errors import OutputError, UsageError


def shipped(folder: str) -> Path:
    """`queries` or `ontology`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    return package / folder if (package / folder).is_dir() else package.parent / folder


def file_stamp(path: Path) -> tuple[int, ...]:
    """Changes when the file does, even if its size and time of modification are kept. Raises OSError."""
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def refuse_overwriting(output: Path, inputs: Iterable[object]) -> None:
    """Refuse an output path that is one of the inputs, by any name."""
    for source in inputs:
        is_file = isinstance(source, str | Path) and os.path.exists(source)  # noqa: PTH110 (URLs may be too long)
        if is_file and output.exists() and output.samefile(str(source)):
            raise UsageError(f"{output} is also a source; write to another file")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file that takes the place of `path` only once it is whole."""
    try:
        if path.exists() and not path.is_file():  # a device or a pipe must be written to, not replaced
            with path.open("wb") as stream:
                yield stream
            return
        target = path.resolve()
        draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}.part")
        try:
            with draft.open("xb") as file:
                if target.exists():
                    draft.chmod(target.stat().st_mode)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror}") from error
