"""Many requests against one index, on every core or on a cluster. Answers keep the requests' order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from itertools import islice
from typing import NamedTuple, Protocol, TypeVar

from wosr_kg.scoring.kernels.compiled import cores
from wosr_kg.search.index.ranking import Found, Job, Ranker

T = TypeVar("T")
_CHUNK = 32


class Pending(Protocol):
    def result(self) -> list[Found]: ...


class Workers(NamedTuple):
    submit: Callable[[Sequence[Job]], Pending]
    size: int


@contextmanager
def threads(ranker: Ranker) -> Iterator[Workers]:
    """The compiled loops and SciPy let go of the interpreter, so threads use every core."""
    pool, rank_all = ThreadPoolExecutor(cores()), ranker.for_batch().rank_all
    try:
        yield Workers(lambda jobs: pool.submit(rank_all, jobs), cores())
    finally:
        pool.shutdown(cancel_futures=True)


def in_order(
    tasks: Iterable[tuple[T, Job | None]], workers: AbstractContextManager[Workers]
) -> Iterator[tuple[T, Job | None, Found | None]]:
    """Rank each job. Only a few chunks are under way at once, so memory does not grow with the batch."""
    remaining = iter(tasks)
    under_way: deque[tuple[list[tuple[T, Job | None]], Pending]] = deque()
    with workers as (submit, size):
        while True:
            while len(under_way) < 3 * size and (chunk := list(islice(remaining, _CHUNK))):
                under_way.append((chunk, submit([job for _, job in chunk if job])))
            if not under_way:
                return
            chunk, pending = under_way.popleft()
            found = iter(pending.result())
            yield from ((task, job, next(found) if job else None) for task, job in chunk)
