"""Handing work out, reviewing it, and the bin."""
