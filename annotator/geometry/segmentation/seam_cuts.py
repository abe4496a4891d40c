"""Stops a flood fill at the seams between doors, drawers and wall panels, even where they fade or break.

The inputs are a filled region, the face that was clicked, and `seams.seam_strengths`. The method is a
recursive X-Y cut. On an upright surface, try every upright and level line across the region. Where a seam
runs along much more of one than of the lines near it, cut there, keep the clicked side, and try again. So
wood grain, handles and patterns do not stop a fill, and neither do a floor's tiles.
"""

import numpy as np
import scipy

from ..boxes.fitting import Z
from ..mesh.triangles import Mesh, unit

STEP = 0.005  # metres between the lines that are tried
WAVERING = 0.012  # metres that a seam may stray from its line
SURROUNDINGS = 0.3  # metres; the width of the lines that one is compared with
LEAST_SHARE = 0.45  # of a line that must be seam, beyond the usual there
SHORTEST, NARROWEST = 0.12, 0.05  # metres: a seam's length, and the width of what lies on each side
STEEPEST = 0.5  # the Z of a normal that is still upright


def cut_at_seams(mesh: Mesh, seams: np.ndarray, region: np.ndarray, seed: int) -> np.ndarray:
    """`region` and the result have a bool for each face."""
    faces = np.flatnonzero(region)
    front = faces[mesh.normals[faces] @ mesh.normals[seed] > 0.8]
    out = unit(mesh.areas[front] @ mesh.normals[front])
    if abs(out[2]) > STEEPEST or not out.any():
        return region
    places = mesh.centroids @ np.array([unit(np.cross(Z, out)), Z]).T
    on_front = np.zeros_like(region)
    on_front[front] = True
    kept = np.flatnonzero(on_front[mesh.pairs[:, 0]] & on_front[mesh.pairs[:, 1]])
    ends, strengths = places[mesh.pairs[kept]], seams[kept]
    lengths = np.sqrt(mesh.areas[mesh.pairs[kept]].sum(axis=1) / 2)
    while len(ends):
        share, place, axis = max((*_best_line(ends[..., k], lengths, strengths), k) for k in (0, 1))
        if share < 1e-6:
            break
        side = places[seed, axis] > place
        region = region & ((places[:, axis] > place) == side)
        inside = ((ends[..., axis] > place) == side).all(axis=1)
        ends, lengths, strengths = ends[inside], lengths[inside], strengths[inside]
    return region


def _best_line(ends: np.ndarray, lengths: np.ndarray, strengths: np.ndarray) -> tuple[float, float]:
    """How much of the best line is seam, or 0 if too little; and its place. `ends` are each pair's places."""
    low, high = np.minimum(*ends.T), np.maximum(*ends.T)
    lines = np.arange(low.min() + NARROWEST, high.max() - NARROWEST, max(STEP, np.ptp(ends) / 20_000))
    if len(lines) == 0:
        return 0.0, 0.0

    def crossed(weights: np.ndarray, margin: float) -> np.ndarray:
        """For each line, the sum over the pairs that it passes between."""
        first, last = (
            np.bincount(lines.searchsorted(each), weights, len(lines) + 1)
            for each in (low - margin, high + margin)
        )
        return np.cumsum(first - last)[:-1]

    whole = np.maximum(crossed(lengths, 0), SHORTEST)
    whole = np.maximum(whole, scipy.ndimage.uniform_filter1d(whole, 9))
    near, exact = (crossed(lengths * strengths, margin) / whole for margin in (WAVERING, 0))
    exact[near - scipy.ndimage.median_filter(near, int(SURROUNDINGS / STEP)) < LEAST_SHARE] = 0
    return float(exact.max()), float(lines[exact.argmax()])
