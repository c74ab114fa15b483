"""Putting imports off until they are needed, so that a command starts without NumPy."""

import sys
from collections.abc import Callable, Mapping
from importlib import import_module


def lazy_getattr(package: str, modules: Mapping[str, str]) -> Callable[[str], object]:
    """A `__getattr__` for `package` (PEP 562). `modules` gives the submodule that defines each name."""

    def attribute(name: str) -> object:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{modules[name]}"), name)

    return attribute


def is_a(value: object, *classes: str) -> bool:
    """Whether it is of a class such as "pandas.Series". No library is imported to find out."""
    named = (name.split(".") for name in classes)
    return any(isinstance(value, getattr(sys.modules.get(module), name, ())) for module, name in named)
