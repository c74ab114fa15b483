"""The process that reads the sources. It lives on, so that a later build reuses what has not changed."""

import logging
import os
import tempfile
from collections.abc import Hashable, Mapping, Sequence
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle, send_handle
from typing import Any, NamedTuple

from wosr_kg.api.index import Index
from wosr_kg.api.shared_index import SharedIndex
from wosr_kg.api.watching import IndexBuilder, Watch
from wosr_kg.errors import OutputError, SourceError, StoreError, UsageError, WosrError
from wosr_kg.service.children import Child
from wosr_kg.service.served_index import Layout, ServedIndex
from wosr_kg.service.settling import Files

log = logging.getLogger("wosr")


class Built(NamedTuple):
    served: ServedIndex
    watch: Watch
    state: Hashable | None  # of the sources, from before they were read


class Builder:
    def __init__(self, sources: Sequence[str], options: Mapping[str, Any]) -> None:
        self._sources, self._options = sources, options
        self._child: Child | None = None

    def build(self) -> Built:
        """`SourceError` and `UsageError` mean that the same sources would fail again. Others may pass."""
        if not self._child or not self._child.process.is_alive():
            self._child = Child(_build_on_demand, self._sources, self._options)
        child = self._child
        with tempfile.TemporaryFile(prefix="wosr-") as file:
            try:
                send_handle(child.connection, file.fileno(), child.process.pid)
                built = child.connection.recv()
            except (EOFError, ConnectionError):
                raise WosrError(
                    f"the process that builds the index ended with status {child.end()}"
                ) from None
            if isinstance(built, WosrError):
                raise built
            shared, watch, state = built
            layout = Layout(os.urandom(8), shared, Files(watch.paths))
            return Built(ServedIndex(os.dup(file.fileno()), layout), watch, state)

    def close(self) -> None:
        if self._child:
            self._child.process.kill()


def _build_on_demand(connection: Connection, sources: Sequence[str], options: Mapping[str, Any]) -> None:
    builder = IndexBuilder(sources, options)
    while True:
        connection.send(_attempt(builder, sources, recv_handle(connection)))


def _attempt(builder: IndexBuilder, sources: Sequence[str], descriptor: int) -> object:
    try:
        index, watch, state = builder.build()
        return _written(index, sources, descriptor), watch, state
    except WosrError as error:  # a subclass may not survive pickling
        kinds = (UsageError, StoreError, OutputError)
        return next((kind for kind in kinds if isinstance(error, kind)), SourceError)(str(error))
    except MemoryError:
        return WosrError("there is not enough memory to build the index")
    except Exception as error:  # a fault of ours, which the same sources would only meet again
        log.exception("building the index failed")
        return SourceError(f"the sources cannot be indexed ({type(error).__name__}: {error})")
    finally:
        os.close(descriptor)


def _written(index: Index, sources: Sequence[str], descriptor: int) -> SharedIndex:
    try:
        with os.fdopen(descriptor, "wb", closefd=False) as stream:
            return SharedIndex.write(index, sources, stream)
    except OSError as error:
        raise OutputError(f"cannot keep the index in {tempfile.gettempdir()}: {error.strerror}") from error
