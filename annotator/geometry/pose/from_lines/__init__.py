"""Finds a step's pieces in its drawing from the lines alone, with no mask and no keypoints.

Read `proposal` and `step_search` first. `lines` prepares the drawing, `templates` finds where a piece may be,
`fitting` moves it onto the lines, `scene` scores several together, and `masks` gives them their regions.

The constants were chosen on the 13 IKEA-Manual objects of `benchmarks.ikea.tuning_entries`. `python -m
benchmarks whole-manual` measures on the other 13.
"""
