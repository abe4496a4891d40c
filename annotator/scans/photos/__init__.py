"""The photos of a scan that was made from a capture."""
