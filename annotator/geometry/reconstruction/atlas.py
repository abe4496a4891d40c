"""Builds a texture atlas from a mesh, its photos, and the view that each face was given.

1. Group connected faces with the same view into charts, and project each chart into its photo.
2. Scale the charts to a common texel size, and pack their rectangles into pages, in shelves.
3. Copy each rectangle out of its photo.
4. Level the colours across the seams, by sparse least squares with conjugate gradients.
"""

from collections.abc import Iterator

import cv2
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg
from scipy.spatial import KDTree

from ..mesh.raster import draw_faces
from ..mesh.topology import components
from ..mesh.triangles import Mesh
from .cameras import Camera

SIDE = 4096  # texels; the largest that a page may be
MARGIN = 3  # texels around a chart, for filtering
TEXEL = 0.002  # metres, at the finest
MOST_TEXELS = 30e6  # on the surface itself
EXPOSURE_STEP = 40  # colour levels of 255; a larger step across a seam is mostly left as it is


class Atlas:
    """A chart is a connected set of faces with one view. Paste each photo in, then take the pages."""

    def __init__(self, mesh: Mesh, cameras: list[Camera], views: np.ndarray) -> None:
        self._mesh, self._seen = mesh, np.flatnonzero(views >= 0)
        groups = components(mesh.pairs[views[mesh.pairs[:, 0]] == views[mesh.pairs[:, 1]]], len(views))
        _, firsts, self._charts = np.unique(groups[self._seen], return_index=True, return_inverse=True)
        views = views[self._seen]
        self._views = views[firsts]
        corners = np.empty((len(views), 3, 2))
        for view in self.used_views:
            points = mesh.vertices[mesh.faces[self._seen[views == view]].ravel()]
            corners[views == view] = cameras[view].project(points)[:, :2].reshape(-1, 3, 2)

        low, high = np.full((len(firsts), 2), np.inf), np.zeros((len(firsts), 2))
        np.minimum.at(low, self._charts, corners.min(axis=1))
        np.maximum.at(high, self._charts, corners.max(axis=1))
        zooms = self._zooms(corners, high - low)[:, None]
        self._sources = np.hstack([np.floor(low - MARGIN / zooms), np.ceil(high + MARGIN / zooms)]).astype(
            int
        )
        spans = self._sources[:, 2:] - self._sources[:, :2]
        self._sizes = np.ceil(spans * zooms).astype(int)
        self._pages, self._places = _shelf_pack(self._sizes)
        corners = (corners - self._sources[self._charts, None, :2]) * (self._sizes / spans)[
            self._charts, None
        ]
        self._corners = corners + self._places[self._charts, None]
        ends = [
            (self._places + self._sizes)[self._pages == page].max(axis=0) for page in np.unique(self._pages)
        ]
        self._pictures = [np.zeros((height, width, 3), np.uint8) for width, height in ends]

    @property
    def used_views(self) -> np.ndarray:
        return np.unique(self._views)

    def paste(self, view: int, photo: np.ndarray) -> None:
        for chart in np.flatnonzero(self._views == view).tolist():
            left, top, right, bottom = self._sources[chart]
            crop = photo[max(top, 0) : bottom, max(left, 0) : right]
            beyond = np.maximum([(-top, bottom - photo.shape[0]), (-left, right - photo.shape[1]), (0, 0)], 0)
            crop = np.pad(crop, beyond, "edge")
            self._area_of(chart)[:] = cv2.resize(
                crop, self._sizes[chart].tolist(), interpolation=cv2.INTER_AREA
            )

    def layout(self) -> tuple[np.ndarray, np.ndarray]:
        """Each face's page, and its corners from that page's bottom left.

        A face that no photo shows gets the colour of the nearest that one does.
        """
        centroids, pages = self._mesh.centroids, self._pages[self._charts]
        sizes = np.array([picture.shape[1::-1] for picture in self._pictures])
        uv = self._corners / sizes[pages, None] * (1, -1) + (0, 1)
        sources = np.full(len(centroids), -1)
        sources[self._seen] = np.arange(len(self._seen))
        unseen = sources < 0
        sources[unseen] = KDTree(centroids[self._seen], balanced_tree=False).query(centroids[unseen])[1]
        uv = uv[sources]
        uv[unseen] = uv[unseen].mean(axis=1, keepdims=True)
        return pages[sources], uv.astype(np.float32)

    def pages(self) -> Iterator[np.ndarray]:
        """The textures, with the seams evened out.

        What a photo shows around a chart is wiped: it belongs to other faces, which may be marked private.
        """
        colors = self._face_colors()
        shifts = _seam_levelling(self._mesh.faces[self._seen], self._charts, colors).round().astype(np.int16)
        counts = np.bincount(self._charts)[:, None]
        means = np.column_stack([np.bincount(self._charts, each) for each in (colors + shifts).T]) / counts
        for page, picture in enumerate(self._pictures):
            owners = self._owners(page)
            levelled = (picture + shifts[owners]).clip(0, 255).astype(np.uint8)
            for chart in np.flatnonzero(self._pages == page).tolist():
                self._area_of(chart)[:] = means[chart].clip(0, 255)
            yield np.where(owners[..., None] >= 0, levelled, picture)

    def _zooms(self, corners: np.ndarray, spans: np.ndarray) -> np.ndarray:
        """Texels to a photo's pixel, for each chart."""
        (a, b), (c, d) = (corners[:, 1:] - corners[:, :1]).transpose(1, 2, 0)
        pixels = np.bincount(self._charts, np.abs(a * d - b * c) / 2) + 1e-9
        areas = np.bincount(self._charts, self._mesh.areas[self._seen])
        density = min(TEXEL**-2, MOST_TEXELS / areas.sum())
        fitting = (SIDE - 4 * MARGIN) / np.maximum(spans.max(axis=1), 1)
        return np.minimum(np.sqrt(areas * density / pixels).clip(0.05, 1), fitting)

    def _area_of(self, chart: int) -> np.ndarray:
        (left, top), (width, height) = self._places[chart], self._sizes[chart]
        return self._pictures[self._pages[chart]][top : top + height, left : left + width]

    def _face_colors(self) -> np.ndarray:
        colors, (columns, rows) = np.empty((len(self._seen), 3)), self._corners.mean(axis=1).astype(int).T
        for page, picture in enumerate(self._pictures):
            here = self._pages[self._charts] == page
            colors[here] = cv2.blur(picture, (5, 5))[rows[here], columns[here]]
        return colors

    def _owners(self, page: int) -> np.ndarray:
        """For each texel, the seen face on it or beside it, or -1."""
        here = np.flatnonzero(self._pages[self._charts] == page)
        points = np.pad(self._corners[here].reshape(-1, 2), ((0, 0), (0, 1)))
        height, width = self._pictures[page].shape[:2]
        drawn = draw_faces(points, np.arange(len(points), dtype=np.int32).reshape(-1, 3), width, height)
        owners = np.append(here, -1).astype(np.float32)[drawn]
        columns, rows = self._corners[here].astype(int).T
        owners[rows, columns] = here  # some faces are too thin to hold a texel's centre
        beside = cv2.dilate(owners, np.ones((2 * MARGIN - 1,) * 2, np.uint8))
        return np.where(owners < 0, beside, owners).astype(np.int32)


