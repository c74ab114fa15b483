"""Whether a text denies what it mentions, by the cue words near it, as NegEx does (Chapman et al., 2001)."""

from collections.abc import Container, Sequence

from wosr_kg.names.function_words import Role

_REACH = 4  # other words from a cue to the first thing that it denies, or from one such thing to the next
_LONGEST_LIST = 80  # tokens
_NO_DENIAL = {"only", "just", "merely", "nur", "seulement", "solo", "sólo", "alleen"}  # after "not"
_OF_WHOLE_LISTS = {"denies", "denied", "deny", "negative", "nega", "niega"}
_AFTER_ABSENT = {"of", "for", "from", "out"}
_OBSERVED = {"seen", "present", "found", "observed", "noted", "reported", "detected", "evident", "wanted"}
_WITH = {"with", "mit", "avec", "con", "com", "met"}  # after a comma or "and", they affirm again
_JOINING = (Role.COMMA, Role.AND, Role.OR)


def is_negated(
    first: int, end: int, tokens: Sequence[str], roles: Sequence[int], named: Container[int]
) -> bool:
    """Of the mention `tokens[first:end]`. The places of all mentions' words are `named`, and are no cues."""
    return _denied_before(first, tokens, roles, named) or _denied_after(end, tokens, roles, named)


def _denied_before(first: int, tokens: Sequence[str], roles: Sequence[int], named: Container[int]) -> bool:
    """As in "without fever and rash" and "no fever, rash or cough", but not "no fever, a rash"."""
    distance, passed = 0, set()
    for place in range(first - 1, max(first - _LONGEST_LIST, -1), -1):
        role = roles[place]
        if (
            role in (Role.NOT, Role.ABSENT)
            and place not in named
            and _opens_denial(place, first, tokens, roles)
        ):
            is_list = (
                Role.OR in passed or tokens[place].lower() in _OF_WHOLE_LISTS or _ends_in_or(first, roles)
            )
            return Role.COMMA not in passed or is_list
        distance = 0 if role in _JOINING else distance + (role == Role.CONTENT and place not in named)
        if role == Role.BREAK or distance > _REACH or (role == Role.VERB and _starts_statement(place, roles)):
            return False
        if role in _JOINING and tokens[place + 1].lower() in _WITH:
            return False
        passed.add(role)
    return False


def _opens_denial(cue: int, first: int, tokens: Sequence[str], roles: Sequence[int]) -> bool:
    if roles[cue] != Role.NOT:  # "free of", "negative for", "ruled out"
        return tokens[cue + 1].lower() in _AFTER_ABSENT
    if tokens[cue].lower() == "non":
        return cue + 1 == first
    following = tokens[cue + 1].lower()
    # "Fever was not seen and ..." denies what went before.
    return following not in _NO_DENIAL and not (following in _OBSERVED and roles[cue - 1] == Role.VERB)


def _starts_statement(verb: int, roles: Sequence[int]) -> bool:
    """As in "no fever and has a rash", and unlike "does not have a rash" or "has not had a rash"."""
    return Role.NOT not in roles[max(verb - 2, 0) : verb] or roles[verb - 1] in _JOINING


def _ends_in_or(first: int, roles: Sequence[int]) -> bool:
    inside = (Role.CONTENT, Role.FILLER, Role.LETTER, Role.COMMA)
    return (
        next((role for role in roles[first : first + _LONGEST_LIST] if role not in inside), None) == Role.OR
    )


def _denied_after(end: int, tokens: Sequence[str], roles: Sequence[int], named: Container[int]) -> bool:
    """As in "seizure-free", "fever: none", "fever was ruled out" and "fever and rash were not seen"."""
    verb = False
    for place in range(end, min(end + _LONGEST_LIST // 4, len(roles))):
        role, rest = roles[place], roles[place + 1 : place + 4]
        if role == Role.VERB or tokens[place] == ":":
            verb = True
        elif role in (Role.ABSENT, Role.NOT) and place not in named:
            is_last = not rest or rest[0] in (*_JOINING, Role.BREAK)
            if role == Role.ABSENT:
                return verb or is_last or (place == end and tokens[place + 1].lower() not in _AFTER_ABSENT)
            # "Seizures were not controlled" denies no seizures.
            said = {token.lower() for token in tokens[place + 1 : place + 3]}
            return (verb and is_last) or not said.isdisjoint(_OBSERVED)
        elif verb or not (place in named or role in (Role.AND, Role.OR)):
            return False
    return False
