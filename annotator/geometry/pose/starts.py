"""Starting cameras for the search, by matching the shape's silhouette from all around with the mask.

1. Look at the shape from `VIEWS` directions, spread evenly over the sphere.
2. In each, match the mask's moments: its centre, its radius and the angle of its major axis. Render the
   outline once.
3. Try that outline at 2, 6 or 12 rolls about the line of sight, fewer for a longer mask.
4. Align each with the mask's outline by ICP, and rank them by fit and uprightness.
"""

import numpy as np

from ..mesh.triangles import unit
from .contour_alignment import USUAL_INVERSE_FOCAL, Constraints, align_outlines
from .priors import FIRM_FOCAL_STIFFNESS, uprightness
from .rendering import render
from .shape import Shape, rotation_to_ray
from .target import Evidence

VIEWS = 320  # directions, about 11 degrees apart
OUTLINE_POINTS = 64
# The spill cost (see `target`) assumed beyond an outline's point, before it is known where that falls.
MAYBE_HIDDEN = 0.8
# In ranking the starts, uprightness (0 to 1) is added to the outline's fit (0 to 2) with this weight.
START_UPRIGHT_WEIGHT = 0.15
# Ratios of the variances along a mask's two principal axes.
THIN_RATIO, OBLONG_RATIO = 40, 6


def initial_placement(shape: Shape, evidence: Evidence, rotation: np.ndarray) -> np.ndarray:
    """Puts the rotated shape at the mask's centre, with about the mask's radius."""
    zoom = evidence.radius / np.sqrt(np.trace(rotation[:2] @ shape.covariance @ rotation[:2].T) + 1e-9)
    return np.array([*evidence.centre, zoom, USUAL_INVERSE_FOCAL])


def starting_poses(shape: Shape, evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
    """Rotations and placements, the likeliest first."""
    target = evidence.target(pixels=2500, across=4, samples=OUTLINE_POINTS)
    to_ray, rolls = rotation_to_ray(*evidence.centre * USUAL_INVERSE_FOCAL), _rolls(evidence.covariance)
    outlines, lengths, rotations, placements = [], [], [], []
    for view in _views():
        rotation = (
            _about_z(
                _major_axis_angle(evidence.covariance)
                - _major_axis_angle(view[:2] @ shape.covariance @ view[:2].T)
            )
            @ view
        )
        placement = initial_placement(shape, evidence, rotation)
        for shrunk in (placement, placement * (1, 1, 0.6, 1)):  # it may not fit into the target's window
            _, outline, length, _, _ = render(shape.coarse, target, to_ray @ rotation, shrunk, OUTLINE_POINTS)
            if len(outline):
                outline[:, 6] = MAYBE_HIDDEN
                outlines.append(np.resize(outline, (OUTLINE_POINTS, 7)))
                lengths.append(length / shrunk[2])
                rotations += [to_ray @ roll @ rotation for roll in rolls]
                placements += [placement] * len(rolls)
                break
    cameras = np.reshape(rotations, (-1, 3, 3)), np.reshape(placements, (-1, 4))
    contours = np.reshape(outlines, (-1, OUTLINE_POINTS, 7)), np.array(lengths)
    fits = align_outlines(*contours, target, Constraints(focal_stiffness=FIRM_FOCAL_STIFFNESS), *cameras)
    order = np.argsort(-fits - START_UPRIGHT_WEIGHT * uprightness(cameras[0]))
    return cameras[0][order], cameras[1][order]


def _views() -> np.ndarray:
    """Rotations whose lines of sight lie on a Fibonacci sphere."""
    heights, angles = (2 * np.arange(VIEWS) + 1) / VIEWS - 1, np.arange(VIEWS) * np.pi * (3 - np.sqrt(5))
    forward = unit(np.column_stack([np.cos(angles), np.sin(angles), heights / np.sqrt(1 - heights**2)]))
    right = unit(np.cross(forward, (0, 0, 1)))
    return np.stack([right, np.cross(forward, right), forward], axis=1)


def _rolls(covariance: np.ndarray) -> list[np.ndarray]:
    """The rolls to try once the major axes agree. A thin mask leaves only the two ways along it."""
    small, large = np.linalg.eigvalsh(covariance)
    degrees = (
        [0]
        if large > THIN_RATIO * small
        else [-20, 0, 20]
        if large > OBLONG_RATIO * small
        else range(0, 180, 30)
    )
    return [_about_z(np.radians(angle + way)) for angle in degrees for way in (0, 180)]


def _major_axis_angle(covariance: np.ndarray) -> float:
    return float(np.arctan2(2 * covariance[0, 1], covariance[0, 0] - covariance[1, 1]) / 2)


def _about_z(angle: float) -> np.ndarray:
    return np.array([[np.cos(angle), -np.sin(angle), 0], [np.sin(angle), np.cos(angle), 0], [0, 0, 1]])
