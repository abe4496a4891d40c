"""Joins samples of a surface with triangles, after Boltcheva and Lévy's restricted Voronoi cells.

1. Each sample's Voronoi cell is cut out of a disc in its tangent plane. A corner of the cell, where two
   neighbours' bisectors meet, is a vote for the triangle of the three.
2. The triangles with most votes are taken first. One that overlaps another around a sample is left out.
3. Small holes are closed, ear by ear, under the same rule.

The disc and the longest edge follow the distances to a sample's neighbours. So the triangles are small near
a laser scanner and large far from it, and a doorway stays open.
"""

import numpy as np
from numba import njit

from .thinning import Samples

DISC_SIDES = 8
# These are shares of the distance to a sample's farthest listed neighbour.
DISC_RADIUS, LONGEST_EDGE = 0.9, 1.5
MOST_FACES = 14  # at one sample
WIDEST_CORNER, WIDEST_EAR = np.radians(170), np.radians(150)
CLOSING_ROUNDS = 4


def triangulated(samples: Samples) -> np.ndarray:
    """The faces, wound either way."""
    points, normals = samples.points, samples.normals
    reaches = np.linalg.norm(points[samples.neighbours[:, -1]] - points, axis=1)
    across = np.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=1)])
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    tangents = np.stack([across, np.cross(normals, across)], axis=1)
    voted = _voronoi_corners(points, tangents, samples.neighbours, reaches)
    keys, votes = np.unique(voted, return_counts=True)
    keys = keys[np.argsort(-votes.astype(np.int8), kind="stable")]
    candidates = np.stack([keys >> 42, keys >> 21 & 0x1FFFFF, keys & 0x1FFFFF], axis=1)
    faces = _without_overlaps(points, tangents, reaches, candidates)
    return faces[np.argsort(faces.min(axis=1), kind="stable")]


@njit(cache=True, nogil=True)
def _voronoi_corners(
    points: np.ndarray, tangents: np.ndarray, neighbours: np.ndarray, reaches: np.ndarray
) -> np.ndarray:
    """Each vote as one number, made of its triangle's samples in rising order, with 21 bits each."""
    votes, count = np.empty(8 * len(points) + 64, np.int64), 0
    # A cell's corners, and for each the neighbour whose bisector leaves from it, or -1 on the disc's rim.
    cell, cut = np.empty((2, 64, 2)), np.empty((2, 64), np.int64)
    angles = 2 * np.pi * np.arange(DISC_SIDES) / DISC_SIDES
    rim = DISC_RADIUS * np.stack((np.cos(angles), np.sin(angles)), axis=1)
    for i in range(len(points)):
        size, now = DISC_SIDES, 0
        for c in range(size):
            cell[0, c, 0], cell[0, c, 1], cut[0, c] = reaches[i] * rim[c, 0], reaches[i] * rim[c, 1], -1
        for j in neighbours[i, 1:]:
            u = v = half = 0.0
            for k in range(3):
                step = points[j, k] - points[i, k]
                u, v, half = u + step * tangents[i, 0, k], v + step * tangents[i, 1, k], half + step**2 / 2
            kept, then = 0, 1 - now
            for c in range(size):
                d = c + 1 if c + 1 < size else 0
                here = cell[now, c, 0] * u + cell[now, c, 1] * v - half
                there = cell[now, d, 0] * u + cell[now, d, 1] * v - half
                if here <= 0:
                    cell[then, kept, 0], cell[then, kept, 1] = cell[now, c, 0], cell[now, c, 1]
                    cut[then, kept] = cut[now, c]
                    kept += 1
                if (here <= 0) != (there <= 0) and kept < 62:
                    share = here / (here - there)
                    for k in range(2):
                        cell[then, kept, k] = cell[now, c, k] + share * (cell[now, d, k] - cell[now, c, k])
                    cut[then, kept] = j if here <= 0 else cut[now, c]
                    kept += 1
            size, now = kept, then
        for c in range(size):
            a, b = cut[now, c], cut[now, (c + 1) % size]
            if a >= 0 and b >= 0 and a != b and count < len(votes):
                low, high = min(i, a, b), max(i, a, b)
                votes[count] = low << 42 | (i + a + b - low - high) << 21 | high
                count += 1
    return votes[:count]


