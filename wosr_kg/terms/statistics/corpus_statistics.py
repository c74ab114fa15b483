"""All the statistics of one corpus: built once, kept as plain arrays, and mapped into memory to be read."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache

import numpy as np
from scipy import sparse

from wosr_kg import progress
from wosr_kg.terms.statistics import links, profiles, tags, vectors
from wosr_kg.terms.statistics.occurrences import Occurrences, find_occurrences, find_phrases, phrases_at
from wosr_kg.terms.statistics.stream import TOKEN, Array, Stream, StreamBuilder
from wosr_kg.terms.text import Passage, plurals, singulars

# "~" reverses a link: "genus~" leads from a term to those that are defined as kinds of it.
LINKS = (*links.SYMMETRIC, *links.DIRECTED, *(f"{name}~" for name in links.DIRECTED))
_MOST_VECTORS = 70_000
_MOST_DEFINING = 400  # occurrences to look through; those in definitions come first


def build_tables(stream: Stream) -> Iterator[tuple[str, Array]]:
    """Each array by name, as soon as it is ready, so that the caller can put it on disk."""
    with progress.step("Reading definitions and lists", 4) as advance:
        letters = links.roles(stream)
        definitions = links.find_definitions(stream, letters)
        phrases = find_phrases(stream, definitions.lasts[definitions.lasts > definitions.firsts])
        advance(1)
        finder = links.LinkFinder(stream, letters, phrases)
        defined, counts = finder.defined_terms(definitions), finder.links(definitions)
        counts |= {f"{name}~": counts[name].T.tocsr() for name in links.DIRECTED}
        del letters, finder
        advance(1)
        occurrences = find_occurrences(stream, phrases, definitions.lasts > 0)
        advance(1)
        usage = profiles.build_profiles(stream, occurrences, definitions, defined, counts)
        advance(1)

    words = stream.vocabulary
    names = [*words, *(f"{words[key >> 32]} {words[key & 0xFFFFFFFF]}" for key in phrases.tolist())]
    yield "vocabulary", np.frombuffer("\n".join(["", *names, ""]).encode(), np.uint8)
    yield from {"terms": stream.terms, "tags": stream.tags, "starts": stream.starts}.items()
    yield from {
        "phrases": phrases,
        "offsets": occurrences.offsets,
        "positions": occurrences.positions,
    }.items()
    yield from {"defined": defined, "bodies": definitions.bodies, "profiles": usage}.items()
    for name, matrix in counts.items():
        yield from ((f"{name}.{part}", getattr(matrix, part)) for part in ("data", "indices", "indptr"))

    embedded = _terms_worth_a_vector(usage, occurrences.word_count)
    yield "embedded", embedded
    with progress.step("Building word vectors", len(vectors.SPACES)) as advance:
        for space in vectors.build_vectors(stream, occurrences, counts, embedded):
            yield space
            advance(1)


def _terms_worth_a_vector(usage: Array, word_count: int) -> Array:
    """Common nouns and defined terms before names and phrases, of which a large corpus has no end."""
    worth = usage[:, profiles.LOG_COUNT] - 3 * usage[:, profiles.NAME_SHARE].astype(np.float32) ** 2
    worth += usage[:, profiles.LOG_COUNT + 1 : profiles.LOG_COUNT + 3].max(axis=1, initial=0) > 0
    worth[word_count:] -= 2
    return np.sort(np.argsort(-worth, kind="stable")[:_MOST_VECTORS])


class Statistics:
    """Reads what `build_tables` made. `passage` gives a passage by its number."""

    def __init__(self, arrays: Mapping[str, Array], passage: Callable[[int], Passage]) -> None:
        self.passage = passage
        self.term = lru_cache(1 << 13)(self._term)
        self.terms, self.tags, self.starts = arrays["terms"], arrays["tags"], arrays["starts"]
        self.defined, self.bodies, self.profiles = arrays["defined"], arrays["bodies"], arrays["profiles"]
        self.size = len(self.profiles)
        self._phrases = arrays["phrases"]
        self.occurrences = Occurrences(arrays["offsets"], arrays["positions"], self.size - len(self._phrases))
        self.embedded = arrays["embedded"]
        self.vectors = [arrays[space] for space in vectors.SPACES]
        self.links = {
            name: sparse.csr_array(
                tuple(arrays[f"{name}.{part}"] for part in ("data", "indices", "indptr")), (self.size,) * 2
            )
            for name in LINKS
        }
        self._vocabulary = arrays["vocabulary"].tobytes()
        self._breaks = np.flatnonzero(arrays["vocabulary"] == ord("\n"))
        self._named: tuple[frozenset[str], Array] = frozenset(), np.zeros(0, int)

    @classmethod
    def of(cls, passages: Sequence[Passage]) -> "Statistics":
        """The statistics of a few passages, in memory."""
        builder = StreamBuilder()
        builder.add([passage.text for passage in passages])
        return cls(dict(build_tables(builder.finish())), passages.__getitem__)

    @cached_property
    def vector_rows(self) -> Array:
        """Each term's row among the vectors, or -1."""
        rows = np.full(self.size, -1, np.int32)
        rows[self.embedded] = np.arange(len(self.embedded))
        return rows

    @cached_property
    def degrees(self) -> dict[str, Array]:
        return {name: np.diff(matrix.indptr) for name, matrix in self.links.items()}

    def name(self, term: int) -> str:
        return str(self._vocabulary[self._breaks[term] + 1 : self._breaks[term + 1]].decode())

    def _term(self, name: str) -> int | None:
        """The term that is written `name`, in the singular or the plural."""
        for form in (name, *singulars(name), *plurals(name)):
            if (place := self._vocabulary.find(f"\n{form}\n".encode(errors="replace"))) >= 0:
                return int(np.searchsorted(self._breaks, place))
        return None

    def terms_of(self, names: Sequence[str]) -> Array:
        """Each name's term, or -1."""
        return np.array([-1 if term is None else term for term in map(self.term, names)], int)

    def definitions(self, name: str) -> list[str]:
        """The passages that define the term."""
        if (term := self.term(name)) is None:
            return []
        passages = np.unique(self.passages_at(self.occurrences.sample(np.array([term]), _MOST_DEFINING)[0]))
        return [self.passage(number).text for number in passages[self.defined[passages] == term].tolist()]

    def terms_named(self, names: frozenset[str]) -> Array:
        """The terms that are written exactly so, sorted. The last answer is kept, as callers repeat it."""
        if names is not self._named[0]:
            vocabulary = self._vocabulary.decode().split("\n")[1:-1] if names else []
            self._named = names, np.flatnonzero([name in names for name in vocabulary])
        return self._named[1]

    def ending_in(self, name: str, most: int) -> Array:
        """Longer terms that end in `name`, such as "catfish" and "flying fish"."""
        ending, places, place = f"{name}\n".encode(), [], 0
        while (place := self._vocabulary.find(ending, place + 1)) > 0:
            places.append(place)
        terms = np.searchsorted(self._breaks, places) - 1
        terms = terms[np.array(places, int) - self._breaks[terms] > 3]
        commonest: Array = terms[np.argsort(-self.profiles[terms, profiles.LOG_COUNT], kind="stable")[:most]]
        return commonest

    def phrases_at(self, positions: Array) -> Array:
        return phrases_at(self.terms, self._phrases, self.occurrences.word_count, positions)

    def passages_at(self, positions: Array) -> Array:
        return np.searchsorted(self.starts, positions.astype(self.starts.dtype), "right") - 1

    def locate(self, text: str) -> tuple[list[int], Array, int]:
        """The terms among the tokens of `text`, the last token of each of its occurrences, and its length."""
        tokens = TOKEN.findall(text)
        terms = [self.term(token) for token in tokens]
        known = [(place, term) for place, term in enumerate(terms) if term is not None]
        unknown = [token for token, term in zip(tokens, terms, strict=True) if term is None]
        if not known or any(len(token) > 1 and tags.tag_of(token) < tags.POSSESSIVE for token in unknown):
            return [], np.zeros(0, np.int32), len(tokens)
        place, rarest = max(known, key=lambda pair: pair[1])
        firsts = self.occurrences.sample(np.array([rarest]), len(self.terms))[0] - place
        firsts = firsts[(firsts > 0) & (firsts + len(tokens) < len(self.terms))]
        for place, (token, term) in enumerate(zip(tokens, terms, strict=True)):
            stream, wanted = (self.tags, tags.tag_of(token)) if term is None else (self.terms, term)
            firsts = firsts[stream[firsts + place] == wanted]
        return [term for _, term in known], firsts + len(tokens) - 1, len(tokens)
