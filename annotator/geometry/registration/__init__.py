"""Rigid registration: aligning two scans of a room, carrying labels between them, and finding repeats.

`oriented_points` samples a surface and matches samples. `icp` refines a pose, and `hough` finds poses to
start from. `alignment`, `transfer` and `repeats` are built on those. A pose is a 4 by 4 rigid transform.
"""
