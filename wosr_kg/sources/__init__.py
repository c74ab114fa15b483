"""What the user named as sources, read as one, and whether it has changed."""
