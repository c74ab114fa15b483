"""From the measures of a shortlist to each concept's chance of being the one meant."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wosr_kg.scoring.arrays import Singles

WEIGHTS_FILE = Path(__file__).with_name("chances.json")  # made by scripts/train-lookup


class Network(NamedTuple):
    """One hidden layer gives each concept its odds against "none of these"."""

    hidden: Singles
    bias: Singles
    output: Singles
    offset: Singles

    def log_odds(self, measures: Singles) -> Singles:
        """From a row of measures for each concept."""
        odds: Singles = np.maximum(measures @ self.hidden + self.bias, 0) @ self.output + self.offset
        return odds

    def chances(self, measures: Singles) -> Singles:
        odds = np.exp(self.log_odds(measures).clip(max=40))
        chances: Singles = odds / (1 + odds.sum())
        return chances


@cache
def shipped_network(*, with_embedding: bool) -> Network:
    weights = json.loads(WEIGHTS_FILE.read_bytes())["embedding" if with_embedding else "spelling"]
    return Network(**{name: np.array(values, np.float32) for name, values in weights.items()})
