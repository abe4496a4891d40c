"""Captures: taking them in, keeping them, and making scans of them."""
