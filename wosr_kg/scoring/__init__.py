"""Hierarchies, weights, similarity and the top k: arrays in, arrays out."""
