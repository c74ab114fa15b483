"""Compiled walks up and down a hierarchy."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wosr_kg.scoring.arrays import Floats, Ids, Mask, Offsets
from wosr_kg.scoring.collection import Collection
from wosr_kg.scoring.hierarchy import Hierarchy, Weights
from wosr_kg.scoring.kernels.compiled import borrowing_helper, kernel, signed, unsigned
from wosr_kg.scoring.kernels.lanes import prefetch
from wosr_kg.scoring.measures import Measure, similarity

_LEAST_JOINS_KEPT = 2048
_MIXER = 1021
_AHEAD = 8


class Lubs(NamedTuple):
    """The lub of each concept of a request with every concept there is.

    Whole branches of the hierarchy have the same lubs, and form a group. A request has a few
    hundred groups, so this is small, and no concept-by-concept table is ever needed.
    """

    request: Ids
    own: Floats  # the IC of each of those
    group: Ids  # of each concept
    rank: Ids  # [group, place in the request]: the rank of the lub
    information: Floats  # [group, place in the request]: its IC


@borrowing_helper
def climb(
    hierarchy: Hierarchy, start: int | np.int32, seen: NDArray[np.integer], mark: int, found: Ids, count: int
) -> int:
    """Mark `start` and all above it, add those not yet marked to `found`, and give its new length."""
    if seen[start] == mark:
        return count
    seen[start] = mark
    found[count] = start
    done = count
    count += 1
    while done < count:
        concept = found[done]
        done += 1
        for edge in range(hierarchy.starts[concept], hierarchy.starts[concept + 1]):
            parent = hierarchy.parents[edge]
            if seen[parent] != mark:
                seen[parent] = mark
                found[count] = parent
                count += 1
    return count


@borrowing_helper
def _join(rank: Ids, first: int, second: int, spare: int, by_hash: Ids) -> int:
    """The group that has the greater lub of two in every place: one that is known, or else `spare`."""
    first_covers = second_covers = True
    hashed = 0
    for place in range(rank.shape[1]):
        first_covers &= rank[first, place] >= rank[second, place]
        second_covers &= rank[second, place] >= rank[first, place]
        rank[spare, place] = max(rank[first, place], rank[second, place])
        hashed += signed(rank[spare, place]) * (place * _MIXER + 1)
    if first_covers or second_covers:
        return first if first_covers else second
    slot, same = unsigned((hashed ^ hashed >> 11) & (len(by_hash) - 1)), True
    for place in range(rank.shape[1]):
        same &= rank[by_hash[slot], place] == rank[spare, place]
    by_hash[slot] = by_hash[slot] if same else spare
    return signed(by_hash[slot])


@kernel
def find_lubs(hierarchy: Hierarchy, weights: Weights, request: Ids) -> Lubs:
    """One pass down: a concept's lub with q is itself if it is above q, else the greatest of its parents'."""
    concepts, width = len(hierarchy.depth), len(request)
    seen = np.zeros(concepts, np.int32)
    found = np.empty(concepts, np.int32)
    bounds = signed(0)
    for place in range(width):
        bounds = climb(hierarchy, request[place], seen, signed(-1), found, bounds)

    # Group 0 shares only the top with the request. Each upper bound starts a group, and so may each join.
    group = np.zeros(concepts, np.int32)
    for index in range(bounds):
        group[found[index]] = index + 1
    groups = bounds + 1
    joins = min(len(hierarchy.parents) - concepts, len(hierarchy.edge_child))
    rank = np.empty((2 * groups + joins + 2, width), np.int32)
    rank[:groups] = 0
    for place in range(width):
        for index in range(climb(hierarchy, request[place], seen, place + 1, found, signed(0))):
            rank[group[found[index]], place] = weights.rank[found[index]]

    # The same two groups meet again and again, so recent joins are remembered.
    kept = _LEAST_JOINS_KEPT
    while 2 * kept < min(joins, len(hierarchy.edge_child) // 6):
        kept *= 2
    joined, result, by_hash = np.zeros(kept, np.int64), np.zeros(kept, np.int32), np.zeros(kept, np.int32)
    for edge in range(len(hierarchy.edge_child)):
        child = np.uint32(hierarchy.edge_child[edge])
        own = signed(group[child])
        inherited = signed(group[np.uint32(hierarchy.edge_parent[edge])])
        if not own:
            group[child] = inherited
            continue
        key = own << 32 | inherited
        slot = unsigned((own * 167 + inherited) & (kept - 1))
        if joined[slot] != key:
            joined[slot] = key
            result[slot] = _join(rank, own, inherited, groups, by_hash)
            groups += signed(result[slot] == groups)
        group[child] = result[slot]

    information = np.empty((groups, width))
    for index in range(groups):
        for place in range(width):
            information[index, place] = weights.information[
                np.uint32(weights.by_rank[np.uint32(rank[index, place])])
            ]
    own_information = np.empty(width)
    for place in range(width):
        own_information[place] = weights.information[request[place]]
    return Lubs(request, own_information, group, rank[:groups], information)


@kernel
def part_above(hierarchy: Hierarchy, concepts: Ids) -> Hierarchy:
    """The hierarchy with a pass down that reaches `concepts`, and nothing that is not above them."""
    starts, parents = hierarchy.starts, hierarchy.parents
    child, parent = np.empty(len(parents), np.int32), np.empty(len(parents), np.int32)
    done, path = np.zeros(len(hierarchy.depth), np.bool_), np.empty(len(hierarchy.depth), np.int32)
    edges = 0
    for index, start in enumerate(concepts):
        if index + 2 * _AHEAD < len(concepts):  # in a large hierarchy, most of the time is a wait for memory
            prefetch(starts, concepts[index + 2 * _AHEAD])
            prefetch(parents, starts[concepts[index + _AHEAD]])
        path[0], length = start, signed(not done[start])
        while length:
            concept = path[length - 1]
            edge, end = starts[concept], starts[concept + 1]
            while edge < end and done[parents[edge]]:
                edge += 1
            if edge < end:
                path[length] = parents[edge]
                length += 1
                continue
            for edge in range(starts[concept], end):
                child[edges], parent[edges] = concept, parents[edge]
                edges += 1
            done[concept] = True
            length -= 1
    return Hierarchy(starts, parents, hierarchy.depth, child[:edges], parent[:edges])


@kernel
def pair_similarities(
    hierarchy: Hierarchy, weights: Weights, measure: Measure, firsts: Ids, seconds: Ids
) -> Floats:
    """Each concept's upper bounds are listed once. Pairs with the same first concept are taken together."""
    concepts, information = len(hierarchy.depth), weights.information
    ends, wanted = np.zeros(concepts + 1, np.int64), np.zeros(concepts, np.bool_)
    for pair in range(len(firsts)):
        ends[np.uint32(firsts[pair] + 1)] += 1
        wanted[np.uint32(firsts[pair])] = wanted[np.uint32(seconds[pair])] = True

    seen, found = np.zeros(concepts, np.int32), np.empty(concepts, np.int32)
    starts, bounds = np.zeros(concepts + 1, np.int64), [np.uint32(0) for _ in range(0)]
    for concept in range(concepts):
        ends[concept + 1] += ends[concept]
        if wanted[concept]:
            for index in range(climb(hierarchy, np.int32(concept), seen, concept + 1, found, signed(0))):
                bounds.append(np.uint32(weights.rank[found[index]]))
        starts[concept + 1] = len(bounds)
    order = np.empty(len(firsts), np.int64)
    for pair in range(len(firsts)):
        order[unsigned(ends[np.uint32(firsts[pair])])] = pair << 31 | signed(seconds[pair])
        ends[np.uint32(firsts[pair])] += 1

    similarities, shared, place = np.empty(len(firsts)), np.zeros(concepts, np.uint32), 0
    for first in range(concepts):
        for bound in range(starts[first], starts[first + 1]):
            shared[bounds[bound]] = bounds[bound]
        while place < ends[first]:
            second, rank = unsigned(order[place] & 2**31 - 1), np.uint32(0)
            for bound in range(unsigned(starts[second]), unsigned(starts[second + unsigned(1)])):
                rank = max(rank, shared[bounds[bound]])
            lub, same = information[np.uint32(weights.by_rank[rank])], first == signed(second)
            value = similarity(measure, lub, information[first], information[second], same)
            similarities[unsigned(order[place] >> 31)] = value
            place += 1
        for bound in range(starts[first], starts[first + 1]):
            shared[bounds[bound]] = 0
    return similarities


