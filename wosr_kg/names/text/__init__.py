"""The parts that mentions.py reads a text with."""
