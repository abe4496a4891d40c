"""Finds seams, the thin dark lines between doors, drawers and panels, by a black top-hat on the surface.

A phone's scan often shows a seam only in its texture, where it runs through the middle of triangles. The
inputs are a mesh in metres and its colours at any point. The output is a strength for each pair of faces.

1. Read the brightness at close steps along the path from one face's centre, over their shared edge, to the
   other's. Whatever line separates the two centres must cross that path.
2. Take the background on each side: the median along the face's path that leads on. Faces so small that a
   seam could cover them get the brightest of their paths instead, raised by a morphological closing.
3. A seam is as strong as the path's darkest spot is darker than both backgrounds. So a step from light to
   dark is none.
4. Discount the depth that is usual nearby, so that a faint line counts on plain paint and a carpet has none.
"""

import numpy as np
from numba import njit

from ..mesh.appearance import ColorsAt
from ..mesh.triangles import Mesh
from .log_colors import to_log_colors

STEP = 0.002  # metres between samples; seams are 2 to 10 mm wide
MOST_SAMPLES = 2_000_000  # a larger scan gets longer steps, though each path keeps one sample in each face
MOST_STEPS = 48  # on one side of a path
WIDEST = 0.02  # metres between the centres of faces that a closing joins
FAINT, CLEAR = 0.02, 0.08  # in log brightness: the depths at which strength is 0 and 1, on a plain surface
NOISE_FACTOR, NOISE_RINGS, MOST_NOISE = 2.5, 6, 0.15  # how a carpet's or a wood's own pattern raises those
BATCH = 200_000  # samples at a time, to bound memory


def seam_strengths(mesh: Mesh, colors_at: ColorsAt | None) -> np.ndarray:
    """From 0 to 1 for each of `mesh.pairs`, how clearly a seam runs between the two faces."""
    if colors_at is None or len(mesh.pairs) == 0:
        return np.zeros(len(mesh.pairs), np.float32)
    # A half path lies in one face. It ends in the middle of the edge opposite the corner that is not shared.
    faces = mesh.pairs.ravel()
    corners = _unshared_corners(mesh.welded_faces, mesh.pairs).ravel()
    lengths = np.linalg.norm(mesh.vertices[mesh.faces[faces, corners]] - mesh.centroids[faces], axis=1) / 2
    step = max(STEP, np.minimum(lengths, STEP * MOST_STEPS).sum() / MOST_SAMPLES)
    counts = np.clip((lengths / step).round(), 1, MOST_STEPS).astype(np.int64)
    starts = np.append(0, np.cumsum(counts))
    halves = np.repeat(np.arange(len(faces), dtype=np.int32), counts)
    brightness = np.empty(len(halves), np.float32)
    for first in range(0, len(halves), BATCH):
        half = halves[first : first + BATCH]
        along = (np.arange(first, first + len(half)) - starts[half] + 0.5) / counts[half]
        weights = (1 / 3 + along / 6)[:, None].repeat(3, axis=1)
        weights[np.arange(len(half)), corners[half]] = (1 - along) / 3
        brightness[first : first + BATCH] = to_log_colors(colors_at(faces[half], weights))[:, 0]

    darkest, medians = _darkest_and_medians(brightness, starts)
    background = np.full(len(mesh.faces), -np.inf, np.float32)
    np.maximum.at(background, faces, medians)
    close = mesh.pairs[is_close := lengths.reshape(-1, 2).sum(axis=1) < WIDEST]
    for extreme in (np.maximum, np.maximum, np.minimum, np.minimum):
        extreme.at(background, close.ravel(), background[close[:, ::-1].ravel()])
    by_corner = background.repeat(3).reshape(-1, 3)
    by_corner[faces, corners] = medians
    onward = by_corner[mesh.pairs, _onward_corners(mesh.vertices, mesh.faces, mesh.centroids, mesh.pairs)]
    depths = np.where(is_close, np.minimum(*background[mesh.pairs.T]), np.minimum(*onward.T)) - darkest
    noise = NOISE_FACTOR * _noise(mesh, depths.clip(0))
    return np.clip((depths - FAINT - noise) / (CLEAR - FAINT + noise), 0, 1).astype(np.float32)


def _noise(mesh: Mesh, depths: np.ndarray) -> np.ndarray:
    """The depth that is usual around each pair. A line seldom crosses all three paths of a face, so each
    face's shallowest is averaged over a few rings."""
    ends, others = mesh.pairs.ravel(), mesh.pairs[:, ::-1].ravel()
    noise = np.full(len(mesh.faces), depths.max())
    np.minimum.at(noise, ends, depths.repeat(2))
    noise, counts = noise.clip(None, MOST_NOISE), np.bincount(ends, minlength=len(noise)) + 1
    for _ in range(NOISE_RINGS):
        noise = (noise + np.bincount(ends, noise[others], len(noise))) / counts
    return np.minimum(*noise[mesh.pairs.T])


@njit(cache=True, nogil=True)
def _unshared_corners(faces: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    corners = np.zeros(pairs.shape, np.int8)
    for i in range(len(pairs)):
        for side in range(2):
            own, other = faces[pairs[i, side]], faces[pairs[i, 1 - side]]
            for k in range(3):
                if own[k] != other[0] and own[k] != other[1] and own[k] != other[2]:
                    corners[i, side] = k
    return corners


@njit(cache=True, nogil=True)
def _onward_corners(
    vertices: np.ndarray, faces: np.ndarray, centroids: np.ndarray, pairs: np.ndarray
) -> np.ndarray:
    """In each face of a pair, the corner whose opposite edge lies farthest from the other face."""
    corners = np.zeros(pairs.shape, np.int8)
    for i in range(len(pairs)):
        for side in range(2):
            own, other, least = pairs[i, side], pairs[i, 1 - side], np.inf
            for k in range(3):
                along = 0.0
                for axis in range(3):
                    along += vertices[faces[own, k], axis] * (centroids[own, axis] - centroids[other, axis])
                if along < least:
                    corners[i, side], least = k, along
    return corners


@njit(cache=True, nogil=True)
def _darkest_and_medians(brightness: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each path's darkest sample, and each half path's median. Sorts each half path in place."""
    darkest, medians = np.full(len(starts) // 2, np.inf, np.float32), np.empty(len(starts) - 1, np.float32)
    for half in range(len(medians)):
        first, end = starts[half], starts[half + 1]
        for i in range(first + 1, end):  # an insertion sort, since most have only a few
            j = i
            while j > first and brightness[j - 1] > brightness[j]:
                brightness[j - 1], brightness[j] = brightness[j], brightness[j - 1]
                j -= 1
        darkest[half // 2] = min(darkest[half // 2], brightness[first])
        medians[half] = brightness[(first + end) // 2]
    return darkest, medians
