"""The parts of the look-up that order concepts by how like a typed name they are."""
