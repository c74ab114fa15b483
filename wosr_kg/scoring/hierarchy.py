"""A hierarchy of numbered concepts: one top, no cycles, and no edge that others imply."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from wosr_kg.scoring.arrays import DECIMALS, Floats, Ids, Offsets, offsets, positions

Links = Sequence[Sequence[int]]  # the parents of each concept


class Hierarchy(NamedTuple):
    """Concepts are numbered in the order of their IRIs, so the smaller number wins a tie."""

    starts: Offsets  # the parents of c are parents[starts[c]:starts[c + 1]]
    parents: Ids
    depth: Ids  # the longest path to the top
    edge_child: Ids  # every edge again, ordered so that a parent is finished before its children
    edge_parent: Ids

    @classmethod
    def of(cls, parents: Links, depth: Sequence[int] | None = None) -> "Hierarchy":
        """From the parents of each concept, which must hold no cycle."""
        depths = np.array(longest_paths(parents) if depth is None else depth, np.int32)
        counts = np.fromiter(map(len, parents), np.int64, len(parents))
        flat = np.fromiter(chain.from_iterable(parents), np.int32)
        children = np.repeat(np.arange(len(parents), dtype=np.int32), counts)
        return cls(offsets(counts), flat, depths, children, flat).downwards()

    def downwards(self) -> "Hierarchy":
        """With its edges, of which each child's must be adjacent, in the order that is quickest to pass."""
        # Within a depth, every first parent comes before the others: the pass down then branches predictably.
        further = np.diff(self.edge_child, prepend=-1) == 0
        order = np.lexsort((self.edge_child, further, self.depth[self.edge_child]))
        return self._replace(edge_child=self.edge_child[order], edge_parent=self.edge_parent[order])

    @property
    def top(self) -> int:
        return int(self.depth.argmin())

    def parents_of(self, concept: int) -> Ids:
        return self.parents[self.starts[concept] : self.starts[concept + 1]]

    def at_or_above(self, concept: int) -> set[int]:
        starts, parents = self.starts.data, self.parents.data  # memory views index faster than arrays
        found, pending = {concept}, [concept]
        for child in pending:
            for parent in parents[starts[child] : starts[child + 1]]:
                if parent not in found:
                    found.add(parent)
                    pending.append(parent)
        return found

    def edges(self) -> Iterator[tuple[int, int]]:
        """Each child with each of its parents."""
        return zip(self.edge_child.tolist(), self.edge_parent.tolist(), strict=True)

    def children_of(self, concept: int) -> Ids:
        return np.sort(self.edge_child[self.edge_parent == concept])


class Weights(NamedTuple):
    weight: Floats
    information: Floats  # IC = -log(weight), kept beside it because a deep weight underflows
    rank: Ids  # of several common upper bounds, the lub is the one of greatest rank; the top's is 0
    by_rank: Ids

    @classmethod
    def ranked(cls, hierarchy: Hierarchy, weight: Floats, information: Floats) -> "Weights":
        """Rank concepts by IC, then by depth, then by smallest IRI."""
        # 15 digits come back from every store unchanged, so live and indexed scores are the same.
        values, which = np.unique(information, return_inverse=True)
        information = np.array([abs(float(f"{value:.15g}")) for value in values.tolist()])[which]
        order = np.lexsort((-np.arange(len(weight)), hierarchy.depth, information.round(DECIMALS)))
        return cls(weight, information, positions(order), order.astype(np.int32))


def longest_paths(parents: Links) -> list[int]:
    """The depth of each concept, or -1 for one that is in or below a cycle."""
    children: list[list[int]] = [[] for _ in parents]
    for concept, above in enumerate(parents):
        for parent in above:
            children[parent].append(concept)
    waiting = list(map(len, parents))
    depth = [-1 if count else 0 for count in waiting]
    ready = [concept for concept, count in enumerate(waiting) if not count]
    for concept in ready:  # breadth first, so the last parent to finish is the deepest
        for child in children[concept]:
            waiting[child] -= 1
            if not waiting[child]:
                depth[child] = depth[concept] + 1
                ready.append(child)
    return depth


def cycle_leaders(parents: Links) -> list[int]:
    """For each concept, the smallest of those that are both above and below it."""
    from scipy.sparse import csgraph, csr_array

    count = len(parents)
    edges = Hierarchy.of(parents, [0] * count)
    matrix = csr_array((np.ones(len(edges.parents)), (edges.edge_child, edges.edge_parent)), (count, count))
    _, component = csgraph.connected_components(matrix, connection="strong")
    _, first = np.unique(component, return_index=True)
    leaders: list[int] = first[component].tolist()
    return leaders


def without_implied_edges(parents: Links, depth: Sequence[int]) -> Links:
    """The transitive reduction: a parent that is above another parent does not count."""
    direct = list(parents)
    several = [concept for concept, above in enumerate(parents) if len(above) > 1]
    for concept in sorted(several, key=depth.__getitem__):
        highest = min(depth[parent] for parent in direct[concept])
        implied: set[int] = set()
        pending = list(direct[concept])
        while pending:
            for above in direct[pending.pop()]:
                if above not in implied and depth[above] >= highest:
                    implied.add(above)
                    pending.append(above)
        direct[concept] = [parent for parent in direct[concept] if parent not in implied]
    return direct
