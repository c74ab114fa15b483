"""The ways to weigh concepts. In each the top weighs 1, and no concept outweighs a parent."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from wosr_kg.scoring.arrays import Floats, Offsets
from wosr_kg.scoring.collection import Collection
from wosr_kg.scoring.hierarchy import Hierarchy, Weights


@dataclass(frozen=True)
class Evidence:
    """What a weighting may draw on. The annotations are read only if it asks for them."""

    hierarchy: Hierarchy
    authored: Mapping[int, float]
    collection: Callable[[], Collection]


def uniform(evidence: Evidence) -> tuple[Floats, Floats]:
    """w(c) = w(parent) / its number of children (Formica et al., 2008), the least over c's parents."""
    return _shares(evidence.hierarchy, {})


def authored(evidence: Evidence) -> tuple[Floats, Floats]:
    """The author's weight where there is one, and the uniform share elsewhere.

    A share is raised, if need be, to the heaviest authored weight below it. An authored weight that is above
    an ancestor's comes out as that one's, which is how a caller can tell.
    """
    return _shares(evidence.hierarchy, evidence.authored)


def annotation_frequency(evidence: Evidence) -> tuple[Floats, Floats]:
    """w(c) = the share of resources annotated at or below c (Resnik, 1995).

    A concept that annotates nothing counts half a resource, so that its IC is finite.
    """
    from wosr_kg.scoring.kernels.walks import count_at_or_below

    collection = evidence.collection()
    counts = count_at_or_below(evidence.hierarchy, collection.starts, collection.concept[collection.columns])
    weight = np.maximum(counts, 0.5) / max(len(collection.row), 0.5)
    return weight, -np.log(weight)


def concept_frequency(evidence: Evidence) -> tuple[Floats, Floats]:
    """w(c) = the share of concepts that are at or below c (De Nicola et al., 2023)."""
    sizes = _subtree_sizes(evidence.hierarchy)
    weight = sizes / sizes.max()
    return weight, -np.log(weight)


def intrinsic(evidence: Evidence) -> tuple[Floats, Floats]:
    """IC(c) = 1 - log(concepts at or below c) / log(all concepts) (Seco, Veale and Hayes, 2004)."""
    sizes = _subtree_sizes(evidence.hierarchy)
    information = np.log(sizes.max() / sizes) / np.log(max(sizes.max(), 2))
    return np.exp(-information), information


WEIGHTINGS = {
    "uniform": uniform,
    "annotation-frequency": annotation_frequency,
    "concept-frequency": concept_frequency,
    "intrinsic": intrinsic,
    "authored": authored,
}
READS_ANNOTATIONS = frozenset({"annotation-frequency"})


def weigh(model: str, evidence: Evidence) -> Weights:
    return Weights.ranked(evidence.hierarchy, *WEIGHTINGS[model](evidence))


def _shares(hierarchy: Hierarchy, given: Mapping[int, float]) -> tuple[Floats, Floats]:
    count = len(hierarchy.depth)
    children = np.bincount(hierarchy.parents, minlength=count).tolist()
    weight, information = [1.0] * count, [0.0] * count
    for concept, value in given.items():
        weight[concept], information[concept] = value, -math.log(value)
    edges = hierarchy.edge_child.tolist(), hierarchy.edge_parent.tolist()
    least = dict(given)
    for child, parent in zip(*map(reversed, edges), strict=True) if given else ():
        if child in least and parent not in given:
            least[parent] = max(least.get(parent, 0.0), least[child])
    for child, parent in zip(*edges, strict=True):
        share, own = weight[parent] / children[parent], information[parent] + math.log(children[parent])
        if least and share < least.get(child, 0.0):
            share, own = min(least[child], weight[parent]), max(-math.log(least[child]), information[parent])
        weight[child], information[child] = min(weight[child], share), max(information[child], own)
    return np.array(weight), np.array(information)


def _subtree_sizes(hierarchy: Hierarchy) -> Offsets:
    """The implied top is not counted as a concept, so a sole root still weighs 1."""
    from wosr_kg.scoring.kernels.walks import count_at_or_below

    concepts = np.flatnonzero(hierarchy.depth).astype(np.int32)
    return np.maximum(count_at_or_below(hierarchy, np.arange(len(concepts) + 1), concepts), 1)
