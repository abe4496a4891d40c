"""Finds a room's floor, ceiling and walls."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..mesh.triangles import Mesh, unit
from .superpixels import Patches, face_tones, summarise
from .tidying import fill_scraps

Category = Literal["floor", "ceiling", "wall"]
SMALLEST = 0.5  # m²
MOST_PLANES = 60
ROUGHLY, CLOSELY = 0.06, 0.018  # metres from a plane, and from the bent sheet that a scanner makes of it
CORNER = 0.05
LEVEL, PLUMB = 0.97, 0.17  # bounds on the upward share of a normal


@dataclass
class Plane:
    normal: np.ndarray
    point: np.ndarray
    members: np.ndarray  # patches
    area: float


@dataclass
class Shell:
    categories: list[Category]
    numbers: np.ndarray  # an index into the categories, or -1


def find_structure(
    mesh: Mesh, segments: np.ndarray | None = None, face_colors: np.ndarray | None = None
) -> Shell:
    """`numbers` has an entry per face. The floor comes first, then the ceiling, then the walls by size."""
    patches = summarise(mesh, face_tones(mesh, face_colors), segments)
    shell = shell_of(patches)
    return Shell(shell.categories, fill_scraps(mesh, shell.numbers[patches.of_face] + 1, 0.004) - 1)


def shell_of(patches: Patches) -> Shell:
    """`numbers` has an entry per patch."""
    planes = _planes(patches)
    heights = patches.centroids[:, 2]
    order = np.argsort(heights)
    shares = np.cumsum(patches.areas[order]) / patches.areas.sum()
    bottom, top = heights[order[np.searchsorted(shares, (0.01, 0.99))]]
    floors = [each for each in planes if each.normal[2] > LEVEL and each.point[2] < bottom + 0.25]
    lowest_ceiling = max(bottom + 1.9, top - 0.6)
    ceilings = [each for each in planes if each.normal[2] < -0.7 and each.point[2] > lowest_ceiling]
    groups: list[tuple[Category, list[Plane]]] = [("floor", floors), ("ceiling", ceilings)]
    groups += [("wall", [wall]) for wall in _walls(planes, patches, bottom, top)]
    groups = [group for group in groups if group[1]]

    gaps, facing = np.full((2, len(groups) + 1, len(patches)), np.inf)
    gaps[-1], facing[:] = 1, -1  # the last row stands for none of them
    for number, (_, sheets) in enumerate(groups):
        for plane in sheets:
            misses, alike = _misses(plane, patches), patches.normals @ plane.normal
            # Things stand before a wall, not behind it, so more is forgiven there.
            gap = np.abs(misses) / np.where(misses > 0, CLOSELY, ROUGHLY) * (0.4 + 0.6 / alike.clip(0.1) ** 2)
            gaps[number] = np.minimum(gaps[number], np.where(alike > 0.7, gap, np.inf))
            facing[number] = np.maximum(facing[number], np.where(np.abs(misses) < CORNER, alike, -1))
    numbers = gaps.argmin(axis=0)
    # A scanner rounds the corner between two of them.
    in_corner = (numbers == len(groups)) & ((facing > 0.1).sum(axis=0) > 1)
    numbers[in_corner] = facing.argmax(axis=0)[in_corner]
    return Shell([category for category, _ in groups], np.where(numbers < len(groups), numbers, -1))


def _walls(planes: list[Plane], patches: Patches, bottom: float, top: float) -> list[Plane]:
    """A lesser plane close to a wall is a window or a headboard, unless it reaches the top."""
    walls: list[Plane] = []
    for plane in planes:
        if abs(plane.normal[2]) < PLUMB and _is_wall(plane, patches, bottom, top):
            parallel = [wall for wall in walls if plane.normal @ wall.normal > 0.95]
            gap = min((abs((plane.point - wall.point) @ wall.normal) for wall in parallel), default=np.inf)
            is_high = np.quantile(patches.centroids[plane.members, 2], 0.9) > top - 0.3
            if gap > (0.1 if is_high else 0.3):
                walls.append(plane)
    return walls


def _planes(patches: Patches) -> list[Plane]:
    """The largest first."""
    planes: list[Plane] = []
    free = np.flatnonzero(np.abs(patches.normals).any(axis=1))
    while len(planes) < MOST_PLANES and patches.areas[free].sum() > SMALLEST:
        areas, points, normals = patches.areas[free], patches.centroids[free], patches.normals[free]
        seeds = np.searchsorted(np.cumsum(areas), np.linspace(0, areas.sum(), 66)[1:-1])
        offsets = normals[seeds] @ points.T - np.einsum("ij,ij->i", normals[seeds], points[seeds])[:, None]
        near = (normals[seeds] @ normals.T > 0.95) & (np.abs(offsets) < ROUGHLY)
        inside = near[np.argmax(near @ areas)]
        for _ in range(4):
            normal = unit(areas[inside] @ normals[inside])
            point = np.average(points[inside], axis=0, weights=areas[inside])
            found = (normals @ normal > 0.9) & (np.abs((points - point) @ normal) < ROUGHLY)
            inside = found if found.any() else inside
        if areas[inside].sum() < SMALLEST:
            break
        planes.append(Plane(normal, point, free[inside], float(areas[inside].sum())))
        free = free[~inside]
    return planes


def _is_wall(plane: Plane, patches: Patches, bottom: float, top: float) -> bool:
    """A wall has the whole room before it, or is tall, wide and reaches the top. A wardrobe is neither."""
    own = patches.centroids[plane.members]
    behind = patches.areas[(patches.centroids - plane.point) @ plane.normal < -0.15].sum()
    if behind < 0.015 * patches.areas.sum():
        return bool(own[:, 2].max() > bottom + 1)
    # Judged by where its area lies, since the odd patch of something else shares any plane.
    weights = patches.areas[plane.members]
    high = own[:, 2] > max(top - 0.3, bottom + 2.15)
    low = own[:, 2] < bottom + 1.3
    return bool(min(weights[high].sum(), weights[low].sum()) > max(0.04 * plane.area, 0.1))


def _misses(plane: Plane, patches: Patches) -> np.ndarray:
    """How far each patch lies before the plane's bent sheet."""
    along = np.linalg.svd(plane.normal[None])[2][1:]
    u, v = along @ (patches.centroids - plane.point).T
    depths = (patches.centroids - plane.point) @ plane.normal
    terms = np.stack([np.ones_like(u), u, v, u * u, u * v, v * v], axis=1)
    own, trust = terms[plane.members], patches.areas[plane.members]
    stiffness = np.diag([1e-9, 1e-4, 1e-4, 1e-2, 1e-2, 1e-2])
    for _ in range(8):
        bend = np.linalg.solve(own.T * trust @ own + stiffness, own.T * trust @ depths[plane.members])
        misses = depths - terms @ bend
        trust = patches.areas[plane.members] / (1 + (misses[plane.members] / 0.006) ** 2) ** 2
    return np.where(np.abs(depths) < 2 * ROUGHLY, misses, np.inf)
