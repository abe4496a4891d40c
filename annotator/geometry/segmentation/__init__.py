"""Dividing a scan into segments, objects and parts, by itself or from clicks.

To learn smart select, start with `click_selector`, which outlines the method and names the module for
each step. `structure` finds floors, ceilings and walls, `flood_fill` fills up to a crease, and `tidying`
cleans up painted labels.
"""
