"""A snapshot of a graph in arrays, and its file."""
