"""Polygons to triangles, in file order."""

import numpy as np
from mapbox_earcut import triangulate_float64

from ..errors import FormatError, check_size
from ..surface import check_vertices

MAX_CORNERS = 10_000


def triangulate(
    file: str, vertices: np.ndarray, corners: np.ndarray, sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each triangle as three positions in `corners`, and the polygon that it came from.

    `corners` holds the polygons' vertex indices end to end. A polygon of n corners gives n - 2 triangles.
    """
    if (sizes == 3).all():
        return np.arange(len(corners), dtype=np.int32).reshape(-1, 3), np.arange(len(sizes), dtype=np.int32)
    if sizes.max() > MAX_CORNERS:
        raise FormatError(file, f"a face has more than the limit of {MAX_CORNERS:,} corners.")
    counts = np.maximum(sizes - 2, 0)
    check_size(file, counts.sum())
    check_vertices(file, vertices, corners)
    first_corners, first_triangles = np.cumsum(sizes) - sizes, np.cumsum(counts) - counts
    polygons = np.repeat(np.arange(len(sizes)), counts)
    hubs = first_corners[polygons]
    spokes = hubs + np.arange(len(polygons)) - first_triangles[polygons]
    triangles = np.stack([hubs, spokes + 1, spokes + 2], axis=1)

    # A fan is wrong where one of its triangles faces against its polygon.
    a, b, c = (vertices[corners[column]] for column in triangles.T)
    normals = np.cross(b - a, c - a)
    overall = np.stack([np.bincount(polygons, column, len(sizes)) for column in normals.T], axis=1)
    for polygon in np.unique(polygons[np.einsum("ij,ij->i", normals, overall[polygons]) < 0]):
        start, row = first_corners[polygon], first_triangles[polygon]
        ears = _clip_ears(vertices[corners[start : start + sizes[polygon]]], overall[polygon])
        # Ear clipping drops repeated corners; faces of no area keep the count.
        triangles[row : row + counts[polygon]] = start
        triangles[row : row + len(ears)] = start + ears
    return triangles, polygons


def _clip_ears(outline: np.ndarray, normal: np.ndarray) -> np.ndarray:
    flat = np.ascontiguousarray(np.delete(outline, np.abs(normal).argmax(), axis=1), np.float64)
    ears = np.array(triangulate_float64(flat, np.array([len(flat)], np.uint32)), np.int64).reshape(-1, 3)
    return np.sort(ears, axis=1)  # corners in the outline's order keep its winding
