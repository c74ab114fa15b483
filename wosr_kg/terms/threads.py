"""The matrices here are small, so threads of the linear algebra library would only wait for each other."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

from wosr_kg.errors import needs_extra


@cache
def _controller() -> Any:
    """Finding the loaded libraries is slow, so it is done once."""
    with needs_extra("terms"):
        from threadpoolctl import ThreadpoolController
    return ThreadpoolController()


def one_thread() -> AbstractContextManager[object]:
    limited: AbstractContextManager[object] = _controller().limit(limits=1)
    return limited
