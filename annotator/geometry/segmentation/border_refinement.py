"""Moves a selection's border, face by face, towards nearby creases and colour edges.

Each face in a band along the border starts at 1 if selected, or else 0, and is repeatedly set to the mean of
its neighbours, weighted by affinity (Gauss-Seidel diffusion). Those above a half end up selected.
"""

import numpy as np
from numba import njit

BAND_RINGS = 3  # rings of faces on each side of the border that may change sides
DIFFUSION_SWEEPS = 12
# Two faces' affinity is exp(-cost). The cost is these times the differences in normal and in log colour.
CONVEX_COST, CONCAVE_COST, COLOR_COST = 1.0, 6.0, 12
AFFINITY_DISTANCE = 0.03  # metres between two faces' centres at which their affinity is halved
ANCHOR_WEIGHT = 0.03  # a face's affinity to the side that it started on


@njit(cache=True, nogil=True, fastmath=True)
def refine_border(
    starts: np.ndarray,
    neighbours: np.ndarray,
    normals: np.ndarray,
    centroids: np.ndarray,
    log_colors: np.ndarray,
    selected: np.ndarray,
    fixed: np.ndarray,
) -> None:
    """Changes `selected` in place, but for the `fixed` faces. Only three neighbours of a face count."""
    # The band: the faces on either side of the border, and then further rings around those.
    band, in_band, count = np.empty(len(selected), np.int32), np.zeros(len(selected), np.bool_), 0
    for f in np.flatnonzero(selected):
        for g in neighbours[starts[f] : starts[f + 1]]:
            if not selected[g]:
                for h in (np.int32(f), g):
                    if not in_band[h] and not fixed[h]:
                        band[count], in_band[h] = h, True
                        count += 1
    first = 0
    for _ in range(BAND_RINGS - 1):
        first, ring = count, band[first:count]
        for f in ring:
            for g in neighbours[starts[f] : starts[f + 1]]:
                if not in_band[g] and not fixed[g]:
                    band[count], in_band[g] = g, True
                    count += 1

    affinities, adjacent = np.zeros((count, 3), np.float32), np.zeros((count, 3), np.int32)
    for i in range(count):
        f = band[i]
        for j, g in enumerate(neighbours[starts[f] : min(starts[f + 1], starts[f] + 3)]):
            normal_step = convexity = color_step = squared_gap = 0.0
            for k in range(3):
                change, step = normals[f, k] - normals[g, k], centroids[f, k] - centroids[g, k]
                normal_step += change * change
                convexity += change * step
                squared_gap += step * step
                color_step += (log_colors[f, k] - log_colors[g, k]) ** 2
            cost = np.sqrt(normal_step) * (
                CONVEX_COST if convexity > 0 else CONCAVE_COST
            ) + COLOR_COST * np.sqrt(color_step)
            affinities[i, j] = np.exp(-cost) / (1 + (squared_gap / AFFINITY_DISTANCE**2) ** 2)
            adjacent[i, j] = g
    level = selected.astype(np.float32)
    for _ in range(DIFFUSION_SWEEPS):
        for i in range(count):
            total, weight = ANCHOR_WEIGHT * selected[band[i]], ANCHOR_WEIGHT
            for j in range(3):
                total += affinities[i, j] * level[adjacent[i, j]]
                weight += affinities[i, j]
            level[band[i]] = total / weight
    for f in band[:count]:
        selected[f] = level[f] > 0.5
