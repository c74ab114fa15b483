"""Which concept some words mean: labels, look-up, and mentions in text."""
