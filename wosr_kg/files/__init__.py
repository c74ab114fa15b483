"""What a file holds, as triples or as rows. Each format has a reader in `formats`; none uses the network."""
