"""Follows the walk-throughs in a browser, and takes every picture of the docs on the way."""
