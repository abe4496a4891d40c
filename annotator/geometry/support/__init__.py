"""What holds each object up."""

from .holders import Support, find_supports

__all__ = ["Support", "find_supports"]
