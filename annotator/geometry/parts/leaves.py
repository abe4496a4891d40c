"""Finds the doors and lids of an object that stand open: slabs that hang on the rest by one edge alone.

1. Sample the surface, and join the points that lie close together into a graph.
2. Find its planes by RANSAC.
3. A plane's tip, in each of four directions, is free if all that is joined to it there is a thin slab. From
   the tip, the leaf goes on until other surfaces meet the slab along a line.
4. Drop the walls of a body that was scanned only from outside. Keep a leaf if it closes over the body.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy

from ..articulation.joints import Joint
from ..articulation.open_hinges import open_hinges
from ..articulation.openings import EDGES, Edge
from ..articulation.panels import Setting
from ..mesh.surface_sampling import sample_faces
from ..mesh.topology import components
from ..mesh.triangles import Mesh, transform_points, unit
from .front_view import axes_facing

POINTS = 7000
MOST_PLANES, TRIALS, MOST_TRIED = 14, 120, 10
FLATNESS = 0.015  # metres from a plane, for its points
TIP = 0.1  # metres from a free edge
STRIPS = 10  # across a leaf, from its free edge to its hinge
SMALLEST = 0.035  # m²
LEAST_STANDING_OUT = 0.03  # metres that its middle is before its closed place
MOST_BEFORE = 0.3  # of the body behind a closed leaf, the share that may lie before it instead
NARROWEST, WIDEST = 0.14, 1.2  # metres from a leaf's hinge to its free edge
NARROWEST_SKIN = 0.22  # metres, of a leaf that was seen from one side alone
THICKNESS = 0.11  # metres to either side of its plane; a fridge's door has shelves
LEAST_FILLED = 0.45  # of the rectangle around a leaf
WORST_MISFIT = 0.62  # of its rim once it is closed, from 0 to 1


@dataclass(frozen=True, eq=False)
class Leaf:
    faces: np.ndarray  # a bool for each
    joint: Joint
    misfit: float
    front: np.ndarray  # the way that it faces once it is closed
    closed_points: np.ndarray


class Cloud:
    def __init__(self, mesh: Mesh) -> None:
        self.points, self.faces = sample_faces(mesh, POINTS, np.arange(len(mesh.faces)))
        self.spacing = float(np.sqrt(mesh.areas.sum() / POINTS))
        self.tree, self.normals = scipy.spatial.KDTree(self.points), mesh.normals[self.faces].astype(float)
        gaps, near = self.tree.query(self.points, 10, distance_upper_bound=2.2 * self.spacing)
        linked = np.isfinite(gaps[:, 1:])
        self.pairs = np.column_stack([np.nonzero(linked)[0], near[:, 1:][linked]]).astype(np.int32)

    def piece(self, among: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        """The points that are connected, within `among`, to most of the seeds."""
        pieces = components(self.pairs[among[self.pairs[:, 0]] & among[self.pairs[:, 1]]], POINTS)
        return pieces == np.bincount(pieces[seeds]).argmax()


def find_leaves(mesh: Mesh) -> list[Leaf]:
    """`mesh` is one object."""
    cloud, leaves, taken = Cloud(mesh), list[Leaf](), np.zeros(len(mesh.faces), bool)
    slabs = [
        (slab, normal)
        for plane, normal in _planes(cloud)
        for edge in EDGES
        for slab in _free_slabs(cloud, plane, normal, edge)
        if not _is_wall(cloud, slab, normal)
    ]
    nearest = cloud.tree.query(mesh.centroids)[1] if slabs else np.zeros(0, int)
    for slab, _ in sorted(slabs, key=lambda each: -_two_sided_size(cloud, each[0]))[:MOST_TRIED]:
        faces = slab[nearest] & ~taken
        if taken[cloud.faces[slab]].mean() > 0.2 or not faces.any() or (faces | taken).all():
            continue
        setting = Setting(mesh, faces, ~faces & ~taken)
        if hinges := [each for each in open_hinges(setting) if each.misfit < WORST_MISFIT]:
            best = min(hinges, key=lambda each: each.misfit)
            facing = _closing_over(setting, best.joint)
            if facing and not any(_share_an_opening(facing[1], each.closed_points) for each in leaves):
                leaves.append(Leaf(faces, best.joint, best.misfit, *facing))
                taken |= faces
    return leaves


def _share_an_opening(closed: np.ndarray, other: np.ndarray) -> bool:
    return bool(np.median(scipy.spatial.KDTree(other).query(closed)[0]) < THICKNESS)


def _two_sided_size(cloud: Cloud, slab: np.ndarray) -> float:
    """A leaf that was seen from both sides is a safer guess."""
    return float(slab.sum() - 0.8 * np.linalg.norm(cloud.normals[slab].sum(axis=0)))


def _closing_over(setting: Setting, joint: Joint) -> tuple[np.ndarray, np.ndarray] | None:
    """The way that the leaf faces once it is closed, and its points then, if the body lies behind it."""
    closed = transform_points(joint.motion(joint.closed), setting.points[::10])
    middle = closed.mean(axis=0)
    axes = axes_facing(unit(np.cross(joint.axis, middle - joint.origin)))
    base, reach = (setting.base_points - middle) @ axes.T, np.abs((closed - middle) @ axes.T).max(axis=0)
    covered = base[(np.abs(base) < reach + 0.03)[:, :2].all(axis=1), 2]
    is_plumb = abs(axes[2, 2]) < 0.3 or axes[2, 2] > 0.85
    stands_out = (setting.points.mean(axis=0) - middle) @ axes[2] > LEAST_STANDING_OUT
    is_outermost = np.sum(covered > 0.06) < MOST_BEFORE * len(covered)
    return (axes[2], closed) if is_plumb and stands_out and is_outermost else None


def _planes(cloud: Cloud) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The points of each connected flat piece, and its normal."""
    points, normals, random = cloud.points, cloud.normals, np.random.default_rng(0)
    free, flatness = np.ones(POINTS, bool), max(FLATNESS, 0.5 * cloud.spacing)
    for _ in range(MOST_PLANES):
        if free.sum() < 30:
            return
        tried, voters = random.choice(np.flatnonzero(free), TRIALS), random.choice(np.flatnonzero(free), 1200)
        heights = normals[tried] @ points[voters].T - (normals[tried] * points[tried]).sum(axis=1)[:, None]
        votes = (np.abs(heights) < flatness) & (np.abs(normals[tried] @ normals[voters].T) > 0.85)
        best = tried[votes.sum(axis=1).argmax()]
        origin, normal = points[best], normals[best]
        for _ in range(3):
            plane = (
                free
                & (np.abs((points - origin) @ normal) < 1.5 * flatness)
                & (np.abs(normals @ normal) > 0.75)
            )
            if plane.sum() < 10:
                return
            origin, normal = points[plane].mean(axis=0), np.linalg.eigh(np.cov(points[plane].T))[1][:, 0]
        plane &= cloud.piece(np.abs((points - origin) @ normal) < 3 * flatness, plane)
        free &= ~plane
        if plane.sum() * cloud.spacing**2 > NARROWEST**2:
            yield plane, normal


