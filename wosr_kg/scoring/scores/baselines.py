"""The paper's baselines, which count the k concepts that a request of m and a resource of n both have."""

import numpy as np

from wosr_kg.scoring.measures import IDENTITY
from wosr_kg.scoring.pairing import PairingScore

# k / (m + n - k)
JACCARD = PairingScore(
    summary="the concepts in both, over those in either",
    measure=IDENTITY,
    forward=lambda m, n: 1 / (m + n),
    overlap=lambda m, n: 1 / (m + n),
)
# 2k / (m + n)
DICE = PairingScore(
    summary="the concepts in both, over the mean size", measure=IDENTITY, forward=lambda m, n: 2 / (m + n)
)
# k / (m n), as the paper has it, with no root
SALTON = PairingScore(
    summary="the concepts in both, over the product of the sizes",
    measure=IDENTITY,
    forward=lambda m, n: 1 / (m * n),
)
# k / √(m n)
COSINE = PairingScore(
    summary="the concepts in both, over the geometric mean of the sizes",
    measure=IDENTITY,
    forward=lambda m, n: 1 / np.sqrt(m * n),
)
