"""The `.wosr` file: a JSON header and raw arrays to map into memory. See docs/formats.md."""

import json
import mmap
import struct
from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from wosr_kg.disk import replacing
from wosr_kg.errors import SourceError, UsageError
from wosr_kg.search.index.snapshot import Snapshot

SUFFIX = ".wosr"
FORMAT_VERSION = 1
_MAGIC = b"WOSRIDX\n"
_PREAMBLE = struct.Struct("<8sIIQQ")  # magic, version, CRC-32 of all that follows, header length, file length
_CHECKED_FROM = 16
_ALIGNMENT = 64


def saved_among(sources: Sequence[object]) -> Path | None:
    """The saved index that `sources` name, if they name one."""
    for source in sources:
        if not isinstance(source, str | PathLike) or "://" in str(source):
            continue
        if Path(source).suffix.lower() == SUFFIX:
            if len(sources) > 1:
                raise UsageError(f"{source} is a saved index, which does not combine with other sources")
            return Path(source)
    return None


def save(snapshot: Snapshot, path: Path) -> None:
    if path.suffix.lower() != SUFFIX:
        raise UsageError(f"the name of an index must end in {SUFFIX}, unlike {path}")
    with replacing(path) as file:
        file.writelines(blocks(snapshot))


def blocks(snapshot: Snapshot) -> list[bytes | memoryview]:
    """The file's bytes, without a copy of the arrays."""
    body: list[bytes | memoryview] = []
    arrays, offset = {}, 0
    for name, array in _arrays(snapshot):
        arrays[name] = {"type": array.dtype.str, "length": len(array), "offset": offset}
        body += [np.ascontiguousarray(array).view(np.uint8).data, bytes(-array.nbytes % _ALIGNMENT)]
        offset += array.nbytes + len(body[-1])
    header = json.dumps({"about": snapshot.about, "arrays": arrays}).encode()
    header += b" " * (-(_PREAMBLE.size + len(header)) % _ALIGNMENT)
    length = _PREAMBLE.size + len(header) + offset
    check = crc32(_PREAMBLE.pack(_MAGIC, FORMAT_VERSION, 0, len(header), length)[_CHECKED_FROM:])
    for block in (header, *body):
        check = crc32(block, check)
    return [_PREAMBLE.pack(_MAGIC, FORMAT_VERSION, check, len(header), length), header, *body]


def load(path: Path) -> Snapshot:
    """Raises `SourceError` for a file that is missing, foreign, cut, damaged or from a later release."""
    try:
        with path.open("rb") as file:
            _verify(file, str(path))
            # Private and writable, since Numba would compile everything again for read-only arrays.
            return unpack(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
    except OSError as error:
        raise SourceError(f"{path}: {error.strerror}") from error


def unpack(content: mmap.mmap | bytearray) -> Snapshot:
    """A snapshot whose arrays are views of `content`, which must be a whole and sound file."""
    start = _PREAMBLE.size + _PREAMBLE.unpack_from(content)[3]
    header = json.loads(content[_PREAMBLE.size : start])
    arrays = {
        name: np.frombuffer(content, entry["type"], entry["length"], start + entry["offset"])
        for name, entry in header["arrays"].items()
    }
    snapshot: Snapshot = _assemble(Snapshot, "", arrays | {"about": header["about"]})
    return snapshot


def _verify(file: BinaryIO, name: str) -> None:
    """Compiled code trusts the arrays, so damage must be found first. Reading keeps no page resident."""
    preamble = file.read(_PREAMBLE.size)
    if not preamble or not _MAGIC.startswith(preamble[: len(_MAGIC)]):
        raise SourceError(f"{name} is not a wosr index")
    _, version, expected, _, length = _PREAMBLE.unpack(preamble.ljust(_PREAMBLE.size, b"\xff"))
    if len(preamble) == _PREAMBLE.size and version != FORMAT_VERSION:
        raise SourceError(
            f"{name} has index format {version}, and this release reads {FORMAT_VERSION}; upgrade wosr-kg"
        )
    check = crc32(preamble[_CHECKED_FROM:])
    while block := file.read(1 << 18):
        check = crc32(block, check)
    if file.tell() != length or check != expected:
        fault = "cut short" if file.tell() < length else "damaged"
        raise SourceError(f"{name} is {fault}; make it again with wosr index")


def _parts(kind: type) -> Mapping[str, Any]:
    return getattr(kind, "__annotations__", {})


def _arrays(value: object, name: str = "") -> Iterator[tuple[str, NDArray[Any]]]:
    if isinstance(value, np.ndarray):
        yield name, value
    for part in _parts(type(value)):
        yield from _arrays(getattr(value, part), f"{name}.{part}".lstrip("."))


def _assemble(kind: type, name: str, leaves: Mapping[str, Any]) -> Any:
    if name in leaves:
        return leaves[name]
    parts = _parts(kind).items()
    return kind(**{part: _assemble(inner, f"{name}.{part}".lstrip("."), leaves) for part, inner in parts})
