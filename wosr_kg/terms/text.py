"""Words, stems and passages: how every part of the package reads text.

Stored corpora and models were made by these rules, so they do not follow those of the look-up of names.
"""

import re
import threading
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import Stemmer

# What a search engine takes for a word.
WORD = re.compile(r"[^\W_]+")

STOP_WORDS = frozenset(
    """a about above according across after again against all almost along already also although always am
    among an and another any anything are around as at be because been before being below between both but by
    called can cannot certain cf could did do does during each eg either esp especially etc even ever every
    few for formerly from generally had has have having he hence her here hers herself him himself his how
    however i ie if in include included includes including into is it its itself just known less like many
    may me might more most mostly much must my namely neither no nor not now of off often on once one only
    onto or other others otherwise our out over own particularly per rather same see several shall she should
    since so some something sometimes specifically such than that the thee their them themselves then there
    therefore these they this those thou though through thus thy to too toward towards two under until up upon
    us used usually various versus very via was we were what when where whether which while who whom whose why
    will with within without would yet you your""".split()  # noqa: SIM905 (a list would take 200 lines)
)

_SENTENCE_END = re.compile(
    r"([.!?])(?<!\b\w\.)(?<!\b[A-Z]\w\.) (?=[\"“(]?[^\Wa-z\d_])"
)  # not "J. S." or "Dr."
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_UNSPLIT_CHARACTERS = 250  # a short paragraph, such as a dictionary's entry, reads better whole
_LONGEST_PASSAGE = re.compile(r".{1,1000}(?: |$)|.{1000}")
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_IRREGULAR = {"men": "man", "children": "child", "feet": "foot", "teeth": "tooth", "mice": "mouse"}
_PLURAL_ENDINGS = (("ies", "y"), ("s", ""), ("es", ""), ("ves", "f"), ("ves", "fe"), *_IRREGULAR.items())
_SINGULAR_ENDINGS = ("ss", "us", "is", "ics", "news", "species", "series", "means")
_stemmers = threading.local()  # a stemmer keeps state between calls


class Passage(NamedTuple):
    """A sentence or a short paragraph, with the URL, file or IRI that it came from."""

    text: str
    source: str


def normal(term: str) -> str:
    """A term in lower case, with single spaces."""
    return " ".join(unicodedata.normalize("NFC", term).lower().replace("_", " ").split())


def as_words(name: str) -> str:
    """A name as running text would write it: "BarnOwl" and "barn_owl" are "barn owl", but "mRNA" is whole."""
    return normal(_CAMEL_HUMP.sub(" ", name) if name[:1].isupper() and " " not in name else name)


def words(text: str) -> tuple[str, ...]:
    """The words of `text` in lower case, without punctuation."""
    return tuple(WORD.findall(unicodedata.normalize("NFC", text).lower()))


def searchable(text: str) -> str:
    """What a search engine is given to index. Beyond ASCII, each has its own idea of lower case."""
    return text if text.isascii() else " ".join(words(text))


@lru_cache(maxsize=1 << 12)
def spaced(text: str) -> str:
    """The words of `text`, each with a space on either side."""
    return f" {' '.join(words(text))} "


@lru_cache(maxsize=1 << 17)
def stem(term: str) -> str:
    """The Porter stems of a term's words: the key by which candidates are merged and judged."""
    if not hasattr(_stemmers, "porter"):
        _stemmers.porter = Stemmer.Stemmer("porter", 0)
    return " ".join(_stemmers.porter.stemWords(words(term)))


def singulars(word: str) -> list[str]:
    """What `word` may be the plural of, likeliest first. The corpus decides which exists."""
    if len(word) < 3 or word.endswith(_SINGULAR_ENDINGS):
        return []
    return [word[: -len(plural)] + one for plural, one in _PLURAL_ENDINGS if word.endswith(plural)]


def plurals(word: str) -> list[str]:
    return [word.removesuffix(one) + plural for plural, one in _PLURAL_ENDINGS if word.endswith(one)]


def usual_plural(word: str) -> str:
    if re.search("[^aeiou]y$", word):
        return f"{word[:-1]}ies"
    return word + ("es" if word.endswith(("s", "x", "z", "ch", "sh")) else "s")


def passages(paragraph: str, source: str) -> Iterator[Passage]:
    """Cut a paragraph into passages, each on one line and of at most about 1,000 characters."""
    text = unicodedata.normalize("NFC", paragraph).strip()
    if "  " in text or not text.isprintable():
        text = " ".join(_UNPRINTABLE.sub(" ", text).split())
    if len(text) > _UNSPLIT_CHARACTERS:
        text = _SENTENCE_END.sub(lambda end: f"{end[1]}\n", text)
    for sentence in text.split("\n"):
        for piece in _LONGEST_PASSAGE.findall(sentence) if len(sentence) > 1000 else [sentence]:
            if piece:
                yield Passage(piece, source)
