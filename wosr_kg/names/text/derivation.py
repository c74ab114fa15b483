"""How English words are made from one another, beyond what the stemmer knows."""

import re
from collections.abc import Container

_SHORTEST_ROOT = 4
_ENDING = re.compile("(?:ias|i?a[lr]?|ari|u[ms]|is?|(?<=.{5})ic|e)$")
# How a root ends before one suffix, and before another: hypoplast-ic and hypoplas-ia, absenc-e and absent.
_ALTERNATIONS = {"ast": "as", "nc": "nt", "cul": "cl", "bul": "bl", "ot": "os", "nge": "ng"}
_ALTERNATING = re.compile(f"(?<=...)(?:{'|'.join(_ALTERNATIONS)})$")
_LEARNED_NOUN = re.compile("(?<=.{7})(?:ias?|y|ies|[ou]s)$")
_ADVERB = re.compile("..(?:ous|al|ive|[ae]nt|ed|ing|ful)ly$")
_FIRST_PART = re.compile("(?!pseudo|contra|extra|infra|hypo|meta|para)[a-z]+[ao]")  # those make another thing


def root(stem: str) -> str:
    """The same for the stems of "cochlea" and "cochlear", or of "ventricle" and "ventricular"."""
    cut = _ENDING.sub("", stem)
    if len(cut) < _SHORTEST_ROOT:
        return stem
    return _ALTERNATING.sub(lambda end: _ALTERNATIONS[end[0]], cut)


def is_same_noun(first: str, second: str) -> bool:
    """Whether they differ only in a Greek or Latin ending, as "hydrocephaly" and "hydrocephalus" do."""
    return _LEARNED_NOUN.sub("-", first) == _LEARNED_NOUN.sub("-", second)


def is_adverb(word: str) -> bool:
    return _ADVERB.search(word) is not None


def is_participle(word: str, modifiers: Container[str]) -> bool:
    """A word in -ing is as often a noun, so it counts only if it is among `modifiers`."""
    return len(word) > 6 and (word.endswith("ed") or (word.endswith("ing") and word in modifiers))


def head(word: str, known: Container[str], *, first_letters: int, last_letters: int) -> str | None:
    """The known word that a compound is a kind of, as "keratocyst" is of "cyst".

    Its two parts must have at least so many letters.
    """
    for cut in range(first_letters, len(word) - last_letters + 1):
        if word[cut:] in known and _FIRST_PART.fullmatch(word, 0, cut):
            return word[cut:]
    return None
