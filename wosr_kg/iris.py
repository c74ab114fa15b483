"""IRIs as text: which are valid, how others are repaired, and their local names."""

import re
from urllib.parse import unquote

from pyoxigraph import NamedNode

BLANK = ("_:", "urn:wosr:blank:")  # how a blank node starts in a row

_FORBIDDEN_IN_IRI = re.compile(r'[\x00-\x20<>"{}|^`\\\x7f\ud800-\udfff]')

_MISPLACED_IN_IRI = re.compile(r"%(?![0-9A-Fa-f]{2})|[\[\]\x80-\x9f\ufffd]")


def is_iri(text: str) -> bool:
    """Whether `text` is absolute and valid, so that a query can name it as it is."""
    if ":" not in text:
        return False
    try:
        NamedNode(text)
    except ValueError:
        return False
    return True


def escape_iri(text: str) -> str:
    """Percent-encode the characters that an IRI may not hold, or not where they stand."""
    if is_iri(text) or is_iri(text := _FORBIDDEN_IN_IRI.sub(_percent_encoded, text)):
        return text
    start, mark, fragment = _MISPLACED_IN_IRI.sub(_percent_encoded, text).partition("#")
    return start + mark + fragment.replace("#", "%23")


def _percent_encoded(found: re.Match[str]) -> str:
    return "".join(f"%{byte:02X}" for byte in found[0].encode(errors="surrogatepass"))


def is_blank(term: str) -> bool:
    return not term or term.startswith(BLANK)


def is_nameless(term: str) -> bool:
    """Whether no query can name it: a blank node, or a broken IRI that a lenient store took."""
    return is_blank(term) or not is_iri(term)


def local_name(iri: str) -> str:
    cut = max(iri.rfind("#"), iri.rfind("/"))
    name = iri[(iri.rfind(":") if cut < 0 else cut) + 1 :]
    return (unquote(name) if "%" in name else name) or iri
