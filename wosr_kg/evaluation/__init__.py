"""Compare scorings against judgements, and choose one."""
