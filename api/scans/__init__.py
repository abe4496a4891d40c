"""Scans, their tools and their captures."""