@njit(cache=True, nogil=True)
def _without_overlaps(
    points: np.ndarray, tangents: np.ndarray, reaches: np.ndarray, candidates: np.ndarray
) -> np.ndarray:
    # Each face covers a sector around each of its samples, from one neighbour to another.
    sectors = np.empty((len(points), MOST_FACES, 2), np.float32)  # where each starts, and its width
    ends = np.empty((len(points), MOST_FACES, 2), np.int64)
    counts = np.zeros(len(points), np.int32)
    faces, total = np.empty((3 * len(points), 3), np.int32), 0
    scratch = np.empty((3, 4))
    for a, b, c in candidates:
        if total < len(faces) and _add(points, tangents, reaches, sectors, ends, counts, scratch, a, b, c):
            faces[total, 0], faces[total, 1], faces[total, 2] = a, b, c
            total += 1
    for widest in np.linspace(WIDEST_EAR / 2, WIDEST_EAR, CLOSING_ROUNDS):
        for a in range(len(points)):
            for s in range(counts[a]):
                end, gap, following = sectors[a, s, 0] + sectors[a, s, 1], 7.0, 0
                for t in range(counts[a]):
                    ahead = 0.0 if ends[a, t, 0] == ends[a, s, 1] else (sectors[a, t, 0] - end) % (2 * np.pi)
                    if ahead < gap:
                        gap, following = ahead, t
                b, c = ends[a, s, 1], ends[a, following, 0]
                is_ear = 0 < gap < widest and total < len(faces)
                if is_ear and _add(points, tangents, reaches, sectors, ends, counts, scratch, a, b, c):
                    faces[total, 0], faces[total, 1], faces[total, 2] = a, b, c
                    total += 1
    return faces[:total]


@njit(cache=True, nogil=True)
def _add(
    points: np.ndarray,
    tangents: np.ndarray,
    reaches: np.ndarray,
    sectors: np.ndarray,
    ends: np.ndarray,
    counts: np.ndarray,
    new: np.ndarray,
    a: int,
    b: int,
    c: int,
) -> bool:
    """Notes the triangle's sectors, unless it is too large or would overlap another."""
    corners = (a, b, c)
    longest = LONGEST_EDGE * min(reaches[a], reaches[b], reaches[c])
    for n in range(3):
        at, first, second = corners[n], corners[(n + 1) % 3], corners[(n + 2) % 3]
        start, length = _bearing(points, tangents, at, first)
        width = (_bearing(points, tangents, at, second)[0] - start) % (2 * np.pi)
        if width > np.pi:
            start, width, first, second = start + width, 2 * np.pi - width, second, first
        if length > longest or not 0.01 < width < WIDEST_CORNER or counts[at] == MOST_FACES:
            return False
        for s in range(counts[at]):
            ahead = (start - sectors[at, s, 0]) % (2 * np.pi)
            if ahead < sectors[at, s, 1] - 1e-4 or ahead + width > 2 * np.pi + 1e-4:
                return False
        new[n, 0], new[n, 1], new[n, 2], new[n, 3] = start, width, first, second
    for n in range(3):
        at = corners[n]
        for k in range(2):
            sectors[at, counts[at], k], ends[at, counts[at], k] = new[n, k], new[n, 2 + k]
        counts[at] += 1
    return True


@njit(cache=True, nogil=True, inline="always")
def _bearing(points: np.ndarray, tangents: np.ndarray, at: int, other: int) -> tuple[float, float]:
    """The other sample's angle in this one's tangent plane, and its distance."""
    u = v = squared = 0.0
    for k in range(3):
        step = points[other, k] - points[at, k]
        u, v, squared = u + step * tangents[at, 0, k], v + step * tangents[at, 1, k], squared + step**2
    return np.arctan2(v, u), np.sqrt(squared)
