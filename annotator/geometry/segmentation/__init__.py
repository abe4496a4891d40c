"""Dividing a scan into segments, objects and parts, by itself or from clicks."""
