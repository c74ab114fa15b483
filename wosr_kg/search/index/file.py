"""The `.wosr` file: a JSON header and raw arrays that need no parsing. See docs/formats.md."""

import json
import mmap
import os
import struct
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path
from types import NoneType
from typing import Any, BinaryIO, get_args

import numpy as np
from numpy.typing import NDArray
from zlib_ng.zlib_ng import crc32  # eight times as quick as zlib's

from wosr_kg.disk import replacing
from wosr_kg.errors import SourceError, UsageError
from wosr_kg.search.index.snapshot import Snapshot

SUFFIX = ".wosr"
FORMAT_VERSION = 1
_MAGIC = b"WOSRIDX\n"
_PREAMBLE = struct.Struct("<8sIIQQ")  # magic, version, CRC-32 of all that follows, header length, file length
_CHECKED_FROM = 16
_ALIGNMENT = 64
_ZEROS = bytes(1 << 16)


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
        arrays[name] = {"type": array.dtype.str, "length": array.size, "shape": array.shape, "offset": offset}
        body += [array.ravel().view(np.uint8).data, bytes(-array.nbytes % _ALIGNMENT)]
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
            return unpack(_checked_copy(file, str(path)))
    except OSError as error:
        raise SourceError(f"{path}: {error.strerror}") from error


def unpack(content: mmap.mmap | bytearray) -> Snapshot:
    """A snapshot whose arrays are views of `content`, which must be a whole and sound file."""
    start = _PREAMBLE.size + _PREAMBLE.unpack_from(content)[3]
    header = json.loads(content[_PREAMBLE.size : start])
    leaves = {"about": header["about"]}
    for name, entry in header["arrays"].items():
        array = np.frombuffer(content, entry["type"], entry["length"], start + entry["offset"])
        leaves[name] = array.reshape(entry.get("shape", -1))
    snapshot: Snapshot = _assemble(Snapshot, "", leaves)
    return snapshot


def _checked_copy(file: BinaryIO, name: str) -> mmap.mmap:
    """Compiled code trusts the arrays, so it gets a copy that was checked and that no one can overwrite."""
    preamble = file.read(_PREAMBLE.size)
    if not preamble or not _MAGIC.startswith(preamble[: len(_MAGIC)]):
        raise SourceError(f"{name} is not a wosr index")
    _, version, expected, _, length = _PREAMBLE.unpack(preamble.ljust(_PREAMBLE.size, b"\xff"))
    if len(preamble) == _PREAMBLE.size and version != FORMAT_VERSION:
        raise SourceError(
            f"{name} has index format {version}, and this release reads {FORMAT_VERSION}; upgrade wosr-kg"
        )
    size = os.fstat(file.fileno()).st_size
    if size == length:
        content = mmap.mmap(-1, length, access=mmap.ACCESS_COPY)
        with suppress(AttributeError, OSError):  # large pages, where there are any, are filled far sooner
            content.madvise(mmap.MADV_HUGEPAGE)
        content.write(preamble)
        check = crc32(preamble[_CHECKED_FROM:])
        while block := file.read(min(len(_ZEROS), length - content.tell())):
            check = crc32(block, check)
            if block == _ZEROS:  # such as the offsets of empty labels: unwritten pages take no memory
                content.seek(len(block), os.SEEK_CUR)
            else:
                content.write(block)
        if content.tell() == length and check == expected:
            return content
    raise SourceError(
        f"{name} is {'cut short' if size < length else 'damaged'}; make it again with wosr index"
    )


def _parts(kind: type) -> Mapping[str, Any]:
    return getattr(kind, "__annotations__", {})


def _arrays(value: object, name: str = "") -> Iterator[tuple[str, NDArray[Any]]]:
    if isinstance(value, np.ndarray):
        yield name, value
    for part in _parts(type(value)):
        yield from _arrays(getattr(value, part), f"{name}.{part}".lstrip("."))


def _assemble(kind: Any, name: str, leaves: Mapping[str, Any]) -> Any:
    """A part that the file lacks keeps its default, so a new part needs no new version of the format."""
    if name in leaves:
        return leaves[name]
    if NoneType in get_args(kind):
        kind = get_args(kind)[0]
    parts = {}
    for part, inner in _parts(kind).items():
        path = f"{name}.{part}".lstrip(".")
        if any(leaf == path or leaf.startswith(f"{path}.") for leaf in leaves):
            parts[part] = _assemble(inner, path, leaves)
    return kind(**parts)
