"""Many strings in two arrays, so that a file can be mapped rather than parsed."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise
from typing import overload

import numpy as np
from numpy.typing import NDArray

from wosr_kg.scoring.arrays import Offsets, offsets


class Strings(Sequence[str]):
    data: NDArray[np.uint8]
    starts: Offsets

    def __init__(self, data: NDArray[np.uint8], starts: Offsets) -> None:
        self.data, self.starts = data, starts
        self._bytes, self._starts = data.data, starts.data  # memory views index faster than arrays

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Strings":
        data, lengths, remaining = bytearray(), [np.empty(0, np.int64)], iter(texts)
        while encoded := list(map(str.encode, islice(remaining, 1 << 16))):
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

    def take(self, places: Sequence[int]) -> list[str]:
        if not self._bytes:
            return [""] * len(places)
        data, starts = self._bytes, self._starts
        return [str(data[starts[place] : starts[place + 1]], "utf-8") for place in places]
