"""semsim (Formica, Missikoff, Pourabbas and Taglino, 2008), the paper's score.

    semsim = the greatest Σ importance(q) · consim(q, a) over a one-to-one pairing / Σ importance(q)

Without importance the divisor is the request's size m. De Nicola et al. (2023) give those that also take the
resource's size n.
"""

from dataclasses import replace

import numpy as np

from wosr_kg.scoring.pairing import PairingScore

_BY_REQUEST = PairingScore(
    summary="the best one-to-one pairing of the request's concepts with the resource's",
    takes=("measure", "divisor", "importance"),
    forward=lambda m, n: 1 / m,
    one_to_one=True,
    prunable=True,
)
# A count of annotations is not in the units of importance, so the other divisors take none.
_BY_SIZES = replace(_BY_REQUEST, takes=("measure", "divisor"), prunable=False)

SEMSIM = replace(
    _BY_REQUEST,
    divisors={
        "request": _BY_REQUEST,
        "larger": replace(_BY_SIZES, forward=lambda m, n: 1 / np.maximum(m, n), prunable=True),
        "smaller": replace(_BY_SIZES, forward=lambda m, n: 1 / np.minimum(m, n)),
        "mean": replace(_BY_SIZES, forward=lambda m, n: 2 / (m + n)),
        "geometric": replace(_BY_SIZES, forward=lambda m, n: 1 / np.sqrt(m * n)),
    },
)
