"""Search over sources that were read once into arrays."""
