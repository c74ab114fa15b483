"""Whether a text denies what it mentions, by the cue words near it, as NegEx does (Chapman et al., 2001)."""

from collections.abc import Container, Sequence
from typing import NamedTuple

from wosr_kg.names.function_words import JOINING, Role

_REACH = 4  # other words from a cue to the first thing that it denies, or from one such thing to the next
_LONGEST_LIST = 80  # tokens

# After "no" or "not", these leave what follows standing.
_NO_DENIAL = {"only", "just", "merely", "nur", "seulement", "solo", "sólo", "alleen", "doubt"}
_NO_DENIAL |= {"change", "improvement", "increase", "decrease", "difference", "effect", "response"}
_OBSERVED = {"seen", "present", "found", "observed", "noted", "reported", "detected", "evident", "wanted"}
_OF_WHOLE_LISTS = {"denies", "denied", "deny", "negative", "nega", "niega"}
_TWO_WORD_CUES = {"free of", "free from", "negative for", "ruled out", "rather than", "instead of"}
_SUFFIXES = {"free", "negative"}  # which deny only the word before: "wages are negative" denies nothing
_WITH = {"with", "mit", "avec", "con", "com", "met"}  # after a comma or "and", they affirm again
_EITHER_WAY = _WITH | {"presence", "whether"}  # "with or without" denies nothing
_ALSO_AFTER = {"нет", "немає"}  # which need no verb to deny what went before


class Negation(NamedTuple):
    """The tokens of a text, with their roles."""

    tokens: Sequence[str]
    roles: Sequence[int]
    named: Container[int]  # the places of the words of mentions, which are never cues

    def denies(self, first: int, end: int) -> bool:
        """Of the mention `tokens[first:end]`."""
        return self._before(first) or self._after(end)

    def _before(self, first: int) -> bool:
        """As in "without fever and rash" and "no fever, rash or cough", but not "no fever, a rash"."""
        distance, passed = 0, set()
        for place in range(first - 1, max(first - _LONGEST_LIST, -1), -1):
            role = self.roles[place]
            if role == Role.CONTENT:
                distance += place not in self.named
            elif role in JOINING:
                distance = 0
            elif role in (Role.NOT, Role.ABSENT) and place not in self.named and self._opens(place, first):
                is_list = Role.OR in passed or self._word(place) in _OF_WHOLE_LISTS or self._ends_in_or(first)
                return Role.COMMA not in passed or is_list
            if distance > _REACH or (role != Role.CONTENT and self._starts_statement(place)):
                return False
            passed.add(role)
        return False

    def _opens(self, cue: int, first: int) -> bool:
        word, following = self._word(cue), self._word(cue + 1)
        if cue > 1 and self.roles[cue - 1] == Role.OR and self._word(cue - 2) in _EITHER_WAY:
            return False
        if word in ("non", "absent"):
            return cue + 1 == first
        if self.roles[cue] == Role.ABSENT:
            return f"{word} {following}" in _TWO_WORD_CUES
        looks_back = following in _OBSERVED and self.roles[cue - 1] == Role.VERB  # "fever was not seen and …"
        return following not in _NO_DENIAL and not looks_back

    def _starts_statement(self, place: int) -> bool:
        """As the verb does in "no fever and has a rash", and does not in "does not have a rash"."""
        role = self.roles[place]
        if role == Role.VERB:
            return Role.NOT not in self.roles[max(place - 2, 0) : place] or self.roles[place - 1] in JOINING
        return role == Role.BREAK or (role in JOINING and self._word(place + 1) in _WITH)

    def _ends_in_or(self, first: int) -> bool:
        inside = (Role.CONTENT, Role.FILLER, Role.LETTER, Role.COMMA)
        others = (role for role in self.roles[first : first + _LONGEST_LIST] if role not in inside)
        return next(others, None) == Role.OR

    def _after(self, end: int) -> bool:
        """As in "seizure-free", "fever: none", "fever was ruled out" and "fever and rash were not seen"."""
        verb = False
        for place in range(end, min(end + _LONGEST_LIST // 4, len(self.roles))):
            role = self.roles[place]
            if role == Role.VERB or self.tokens[place] == ":":
                verb = True
            elif role in (Role.NOT, Role.ABSENT) and place not in self.named:
                return self._closes(place, is_adjacent=place == end, after_verb=verb)
            elif verb or not (place in self.named or role in (Role.AND, Role.OR)):
                return False
        return False

    def _closes(self, cue: int, *, is_adjacent: bool, after_verb: bool) -> bool:
        word, following = self._word(cue), self._word(cue + 1)
        is_last = not following or self.roles[cue + 1] in (*JOINING, Role.BREAK)
        if self.roles[cue] == Role.NOT:  # "seizures were not controlled" denies no seizures
            after_verb |= word in _ALSO_AFTER
            return (after_verb and is_last) or not _OBSERVED.isdisjoint((following, self._word(cue + 2)))
        if word in _SUFFIXES:
            return is_adjacent and f"{word} {following}" not in _TWO_WORD_CUES
        return word not in ("rather", "instead") and (after_verb or is_last or following == "out")

    def _word(self, place: int) -> str:
        return self.tokens[place].lower() if place < len(self.tokens) else ""
