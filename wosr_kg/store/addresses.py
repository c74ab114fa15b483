"""Endpoint URLs: telling them from paths, checking them, and showing them without their secrets."""

import os
import re
from collections.abc import Iterable
from pathlib import PurePath
from urllib.parse import parse_qs, quote, unquote_plus, urlsplit

from wosr_kg.errors import SourceError, UsageError

_DEFAULT_PORTS = {"http": 80, "https": 443}
_HOST = re.compile(rb"[\w.:%-]+")
_MISTYPED_URL = re.compile(
    r"""(?sx) \W*[a-zA-Z][\w+.-]+:/   # another scheme, or one slash
    | [^/]*:.*@                       # user:password@host
    | [^/]+@[\w.:-]+/                 # token@host/sparql
    | .*(/.*\?|\?.*=)                 # host/sparql?key=value
    | \s*[\w.-]+:\d+(/|$)             # host:port"""
)
_SHORTEST_SECRET = 4


def is_url(source: object) -> bool:
    return isinstance(source, str) and re.match(r"(?i)\s*https?://", source) is not None


def shown(url: str) -> str:
    """`url` without the parts that may hold a secret, even if it is malformed."""
    start, scheme = url.strip(), ""
    if found := re.match(r"\w+:/+", start):
        start, scheme = start[found.end() :], found[0]
    if re.match(r"(?s)[^@]*\?[^@]*=.*@", start):  # the @ may be part of a key, and then no host follows it
        return scheme + (start.partition("?")[0] if re.match(r"[\w.-]+(:\d+)?[/?]", start) else "…")
    return scheme + re.split(r"[?#;]", start.rpartition("@")[2])[0]


def refuse_mistyped_url(source: object) -> None:
    """Call it before `source` is taken for a path, which messages would show whole."""
    text = os.fspath(source) if isinstance(source, str | os.PathLike) else ""
    if _MISTYPED_URL.match(text) and not os.path.exists(text):  # noqa: PTH110 (it may be too long for Path)
        if is_url(source):
            raise SourceError(f"{shown(text)} is a URL where a file is needed; download it first")
        raise SourceError(
            f"{shown(text)}: no such file or directory; the URL of an endpoint starts with http:// or https://"
        )


def with_urls_shown(message: str, arguments: Iterable[str]) -> str:
    """`message` without the secrets of those `arguments` that look like a URL, wherever they were put."""
    for argument in arguments:
        url = re.sub(r"^--[\w-]+=", "", argument).strip()
        if re.fullmatch(r"\S*[?@]\S+", url) and _MISTYPED_URL.match(url):
            message = message.replace(url, shown(url)).replace(str(PurePath(url)), shown(url))
    return message


def without_secrets(text: str, url: str) -> str:
    """`text` without the values in the query string of `url`, in case a server repeats them."""
    values = [part.partition("=")[2] or part for part in urlsplit(url).query.split("&")]
    for value in (*values, *map(unquote_plus, values)):
        if len(value) >= _SHORTEST_SECRET:
            text = text.replace(value, "***")
    return text


def origin(url: str) -> str:
    """The scheme, host and port of an HTTP URL, in one spelling."""
    try:
        parts = urlsplit(url.strip())
        if (
            parts.scheme in _DEFAULT_PORTS
            and parts.hostname
            and _HOST.fullmatch(parts.hostname.encode("idna"))
        ):
            host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
            return f"{parts.scheme}://{host}:{parts.port or _DEFAULT_PORTS[parts.scheme]}"
    except ValueError:
        pass
    raise UsageError(f"{shown(url)!r} is not a valid http or https URL")


def endpoint_url(url: str) -> str:
    """`url` as it can be sent. Refuses one that holds a password or chooses graphs."""
    origin(url := url.strip())
    parts = urlsplit(url)
    if "@" in parts.netloc:
        raise UsageError(
            f"the URL of {shown(url)} holds credentials; set WOSR_USER and WOSR_PASSWORD in their place"
        )
    if {"default-graph-uri", "named-graph-uri"} & parse_qs(parts.query).keys():
        raise UsageError(f"the URL of {shown(url)} chooses graphs; use --graph for that")
    path, parameters = (quote(part, safe="%/:=&?+,;@!$'()*~") for part in (parts.path, parts.query))
    return parts._replace(path=path, query=parameters, fragment="").geturl()