@kernel
def count_at_or_below(hierarchy: Hierarchy, starts: Offsets, concepts: Ids) -> Offsets:
    """For each concept, how many of the sets `concepts[starts[i]:starts[i + 1]]` reach it from below."""
    counts = np.zeros(len(hierarchy.depth), np.int64)
    seen = np.zeros(len(counts), np.int32)
    found = np.empty(len(counts), np.int32)
    for row in range(len(starts) - 1):
        reached = signed(0)
        for entry in range(starts[row], starts[row + 1]):
            reached = climb(hierarchy, concepts[entry], seen, row + 1, found, reached)
        for index in range(reached):
            counts[found[index]] += 1
    return counts


@kernel
def most_specific(hierarchy: Hierarchy, resources: Ids, concepts: Ids) -> Mask:
    """Which pairs, grouped by resource, have no other concept of the same resource below theirs."""
    keep = np.ones(len(concepts), np.bool_)
    seen = np.zeros(len(hierarchy.depth), np.int32)
    found = np.empty(len(seen), np.int32)
    first = 0
    while first < len(concepts):
        mark, end, reached = first + 1, first, signed(0)
        while end < len(concepts) and resources[end] == resources[first]:
            for edge in range(hierarchy.starts[concepts[end]], hierarchy.starts[concepts[end] + 1]):
                reached = climb(hierarchy, hierarchy.parents[edge], seen, mark, found, reached)
            end += 1
        for pair in range(first, end):
            keep[pair] = seen[concepts[pair]] != mark
        first = end
    return keep


@kernel
def rows_at_or_below(hierarchy: Hierarchy, collection: Collection, concept: int) -> NDArray[np.bool_]:
    """Which rows are annotated with `concept` or with one below it."""
    below = np.zeros(len(hierarchy.depth), np.bool_)
    below[concept] = True
    for edge in range(len(hierarchy.edge_child)):
        below[hierarchy.edge_child[edge]] |= below[hierarchy.edge_parent[edge]]
    rows = np.zeros(len(collection.row), np.bool_)
    for row in range(len(rows)):
        for entry in range(collection.starts[row], collection.starts[row + 1]):
            rows[row] |= below[collection.concept[collection.columns[entry]]]
    return rows
