"""Manuals and their tools."""
