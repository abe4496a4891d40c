"""Manuals as datasets, and predictions scored against them."""
