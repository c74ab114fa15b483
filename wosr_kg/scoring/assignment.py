"""SciPy's solver of the assignment problem."""

import sys
from contextlib import suppress
from functools import cache
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from wosr_kg.scoring.arrays import Floats, Offsets


def linear_sum_assignment(matrix: Floats, maximize: bool) -> tuple[Offsets, Offsets]:
    pairing: tuple[Offsets, Offsets] = _module().linear_sum_assignment(matrix, maximize)
    return pairing


@cache
def _module() -> ModuleType:
    """Importing scipy.optimize takes half a second, and this function's private module stands alone."""
    if "scipy.optimize" not in sys.modules:
        with suppress(Exception):  # SciPy has changed, so the public name will do
            scipy: Any = find_spec("scipy")
            folder = Path(scipy.origin).with_name("optimize")
            alone: Any = PathFinder.find_spec("scipy.optimize._lsap", [str(folder)])
            alone.loader.exec_module(module := module_from_spec(alone))
            sys.modules.pop(alone.name, None)  # a later import of the package is then as any other
            if hasattr(module, "linear_sum_assignment"):
                return module
    return import_module("scipy.optimize")
