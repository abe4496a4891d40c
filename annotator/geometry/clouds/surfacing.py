"""A surface for a cloud, and which of its faces each point belongs to."""

from collections.abc import Callable

import numpy as np

from ..mesh.frames import SMALLEST_ROOM, guess_unit
from ..mesh.triangles import Mesh
from .orientation import oriented
from .thinning import thinned
from .triangulation import triangulated

FINEST = 0.01  # metres between a room's samples
ACROSS = 300  # samples along the diagonal of anything smaller
# How many samples there may be: a usual scan's vertices, and more for a cloud that is large enough.
FEWEST_ALLOWED, MOST_ALLOWED, POINTS_A_SAMPLE = 450_000, 1_500_000, 30
STRAY = 0.004  # of the surface's diagonal; a point this far beyond its nearest face belongs to none
CHUNK = 1 << 20


class NoSurface(Exception):
    pass


def surface_of(
    points: np.ndarray,
    colors: np.ndarray | None = None,
    normals: np.ndarray | None = None,
    report: Callable[[float, str], None] = lambda share, doing: None,
) -> Mesh:
    """In the points' own coordinates and unit. Points that are not finite are passed over."""
    some = points[:: 1 + len(points) // 200_000]
    some = some[np.isfinite(some).all(axis=1)]
    extents = np.ptp(np.quantile(some, (0.005, 0.995), axis=0), axis=0) if len(some) else np.zeros(3)
    if not 0 < extents.max() < 1e15:
        raise NoSurface
    centre, metres = np.median(some, axis=0), guess_unit(extents)
    carried = [np.zeros((len(points), 0), np.uint8), *([] if colors is None else [colors])]
    if normals is not None:
        carried.append((np.nan_to_num(normals).clip(-1, 1) * 127 + 128).astype(np.uint8))
    report(0, "Thinning")
    spacing = min(FINEST / metres, float(np.linalg.norm(extents)) / ACROSS)
    most = int(np.clip(len(points) // POINTS_A_SAMPLE, FEWEST_ALLOWED, MOST_ALLOWED))
    samples = thinned(points, np.hstack(carried), centre, spacing, min(most, len(points)))
    report(0.5, "Making a surface of")
    faces = triangulated(samples)
    used, faces = np.unique(faces, return_inverse=True)
    if not len(faces):
        raise NoSurface
    values = samples.values[used]
    mesh = Mesh(samples.points[used], faces.reshape(-1, 3), None if colors is None else values[:, :3] + 0.5)
    is_room = (
        np.sort(extents)[1] * metres > 1.5 * SMALLEST_ROOM and extents.min() * metres > SMALLEST_ROOM / 2
    )
    mesh = oriented(mesh, None if normals is None else (values[:, -3:] - 127.5) / 127, bool(is_room))
    return Mesh(mesh.vertices + centre, mesh.faces, mesh.colors)


def nearest_faces(mesh: Mesh, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each point the face whose middle is nearest, and whether it lies on the surface there."""
    from scipy.spatial import KDTree

    tree = KDTree(mesh.centroids, balanced_tree=False)
    diagonal = np.linalg.norm(np.ptp(np.quantile(mesh.centroids, (0.01, 0.99), axis=0), axis=0))
    reaches = np.linalg.norm(mesh.vertices[mesh.faces] - mesh.centroids[:, None], axis=2).max(axis=1)
    reaches = 2 * reaches + STRAY * diagonal
    faces, is_near = np.zeros(len(points), np.int32), np.zeros(len(points), bool)
    for start in range(0, len(points), CHUNK):
        rows = start + np.flatnonzero((np.abs(points[start : start + CHUNK]) < 1e15).all(axis=1))
        distances, faces[rows] = tree.query(points[rows], workers=-1)
        is_near[rows] = distances <= reaches[faces[rows]]
    return faces, is_near


def nearest_pieces(finer: Mesh, sources: np.ndarray, points: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """For each point the nearest piece of its coarse face. `sources` is each piece's coarse face, rising."""
    from scipy.spatial import KDTree

    # In a fourth dimension, the pieces of different faces lie too far apart to be mixed up.
    apart = 4 * np.linalg.norm(np.ptp(finer.centroids, axis=0))
    tree = KDTree(np.column_stack([finer.centroids, sources * apart]), balanced_tree=False)
    pieces, is_cut = sources.searchsorted(faces).astype(np.int32), np.bincount(sources) > 1
    for start in range(0, len(points), CHUNK):
        some = slice(start, start + CHUNK)
        rows = start + np.flatnonzero(is_cut[faces[some]] & (np.abs(points[some]) < 1e15).all(axis=1))
        pieces[rows] = tree.query(np.column_stack([points[rows], faces[rows] * apart]), workers=-1)[1]
        lost = rows[sources[pieces[rows]] != faces[rows]]  # only stray points far outside
        pieces[lost] = sources.searchsorted(faces[lost])
    return pieces


def nearest_points(points: np.ndarray, places: np.ndarray) -> np.ndarray:
    """For each place, a point that is near it. Of a dense cloud only some are tried."""
    from scipy.spatial import KDTree

    rows = np.arange(0, len(points), 1 + len(points) // (8 * len(places)))
    rows = rows[(np.abs(points[rows]) < 1e15).all(axis=1)]
    return rows[KDTree(points[rows], balanced_tree=False).query(places, workers=-1)[1]]
