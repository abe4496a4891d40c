"""Turns solids into something like a depth scan of them: one dense, slightly noisy, shaded skin."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import product

import numpy as np
import scipy

from annotator.geometry import Mesh
from annotator.geometry.mesh.topology import components
from annotator.geometry.mesh.triangles import transform_points

Paint = Callable[[np.ndarray], np.ndarray]  # from points on an unmoved solid to RGB
REACH = 0.2  # how far from a solid its distance is worked out


@dataclass
class Solid:
    """A box with rounded edges, or an upright cylinder inside that box, moved by `pose`."""

    label: int
    low: np.ndarray
    high: np.ndarray
    paint: Paint
    rounding: float = 0.004
    cylinder: bool = False
    hollow: bool = False  # cut out of the solids before it
    pose: np.ndarray = field(default_factory=lambda: np.eye(4))

    def unmoved(self, points: np.ndarray) -> np.ndarray:
        return transform_points(np.linalg.inv(self.pose), points)

    def distance(self, points: np.ndarray) -> np.ndarray:
        offset, half = np.abs(self.unmoved(points) - (self.low + self.high) / 2), (self.high - self.low) / 2
        if self.cylinder:
            offset = np.stack([np.hypot(offset[..., 0], offset[..., 1]), offset[..., 2]], axis=-1)
            half = half[1:]
        outside = offset - half + self.rounding
        return np.linalg.norm(outside.clip(0), axis=-1) + outside.max(axis=-1).clip(None, 0) - self.rounding

    def bounds(self, margin: float) -> tuple[np.ndarray, np.ndarray]:
        corners = transform_points(self.pose, list(product(*zip(self.low, self.high, strict=True))))
        return corners.min(axis=0) - margin, corners.max(axis=0) + margin


def scan(solids: list[Solid], size: np.ndarray, voxel: float, seed: int) -> tuple[Mesh, np.ndarray]:
    """The skin inside a room that reaches from the origin to `size`, and each face's label."""
    random = np.random.default_rng(seed)
    origin = -voxel * random.uniform(2.2, 2.8, 3)
    shape = np.ceil((size - 2 * origin) / voxel).astype(int)
    distances = np.full(shape, REACH, np.float32)
    for solid in solids:
        first, last = (((bound - origin) / voxel).astype(int).clip(0, shape) for bound in solid.bounds(REACH))
        window = tuple(map(slice, first, last, strict=True))
        near = solid.distance(np.moveaxis(np.mgrid[window], 0, -1) * voxel + origin)
        distances[window] = (
            np.maximum(distances[window], -near) if solid.hollow else np.minimum(distances[window], near)
        )
    ripples = scipy.ndimage.gaussian_filter(random.standard_normal(shape, np.float32), 1.5)
    cells, faces = _surface_nets(distances + ripples * (0.0006 / ripples.std()))
    mesh = Mesh(cells * voxel + origin + random.normal(0, 0.0002, cells.shape), faces)

    # A scanner cannot see into closed cupboards, whose skins, like the room's, have a negative volume.
    pieces = components(mesh.pairs, len(faces))
    volumes = np.bincount(pieces, (mesh.centroids * mesh.normals).sum(axis=1) * mesh.areas / 3)
    mesh = mesh.subset((volumes[pieces] > 0.001) | (pieces == volumes.argmin()))
    owners, normals = _nearest(solids, mesh.vertices), mesh.vertex_normals()
    colors = np.zeros(mesh.vertices.shape)
    for number, solid in enumerate(solids):
        colors[owners == number] = solid.paint(solid.unmoved(mesh.vertices[owners == number]))
    # Corners are dark because little space lies in front of them.
    clearance = [
        scipy.ndimage.map_coordinates(
            distances, ((mesh.vertices + normals * step - origin) / voxel).T, order=1
        )
        / step
        for step in (0.05, 0.11, 0.19)
    ]
    light = (0.55 + 0.45 * np.mean(clearance, axis=0).clip(0, 1)) * (0.93 + normals @ (0.03, -0.04, 0.06))
    colors = colors * light[:, None] + random.normal(0, 1.5, colors.shape)
    labels = np.array([solid.label for solid in solids], np.int32)[_nearest(solids, mesh.centroids)]
    return Mesh(mesh.vertices, mesh.faces, colors.clip(0, 255)), labels


def _nearest(solids: list[Solid], points: np.ndarray) -> np.ndarray:
    best, owners = np.full(len(points), np.inf), np.zeros(len(points), int)
    for number, solid in enumerate(solids):
        low, high = solid.bounds(0.08)
        near = np.flatnonzero((points[:, 0] > low[0]) & (points[:, 0] < high[0]))
        near = near[((points[near] > low) & (points[near] < high)).all(axis=1)]
        gaps = solid.distance(points[near])
        gaps = (np.abs(gaps) - 0.006 if solid.hollow else gaps).clip(0)
        closer = gaps <= best[near]
        best[near[closer]], owners[near[closer]] = gaps[closer], number
    return owners


def _surface_nets(distances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A vertex in each cell that the surface crosses, and two triangles across each edge that it cuts."""
    steps = np.eye(3, dtype=int)
    quads, crossings = [], []
    for axis in range(3):
        inside = distances < 0
        starts = np.argwhere((inside != np.roll(inside, -1, axis))[1:-1, 1:-1, 1:-1]) + 1
        a, b = distances[tuple(starts.T)], distances[tuple((starts + steps[axis]).T)]
        u, v = steps[(axis + 1) % 3], steps[(axis + 2) % 3]
        around = np.stack(
            [np.ravel_multi_index(tuple((starts - back).T), distances.shape) for back in (u + v, v, 0, u)],
            axis=1,
        )
        quads.append(np.where((a < 0)[:, None], around, around[:, ::-1]))
        crossings.append(starts + np.outer(a / (a - b), steps[axis]))
    corners = np.unique(np.concatenate(quads), return_inverse=True)[1].reshape(-1, 4)
    sums = [np.bincount(corners.ravel(), column.repeat(4)) for column in np.concatenate(crossings).T]
    return np.stack(sums, axis=1) / np.bincount(corners.ravel())[:, None], corners[
        :, [0, 1, 2, 0, 2, 3]
    ].reshape(-1, 3)
