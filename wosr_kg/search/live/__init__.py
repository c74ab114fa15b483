"""Search that asks a store for its candidates, on every request."""
