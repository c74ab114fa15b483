"""A file as blocks of bytes or of text: decompressed, decoded, and within the limits."""

import codecs
import io
import zlib
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from importlib import import_module
from itertools import chain, filterfalse, islice
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, TextIO, cast

from wosr_kg import progress
from wosr_kg.errors import LimitError, SourceError
from wosr_kg.files import limits

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

BLOCK_SIZE = 1 << 17

_COMPRESSION_SUFFIXES = (".gz", ".xz", ".bz2")
_COMPRESSION_MODULES = {b"\x1f\x8b": "gzip", b"\xfd7zXZ\0": "lzma"} | {
    b"BZh%d1AY&SY" % level: "bz2" for level in range(1, 10)
}

_SAMPLED_BLOCKS = 64
_SAMPLED_LINES = 2000

# What editors and spreadsheets save. Rarer encodings, as candidates, only cause wrong guesses.
_ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "mac-roman"),
    *(f"cp{page}" for page in (932, 949, 1250, 1251, 1252, 1253, 1254, 1255, 1256)),
    *("gb18030", "big5"),
]


def plain_name(path: Path) -> Path:
    """The file's name without its compression suffix."""
    return Path(path.stem if path.suffix.lower() in _COMPRESSION_SUFFIXES else path.name)


def malformed(name: object, line: int | None, reason: str) -> SourceError:
    return SourceError(f"{name}, line {line}: {reason}" if line else f"{name}: {reason}")


def open_binary(path: Path) -> BinaryIO:
    """Open a file that may be compressed with gzip, xz or bzip2.

    Reading it raises SourceError if it is missing or damaged, and LimitError if it expands too far.
    """
    return as_stream(byte_blocks(path))


def open_text(path: Path) -> TextIO:
    """Like `open_binary`, for text in any common encoding. Every line ends in "\\n"."""
    blocks = (text.encode() for _, text in line_blocks(path))
    return io.TextIOWrapper(as_stream(blocks), encoding="utf-8", newline="\n")


def as_stream(blocks: Iterable[bytes]) -> BinaryIO:
    return io.BufferedReader(_BlockReader(blocks), BLOCK_SIZE)


class LineFeed:
    """A stream that gives out one line at a time, to place the errors of a parser that counts none."""

    def __init__(self, lines: Iterable[tuple[int, bytes]]) -> None:
        self.line = 0
        self.stream = cast(BinaryIO, _BlockReader(self._followed(lines)))

    def _followed(self, lines: Iterable[tuple[int, bytes]]) -> Iterator[bytes]:
        for self.line, text in lines:
            yield text


def byte_blocks(path: Path) -> Generator[bytes, None, None]:
    """The file's decompressed content. Its first bytes tell the compression, as names often lie."""
    with _knowledge(path), path.open("rb") as file:
        size = path.stat().st_size
        with progress.step(f"Reading {path.name}", size or None) as advance:
            packed = unpacked = 0

            def counted() -> Iterator[bytes]:
                nonlocal packed
                while block := file.read(BLOCK_SIZE):
                    packed += len(block)
                    advance(len(block))
                    yield block

            start = file.peek(10)
            module = next(
                (name for magic, name in _COMPRESSION_MODULES.items() if start.startswith(magic)), None
            )
            if module is None:
                yield from counted()
                return
            with import_module(module).open(as_stream(counted())) as content:
                while block := content.read(BLOCK_SIZE):
                    unpacked += len(block)
                    limits.check_expansion(path, packed, unpacked)
                    yield block


def first_block(path: Path) -> bytes:
    with closing(byte_blocks(path)) as blocks:
        return next(blocks, b"")


def marked_encoding(head: bytes) -> str:
    """The encoding of a format that prescribes Unicode: UTF-8, unless a byte order mark says UTF-16."""
    return "utf-16" if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"


