"""Many strings in two arrays, so that a file can be mapped rather than parsed."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import overload

import numpy as np
from numpy.typing import NDArray

from wosr_kg.iterables import batched
from wosr_kg.scoring.arrays import Offsets, offsets


class Strings(Sequence[str]):
    data: NDArray[np.uint8]
    starts: Offsets

    def __init__(self, data: NDArray[np.uint8], starts: Offsets) -> None:
        self.data, self.starts = data, starts
        self._bytes, self._starts = data.data, starts.data  # memory views index faster than arrays

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Strings":
        data, lengths = bytearray(), [np.empty(0, np.int64)]
        for encoded in batched(map(str.encode, texts), 1 << 16):
            data += b"".join(encoded)
            lengths.append(np.fromiter(map(len, encoded), np.int64, len(encoded)))
        return cls(np.frombuffer(data, np.uint8), offsets(np.concatenate(lengths)))

    @overload
    def __getitem__(self, place: int) -> str: ...
    @overload
    def __getitem__(self, place: slice) -> Sequence[str]: ...
    def __getitem__(self, place: int | slice) -> str | Sequence[str]:
        if isinstance(place, slice):
            return self.take(range(len(self))[place])
        if place < 0:
            place = range(len(self))[place]
        return str(self._bytes[self._starts[place] : self._starts[place + 1]], "utf-8")

    def __reduce__(self) -> tuple[type["Strings"], tuple[object, ...]]:
        return Strings, (self.data, self.starts)

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __iter__(self) -> Iterator[str]:
        return (str(self._bytes[start:end], "utf-8") for start, end in pairwise(self._starts))

    def place_of(self, text: str) -> int | None:
        """They must be sorted."""
        place = bisect_left(self, text)
        return place if place < len(self) and self[place] == text else None

    def take(self, places: Sequence[int]) -> list[str]:
        if not self._bytes:
            return [""] * len(places)
        data, starts = self._bytes, self._starts
        return [str(data[starts[place] : starts[place + 1]], "utf-8") for place in places]