def _free_slabs(cloud: Cloud, plane: np.ndarray, normal: np.ndarray, edge: Edge) -> Iterator[np.ndarray]:
    """The points that may be a leaf whose free edge is that edge of the plane."""
    local = (cloud.points - cloud.points[plane].mean(axis=0)) @ axes_facing(normal).T
    along, aside, height = edge[1] * local[:, edge[0]], local[:, 1 - edge[0]], local[:, 2]
    from_tip = np.quantile(along[plane], 0.98) - along
    seeds = plane & (from_tip < 0.03)
    tip = cloud.piece(from_tip < TIP, seeds)
    if np.quantile(np.abs(height[tip]), 0.95) > THICKNESS or np.quantile(from_tip[tip], 0.03) < -0.06:
        return
    (low, high), (first, last) = np.quantile(height[tip], [0.02, 0.98]), np.quantile(aside[tip], [0, 1])
    off_slab = np.maximum(low - height, height - high) - 0.015
    is_level_with = (aside > first - 0.03) & (aside < last + 0.03) & (from_tip < WIDEST)
    meets = is_level_with & (off_slab > 0) & (off_slab < max(0.05, 2 * cloud.spacing)) & (from_tip > TIP)

    # A grid over the slab, of where other surfaces meet it. The hinge is the first row that is well covered.
    step = max(0.02, cloud.spacing)
    grid = np.zeros((int(WIDEST / step) + 2, STRIPS), bool)
    strips = ((aside[meets] - first) / max(last - first, 1e-6) * STRIPS).astype(int).clip(0, STRIPS - 1)
    grid[(from_tip[meets] / step).astype(int), strips] = True
    grid[:-1] |= grid[1:]
    is_hinge = grid.mean(axis=1) > 0.5
    if is_square := _is_square(cloud, off_slab > 0, normal):  # it may lie in one plane with its body's side
        is_hinge |= grid[:, :2].any(axis=1) & grid[:, -2:].any(axis=1)
    lengths = [(is_hinge.argmax() + 1) * step if is_hinge.any() else WIDEST]
    # A door that is ajar comes near its body well before its hinge.
    if not is_square and (whole := np.quantile(from_tip[plane], 0.98) + step) > lengths[0] + step:
        lengths.append(whole)
    for length in lengths:
        slab = cloud.piece(is_level_with & (off_slab <= 0) & (from_tip < length) | seeds, seeds)
        size = np.ptp(local[slab], axis=0)[:2]
        is_filled = slab.sum() * cloud.spacing**2 > LEAST_FILLED * size.prod()
        if is_filled and size.min() > NARROWEST and size.prod() > SMALLEST and slab.mean() < 0.8:
            yield slab


def _is_square(cloud: Cloud, rest: np.ndarray, normal: np.ndarray) -> bool:
    """Whether the normal is at a right angle to much of the rest, other than its top and bottom."""
    others = cloud.normals[rest & ((np.abs(cloud.normals[:, 2]) < 0.7) | (abs(normal[2]) > 0.5))]
    cosines = np.abs(others @ normal)
    return bool(np.sum((cosines < 0.17) | (cosines > 0.985)) > 0.35 * len(cosines))


def _is_wall(cloud: Cloud, slab: np.ndarray, normal: np.ndarray) -> bool:
    """A side of a body that has no back or top hangs free too. So does the lower half of a laptop."""
    points, heights = cloud.points, cloud.points[:, 2]
    if abs(normal[2]) > 0.9 and np.median(heights[slab]) < np.quantile(heights, 0.02) + 0.08:
        return True
    facing = cloud.normals[slab].mean(axis=0)
    faces_away = facing @ (points[slab].mean(axis=0) - points[~slab].mean(axis=0)) > 0
    is_scrap = np.linalg.eigvalsh(np.cov(points[slab].T))[1] * 12 < NARROWEST_SKIN**2
    return bool(
        abs(facing @ normal) > 0.55 and (is_scrap or (faces_away and _is_square(cloud, ~slab, normal)))
    )
