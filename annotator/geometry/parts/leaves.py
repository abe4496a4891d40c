"""Finds the doors and lids of an object that stand open: slabs that hang on the rest by one edge alone.

1. Sample the surface, and join the points that lie close together into a graph.
2. Find its planes by RANSAC.
3. From each plane's tip, in each of four directions, flood towards the other side. The leaf ends where the
   flood first leaves the slab, which is where it reaches the body.
4. Drop the walls of a body that was scanned only from outside, and keep a leaf if it can be closed.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy

from ..articulation.joints import Joint
from ..articulation.open_hinges import open_hinges
from ..articulation.openings import EDGES
from ..articulation.panels import Setting
from ..boxes.fitting import upright_axes
from ..mesh.surface_sampling import sample_faces
from ..mesh.topology import components
from ..mesh.triangles import Mesh
from .front_view import axes_facing

POINTS = 7000
MOST_PLANES, TRIALS = 14, 120
FLATNESS = 0.015  # metres from a plane, for its points
NARROWEST, WIDEST = 0.14, 1.3  # metres from a leaf's hinge to its free edge
THICKNESS = 0.11  # metres to either side of its plane; a fridge's door has shelves
LEAST_FILLED = 0.45  # of the rectangle around a leaf
WORST_MISFIT = 0.62  # of its rim once it is closed, from 0 to 1


@dataclass(frozen=True, eq=False)
class Leaf:
    faces: np.ndarray  # a bool for each
    joint: Joint
    misfit: float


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
    cloud, leaves, tried = Cloud(mesh), list[Leaf](), list[np.ndarray]()
    slabs = [slab for plane, normal in _planes(cloud) for slab in _free_slabs(cloud, plane, normal)]
    nearest, taken = None, np.zeros(len(mesh.faces), bool)
    for slab, normal in sorted(slabs, key=lambda each: -each[0].sum()):
        if (
            any((slab & each).sum() > 0.6 * (slab | each).sum() for each in tried)
            or taken[cloud.faces[slab]].mean() > 0.2
        ):
            continue
        tried.append(slab)
        nearest = cloud.tree.query(mesh.centroids)[1] if nearest is None else nearest
        faces = slab[nearest] & ~taken
        if not faces.any() or _is_wall(mesh, cloud, slab, normal, ~faces & ~taken):
            continue
        hinges = open_hinges(Setting(mesh, faces, ~faces & ~taken))
        if hinges and (best := min(hinges, key=lambda each: each.misfit)).misfit < WORST_MISFIT:
            leaves.append(Leaf(faces, best.joint, best.misfit))
            taken |= faces
    return leaves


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


def _free_slabs(
    cloud: Cloud, plane: np.ndarray, normal: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    local = (cloud.points - cloud.points[plane].mean(axis=0)) @ axes_facing(normal).T
    extents = np.ptp(local[plane], axis=0)
    is_outside = np.abs(local[:, 2]) > min(THICKNESS, 0.3 * extents[:2].min() + 0.02)
    for k, sign in EDGES:
        along, aside = sign * local[:, k], local[:, 1 - k]
        tip = np.quantile(along[plane], 0.98)
        seeds = plane & (along > tip - 0.03)
        is_beyond = is_outside | (aside < aside[plane].min() - 0.1) | (aside > aside[plane].max() + 0.1)

        def flood(
            length: float,
            along: np.ndarray = along,
            tip: float = tip,
            seeds: np.ndarray = seeds,
            is_beyond: np.ndarray = is_beyond,
        ) -> np.ndarray | None:
            reached = cloud.piece(along > tip - length, seeds)
            return None if is_beyond[reached].mean() > 0.06 else reached

        short, long = NARROWEST, WIDEST
        if (slab := flood(short)) is None:
            continue
        while long - short > 0.01:
            if (reached := flood((short + long) / 2)) is None:
                long = (short + long) / 2
            else:
                short, slab = (short + long) / 2, reached
        slab = slab & ~is_beyond
        size = np.ptp(local[slab], axis=0)
        is_filled = slab.sum() * cloud.spacing**2 > LEAST_FILLED * size[:2].prod()
        if is_filled and size[:2].min() > NARROWEST and size[k] < 0.95 * WIDEST and slab.mean() < 0.8:
            yield slab, normal


def _is_wall(mesh: Mesh, cloud: Cloud, slab: np.ndarray, normal: np.ndarray, rest: np.ndarray) -> bool:
    """A side of a body that has no back or top hangs free too. So does the half of a laptop that stands."""
    points, heights = cloud.points, cloud.points[:, 2]
    if not rest.any() or (
        abs(normal[2]) > 0.9 and np.median(heights[slab]) < np.quantile(heights, 0.02) + 0.08
    ):
        return True
    facing = cloud.normals[slab].mean(axis=0)
    faces_away = facing @ (points[slab].mean(axis=0) - points[~slab].mean(axis=0)) > 0
    is_square = np.abs(upright_axes(mesh.subset(rest)) @ normal).max() > np.cos(np.radians(8))
    return bool(abs(facing @ normal) > 0.6 and faces_away and is_square)
