"""A corpus index on disk.

The folder holds `corpus.json` and the one data folder that it names. A new index is built in a
second data folder and takes over when `corpus.json` is replaced, so a reader sees the old or the new.
"""

import json
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from wosr_kg import disk
from wosr_kg.errors import OutputError, SourceError
from wosr_kg.iterables import batched
from wosr_kg.terms.snippets.tantivy_index import TantivySource, TantivyWriter
from wosr_kg.terms.statistics.corpus_statistics import Statistics, build_tables
from wosr_kg.terms.statistics.stream import StreamBuilder
from wosr_kg.terms.text import Passage
from wosr_kg.terms.threads import one_thread

FORMAT = "wosr-terms-corpus"
VERSION = 1
_MANIFEST = "corpus.json"
_DATA_FOLDERS = "data-" + "[0-9a-f]" * 8
_BATCH = 2_000


def write_index(passages: Iterable[Passage], folder: Path) -> int:
    """Index and count `passages`. The folder is new, empty or an index; on any error it stays as it was."""
    is_new = not folder.exists()
    data = folder / f"data-{os.urandom(4).hex()}"
    try:
        previous = None if is_new else _replaceable_data(folder)
        data.mkdir(parents=True)
        size = _write_data(passages, data)
        with disk.replacing(folder / _MANIFEST) as file:
            file.write(json.dumps({"format": FORMAT, "version": VERSION, "data": data.name}).encode())
    except BaseException as error:
        shutil.rmtree(data, ignore_errors=True)
        if is_new:
            with suppress(OSError):
                folder.rmdir()
        if isinstance(error, OSError):
            raise OutputError(f"cannot write {folder}: {error.strerror or error}") from error
        raise
    for stale in previous or ():
        shutil.rmtree(stale, ignore_errors=True)
    return size


def read_index(folder: Path) -> tuple[TantivySource, Statistics]:
    """Raises SourceError unless `folder` is a whole index of this version."""
    manifest = _manifest(folder)
    if manifest is None:
        problem = "is not a corpus index" if folder.exists() else "does not exist"
        raise SourceError(f"{folder} {problem}; build one with: wosr terms index FILE… -o DIR")
    if manifest.get("version") != VERSION:
        raise SourceError(
            f"{folder} has index format {manifest.get('version')}, and this wosr reads {VERSION}; "
            "index it again"
        )
    try:
        data = folder / Path(str(manifest["data"])).name
        arrays = {path.stem: np.asarray(np.load(path, mmap_mode="r")) for path in data.glob("*.npy")}
        source = TantivySource(data, str(folder))
        return source, Statistics(arrays, source.passage)
    except (OSError, ValueError, KeyError, EOFError) as error:
        raise SourceError(f"{folder} is damaged ({error}); index it again") from error


def _manifest(folder: Path) -> dict[str, object] | None:
    try:
        manifest = json.loads((folder / _MANIFEST).read_bytes())
    except (OSError, ValueError):
        return None
    return manifest if isinstance(manifest, dict) and manifest.get("format") == FORMAT else None


def _replaceable_data(folder: Path) -> list[Path]:
    """The data folders of the present index, and of builds that were killed."""
    data = list(folder.glob(_DATA_FOLDERS))
    if not folder.is_dir() or (_manifest(folder) is None and set(folder.iterdir()) - set(data)):
        raise OutputError(f"{folder} exists and is not a corpus index; name a new or an empty folder")
    return data


def _write_data(passages: Iterable[Passage], data: Path) -> int:
    builder = StreamBuilder()
    with TantivyWriter(data) as writer:
        for batch in batched(passages, _BATCH):
            writer.add(batch)
            builder.add([passage.text for passage in batch])
    del writer
    stream = builder.finish()
    if not stream.vocabulary:
        raise SourceError("there is no text to index")
    with one_thread():
        for name, array in build_tables(stream):
            np.save(data / f"{name}.npy", array)
    return len(stream.starts) - 1
