"""Words: how a text divides into them, and which of them are forms of one another."""

import re
import unicodedata
from collections.abc import Mapping
from itertools import takewhile
from operator import eq
from threading import local
from typing import Any

from wosr_kg.iterables import grouped

ENGLISH = "en"  # also the language of a name that states none

# These scripts leave no space between words, so each of their characters counts as one.
UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0981-\u0dff"  # which \w lacks
WORD = rf"[{UNSPACED}]|(?:[^\W_{UNSPACED}]|[{_MARKS}]){{1,64}}"  # slow to compile, so left until needed
_ASCII_WORD = re.compile("[a-z0-9]{1,64}")
_HUMP = re.compile("(?<=[A-Za-z][a-z]{2})(?=[A-Z])|_")
_ACCENTS = re.compile("(?<=[a-zα-ω])[\u0300-\u036f]+")
_ISE = re.compile("(?<=[a-z]{3}i)s(?=e[dsr]?$|ing|ation)")
_BRITISH = re.compile(r"a(?=e[a-z]{2})|o(?=e[a-z]{3})|(?<=[a-z]{3}o)u(?=r(?:s|ed|ing|al)?$)")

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
_TO_SINGULAR = grouped((many[-1], (many, one, least)) for one, many, least in _PLURALS)
_TO_PLURAL = grouped((one[-1], (one, many, least)) for one, many, least in _PLURALS if one)
_ORDINALS = {"first": "1st", "second": "2nd", "third": "3rd", "fourth": "4th", "fifth": "5th"}
_QUALITIES = [("", "ness"), ("y", "iness"), ("", "ity"), ("e", "ity"), ("ic", "ia"), ("ic", "y"), ("t", "ce")]
# The German nouns whose plural ends in -er. After others that ending makes a new word, as in "Mediziner".
_TAKING_ER = (
    "(amt|bad|bild|blatt|buch|dach|dorf|ei|fach|feld|geld|glas|glied|gut|haus|holz|kind|kleid|kraut|land|lied"
    "|mann|rad|rind|volk|wald|wort)$"
)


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
    return _ASCII_WORD.findall(plain) if plain.isascii() else re.findall(WORD, plain)


def stem(word: str, language: str) -> str:
    """Its Snowball stem, or itself in a language that has no stemmer. British spellings become American."""
    stemmer = _stemmer(language)
    if language != ENGLISH:
        return str(stemmer.stemWord(word)) if stemmer else word
    cut: str = stemmer.stemWord(_ORDINALS.get(word) or american(word))
    # The stemmer cuts "ataxic" and leaves "ataxia".
    return cut[:-2] if len(cut) > 5 and cut.endswith("ia") else cut


def american(word: str) -> str:
    """Its American spelling, near enough for two spellings to meet."""
    return _ISE.sub("z", _BRITISH.sub("", word))


def singulars(word: str) -> list[str]:
    """What an English word may be the plural of."""
    return [] if word.endswith("ss") else _with_other_ending(word, _TO_SINGULAR)


def plurals(word: str) -> list[str]:
    """What the plural of an English word may be."""
    return _with_other_ending(word, _TO_PLURAL) + ([] if word.endswith("s") else [word + "s"])


def _with_other_ending(word: str, changes: Mapping[str, list[tuple[str, str, int]]]) -> list[str]:
    return [
        word.removesuffix(old) + new
        for old, new, least in changes.get(word[-1], ())
        if word.endswith(old) and len(word) - len(old) >= least
    ]


def is_inflection(first: str, second: str, language: str) -> bool:
    """Whether two words differ only in number or case.

    A shared stem is not enough: "marketing" is no form of "market".
    """
    if first == second:
        return True
    if language == ENGLISH:
        ours, theirs = ({american(form) for form in (word, *singulars(word))} for word in (first, second))
        return american(first) in theirs or american(second) in ours
    shared = stem(first, language)
    if shared != stem(second, language):
        return False
    shorter, longer = sorted((first, second), key=len)
    differ_in_er = longer.endswith("er") != shorter.endswith("er")
    if language == "de" and differ_in_er and not re.search(_TAKING_ER, shared):
        return longer.endswith("ern") and shorter.endswith("er")
    alike = max(len(shared), len(list(takewhile(bool, map(eq, first, second)))))
    return len(longer) - alike <= (2 if longer.isascii() else 3)


def is_adjective_of(word: str, noun: str, language: str) -> bool:
    """Whether an English noun names the quality: "blindness" of "blind", "obesity" of "obese"."""
    return language == ENGLISH and any(
        word.endswith(ending) and noun == word.removesuffix(ending) + suffix for ending, suffix in _QUALITIES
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
