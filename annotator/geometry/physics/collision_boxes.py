"""A few boxes that stand for a surface in a simulator, and keep out of the way of what moves past it.

One convex hull would close a cabinet's cavity, and its doors and drawers could not move. The inputs are a
mesh, the axes that its boxes follow, and obstacles, which are boxes too.

1. Sample the surface, and voxelise the points.
2. Merge occupied voxels greedily into blocks. Trim a block that is mostly one board to that board.
3. Drop the points that lie in an obstacle, and bound the rest of each block with a box.
4. Halve any box that still touches an obstacle, by the separating axis test, until it is clear or too
   small to keep.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..mesh.surface_sampling import sample
from ..mesh.triangles import Mesh

CLEARANCE = 0.006  # metres, between shapes
THICKNESS = 0.004  # metres; the least that a box has
SMALLEST = 0.03  # metres; a box that is in the way is halved until it is this small, and then dropped
BOARD = 0.03  # metres; the thickest slab that counts as a board
SPACING = 0.01  # metres, between samples
CELLS = 20  # voxels along the diagonal, within limits on their size


@dataclass(frozen=True, eq=False)
class Boxes:
    centers: np.ndarray
    axes: np.ndarray  # (n, 3, 3), a unit axis in each row
    halves: np.ndarray

    @classmethod
    def joined(cls, many: list["Boxes"]) -> "Boxes":
        many = [cls(np.zeros((0, 3)), np.zeros((0, 3, 3)), np.zeros((0, 3))), *many]
        return cls(
            *map(np.concatenate, zip(*((each.centers, each.axes, each.halves) for each in many), strict=True))
        )

    def __len__(self) -> int:
        return len(self.centers)

    def __getitem__(self, chosen: np.ndarray) -> "Boxes":
        return Boxes(self.centers[chosen], self.axes[chosen], self.halves[chosen])

    def moved(self, matrices: np.ndarray) -> "Boxes":
        """A copy of each box under each of the rigid motions (m, 4, 4)."""
        rotations = matrices[:, :3, :3].swapaxes(1, 2)
        centers = self.centers @ rotations + matrices[:, None, :3, 3]
        axes = self.axes @ rotations[:, None]
        return Boxes(
            centers.reshape(-1, 3), axes.reshape(-1, 3, 3), np.tile(self.halves, (len(rotations), 1))
        )

    def touching(self, center: np.ndarray, half: np.ndarray) -> "Boxes":
        """Those that come within the clearance of an axis-aligned box: no axis separates them from it."""
        reach = np.einsum("nk,nkj->nj", self.halves, np.abs(self.axes))
        near = self[(np.abs(self.centers - center) < reach + half + CLEARANCE).all(axis=1)]
        crossed = np.cross(near.axes[:, :, None], np.eye(3)).reshape(-1, 9, 3)
        tried = np.concatenate([near.axes, crossed], axis=1)
        apart = np.abs(np.einsum("ntj,nj->nt", tried, near.centers - center))
        theirs = np.einsum("ntk,nk->nt", np.abs(tried @ near.axes.swapaxes(1, 2)), near.halves)
        slack = CLEARANCE * np.linalg.norm(tried, axis=2) + 1e-9
        return near[(apart <= theirs + np.abs(tried) @ half + slack).all(axis=1)]

    def contains(self, points: np.ndarray, margin: float) -> np.ndarray:
        """Which of the points lie in any of the boxes."""
        held, rows = np.zeros(len(points), bool), np.ascontiguousarray(points.T)
        for center, axes, half in zip(self.centers, self.axes, self.halves + margin, strict=True):
            held |= (np.abs(axes @ (rows - center[:, None])) <= half[:, None]).all(axis=0)
        return held


def collision_boxes(mesh: Mesh, axes: np.ndarray, obstacles: Boxes) -> Boxes:
    """Boxes along `axes` that cover the mesh, except where they would touch the obstacles."""
    points = sample(mesh, int(np.clip(mesh.areas.sum() / SPACING**2, 500, 40_000)))[0] @ axes.T
    obstacles = Boxes(obstacles.centers @ axes.T, obstacles.axes @ axes.T, obstacles.halves)
    obstacles = obstacles.touching(*_bounds(points))
    found: list[tuple[np.ndarray, np.ndarray]] = []
    for cluster in _clusters(points):
        near = obstacles.touching(*_bounds(cluster))
        found += _clear_boxes(cluster[~near.contains(cluster, CLEARANCE + THICKNESS)], near)
    centers, halves = np.reshape(found, (-1, 2, 3)).swapaxes(0, 1)
    return Boxes(centers @ axes, np.tile(axes, (len(found), 1, 1)), halves)


def _bounds(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    low, high = points.min(axis=0), points.max(axis=0)
    return (low + high) / 2, np.maximum(high - low, THICKNESS) / 2


def _clear_boxes(points: np.ndarray, obstacles: Boxes) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    if len(points) < 3:
        return
    center, half = _bounds(points)
    if not len(near := obstacles.touching(center, half)):
        yield center, half
    elif half.max() > SMALLEST / 2:
        lower = points[:, half.argmax()] < center[half.argmax()]
        yield from _clear_boxes(points[lower], near)
        yield from _clear_boxes(points[~lower], near)


def _clusters(points: np.ndarray) -> Iterator[np.ndarray]:
    extent = np.ptp(points, axis=0)
    cell = float(np.clip(np.linalg.norm(extent) / CELLS, 0.02, max(0.08, extent.max() / 40)))
    rests = []
    for block in _blocks(points, cell):
        # A shelf's cells also hold a strip of each wall, which would make it a whole cell thick.
        depths = block[:, np.ptp(block, axis=0).argmin()]
        on_board = np.abs(depths - np.quantile(depths, [0.25, 0.6]).mean()) < BOARD / 2
        is_board = len(block) > 100 and on_board.mean() > 0.6
        yield block[on_board] if is_board else block
        rests.append(block[~on_board & is_board])
    if len(rest := np.concatenate(rests)):
        yield from _blocks(rest, cell)


def _blocks(points: np.ndarray, cell: float) -> Iterator[np.ndarray]:
    """Groups the points by blocks of occupied cells, growing each block while it stays full."""
    extent = np.ptp(points, axis=0) + 1e-9
    shape = np.ceil(extent / cell).astype(int)
    cells = tuple(((points - points.min(axis=0)) / extent * shape).astype(int).clip(0, shape - 1).T)
    blocks = np.full(shape, -1)
    blocks[cells] = 0
    count = 0
    for start in np.argwhere(blocks == 0):
        if blocks[tuple(start)]:
            continue
        stop = start + 1
        for step in np.eye(3, dtype=int)[::-1]:
            while (stop + step <= shape).all() and not blocks[tuple(map(slice, start, stop + step))].any():
                stop += step
        count += 1
        blocks[tuple(map(slice, start, stop))] = count
    numbers = blocks[cells]
    for number in range(1, count + 1):
        yield points[numbers == number]
