"""What each resource is annotated with."""
