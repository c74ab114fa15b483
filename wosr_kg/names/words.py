"""Words: how a text divides into them, and which of them are forms of one another."""

import re
import unicodedata
from collections.abc import Iterator
from threading import local
from typing import Any

ENGLISH = "en"  # also the language of a name that states none

# These scripts leave no space between words, so each of their characters counts as one.
UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0981-\u0dff"  # which \w lacks
WORD = re.compile(rf"[{UNSPACED}]|(?:[^\W_{UNSPACED}]|[{_MARKS}])+")
_ASCII_WORD = re.compile("[a-z0-9]+")
_HUMP = re.compile("(?<=[a-z]{3})(?=[A-Z])|_")
_ACCENTS = re.compile("(?<=[a-zα-ω])[\u0300-\u036f]+")
_BRITISH = re.compile(r"[ao](?=e[a-z]{3})|(?<=[a-z]{3}o)u(?=r(?:s|ed|ing|al)?$)")

# The endings of an English singular and its plural, and the least number of letters before them.
_PLURALS = [
    (one, many, least)
    for least, pairs in {
        0: "man/men foot/feet tooth/teeth goose/geese mouse/mice louse/lice child/children person/people",
        2: "/s s/ses x/xes z/zes ch/ches sh/shes y/ies f/ves fe/ves ex/ices ix/ices",
        3: "o/oes sis/ses a/ae us/i um/a ion/ia enon/ena ma/mata nx/nges",
    }.items()
    for one, many in (pair.split("/") for pair in pairs.split())
]
_LONGEST_ENDING = 3


def fold(name: str) -> str:
    """The same text for every letter case, spacing and Unicode form of a name."""
    if not name.isascii():
        name = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold())
    return " ".join(name.lower().split())


def spaced(name: str) -> str:
    """A name such as WoolBlend or wool_blend, with spaces between its words."""
    return _HUMP.sub(" ", name)


def unaccented(text: str) -> str:
    """Folded, and with no accents on Latin and Greek letters."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", fold(text))))


def words_of(name: str) -> list[str]:
    plain = unaccented(spaced(name))
    return (_ASCII_WORD if plain.isascii() else WORD).findall(plain)


def stem(word: str, language: str) -> str:
    """Its Snowball stem, or itself in a language that has no stemmer. British spellings become American."""
    stemmer = _stemmer(language)
    if language == ENGLISH:
        word = _BRITISH.sub("", word)
    return str(stemmer.stemWord(word)) if stemmer else word


def singulars(word: str) -> Iterator[str]:
    """What an English word may be the plural of."""
    for one, many, least in _PLURALS:
        if word.endswith(many) and len(word) - len(many) >= least and not word.endswith("ss"):
            yield word.removesuffix(many) + one


def plurals(word: str) -> Iterator[str]:
    """What the plural of an English word may be."""
    for one, many, least in _PLURALS:
        if word.endswith(one) and len(word) - len(one) >= least and not (word + many).endswith("sss"):
            yield word.removesuffix(one) + many


def is_inflection(first: str, second: str, language: str) -> bool:
    """Whether two words differ only in number or case.

    A shared stem is not enough: "marketing" is no form of "market".
    """
    if first == second:
        return True
    if language == ENGLISH:
        return first in singulars(second) or second in singulars(first)
    shared = stem(first, language)
    if shared != stem(second, language):
        return False
    alike = max(len(shared), shared_start(first, second))
    return max(len(first), len(second)) - alike <= _LONGEST_ENDING


def shared_start(first: str, second: str) -> int:
    """How many letters two words start with alike."""
    return next(
        (place for place, (a, b) in enumerate(zip(first, second, strict=False)) if a != b),
        min(len(first), len(second)),
    )


_threads = local()  # a stemmer must not be shared between them


def _stemmer(language: str) -> Any:
    stemmers = vars(_threads)
    if language not in stemmers:
        import Stemmer

        try:
            stemmers[language] = Stemmer.Stemmer({"nb": "no", "nn": "no"}.get(language, language), 0)
        except KeyError:
            stemmers[language] = None
    return stemmers[language]
