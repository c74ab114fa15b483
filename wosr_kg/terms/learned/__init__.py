"""The `learned` ranking: a wide pool of candidates, described by features and scored by a small network."""
