"""The Numba code that makes the scores fast."""
