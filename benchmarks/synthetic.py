"""Large inputs with the skew and the co-occurrence of real ones. The same seed gives the same files."""

import gzip
from collections import defaultdict
from pathlib import Path

import numpy as np

ANNOTATIONS = 10
_FROM_TOPIC = 7


class Population:
    """Each resource has a topic, some topics being far more common than others.

    Seven of its ten concepts come from that topic, and three from all topics' concepts by their frequency.
    """

    def __init__(self, names: list[str], topics: list[list[int]]) -> None:
        self.names = np.array(names, "S")
        self._members = np.concatenate(topics)
        self._sizes = np.array([len(topic) for topic in topics])
        self._starts = np.cumsum(self._sizes) - self._sizes
        popularity = 1 / (np.random.default_rng(0).permutation(len(topics)) + 10.0)  # Zipf and Mandelbrot
        self._popularity = popularity / popularity.sum()

    @classmethod
    def of_hpo(cls, data: Path) -> "Population":
        """The topics are real diseases."""
        topics, numbers = defaultdict(list), {}
        with gzip.open(data / "hpo" / "annotations.tsv.gz", "rt", encoding="utf-8") as rows:
            for disease, _, concept, _ in (row.split("\t") for row in list(rows)[1:]):
                topics[disease].append(numbers.setdefault(concept, len(numbers)))
        return cls(list(numbers), [topic for topic in topics.values() if len(topic) >= ANNOTATIONS])

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """A row of ten distinct concepts for each resource."""
        topic = rng.choice(len(self._sizes), count, p=self._popularity)[:, None]
        own = self._starts[topic] + rng.integers(0, self._sizes[topic], (count, _FROM_TOPIC))
        others = rng.integers(0, len(self._members), (count, ANNOTATIONS - _FROM_TOPIC))
        rows = self._members[np.hstack([own, others])]
        while True:
            rows.sort(axis=1)
            repeated = np.diff(rows, axis=1, prepend=-1) == 0
            if not repeated.any():
                return rows
            rows[repeated] = rng.choice(self._members, repeated.sum())

    def requests(self, count: int, size: int = 7, seed: int = 2) -> list[list[str]]:
        """Parts of resources that no collection holds. HPO's patients have a median of seven features."""
        rng = np.random.default_rng(seed)
        return [self.names[rng.permutation(row)[:size]].astype(str).tolist() for row in self.draw(count, rng)]

    def write(self, path: Path, count: int) -> Path:
        rng = np.random.default_rng(1)
        with path.open("wb") as file:
            file.write(b"resource\tconcept\n")
            for start in range(0, count, 100_000):
                rows = self.draw(min(100_000, count - start), rng)
                resources = np.array([b"urn:r:%08d\t" % n for n in range(start, start + len(rows))])
                file.write((resources[:, None] + self.names[rows] + b"\n").tobytes())
        return path


def write_hierarchy(path: Path, count: int) -> Population:
    """A bushy tree in which a sixth of the concepts have a second parent, and topics of nearby concepts."""
    rng = np.random.default_rng(3)
    numbers = np.arange(count)
    first = (numbers * rng.uniform(0.15, 0.3, count)).astype(int)
    second = np.where(rng.random(count) < 1 / 6, (numbers * rng.uniform(0.1, 0.5, count)).astype(int), first)
    names = [f"X:{number:07d}" for number in range(count)]
    with path.open("w") as file:
        for name, *parents in zip(names, first.tolist(), second.tolist(), strict=True):
            edges = "".join(f"is_a: {names[parent]}\n" for parent in set(parents) if names[parent] != name)
            file.write(f"[Term]\nid: {name}\nname: concept {name[2:]}\n{edges}\n")
    by_parent = np.argsort(first, kind="stable")
    anchors = rng.integers(0, count - 20, (count // 20, 4, 1))
    return Population(
        names, list(by_parent[anchors + rng.integers(0, 20, (count // 20, 4, 5))].reshape(-1, 20))
    )
