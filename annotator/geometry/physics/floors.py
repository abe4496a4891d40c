"""Closes the surfaces that things stand on. A scan has no floor under the sofa, and no table under a book.

The floor: fit a plane to the lowest large level surface, and take each grid cell's height from the samples
near that plane. Cells without any continue their nearest neighbours. Split the grid until each part is flat.

Under a loose object: find the level at which other surfaces meet it, and whose they are. Continue that level
across the object's outline, as far as the supporter reaches. Give the object a sole there too.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from ..boxes.fitting import Z
from ..mesh.triangles import Mesh, unit
from .oriented_boxes import Boxes, bounds_of, within
from .samples import Samples
from .slabs import CELL, rectangles

FLOOR_CELL = 0.1  # metres, or more in a hall
FLOOR_BAND = 0.06  # metres from its plane; what lies further is not the floor
FLOOR_TOLERANCE = 0.015  # metres
FLOOR_THICKNESS, FLOOR_MARGIN = 0.3, 1.0  # metres; the margin lies around the scan
FLOOR_SHARE = 0.2  # the floor has at least this much of the area of the largest level
RIM = 0.08  # metres; surfaces this near to an object may be what it stands on
LEVEL_BAND = 0.03  # metres; samples this near to a level belong to it
SOLE_BAND = 0.06  # metres above the level, in which an object's sides outline its sole
SINKING = 0.006  # metres by which a visible patch lies under the scanned surface


def floor_of(room: Samples, axes: np.ndarray) -> tuple[Boxes, Mesh | None]:
    """Thick boxes under the whole room, and a surface that shows where no floor was scanned."""
    local = room.points @ axes.T
    extent = np.quantile(local, [0.001, 0.999], axis=0)
    cell = max(FLOOR_CELL, float(np.ptp(extent[:, :2], axis=0).max()) / 200)
    corner = extent[0, :2] - cell
    shape = ((extent[1, :2] - corner) / cell).astype(int) + 2
    cells = ((local[:, :2] - corner) / cell).astype(int).clip(0, shape - 1)
    places = (np.indices(shape).reshape(2, -1).T + 0.5) * cell + corner

    # Either way up, since some files have their faces inside out.
    on_floor = _lowest_level(local, np.abs(room.normals[:, 2]) > 0.9)
    if np.mean(room.normals[on_floor, 2] > 0) < 0.5 if on_floor.any() else True:
        on_floor &= local[:, 2] < extent[0, 2] + FLOOR_TOLERANCE  # a lone object stands on its lowest point
    else:  # stairs may lead further down
        on_floor |= (room.normals[:, 2] > 0.9) & (local[:, 2] < local[on_floor, 2].min())
    heights, seen = np.full(shape, local[:, 2].min()), np.zeros(shape, bool)
    if on_floor.any():
        numbers = np.ravel_multi_index(tuple(cells[on_floor].T), shape)
        used = np.unique(numbers)
        heights.flat[used], seen.flat[used] = scipy.ndimage.median(local[on_floor, 2], numbers, used), True
        nearest = scipy.ndimage.distance_transform_edt(~seen, return_distances=False, return_indices=True)
        heights = scipy.ndimage.median_filter(heights[tuple(nearest)], 5, mode="nearest")
    grid, is_seen = np.column_stack([places, heights.ravel()]), seen.ravel()

    def plane_of(chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        """A point, the normal and the error. It is level if that is good enough."""
        points = grid[chosen[is_seen[chosen]] if is_seen[chosen].sum() > 8 else chosen]
        middle, normal = np.median(points, axis=0), Z
        if np.quantile(np.abs(points[:, 2] - middle[2]), 0.95) > FLOOR_TOLERANCE:
            slopes = np.linalg.lstsq(
                (points - points.mean(axis=0))[:, :2], points[:, 2] - points[:, 2].mean()
            )[0]
            if np.hypot(*slopes) < 0.05:
                middle, normal = points.mean(axis=0), unit([*-slopes, 1])
        return middle, normal, float(np.quantile(np.abs((points - middle) @ normal), 0.95))

    boxes, indices = [], np.indices(shape).reshape(2, -1).T
    for chosen in rectangles(indices, lambda each: len(each) <= 16 or plane_of(each)[2] <= FLOOR_TOLERANCE):
        middle, normal, _ = plane_of(chosen)
        grid[chosen, 2] = middle[2] - (grid[chosen, :2] - middle[:2]) @ normal[:2] / normal[2]
        across = unit(np.cross((0, 1, 0), normal))
        tilted = np.array([across, np.cross(normal, across), normal])
        span, (first, last) = bounds_of(grid[chosen] @ tilted.T), bounds_of(indices[chosen])
        span[0, :2] -= cell / 2 + FLOOR_MARGIN * (first == 0)
        span[1, :2] += cell / 2 + FLOOR_MARGIN * (last == shape - 1)
        span[0, 2] -= FLOOR_THICKNESS
        boxes.append(Boxes.between(span, tilted @ axes, is_seen[chosen].mean() < 0.2))

    if not (on_floor.any() and room.normals[on_floor, 2].mean() > 0):
        return Boxes.joined(boxes), None
    roofed, lowest = np.zeros(shape, bool), heights.copy()
    roofed[tuple(cells.T)] = True
    np.minimum.at(lowest, tuple(cells[on_floor].T), local[on_floor, 2])
    roofed = scipy.ndimage.binary_erosion(scipy.ndimage.binary_fill_holes(roofed))
    return Boxes.joined(boxes), sheet(roofed, lowest, corner, cell, axes)


def _lowest_level(points: np.ndarray, is_level: np.ndarray) -> np.ndarray:
    """Which samples make up the lowest large level surface, which may slope a little."""
    if not is_level.any():
        return is_level
    heights = np.sort(points[is_level, 2])
    counts = np.searchsorted(heights, heights + FLOOR_BAND) - np.arange(len(heights))
    first = (counts >= FLOOR_SHARE * counts.max()).argmax()
    start = first + counts[first : first + counts[first] + 1].argmax()
    chosen = is_level & (np.abs(points[:, 2] - heights[start + counts[start] // 2]) < FLOOR_BAND)
    if np.mean(points[:, 2] < heights[start] - 3 * FLOOR_BAND) > 0.15:  # a table top, with no floor scanned
        return np.zeros_like(is_level)
    for _ in range(3):
        design = np.column_stack([points[:, :2] - points[chosen, :2].mean(axis=0), np.ones(len(points))])
        plane = np.linalg.lstsq(design[chosen], points[chosen, 2], rcond=1e-3)[0]
        chosen = is_level & (np.abs(points[:, 2] - design @ plane) < FLOOR_BAND)
    return chosen


def sheet(
    cells: np.ndarray, heights: np.ndarray, corner: np.ndarray, side: float, axes: np.ndarray
) -> Mesh | None:
    """A surface over some cells of a grid, which faces up and lies just under their heights."""
    if not cells.any():
        return None
    lowest = scipy.ndimage.minimum_filter(np.pad(heights, (0, 1), mode="edge"), 2) - SINKING
    vertices = np.column_stack([np.indices(lowest.shape).reshape(2, -1).T * side + corner, lowest.ravel()])
    row = lowest.shape[1]
    faces = (np.argwhere(cells) @ (row, 1))[:, None] + (0, row, row + 1, 0, row + 1, 1)
    return Mesh(vertices @ axes, faces.reshape(-1, 3)).subset(np.arange(2 * len(faces)))


@dataclass(frozen=True)
class Underside:
    supporter: int
    beneath: Samples  # to add to the supporter
    patch: Mesh | None  # the same, to show
    sole: Samples  # to add to the object


def underside(
    own: np.ndarray, spacing: float, tops: np.ndarray, owners: np.ndarray, frames: list[np.ndarray]
) -> Underside | None:
    """`tops` are the points of other bodies that face up, and `frames` has the axes of their `owners`."""
    near = within(tops, bounds_of(own), 6 * RIM)
    tops, owners = tops[near], owners[near]
    gaps = scipy.spatial.KDTree(own).query(tops, distance_upper_bound=RIM)[0]
    rim = np.flatnonzero(np.isfinite(gaps) & (tops[:, 2] < np.quantile(own[:, 2], 0.3) + LEVEL_BAND / 2))
    if len(rim) < 3:
        return None
    heights = np.sort(tops[rim, 2])
    counts = np.searchsorted(heights, heights + LEVEL_BAND) - np.arange(len(heights))
    level = heights[counts.argmax() + counts.max() // 2]
    at_level = np.abs(tops[:, 2] - level) < LEVEL_BAND
    supporter = int(np.bincount(owners[rim[at_level[rim]]]).argmax())

    axes = frames[supporter]
    local, around = own @ axes.T, tops[at_level] @ axes.T
    cell = CELL * spacing
    corner = local[:, :2].min(axis=0) - 2 * cell
    shape = ((local[:, :2].max(axis=0) - corner) / cell).astype(int) + 3

    def drawn(points: np.ndarray) -> np.ndarray:
        cells, grid = np.floor((points[:, :2] - corner) / cell).astype(int), np.zeros(shape, bool)
        grid[tuple(cells[((cells >= 0) & (cells < shape)).all(axis=1)].T)] = True
        return grid

    def centers(grid: np.ndarray, height: float, steps: int = 1) -> np.ndarray:
        places = (np.argwhere(grid.repeat(steps, 0).repeat(steps, 1)) + 0.5) * cell / steps + corner
        return np.column_stack([places, np.full(len(places), height)])

    unseen = ~scipy.ndimage.binary_closing(drawn(around), border_value=1)
    hidden = scipy.ndimage.binary_dilation(scipy.ndimage.binary_fill_holes(drawn(local))) & unseen
    reach = bounds_of(around[owners[at_level] == supporter])
    supported = drawn((every := centers(np.ones(shape, bool), level))[within(every, reach)])
    beneath, shown = centers(hidden & supported, level, 2), scipy.ndimage.binary_dilation(hidden) & supported
    outline = drawn(local[np.abs(local[:, 2] - level) < SOLE_BAND])
    sole = centers(_hulls(outline) & unseen, level, 2)
    depth = min(2 * spacing, (np.quantile(own[:, 2], 0.9) - level) / 2)
    return Underside(
        supporter,
        Samples.level(beneath @ axes, 1),
        sheet(shown, np.full(shape, level), corner, cell, axes),
        Samples.level(sole[: len(sole) * (depth > spacing / 2)] @ axes, -1, depth),
    )


def _hulls(grid: np.ndarray) -> np.ndarray:
    """The convex hull of each connected piece: all of a box's bottom, but only the legs of a chair."""
    import cv2

    pieces, count = scipy.ndimage.label(scipy.ndimage.binary_dilation(grid), np.ones((3, 3)))
    filled = np.zeros(grid.shape, np.uint8)
    for piece in range(1, count + 1):
        cells = np.argwhere(grid & (pieces == piece))[:, ::-1].astype(np.int32)
        cv2.fillConvexPoly(filled, cv2.convexHull(cells), (1,))
    return scipy.ndimage.binary_erosion(filled)
