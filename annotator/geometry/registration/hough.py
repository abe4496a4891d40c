"""Finds upright poses of a body among other samples, by a generalised Hough transform.

The inputs are two sets of samples with Z up. The output is a few rough poses for ICP to start from.

1. Rotate the body about Z, to each of a number of evenly spaced headings.
2. Pair each of its samples with every other sample of like normal and colour. Each pair says where the
   body's centre would be, and votes for that cell of a 3D grid. A sample votes once for a cell, by its area.
3. Keep the local maxima of all headings, highest first, without near duplicates.
"""

import numpy as np
from numba import njit

from ..boxes.fitting import Z
from ..mesh.triangles import unit
from .icp import distinct, rotation_about, shift_by
from .oriented_points import Samples

MOST_CELLS = 6_000_000  # beyond this, the cells are made larger
LEAST_COSINE = 0.88  # between the normals of a pair that votes: 28 degrees
MOST_COLOR_DISTANCE = 2  # between its colours, in the units of Samples.colors
LEAST_PEAK = 0.4  # of the highest vote at the same heading


def hough_vote(body: Samples, among: Samples, cell: float, headings: int, most: int) -> list[np.ndarray]:
    """At most `most` poses, likeliest first. `cell` is the grid's step in metres."""
    if len(among) == 0 or len(body) == 0:
        return []
    centre = body.centre
    margin = np.linalg.norm(body.points - centre, axis=1).max()
    extent = np.ptp(among.points, axis=0) + 2 * margin
    cell = max(cell, float(np.prod(extent) / MOST_CELLS) ** (1 / 3), float(extent.max()) / 2000)
    low, shape = among.points.min(axis=0) - margin - cell, (extent // cell).astype(np.int64) + 4
    # Samples are binned by normal, so that a voter skips whole bins that face another way.
    rounded = (among.normals * 3).round()
    _, firsts, bins = np.unique(rounded @ (1, 8, 64), return_index=True, return_inverse=True)
    order = np.argsort(bins, kind="stable")
    starts = np.searchsorted(bins[order], np.arange(len(firsts) + 1))
    places = ((among.points[order] - low) / cell).astype(np.float32)
    colors, bin_normals = among.colors[order].astype(np.float32), unit(rounded[firsts])
    tally, voter = np.zeros(np.prod(shape), np.float32), np.zeros(np.prod(shape), np.int32)

    peaks = []
    for angle in np.arange(headings) * 2 * np.pi / headings:
        rotation = rotation_about(np.zeros(3), Z, angle) @ shift_by(-centre)
        rotated = body.moved(rotation)
        cells, heights = _tally(
            rotated.points / cell,
            rotated.normals,
            body.colors,
            body.areas,
            bin_normals,
            starts,
            places,
            colors,
            shape,
            tally,
            voter,
        )
        highest = np.argsort(-heights)[: 3 * most]
        poses = np.tile(rotation, (len(highest), 1, 1))
        poses[:, :3, 3] += (
            low + (np.column_stack(np.unravel_index(cells[highest], tuple(shape))) + 0.5) * cell
        )
        peaks.append((heights[highest], poses))
    heights, poses = map(np.concatenate, zip(*peaks, strict=True))
    return distinct(body, list(poses[np.argsort(-heights, kind="stable")[: 25 * most]]), 2.5 * cell, most)


@njit(cache=True, nogil=True, fastmath=True)
def _tally(
    offsets: np.ndarray,
    normals: np.ndarray,
    own_colors: np.ndarray,
    weights: np.ndarray,
    bin_normals: np.ndarray,
    starts: np.ndarray,
    places: np.ndarray,
    colors: np.ndarray,
    shape: np.ndarray,
    tally: np.ndarray,
    voter: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The cells for the body's centre whose votes beat their neighbours', and those votes.

    `tally` and `voter`, the last sample to vote for each cell, are scratch arrays that are left at zero.
    """
    touched, count = np.empty(len(tally), np.int32), 0
    for i in range(len(offsets)):
        n, color = normals[i], own_colors[i]
        for bin_ in range(len(bin_normals)):
            if (
                bin_normals[bin_, 0] * n[0] + bin_normals[bin_, 1] * n[1] + bin_normals[bin_, 2] * n[2]
                < LEAST_COSINE
            ):
                continue
            for j in range(starts[bin_], starts[bin_ + 1]):
                difference = (
                    (colors[j, 0] - color[0]) ** 2
                    + (colors[j, 1] - color[1]) ** 2
                    + (colors[j, 2] - color[2]) ** 2
                )
                if difference > MOST_COLOR_DISTANCE**2:
                    continue
                for side in (-0.35, 0.35):  # so that a surface on a cell's edge is not split between two
                    x = int(places[j, 0] - offsets[i, 0] + side * n[0])
                    y = int(places[j, 1] - offsets[i, 1] + side * n[1])
                    cell = (x * shape[1] + y) * shape[2] + int(places[j, 2] - offsets[i, 2] + side * n[2])
                    if voter[cell] != i + 1:
                        if voter[cell] == 0:
                            touched[count] = cell
                            count += 1
                        voter[cell] = i + 1
                        tally[cell] += weights[i]
    cells = touched[:count]
    heights = tally[cells]
    is_peak = heights >= LEAST_PEAK * heights.max() if count else heights > 0
    for at in np.flatnonzero(is_peak):
        for step in (1, shape[2], shape[1] * shape[2]):
            below, above = max(cells[at] - step, 0), min(cells[at] + step, len(tally) - 1)
            is_peak[at] &= heights[at] >= max(tally[below], tally[above])
    tally[cells], voter[cells] = 0, 0
    return cells[is_peak], heights[is_peak]
