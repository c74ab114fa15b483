"""SciPy's solver of the assignment problem."""

import sys
from collections.abc import Callable
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

import scipy

from wosr_kg.scoring.arrays import Floats, Offsets


def _solver() -> Callable[[Floats, bool], tuple[Offsets, Offsets]]:
    """It is a module that stands alone, and importing the rest of scipy.optimize would take half a second."""
    alone = PathFinder.find_spec("scipy.optimize._lsap", [f"{scipy.__path__[0]}/optimize"])
    if alone is None or alone.loader is None or "scipy.optimize" in sys.modules:
        module = import_module("scipy.optimize")
    else:
        alone.loader.exec_module(module := module_from_spec(alone))
        sys.modules.pop(alone.name, None)  # a later import of the package is then as any other
    solver: Callable[[Floats, bool], tuple[Offsets, Offsets]] = module.linear_sum_assignment
    return solver


linear_sum_assignment = _solver()  # of a matrix, and whether to maximise
