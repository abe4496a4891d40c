"""Estimates the camera under which a piece of furniture looks as a manual's page draws it.

There are two ways in. `keypoints.solve_pose` starts from pairs of points that a person marked.
`search.poses_from_mask` starts from the piece's mask alone. Read `levenberg_marquardt` first, for the
camera model that both share, and then `search`, which names the other modules as it uses them.
`whole_step` poses the pieces of one step together, and `projection` draws a finished pose. `from_lines`
finds a whole step with no masks at all.

The search's weights and thresholds were chosen on the 285 pieces of 26 IKEA-Manual objects that `python -m
benchmarks autopose` also measures on. None were held out, so expect lower figures on other manuals. No
script fits them: change one, and run that benchmark.
"""
