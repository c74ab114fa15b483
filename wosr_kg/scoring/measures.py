"""Concept similarity, from the IC of two concepts and of their least upper bound."""

from typing import NamedTuple

from wosr_kg.scoring.kernels.compiled import helper


class Measure(NamedTuple):
    """(base + gain · IC(lub)) / (floor + own · (IC(a) + IC(b)) - relief · IC(lub)).

    Every measure has this form, so one vectorised loop bounds them all.
    """

    base: float = 0.0
    gain: float = 0.0
    floor: float = 0.0
    own: float = 0.0
    relief: float = 0.0
    at_most_one: bool = True  # and exactly 1 for a concept with itself


MEASURES = {
    # 2 IC(lub) / (IC(a) + IC(b)) (Lin, 1998, doi:10.5555/645527.657297): the paper's consim
    "lin": Measure(gain=2.0, own=1.0),
    # IC(lub) (Resnik, 1995)
    "resnik": Measure(gain=1.0, floor=1.0, at_most_one=False),
    # 1 / (1 + d), with the distance d = IC(a) + IC(b) - 2 IC(lub) (Jiang and Conrath, 1997)
    "jiang-conrath": Measure(base=1.0, floor=1.0, own=1.0, relief=2.0),
}
IDENTITY = Measure(floor=1.0)


@helper
def similarity(measure: Measure, lub: float, first: float, second: float, same: bool) -> float:
    """From the three ICs. Distinct concepts with no information have a Lin of 0."""
    divisor = measure.floor + measure.own * (first + second) - measure.relief * lub
    quotient = (measure.base + measure.gain * lub) / (divisor + 1e-300)
    return 1.0 if same & measure.at_most_one else quotient