def _shelf_pack(sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A page and a top left corner for each rectangle: in rows, the tallest first."""
    pages, places = np.empty(len(sizes), int), np.empty_like(sizes)
    side = min(SIDE, max(sizes.max(), int(1.2 * np.sqrt(sizes.prod(axis=1).sum()))))
    page = left = top = bottom = 0
    for chart in np.argsort(-sizes[:, 1], kind="stable"):
        width, height = sizes[chart]
        if left + width > side:
            left, top = 0, bottom
        if top + height > SIDE:
            page, left, top, bottom = page + 1, 0, 0, 0
        pages[chart], places[chart] = page, (left, top)
        left, bottom = left + width, max(bottom, top + height)
    return pages, places


def _seam_levelling(faces: np.ndarray, charts: np.ndarray, colors: np.ndarray) -> np.ndarray:
    """What to add to each face's colour, so that photos with different exposures meet without a step.

    The shifts vary smoothly within a chart, as in Waechter et al., "Let There Be Color!" (2014).
    """
    count = int(charts.max()) + 1
    keys, nodes = np.unique(faces.astype(np.int64) * count + charts[:, None], return_inverse=True)
    nodes = nodes.reshape(-1, 3)  # a node is a vertex within one chart
    totals = np.column_stack([np.bincount(nodes.ravel(), each.repeat(3)) for each in colors.T])
    own = totals / np.bincount(nodes.ravel())[:, None]
    across = np.flatnonzero(np.diff(keys // count) == 0)
    steps = own[across + 1] - own[across]
    # A large step is an edge that the photos place differently, and no matter of exposure.
    trust = 4 / (1 + (np.abs(steps).max(axis=1) / EXPOSURE_STEP) ** 6)
    seams = _differences(across, across + 1, len(keys))
    edges = _differences(nodes.ravel(), np.roll(nodes, 1, axis=1).ravel(), len(keys))
    system = seams.T @ sparse.diags(trust) @ seams + edges.T @ edges + 1e-3 * sparse.identity(len(keys))
    system, right_sides = system.tocsr().astype(np.float32), seams.T @ (trust[:, None] * steps)
    preconditioner = sparse.diags(1 / system.diagonal())
    shifts = [
        cg(system, each.astype(np.float32), rtol=1e-3, maxiter=200, M=preconditioner)[0]
        for each in right_sides.T
    ]
    return np.column_stack(shifts)[nodes].mean(axis=1)


def _differences(first: np.ndarray, second: np.ndarray, count: int) -> sparse.csr_array:
    """The matrix that gives x[first] - x[second]."""
    signs, columns = np.tile([1.0, -1.0], len(first)), np.column_stack([first, second]).ravel()
    return sparse.csr_array((signs, columns, np.arange(0, len(signs) + 1, 2)), (len(first), count))
