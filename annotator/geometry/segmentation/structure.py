"""Finds a room's shell, which is its floor, ceiling and walls, by sequential RANSAC on superpixels.

The input is a scan in metres with Z up.

1. Extract planes, largest first: try the planes of evenly spaced superpixels, refit the one with the most
   inlier area, and take its inliers out.
2. Call a plane floor, ceiling or wall by its normal, its height, and how much of the room lies behind it.
3. Scanners bend flat surfaces, so fit a quadratic sheet to each, by iteratively reweighted least squares.
4. Give each superpixel to the nearest sheet that faces its way, if one is near enough.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..mesh.triangles import Mesh, unit
from .log_colors import face_log_colors
from .segments import segment
from .superpixels import Superpixels, build_superpixels
from .tidying import fill_scraps

Category = Literal["floor", "ceiling", "wall"]
SMALLEST_PLANE = 0.5  # m²
MOST_PLANES = 60
SEEDS, PROBES = 64, 1500  # the planes that are tried at a time, and the evenly spaced points that judge them
PLANE_TOLERANCE = 0.06  # metres from a plane to its inliers
SHEET_TOLERANCE = 0.018  # metres in front of the bent sheet that still belong to it
CORNER_REACH = 0.05  # metres from two sheets within which a superpixel is their rounded corner
# Bounds on the Z of a plane's normal: within 14 degrees of level, 46 of facing down, and 10 of vertical.
FLOOR_NORMAL_Z, CEILING_NORMAL_Z, WALL_NORMAL_Z = 0.97, -0.7, 0.17
FLOOR_BAND = 0.25  # metres above the scan's bottom within which a floor lies
CEILING_BAND, LOWEST_CEILING = 0.6, 1.9  # metres: the most below the top, and the least above the bottom
WALL_TOP_BAND = 0.3  # metres below the scan's top that count as reaching it
BEHIND_DEPTH = 0.15  # metres beyond a plane that count as behind it
MOST_BEHIND = 0.015  # the share of the scan's area that may lie behind an outer wall
LARGEST_HOLE = 0.004  # m²; smaller holes in the shell are filled


@dataclass
class Plane:
    normal: np.ndarray
    point: np.ndarray
    members: np.ndarray  # superpixels
    area: float


@dataclass
class Shell:
    categories: list[Category]
    numbers: np.ndarray  # an index into the categories, or -1


def find_structure(
    mesh: Mesh, segments: np.ndarray | None = None, face_colors: np.ndarray | None = None
) -> Shell:
    """`numbers` has an entry per face. The floor comes first, then the ceiling, then the walls by size."""
    segments = segment(mesh, face_colors)[0] if segments is None else segments
    superpixels = build_superpixels(mesh, face_log_colors(mesh, face_colors), segments)
    shell = shell_of(superpixels)
    return Shell(
        shell.categories, fill_scraps(mesh, shell.numbers[superpixels.of_face] + 1, LARGEST_HOLE) - 1
    )


def shell_of(superpixels: Superpixels) -> Shell:
    """`numbers` has an entry per superpixel."""
    planes = _planes(superpixels)
    heights = superpixels.centroids[:, 2]
    order = np.argsort(heights)
    shares = np.cumsum(superpixels.areas[order]) / superpixels.areas.sum()
    bottom, top = heights[order[np.searchsorted(shares, (0.01, 0.99))]]
    floors = [
        each for each in planes if each.normal[2] > FLOOR_NORMAL_Z and each.point[2] < bottom + FLOOR_BAND
    ]
    lowest_ceiling = max(bottom + LOWEST_CEILING, top - CEILING_BAND)
    ceilings = [
        each for each in planes if each.normal[2] < CEILING_NORMAL_Z and each.point[2] > lowest_ceiling
    ]
    groups: list[tuple[Category, list[Plane]]] = [("floor", floors), ("ceiling", ceilings)]
    groups += [("wall", [wall]) for wall in _walls(planes, superpixels, bottom, top)]
    groups = [group for group in groups if group[1]]

    # A gap is a distance over its tolerance, so a superpixel belongs where it is below 1.
    gaps, facing = np.full((2, len(groups) + 1, len(superpixels)), np.inf)
    gaps[-1], facing[:] = 1, -1  # the last row stands for none of them
    for number, (_, sheets) in enumerate(groups):
        for plane in sheets:
            residuals, cosines = _sheet_residuals(plane, superpixels), superpixels.normals @ plane.normal
            # Things stand in front of a wall, not behind it, so more is forgiven there.
            gap = (
                np.abs(residuals)
                / np.where(residuals > 0, SHEET_TOLERANCE, PLANE_TOLERANCE)
                * (0.4 + 0.6 / cosines.clip(0.1) ** 2)
            )
            gaps[number] = np.minimum(gaps[number], np.where(cosines > 0.7, gap, np.inf))
            facing[number] = np.maximum(
                facing[number], np.where(np.abs(residuals) < CORNER_REACH, cosines, -1)
            )
    numbers = gaps.argmin(axis=0)
    # A scanner rounds the corner between two of them.
    in_corner = (numbers == len(groups)) & ((facing > 0.1).sum(axis=0) > 1)
    numbers[in_corner] = facing.argmax(axis=0)[in_corner]
    return Shell([category for category, _ in groups], np.where(numbers < len(groups), numbers, -1))


def _walls(planes: list[Plane], superpixels: Superpixels, bottom: float, top: float) -> list[Plane]:
    """A lesser plane close to a wall is a window or a headboard, unless it reaches the top."""
    walls: list[Plane] = []
    for plane in planes:
        if abs(plane.normal[2]) < WALL_NORMAL_Z and _is_wall(plane, superpixels, bottom, top):
            parallel = [wall for wall in walls if plane.normal @ wall.normal > 0.95]
            gap = min((abs((plane.point - wall.point) @ wall.normal) for wall in parallel), default=np.inf)
            is_high = np.quantile(superpixels.centroids[plane.members, 2], 0.9) > top - WALL_TOP_BAND
            if gap > (0.1 if is_high else 0.3):
                walls.append(plane)
    return walls


def _planes(superpixels: Superpixels) -> list[Plane]:
    """The largest first."""
    planes: list[Plane] = []
    free = np.flatnonzero(np.abs(superpixels.normals).any(axis=1))
    while len(planes) < MOST_PLANES and superpixels.areas[free].sum() > SMALLEST_PLANE:
        areas, points, normals = (
            superpixels.areas[free],
            superpixels.centroids.take(free, axis=0),
            superpixels.normals.take(free, axis=0),
        )
        totals = np.cumsum(areas)
        seeds, probes = (
            np.searchsorted(totals, (np.arange(count) + 0.5) / count * totals[-1])
            for count in (SEEDS, PROBES)
        )
        best = seeds[_near_planes(points, normals, seeds, probes).sum(axis=1).argmax()]
        inside = _near_planes(points, normals, best[None], slice(None))[0]
        for _ in range(4):
            weights = areas * inside
            normal, point = unit(weights @ normals), weights @ points / weights.sum()
            found = (normals @ normal > 0.9) & (np.abs(points @ normal - point @ normal) < PLANE_TOLERANCE)
            inside = found if found.any() else inside
        if areas[inside].sum() < SMALLEST_PLANE:
            break
        planes.append(Plane(normal, point, free[inside], float(areas[inside].sum())))
        free = free[~inside]
    return planes


def _near_planes(
    points: np.ndarray, normals: np.ndarray, seeds: np.ndarray, asked: np.ndarray | slice
) -> np.ndarray:
    """For each seed, which of the points `asked` are inliers of its plane."""
    offsets = normals[seeds] @ points[asked].T - np.einsum("ij,ij->i", normals[seeds], points[seeds])[:, None]
    return (normals[seeds] @ normals[asked].T > 0.95) & (np.abs(offsets) < PLANE_TOLERANCE)


def _is_wall(plane: Plane, superpixels: Superpixels, bottom: float, top: float) -> bool:
    """A wall has the whole room in front, or is tall, wide and reaches the top. A wardrobe is neither."""
    own = superpixels.centroids[plane.members]
    behind = superpixels.areas[(superpixels.centroids - plane.point) @ plane.normal < -BEHIND_DEPTH].sum()
    if behind < MOST_BEHIND * superpixels.areas.sum():
        return bool(own[:, 2].max() > bottom + 1)
    # Judged by where its area lies, since any plane has a few inliers from other things.
    weights = superpixels.areas[plane.members]
    high = own[:, 2] > max(top - WALL_TOP_BAND, bottom + 2.15)
    low = own[:, 2] < bottom + 1.3
    return bool(min(weights[high].sum(), weights[low].sum()) > max(0.04 * plane.area, 0.1))


def _sheet_residuals(plane: Plane, superpixels: Superpixels) -> np.ndarray:
    """Metres by which each superpixel lies in front of a quadratic sheet fitted to the plane's members."""
    along = np.linalg.svd(plane.normal[None])[2][1:]
    u, v = along @ (superpixels.centroids - plane.point).T
    depths = (superpixels.centroids - plane.point) @ plane.normal
    terms = np.stack([np.ones_like(u), u, v, u * u, u * v, v * v], axis=1)
    own, weights = terms[plane.members], superpixels.areas[plane.members]
    stiffness = np.diag([1e-9, 1e-4, 1e-4, 1e-2, 1e-2, 1e-2])
    for _ in range(8):
        bend = np.linalg.solve(own.T * weights @ own + stiffness, own.T * weights @ depths[plane.members])
        residuals = depths - terms @ bend
        weights = superpixels.areas[plane.members] / (1 + (residuals[plane.members] / 0.006) ** 2) ** 2
    return np.where(np.abs(depths) < 2 * PLANE_TOLERANCE, residuals, np.inf)
