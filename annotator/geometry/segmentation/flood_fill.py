"""Connected regions of a surface: flood fill up to a crease, and the largest pieces of a selection.

The fill is a breadth-first search from a seed face that does not cross an edge whose crease angle is over
a limit. Scanners round edges off, so `crease_angles` measures the bend over a fixed width instead of between
two faces, and a second pass of the search takes in the near half of each rounded edge. A seam in the
texture counts as a crease of SEAM_ANGLE; see `seam_cuts`.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from ..mesh.topology import components
from ..mesh.triangles import Mesh, unit
from .seam_cuts import cut_at_seams

CREASE_WIDTH = 0.04  # a scanner rounds a sharp edge over about this many metres
SEAM_ANGLE = np.radians(45)


@dataclass(frozen=True)
class Piece:
    """A connected piece of a selection."""

    area: float
    face: int  # one near its middle
    radius: float


def crease_angles(mesh: Mesh) -> np.ndarray:
    """How far the surface bends across each entry of `mesh.neighbours`, in radians.

    Between large faces that is the angle of their normals. Between small ones it is the bend over
    CREASE_WIDTH, from smoothed normals, so that a rounded edge counts and noise does not.
    """
    return _crease_angles(*mesh.neighbours, mesh.centroids, mesh.normals, mesh.areas)


@njit(cache=True, nogil=True, fastmath=True)
def _crease_angles(
    starts: np.ndarray, neighbours: np.ndarray, centroids: np.ndarray, normals: np.ndarray, areas: np.ndarray
) -> np.ndarray:
    small = areas < CREASE_WIDTH**2 / 2
    for _ in range(6):
        smoothed = normals.copy()
        for f in range(len(areas)):
            if not small[f]:
                continue
            x, y, z = normals[f, 0] * areas[f], normals[f, 1] * areas[f], normals[f, 2] * areas[f]
            for g in neighbours[starts[f] : starts[f + 1]]:
                x, y, z = (
                    x + normals[g, 0] * areas[g],
                    y + normals[g, 1] * areas[g],
                    z + normals[g, 2] * areas[g],
                )
            length = np.sqrt(x * x + y * y + z * z) + 1e-30
            smoothed[f, 0], smoothed[f, 1], smoothed[f, 2] = x / length, y / length, z / length
        normals = smoothed

    # A face's bend is its steepest, so that a fill cannot cross a rounded edge at a slant.
    angles = np.empty(len(neighbours), np.float32)
    steepest = np.zeros(len(areas), np.float32)
    for f in range(len(areas)):
        for i in range(starts[f], starts[f + 1]):
            g, chord, gap = neighbours[i], 0.0, 0.0
            for k in range(3):
                chord += (normals[f, k] - normals[g, k]) ** 2
                gap += (centroids[f, k] - centroids[g, k]) ** 2
            angles[i] = 2 * np.arcsin(min(np.sqrt(chord) / 2, 1.0))
            if small[f] and small[g]:
                step = max(np.sqrt(gap), np.sqrt(areas[f] + areas[g]) / 2, 1e-9)
                steepest[f] = max(steepest[f], angles[i] * max(CREASE_WIDTH / step, 1.0))
    for i in range(len(neighbours)):
        angles[i] = min(max(angles[i], steepest[neighbours[i]]), np.pi)
    return angles


def flood(
    mesh: Mesh,
    creases: np.ndarray,
    seed: int,
    angle: float,
    flat: bool = False,
    seams: np.ndarray | None = None,
) -> np.ndarray:
    """A bool per face: those reached from the seed without crossing a crease of more than `angle`.

    One gentle slope is enough for a fill to get around a crease, and real scans have many. A `flat` fill
    therefore also stops where the surface is tilted by `angle` from the seed's. `seams` are from
    `seam_strengths`.
    """
    starts, neighbours = mesh.neighbours
    if flat:
        around = neighbours[starts[seed] : starts[seed + 1]]
        around = around[mesh.normals[around] @ mesh.normals[seed] > np.cos(angle)]
        facing = unit(mesh.normals[[seed, *around]].sum(axis=0)).astype(np.float32)
        tilted = mesh.normals @ facing < np.cos(angle) - 1e-5
        creases = np.where(tilted[neighbours] & (mesh.areas > 0)[neighbours], np.float32(4), creases)
    reached = _flood(starts, neighbours, creases, mesh.centroids, mesh.normals, seed, angle + 1e-5)
    return reached if seams is None or angle > SEAM_ANGLE - 1e-5 else cut_at_seams(mesh, seams, reached, seed)


@njit(cache=True, nogil=True)
def _flood(
    starts: np.ndarray,
    neighbours: np.ndarray,
    creases: np.ndarray,
    centroids: np.ndarray,
    normals: np.ndarray,
    seed: int,
    angle: float,
) -> np.ndarray:
    reached = np.zeros(len(normals), np.bool_)
    queue, source = np.empty(len(normals), np.int32), np.empty(len(normals), np.int32)
    reached[seed], queue[0], source[seed], count = True, seed, seed, 1
    for rim in (False, True):
        # The rim pass takes the near half of each rounded edge, and the bumps that the first pass left.
        source[queue[:count]] = queue[:count]
        at = 0
        while at < count:
            f = queue[at]
            at += 1
            for i in range(starts[f], starts[f + 1]):
                g = neighbours[i]
                if reached[g]:
                    continue
                if rim:
                    gap = cosine = 0.0
                    for k in range(3):
                        gap += (centroids[g, k] - centroids[source[f], k]) ** 2
                        cosine += normals[g, k] * normals[source[f], k]
                    joins = gap < (1.5 * CREASE_WIDTH) ** 2 and cosine > np.cos(min(angle, np.pi / 4))
                else:
                    joins = creases[i] <= angle
                if joins:
                    reached[g], source[g], queue[count] = True, source[f], g
                    count += 1
    return reached


def largest_pieces(mesh: Mesh, selected: np.ndarray, most: int) -> list[Piece]:
    inner = mesh.pairs[selected[mesh.pairs[:, 0]] & selected[mesh.pairs[:, 1]]]
    pieces = components(inner, len(mesh.faces))
    areas = np.bincount(pieces, mesh.areas * selected)
    largest = []
    for piece in np.argsort(-areas)[: min(most, np.count_nonzero(areas))]:
        faces = np.flatnonzero(pieces == piece)
        weights = mesh.areas[faces] / areas[piece]
        distances = np.linalg.norm(mesh.centroids[faces] - weights @ mesh.centroids[faces], axis=1)
        radius = max(float(np.sqrt(weights @ distances**2)) * 1.5, float(np.sqrt(areas[piece])) / 2)
        largest.append(Piece(float(areas[piece]), int(faces[distances.argmin()]), radius))
    return largest
