"""Where owl:imports lead: to what is loaded already, or to a local file that a catalog names."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urljoin, urlsplit

from pyoxigraph import NamedNode, Store

from wosr_kg.errors import SourceError
from wosr_kg.files.safe_xml import SafeXml
from wosr_kg.iris import escape_iri
from wosr_kg.vocabulary import OWL, RDF

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

CATALOG_NAME = "catalog-v001.xml"


def unmet_imports(store: Store, files: Iterable[Path]) -> list[str]:
    """The imports in `store` that name neither an ontology in it nor one of `files`."""

    def objects(predicate: str) -> set[str]:
        found = store.quads_for_pattern(None, NamedNode(predicate), None)
        return {quad.object.value for quad in found if isinstance(quad.object, NamedNode)}

    ontologies = store.quads_for_pattern(None, NamedNode(RDF + "type"), NamedNode(OWL + "Ontology"))
    names = {quad.subject.value for quad in ontologies if isinstance(quad.subject, NamedNode)}
    return unmet(objects(OWL + "imports"), names | objects(OWL + "versionIRI"), files)


def unmet(imports: Iterable[str], ontologies: Iterable[str], files: Iterable[Path]) -> list[str]:
    """The `imports` that name neither one of `ontologies`, by IRI or version IRI, nor one of `files`."""
    present = set(map(_key, [*ontologies, *(file.as_uri() for file in files)]))
    return sorted(iri for iri in imports if _key(iri) not in present)


def _key(iri: str) -> str:
    # An OBO ontology has one IRI, but is imported by the URL of either of its files.
    return iri.rstrip("#/").removesuffix(".obo").removesuffix(".owl")


class Catalog:
    """The OASIS XML catalog that Protégé and ROBOT keep beside an ontology. It need not exist."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / CATALOG_NAME

    def file_for(self, iri: str) -> Path | None:
        from urllib.request import url2pathname

        for name, is_prefix, target in self._entries:
            if iri.startswith(name) if is_prefix else iri.rstrip("#/") == name.rstrip("#/"):
                url = urlsplit(target + iri[len(name) :] if is_prefix else target)
                file = Path(url2pathname(url.path))
                if url.scheme == "file" and url.netloc in ("", "localhost") and file.is_file():
                    return file
        return None

    @cached_property
    def _entries(self) -> list[tuple[str, bool, str]]:
        if not self._path.is_file():
            return []
        from xml.etree.ElementTree import ParseError, fromstring

        try:
            root = fromstring(b"".join(SafeXml(self._path).blocks()))
            return sorted(_entries(root, self._path.as_uri()), key=lambda entry: (entry[1], -len(entry[0])))
        except (ParseError, ValueError) as error:
            raise SourceError(f"cannot read the catalog {self._path}: {error}") from error


def _entries(element: "Element", base: str) -> Iterator[tuple[str, bool, str]]:
    base = urljoin(base, element.get("{http://www.w3.org/XML/1998/namespace}base", ""))
    for name, target, is_prefix in (("name", "uri", False), ("uriStartString", "rewritePrefix", True)):
        if name in element.attrib and target in element.attrib:
            yield escape_iri(element.attrib[name]), is_prefix, urljoin(base, element.attrib[target])
    for child in element:
        yield from _entries(child, base)
