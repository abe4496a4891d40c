"""From posed RGB-D frames to a textured mesh.

`surplus_poses` and `conventions` make sense of a capture's poses, and `cameras` picks its frames. `fusion`
makes the surface, `simplification` thins it, and `upright` orients it. `view_selection` and `atlas`
texture it.
"""
