"""The best-match average, in which a concept may be the match of several.

best-match           = Σ importance(q) · max consim(q, a) / Σ importance(q)
symmetric-best-match = the mean of best-match from the request's side and from the resource's

The latter is funSimAvg of Schlicker et al. (2006), doi:10.1186/1471-2105-7-302.
"""

from wosr_kg.scoring.pairing import PairingScore

BEST_MATCH = PairingScore(
    summary="the mean of each request concept's best match",
    takes=("measure", "importance"),
    forward=lambda m, n: 1 / m,
    prunable=True,
)
SYMMETRIC_BEST_MATCH = PairingScore(
    summary="the mean of best-match from both sides",
    takes=("measure",),
    forward=lambda m, n: 0.5 / m,
    backward=lambda m, n: 0.5 / n,
)