def text_blocks(path: Path, encoding: str | None = None) -> Iterator[tuple[int, str]]:
    """The file's text with "\\n" as the line end, in blocks, each with the number of its first line."""
    decoder = codecs.getincrementaldecoder(encoding)() if encoding else None
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    blocks: Iterator[bytes] = byte_blocks(path)
    line = 1
    try:
        while block := next(blocks, b""):
            # ASCII reads the same in every candidate, so there is nothing to decide until it ends.
            if decoder is None and not (_is_ascii_text(block) if line == 1 else block.isascii()):
                ahead = list(islice(blocks, _SAMPLED_BLOCKS))
                encoding, blocks = _encoding_of(b"".join([block, *ahead])), chain(ahead, blocks)
                decoder = codecs.getincrementaldecoder(encoding)()
            text = line_ends.decode(decoder.decode(block) if decoder else block.decode("ascii"))
            yield line, text
            line += text.count("\n")
        yield line, line_ends.decode(decoder.decode(b"", True) if decoder else "", True)
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object.count(b"\n", 0, error.start)
        name = str(encoding).removesuffix("-sig").upper()
        raise malformed(path, line, f"this is not {name} text; save the whole file as UTF-8") from error


def line_blocks(path: Path, encoding: str | None = None) -> Iterator[tuple[int, str]]:
    """Like `text_blocks`, but each block is whole lines, and ends in "\\n"."""
    line, rest = 1, ""
    for line, text in text_blocks(path, encoding):
        if (zero := text.find("\0")) >= 0:
            raise malformed(
                path, line + text.count("\n", 0, zero), "a zero byte: the file is damaged, or not text"
            )
        # Files that were joined have byte order marks in the middle.
        whole, end, unfinished = text.replace("\ufeff", "").rpartition("\n")
        if len(rest) + (whole.find("\n") + 1 or len(whole or unfinished)) > limits.LINE_LENGTH:
            raise LimitError(
                f"{path}, line {line}: longer than the limit of {limits.LINE_LENGTH:,} characters"
            )
        if end:
            yield line, rest + whole + end
            rest = ""
        rest += unfinished
    if rest:
        yield line, rest + "\n"


def _is_ascii_text(content: bytes) -> bool:
    return content.isascii() and b"\0" not in content  # UTF-16 has zeros


def _encoding_of(content: bytes) -> str:
    # A table is mostly identifiers, which would drown the few words that tell its encoding.
    lines = list(islice(filterfalse(_is_ascii_text, content.splitlines(keepends=True)), _SAMPLED_LINES))
    sample = b"".join(lines)
    # Other encodings seldom pass for UTF-8. So its stray lines are refused, rather than the rest garbled.
    if b"\0" not in sample and 2 * sum(map(_is_utf8, lines)) >= len(lines):
        return "utf-8-sig"
    import chardet

    return chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False)["encoding"] or "utf-8"


def _is_utf8(line: bytes) -> bool:
    return line.decode(errors="ignore").encode() == line


@contextmanager
def _knowledge(path: Path) -> Iterator[None]:
    from lzma import LZMAError

    try:
        yield
    except EOFError as error:
        raise SourceError(f"{path} is cut short: its compressed data ends early") from error
    except (OSError, zlib.error, LZMAError) as error:
        reason = getattr(error, "strerror", None) or f"its compressed data is damaged ({error})"
        raise SourceError(f"cannot read {path}: {reason}") from error


class _BlockReader(io.RawIOBase):
    def __init__(self, blocks: Iterable[bytes]) -> None:
        self._blocks = filter(None, blocks)
        self._rest = memoryview(b"")
        self._fill()  # so that a missing file is refused on opening

    def _fill(self) -> None:
        self._rest = self._rest or memoryview(next(self._blocks, b""))

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        self._fill()
        target = memoryview(buffer)
        size = min(len(target), len(self._rest))
        target[:size], self._rest = self._rest[:size], self._rest[size:]
        return size

    def close(self) -> None:
        self._blocks = filter(None, ())  # dropping a generator closes its file
        super().close()
