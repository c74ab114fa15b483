"""A file as blocks of bytes or of text: decompressed, decoded, and within the limits."""

import codecs
import io
import re
import zipfile
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, BinaryIO, TextIO, cast

from xopen import xopen

from wosr_kg import progress
from wosr_kg.errors import LimitError, SourceError, WosrError
from wosr_kg.files import limits

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

BLOCK_SIZE = 1 << 17
ZIP_MAGIC = b"PK\x03\x04"

_COMPRESSION_SUFFIXES = (".gz", ".xz", ".bz2")
_WORKBOOK_PARTS = {"mimetype", "[Content_Types].xml", "_rels/.rels"}
_PACKAGING = re.compile(
    r"(?i)(^|/)(\.|__MACOSX|(readme|licen[cs]e|copying|change(s|log)|catalog-v001)\b)|\.(md|pdf|html?)$"
)
_SAMPLED_BLOCKS = 64

# What editors and spreadsheets save. Rarer encodings, as candidates, only cause wrong guesses.
_ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "mac-roman"),
    *(f"cp{page}" for page in (932, 949, 1250, 1251, 1252, 1253, 1254, 1255, 1256)),
    *("gb18030", "big5"),
]


def plain_name(path: Path) -> Path:
    """The file's name without its compression suffix."""
    return Path(path.stem if path.suffix.lower() in _COMPRESSION_SUFFIXES else path.name)


def content_suffix(path: Path) -> str:
    """The ending that tells what a file holds, in lower case: ".csv" for a.csv.gz, or a zip of a.csv."""
    if path.suffix.lower() == ".zip" and zipfile.is_zipfile(path):
        with _explained(path), zipfile.ZipFile(path) as archive:
            path = Path(_only_member(path, archive) or "a.xlsx")
    return plain_name(Path(path.name.lower().removesuffix(".zst"))).suffix


def malformed(name: object, line: int | None, reason: str) -> SourceError:
    """The error for a fault in a file, at a line if there is one."""
    return SourceError(f"{name}, line {line}: {reason}" if line else f"{name}: {reason}")


def open_text(path: Path) -> TextIO:
    """Open text in any common encoding and compression. Every line ends in "\\n".

    Raises SourceError if the file is missing or damaged, and LimitError if it is past a limit.
    """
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
    with _explained(path), path.open("rb") as file:
        size = path.stat().st_size
        with progress.step(f"Reading {path.name}", size or None) as advance:
            packed = unpacked = 0

            def counted(content: IO[bytes]) -> Iterator[bytes]:
                nonlocal packed
                while block := content.read(BLOCK_SIZE):
                    position = file.tell() if size else packed + len(block)
                    advance(max(position - packed, 0))
                    packed = position
                    yield block

            with xopen(as_stream(counted(_unzipped(path, file))), "rb", threads=0) as content:
                while block := content.read(BLOCK_SIZE):
                    unpacked += len(block)
                    limits.check_expansion(path, packed, unpacked)
                    yield block


def _unzipped(path: Path, file: io.BufferedReader) -> IO[bytes]:
    """The one file in a zip archive. A workbook, or anything else, is left as it is."""
    if file.peek(4).startswith(ZIP_MAGIC) and file.seekable():
        if zipfile.is_zipfile(path):
            archive = zipfile.ZipFile(file)
            if member := _only_member(path, archive):
                return archive.open(member)
        file.seek(0)
    return file


def _only_member(path: Path, archive: zipfile.ZipFile) -> str | None:
    names = [member.filename for member in archive.infolist() if not member.is_dir()]
    if _WORKBOOK_PARTS.intersection(names):
        return None
    members = [name for name in names if not _PACKAGING.search(name)] or names
    if len(members) != 1:
        listed = ", ".join(members[:5])
        raise SourceError(f"{path} holds {len(members)} files ({listed}); unpack it, and name those to read")
    return members[0]


def first_block(path: Path) -> bytes:
    with closing(byte_blocks(path)) as blocks:
        return next(blocks, b"")


def marked_encoding(head: bytes) -> str:
    """The encoding of a format that prescribes Unicode: UTF-8, unless a byte order mark says UTF-16."""
    return "utf-16" if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"


def unicode_text(path: Path) -> str:
    """The whole text of a format that prescribes Unicode."""
    return "".join(text for _, text in text_blocks(path, marked_encoding(first_block(path))))


def utf8_blocks(path: Path) -> Iterator[bytes]:
    """A format that prescribes Unicode, as UTF-8 with no byte order mark. Its parser checks the bytes."""
    if marked_encoding(first_block(path)) == "utf-16":
        return (text.encode() for _, text in text_blocks(path, "utf-16"))
    blocks = byte_blocks(path)
    return chain([next(blocks, b"").removeprefix(codecs.BOM_UTF8)], blocks)


def text_blocks(path: Path, encoding: str | None = None, errors: str = "strict") -> Iterator[tuple[int, str]]:
    """The file's text with "\\n" as the line end, in blocks, each with the number of its first line."""
    blocks = byte_blocks(path)
    start = list(islice(blocks, 0 if encoding else _SAMPLED_BLOCKS))
    encoding = encoding or _encoding_of(start)
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(errors), translate=True)
    line = 1
    try:
        for block in chain(start, blocks, [b""]):
            yield line, (text := decoder.decode(block, final=not block))
            line += text.count("\n")
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object.count(b"\n", 0, error.start)
        name = encoding.removesuffix("-sig").upper()
        raise malformed(path, line, f"this is not {name} text; save the whole file as UTF-8") from error


def _is_ascii(content: bytes) -> bool:
    return content.isascii() and 0 not in content  # UTF-16 has zeros


def _encoding_of(blocks: list[bytes]) -> str:
    # chardet gets the lines that are not ASCII: after 100 rows of identifiers, it misreads a Russian label.
    lines = b"".join(block for block in blocks if not _is_ascii(block)).splitlines(keepends=True)
    sample = b"".join(line for line in lines if not _is_ascii(line))
    if not sample:
        return "utf-8"
    import chardet

    guess = chardet.detect(sample, max_bytes=4096, include_encodings=_ENCODINGS, compat_names=False)
    return guess["encoding"] or "utf-8"


def line_blocks(path: Path, encoding: str | None = None, errors: str = "strict") -> Iterator[tuple[int, str]]:
    """Like `text_blocks`, but each block is whole lines, and ends in "\\n"."""
    line, rest = 1, ""
    for line, text in text_blocks(path, encoding, errors):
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


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (WosrError, MemoryError):
        raise
    except EOFError as error:
        raise SourceError(f"{path} is cut short: its compressed data ends early") from error
    except Exception as error:  # each decompressor has an error class of its own
        reason = getattr(error, "strerror", None) or f"its compressed data is damaged or encrypted ({error})"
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
