"""The bound by which live search and the index both pass over what is far from a request.

Grant every resource some level of similarity to each request concept, and call what an annotation has above
that level its gain. With `shares` for the request concepts' parts of the whole importance,

    score ≤ Σ share · level + the sum of the resource's annotations' gains.

So once the first term is below the k-th score so far, only resources that are annotated near the request can
be hits, and only those with enough gains. This is the threshold algorithm (Fagin, Lotem and Naor, 2003).

These functions take numbers or arrays, and kernels compile them as they stand.
"""

import math
from typing import TypeVar

import numpy as np

from wosr_kg.scoring.arrays import Floats
from wosr_kg.scoring.kernels.compiled import helper
from wosr_kg.scoring.measures import Measure

Values = TypeVar("Values", float, Floats)


def granted(levels: Floats, shares: Floats) -> float:
    """The most that a resource with no gains can score."""
    return float((levels * shares).sum())


@helper
def gain(similarity: Values, level: Values | float, share: Values | float) -> Values:
    """What pairing an annotation with a request concept adds to that."""
    excess: Values = share * np.maximum(similarity - level, 0.0)
    return excess


@helper
def combined(first: Values, second: Values, one_to_one: bool) -> Values:
    """An annotation's gain from two request concepts, of which a one-to-one pairing gives it only one."""
    both: Values = np.maximum(first, second) if one_to_one else first + second
    return both


@helper
def information_limit(measure: Measure, level: float, lub: float, asked: float) -> float:
    """A concept that meets a request concept at a bound is nearer than `level` only if its IC is below this.

    `lub` and `asked` are the ICs of the bound and of the request concept. The request concept itself may be
    nearer whatever the limit.
    """
    spare = measure.base + measure.gain * lub - level * (measure.floor - measure.relief * lub)
    if level * measure.own > 0:
        return spare / (level * measure.own) - asked
    return math.inf if spare > 0 else -math.inf
