"""The generators of the demo project."""
