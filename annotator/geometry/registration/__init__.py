"""Aligning two scans, or two copies of a thing, and carrying labels across."""
