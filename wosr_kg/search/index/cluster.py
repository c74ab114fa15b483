"""Workers on a Dask cluster. Each gets the index over the network, so they need share no files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from wosr_kg import progress
from wosr_kg.errors import WosrError, needs_extra
from wosr_kg.search.index import file
from wosr_kg.search.index.batch import Workers
from wosr_kg.search.index.ranking import Found, Job, Ranker
from wosr_kg.search.index.snapshot import Snapshot

with needs_extra("cluster"):
    import distributed

_dask: Any = distributed  # its functions have no type annotations


class _Delivery(_dask.WorkerPlugin):  # type: ignore[misc]
    """The scheduler keeps a plugin and hands it to every worker, also to one that joins later."""

    def __init__(self, content: bytes) -> None:
        self.content = content

    def setup(self, worker: object) -> None:
        self.ranker = Ranker(file.unpack(bytearray(self.content))).for_batch()
        del self.content


def _rank(delivery: str, jobs: Sequence[Job]) -> list[Found]:
    ranker: Ranker = _dask.get_worker().plugins[delivery].ranker
    return ranker.rank_all(jobs)


@dataclass(frozen=True)
class _Task:
    future: Any
    address: str

    def result(self) -> list[Found]:
        with _reported(self.address):
            found: list[Found] = self.future.result()
        return found


@contextmanager
def cluster(snapshot: Snapshot, address: str, timeout: float) -> Iterator[Workers]:
    """The scheduler runs a lost worker's chunks again elsewhere."""
    name = f"wosr-{uuid4().hex}"
    with _reported(address):
        client = _dask.Client(address, timeout=min(timeout, 10), set_as_default=False)

    def submit(jobs: Sequence[Job]) -> _Task:
        with _reported(address):
            return _Task(client.submit(_rank, name, _Jobs(jobs), pure=False, retries=2), address)

    with client:
        with _reported(address), progress.step("Sending the index to the cluster"):
            client.wait_for_workers(1, timeout=timeout)
            client.register_plugin(_Delivery(b"".join(file.blocks(snapshot))), name=name)
        try:
            yield Workers(submit, sum(client.nthreads().values()))
        finally:
            if client.status == "running":
                client.unregister_worker_plugin(name)


class _Jobs(list[Job]):
    """Dask searches a plain list for tasks, item by item."""


@contextmanager
def _reported(address: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Dask raises its own errors, and any that a worker did
        raise WosrError(f"the Dask cluster at {address} failed: {error or type(error).__name__}") from error
