"""How a request names a resource: by IRI or as its table wrote it; else by label or local name."""

from collections.abc import Sequence

from wosr_kg.errors import AmbiguousResourceError, UnknownResourceError
from wosr_kg.iris import local_name
from wosr_kg.iterables import grouped
from wosr_kg.names.words import fold
from wosr_kg.store.prefixes import Prefixes


def spelt_resources(name: str, prefixes: Prefixes, base: str) -> tuple[str, str]:
    """The IRIs that `name` may spell, the likelier first."""
    text = _cleaned(name)
    return prefixes.resource(text, base), prefixes.expand(text) or ""


class ResourcesByName:
    def __init__(self, iris: Sequence[str], written: Sequence[str], labels: Sequence[str]) -> None:
        self._iris = iris
        texts = zip(written, labels, map(local_name, iris), strict=True)
        self._places = grouped(
            (key, place) for place, own in enumerate(texts) for key in set(map(fold, filter(None, own)))
        )

    def place_of(self, name: str) -> int:
        """Of the one resource with this name. Raises `UnknownResourceError`."""
        found = self._places.get(fold(_cleaned(name)), [])
        if len(found) > 1:
            iris = ", ".join(self._iris[place] for place in found[:10])
            raise AmbiguousResourceError(f"{name!r} names {len(found)} resources; choose one by IRI: {iris}")
        if not found:
            raise UnknownResourceError(f"no annotated resource is named {name!r}")
        return found[0]


def _cleaned(name: str) -> str:
    return name.strip().encode(errors="replace").decode()
