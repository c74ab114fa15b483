"""From what people type to IRIs: CURIEs, names of properties, graph names, and resources that are no IRI."""

import re
from collections.abc import Mapping
from urllib.parse import quote

from wosr_kg.errors import UsageError
from wosr_kg.iris import escape_iri, is_iri
from wosr_kg.vocabulary import FILE_GRAPH_PREFIX, OBO, PREFIXES, WEIGHTS_GRAPH

# Text such as my-graph:v1 is an IRI with a scheme of its own, unlike LIFE-X:A.1 and life-x:0003.
_OBO_ID = re.compile(r"[A-Za-z]\w*:\w+|[A-Z][\w.-]*:[\w.-]+|[a-z][\w.-]*:\d+")
_UNRESERVED = re.compile(r"[A-Za-z0-9._~-]+")


class Prefixes:
    """The user's prefixes, over the sources' own, over the built-in ones.

    `named` holds the IRIs of the properties and schemes that the settings name by a label.
    """

    def __init__(
        self,
        given: Mapping[str, str],
        found: Mapping[str, str] | None = None,
        named: Mapping[str, str] | None = None,
    ) -> None:
        self.given = {name.rstrip(":"): namespace.strip("<>") for name, namespace in given.items()}
        self.found, self.named = dict(found or {}), dict(named or {})
        self._exact = PREFIXES | self.found | self.given
        self._folded = {name.lower(): namespace for name, namespace in self._exact.items()}

    def expand(self, text: str) -> str | None:
        """The IRI that `text` spells, or None if it is neither an IRI nor a CURIE."""
        if text.startswith("<") and text.endswith(">"):
            return escape_iri(text[1:-1])
        name, colon, local = text.partition(":")
        if not colon:
            return None
        if local.startswith("//"):
            return escape_iri(text)
        if namespace := self._exact.get(name) or self._folded.get(name.lower()):
            return escape_iri(namespace + local)
        if _OBO_ID.fullmatch(text) and name != "urn":
            return f"{OBO}{name}_{local}"
        return text if is_iri(text) else None

    def iri(self, text: str, role: str) -> str:
        if not is_iri(expanded := self.expand(text) or ""):
            raise UsageError(f"{role} must be an IRI or a CURIE, not {text!r}")
        return expanded

    def shorten(self, iri: str) -> str:
        for name, namespace in reversed(self._exact.items()):
            if iri.startswith(namespace) and _UNRESERVED.fullmatch(local := iri[len(namespace) :]):
                return local.replace("_", ":", 1) if namespace == OBO and "_" in local else f"{name}:{local}"
        return iri

    def graph(self, text: str) -> str:
        """A graph by its IRI, by the name of the file that was loaded into it, or "weights"."""
        if text == "weights":
            return WEIGHTS_GRAPH
        file_name = re.sub(r"(?i).*/|\.(gz|xz|bz2)$", "", text)
        return self.expand(text) or FILE_GRAPH_PREFIX + quote(file_name, safe="", errors="surrogateescape")

    def resource(self, text: str, base: str) -> str:
        """The IRI of a resource as a table writes it. One that is no IRI is minted under `base`."""
        name, colon, _ = text.partition(":")
        if colon and name in self.given:
            return self.iri(text, "a resource")
        if is_iri(text):
            return text
        return base + (text if _UNRESERVED.fullmatch(text) else quote(text, safe=""))

    def surely(self, text: str) -> str | None:
        """As `expand`, but an unknown prefix is taken for OBO's only before a number."""
        name, _, local = text.partition(":")
        expanded = self.expand(text) or ""
        is_guess = expanded == f"{OBO}{name}_{local}" and not local.isdigit()
        return expanded if is_iri(expanded) and not is_guess else None

    def property(self, text: str, role: str) -> str:
        if text in self.named:
            return self.named[text]
        expanded, name = self.iri(text, role), text.partition(":")[0]
        if not self.surely(text):
            raise UsageError(f"the prefix {name!r} of {text!r} is unknown; give it with --prefix {name}=IRI")
        return expanded
