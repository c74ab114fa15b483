"""Where a text mentions concepts: by a name in any word order, a variant of one, or one split by "and"."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, lru_cache
from itertools import accumulate, groupby
from typing import NamedTuple

import numpy as np

from wosr_kg.iterables import grouped
from wosr_kg.names.function_words import JOINING, Role, count_by_language
from wosr_kg.names.lookup import Lookup
from wosr_kg.names.text.name_keys import ROLE_BITS, UNKNOWN_KEY, Keys, is_kept
from wosr_kg.names.text.negation import Negation
from wosr_kg.names.text.phrases import Phrases, is_abbreviation
from wosr_kg.names.words import WORD
from wosr_kg.records import Mention
from wosr_kg.scoring.hierarchy import Hierarchy

# A line break ends a clause only before an empty line, an item or a field, since prose may be wrapped.
_MARK = r"[,;:!?()\[\]/&]|['’]t\b|\.(?!\w)|\n(?=[ \t\r]{0,8}[\n*•-]|[^\n:.]{1,40}:)"
_TOKEN = re.compile(rf"({WORD}|[、。，；]|{_MARK})")
_ASCII_TOKEN = re.compile(rf"([A-Za-z0-9]{{1,64}}|{_MARK})")

# What is tried at each word: so many words, then a gap, then so many more.
_LONGEST_RUN = 12
_SHAPES = [(size, 0, 0) for size in range(1, _LONGEST_RUN + 1)] + [
    (left, gap, right) for left in (1, 2, 3) for gap in range(1, 7) for right in (1, 2, 3)
]
_LEFT_END, _RIGHT_START, _RIGHT_END = np.cumsum(_SHAPES, axis=1).T
_REACH = np.arange(_RIGHT_END.max() + 1)[:, None]
_ZERO, _PADDING = np.zeros(1, np.int64), np.full(len(_REACH), UNKNOWN_KEY)

# A mention's score is that of its phrase, times those of these that apply to it.
_COORDINATED, _INTERRUPTED, _NESTED = 0.7, 0.5, 0.7
_LEAST_SCORE = 0.35


class _Found(NamedTuple):
    """Places count only the words that are not fillers."""

    places: frozenset[int]
    first: int
    last: int
    concept: int
    score: float
    is_plain: bool  # the name itself, in one run
    is_listed: bool  # the name itself, split by a list
    is_nested: bool = False


class MentionFinder:
    """Threads may share it."""

    def __init__(self, lookup: Lookup, hierarchy: Hierarchy) -> None:
        self._tables, self._hierarchy = lookup.tables, hierarchy
        self._phrases = cache(lambda language: Phrases(self._tables, language))
        self._has_untagged = "" in self._tables.words.rows_by_tag
        self._above = lru_cache(1 << 14)(self._ancestors)

    def mentions(self, text: str) -> list[Mention]:
        """In the order of the text, the longer first."""
        parts = (_ASCII_TOKEN if text.isascii() else _TOKEN).split(text)
        tokens, lexicon = parts[1::2], self._tables.lexicon
        if not tokens or not self._tables.words.texts:
            return []
        readings = [
            _Reading(tokens, self._phrases(language), self._above) for language in self._languages(tokens)
        ]
        reading = max(readings, key=lambda one: sum(len(found.places) * found.score for found in one.found))
        ends, mentions = list(accumulate(map(len, parts))), []
        for found, first, last, negated in reading.spans():
            start, end = ends[2 * first], ends[2 * last + 1]
            iri, label = lexicon.iris[found.concept], lexicon.labels[found.concept]
            mentions.append(
                Mention(
                    iri, label, start, end, text[start:end], round(found.score, 2), negated, found.is_nested
                )
            )
        return mentions

    def _languages(self, tokens: Sequence[str]) -> list[str]:
        """Those of the vocabulary's whose function words the text has most of.

        Names that state no language may be in another, which comes first if the text has more of its words.
        """
        own, counts = self._tables.words.languages, count_by_language(tokens)
        most = max(counts[language] for language in own)
        likeliest = max(sorted(counts), key=counts.__getitem__, default="")
        other = [likeliest] if self._has_untagged and counts[likeliest] > most else []
        return other + [language for language in own if counts[language] == most]

    def _ancestors(self, concept: int) -> frozenset[int]:
        return frozenset(self._hierarchy.at_or_above(concept) - {concept})


class _Reading:
    """One text, read in one language."""

    def __init__(self, tokens: list[str], phrases: Phrases, above: Callable[[int], frozenset[int]]) -> None:
        self._tokens, self._phrases, self._above = tokens, phrases, above
        codes = np.fromiter(map(phrases.code, tokens), np.int64, len(tokens))
        self._token_roles = codes & ((1 << ROLE_BITS) - 1)
        kept = is_kept(self._token_roles).nonzero()[0]
        self._token_at: list[int] = kept.tolist()
        self._words = [tokens[place] for place in self._token_at]
        self._roles: list[int] = [*self._token_roles[kept].tolist(), Role.BREAK]
        self._keys: Keys = (codes - self._token_roles)[kept]
        self.found = self._chosen(list(self._candidates()))

    def spans(self) -> Iterator[tuple[_Found, int, int, bool]]:
        """Each mention with its first and last token, and whether it is negated."""
        has_cue = Role.NOT in self._roles or Role.ABSENT in self._roles
        named = {self._token_at[place] for found in self.found for place in found.places} if has_cue else ()
        negation = Negation(self._tokens, self._token_roles.tolist(), named)
        denied = frozenset[int]()
        for found in sorted(self.found, key=lambda found: (found.first, -found.last, -len(found.places))):
            first, last = self._token_at[found.first], self._token_at[found.last]
            if found.places < denied:  # "no sensorineural deafness" says nothing of deafness as a whole
                continue
            negated = has_cue and negation.denies(first, last + 1)
            denied = found.places if negated else denied
            yield found, first, last, negated

    def _candidates(self) -> Iterator[_Found]:
        """The key of any run of words is a difference of running sums, so every shape is tried at once."""
        starts = (self._keys > 0).nonzero()[0]
        sums = np.concatenate([_ZERO, self._keys, _PADDING]).cumsum().take(_REACH + starts)
        runs = sums[1 : _LONGEST_RUN + 1] - sums[0]
        rights = sums.take(_RIGHT_END, axis=0) - sums.take(_RIGHT_START, axis=0)
        tried = runs.take(_LEFT_END - 1, axis=0) + rights
        hits, bags = self._phrases.keys.find(tried.ravel())
        shapes, at = np.divmod(hits, max(len(starts), 1))
        for shape, first, bag in zip(shapes.tolist(), starts[at].tolist(), bags.tolist(), strict=True):
            left, gap, right = _SHAPES[shape]
            resume, end = first + left + gap, first + left + gap + right
            chance = self._gap_chance(first, first + left, resume, end) if gap else 1
            if not chance or self._roles[first] in JOINING or self._roles[end - 1] in JOINING:
                continue
            places = (*range(first, first + left), *range(resume, end))
            if chance == _COORDINATED and not self._is_parallel(places, range(first + left, resume)):
                continue
            phrase = self._phrases.phrase(bag, tuple(map(self._words.__getitem__, places)))
            if (phrase.may_go_on and self._goes_on(end)) or (len(places) == 1 and self._is_defined(first)):
                continue
            if phrase.is_fixed and self._token_at[end - 1] - self._token_at[first] >= len(places):
                continue
            # Of namesakes above one another, the most general is surely meant.
            concepts = phrase.concepts
            if len(concepts) > 1:
                concepts = [one for one in concepts if self._above(one).isdisjoint(concepts)]
            if (score := phrase.score * chance) >= _LEAST_SCORE:
                is_plain = not phrase.is_variant and not gap
                is_listed = not phrase.is_variant and chance == _COORDINATED
                for concept in concepts:
                    yield _Found(
                        frozenset(places), first, end - 1, concept, score / len(concepts), is_plain, is_listed
                    )

    def _gap_chance(self, first: int, start: int, resume: int, end: int) -> float:
        """That the words on both sides of the gap from `start` to `resume` make one name."""
        gap = self._roles[start:resume]
        if max(gap) > Role.COMMA:
            return 0
        if gap == [Role.COMMA]:  # "palate, cleft", where nothing else stands beside it
            return _INTERRUPTED * (min(self._roles[first - 1], self._roles[end]) == Role.BREAK)
        joints = [role in JOINING for role in gap]
        if not any(joints):
            return _INTERRUPTED * (len(gap) == 1)
        # The rest of a list, with few words in each item: "small [hands and] feet", "hand [and foot] pain".
        is_list = Role.AND in gap or Role.OR in gap or (joints[-1] and self._roles[end] in JOINING)
        is_short = all(joint or len(list(item)) <= 2 for joint, item in groupby(joints))
        return _COORDINATED * (joints[0] != joints[-1] and is_list and is_short)

    def _is_parallel(self, places: Sequence[int], gap: range) -> bool:
        """Whether the items of a list could each take the words that they seem to share.

        Not if one repeats such a word, nor if the last opens anew, as in "embryonic growth and for tumors".
        """
        if not set(map(self._keys.item, places)).isdisjoint(map(self._keys.item, gap)):
            return False
        first, joint, resume = (self._token_at[place] for place in (places[0], gap[-1], gap.stop))
        opening = self._tokens[joint + 1 : resume]
        is_new = bool(opening) and opening[0] not in self._tokens[max(first - 1, 0) : joint]
        return not (is_new and self._roles[gap[-1]] in JOINING)

    def _goes_on(self, end: int) -> bool:
        return self._roles[end] == Role.CONTENT and self._token_at[end] == self._token_at[end - 1] + 1

    def _is_defined(self, place: int) -> bool:
        """Whether it is an abbreviation that the text gives a meaning of its own, in brackets."""
        word = self._words[place]
        return is_abbreviation(word) and word in self._bracketed

    @cached_property
    def _bracketed(self) -> set[str]:
        trios = zip(self._tokens, self._tokens[1:], self._tokens[2:], strict=False)
        return {word for before, word, after in trios if before == "(" and after == ")"}

    def _chosen(self, candidates: list[_Found]) -> list[_Found]:
        """Where one mention holds the words of another, the shorter stands only if it is more general."""
        plain_at = grouped((place, found) for found in candidates if found.is_plain for place in found.places)
        chosen, chosen_at = [], defaultdict[int, list[_Found]](list)
        for found in sorted(candidates, key=lambda found: (-len(found.places), -found.score)):
            rivals = (plain for place in found.places for plain in plain_at.get(place, ()))
            if not found.is_plain and any(self._rules_out(plain, found) for plain in rivals):
                continue
            overlapping = [other for place in found.places for other in chosen_at[place]]
            if any(other.concept == found.concept for other in overlapping):
                continue
            if outer := [other.concept for other in overlapping if found.places < other.places]:
                if not found.is_plain or not any(found.concept in self._above(other) for other in outer):
                    continue
                found = found._replace(score=found.score * _NESTED, is_nested=True)
            chosen.append(found)
            for place in found.places:
                chosen_at[place].append(found)
        return chosen

    def _rules_out(self, plain: _Found, loose: _Found) -> bool:
        """Whether a name that stands plainly in the text leaves no room for a looser reading of its words."""
        if loose.places <= plain.places:
            return True
        if plain.places < loose.places:
            is_sure = loose.is_listed or len(loose.places) >= len(plain.places) + 2
            return not is_sure and plain.concept not in self._above(loose.concept)
        # It may share the words on one side of a gap, but not take a part of a name that goes on outside.
        return plain.first < loose.first or plain.last > loose.last
