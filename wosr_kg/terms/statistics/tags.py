"""Each token gets a one-byte tag: a cue word stands for itself, any other word for its shape.

Tags mean the same in every corpus, so patterns of tags carry over from one to another.
Changing this list changes the format of both indexes and models.
"""

import re

import numpy as np
from numpy.typing import NDArray

from wosr_kg.terms.text import STOP_WORDS

_SHAPES = ("¶", "WORD", "WORDS", "Name", "ADJ", "-ing", "-ed", "-ly", "'s", "NUMBER", "SIGN")
BOUNDARY, PLAIN, PLURAL, NAME, ADJECTIVE, ING, ED, LY, POSSESSIVE, NUMBER, SIGN = range(len(_SHAPES))
KINDS = ("kind", "kinds", "sort", "type", "types", "species", "variety", "form", "forms", "genus", "class")
_NAMING = ("name", "term", "word", "named", "termed", "referred", "refers", "means", "denotes", "example")
_MARKS = (",", ";", ":", ".", "(", ")", '"', "-", "/", "]")
TAGS = (*_SHAPES, *_MARKS, *KINDS, *_NAMING, *sorted(STOP_WORDS))
TAG_OF = {word: tag for tag, word in enumerate(TAGS) if tag >= len(_SHAPES)}
TAG_OF |= {"\n": BOUNDARY, "“": TAG_OF['"'], "”": TAG_OF['"'], "—": TAG_OF["-"], "–": TAG_OF["-"]}

_SHAPE_BY_ENDING = re.compile(
    r"(?P<possessive>.+['’]s)|(?P<ing>.{3,}ing)|(?P<ed>.{2,}[^e]ed|made|found|given|taken|held)"
    r"|(?P<ly>.{4,}ly)|(?P<adjective>.{3,}(?:al|ous|ive|ic|ful|less|able|ible|ary|ish))"
)
_SHAPE_OF_GROUP = {"possessive": POSSESSIVE, "ing": ING, "ed": ED, "ly": LY, "adjective": ADJECTIVE}


def tag_of(word: str) -> int:
    """The tag of a token in lower case. The stream adds PLURAL and NAME, which need the corpus."""
    if word in TAG_OF:
        return TAG_OF[word]
    if not word[0].isalpha():
        return NUMBER if word[0].isdigit() else SIGN
    found = _SHAPE_BY_ENDING.fullmatch(word)
    return _SHAPE_OF_GROUP[str(found.lastgroup)] if found else PLAIN


def among(*members: int | str) -> NDArray[np.bool_]:
    """A table that says, for each tag, whether it is one of these shapes and cue words."""
    table = np.zeros(256, bool)
    table[[TAG_OF[member] if isinstance(member, str) else member for member in members]] = True
    return table


NOMINAL = among(PLAIN, PLURAL, NAME, ADJECTIVE, *KINDS, "name", "term", "word", "example")
MODIFIER = NOMINAL | among(ING, ED, LY, POSSESSIVE)

# One letter for each part that a tag can play, so that regular expressions can parse a stream.
_ROLES = {
    "w": NOMINAL | among(ING),
    "m": among(ED, LY, POSSESSIVE, "very"),
    "k": among(*KINDS),
    "a": among("a", "an", "the", "any", "some", "one"),
    "b": among("is", "are", "was", "were", "means", "denotes"),
    "r": among("refers"),
    "&": among("and", "or"),
    "o": among("of"),
    "t": among("to"),
    "s": among("such"),
    "z": among("as"),
    "i": among("including", "especially", "include", "includes", "particularly", "like"),
    "e": among("other"),
    "c": among("called", "known", "termed", "named"),
    "h": among("also", "hence", "specifically", "esp", "often", "sometimes", "usually", "formerly"),
    "n": among(NUMBER),
    "\n": among(BOUNDARY),
    **{mark: among(mark) for mark in _MARKS},
}
ROLE_OF = np.full(256, ord("x"), np.uint8)
for _letter, _members in _ROLES.items():
    ROLE_OF[_members] = ord(_letter)
