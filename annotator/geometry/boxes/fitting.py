"""Fits an oriented bounding box, with a semantic front and up, to selected faces in metres with Z up.

1. Drop small pieces that lie far from the rest.
2. Choose the axes. An upright box tries every heading in half degrees, and scores how much surface faces
   along its sides, how small its footprint is, and a little how well it lines up with the room. A free box
   does the same about each of a few candidate axes, and keeps the smallest volume.
3. Choose the front among the four sides (`fronts`), and take the extents of the vertices.
"""

from dataclasses import dataclass
from itertools import product
from typing import Literal

import numpy as np
import scipy

from ..mesh.surface_sampling import sample
from ..mesh.topology import components
from ..mesh.triangles import Mesh, transform_points, unit
from .fronts import front_scores

Fit = Literal["upright", "free", "aligned"]
HEADINGS = np.radians(np.arange(0, 90, 0.5))
CLOSENESS = np.exp(8 * (np.cos(4 * (HEADINGS[:, None] - HEADINGS)) - 1))  # of each heading to each
ROOM_WEIGHT = 0.2  # of lining up with the room, against up to 1 each for the body's normals and footprint
Z = np.array([0.0, 0.0, 1.0])
STRAY_SHARE = 0.02  # the smallest pieces, up to this share of an object's area, may be strays
STRAY_GAP = 0.15  # they are, if they lie this share of its diagonal outside the box of the rest


@dataclass(frozen=True, eq=False)
class Box:
    center: np.ndarray
    axes: np.ndarray  # a unit axis in each row
    lengths: np.ndarray  # full side lengths, in the order of the axes
    front: np.ndarray
    up: np.ndarray

    def fault(self) -> str | None:
        """What makes this box invalid, or None."""
        if not np.allclose(self.axes @ self.axes.T, np.eye(3), atol=0.02):
            return "its axes are not of length 1 and at right angles"
        if (self.lengths < 0).any():
            return "a side has a negative length"
        pair = np.array([self.front, self.up])
        if not np.allclose(pair @ pair.T, np.eye(2), atol=0.02):
            return "its front and up are not of length 1 and at right angles"
        return None

    def corners(self) -> np.ndarray:
        return self.center + (np.array(list(product((-0.5, 0.5), repeat=3))) * self.lengths) @ self.axes

    def contains(self, points: np.ndarray, margin: float = 0.0) -> np.ndarray:
        return (np.abs((points - self.center) @ self.axes.T) <= self.lengths / 2 + margin).all(axis=1)

    def transformed(self, similarity: np.ndarray) -> Box:
        scale = np.linalg.norm(similarity[:3, 0])
        rotation = similarity[:3, :3].T / scale
        center = transform_points(similarity, self.center)
        return Box(
            center, self.axes @ rotation, self.lengths * scale, self.front @ rotation, self.up @ rotation
        )


def suggest_box(
    mesh: Mesh,
    selected: np.ndarray,
    fit: Fit = "upright",
    *,
    opening: np.ndarray | None = None,
    like: Box | None = None,
) -> Box:
    """The box around the selected faces. Small pieces far from the rest are ignored.

    Its front and up are the sides nearest to those of `like`. Without that, the front is inferred from the
    scene, and from `opening`, the faces of the object's doors and drawers.
    """
    selected = np.asarray(selected, bool)
    body = body_of(mesh, selected)
    if fit == "free":
        axes = free_axes(body)
    else:
        axes = upright_axes(body, _room_alignment(mesh)) if fit == "upright" else np.eye(3)
    up = nearest_side(axes, like.up if like else Z)
    a, b = axes[np.abs(axes @ up) < 0.5]
    sides = np.array([a, b, -a, -b])
    scores = sides @ like.front if like else front_scores(mesh, selected, body, sides, opening)
    return box_around(body.vertices, sides[np.argmax(scores)] + 0.0, up + 0.0)


def refit_box(mesh: Mesh, selected: np.ndarray, box: Box) -> Box:
    """Around other faces, with the same front and up."""
    return box_around(body_of(mesh, selected).vertices, box.front, box.up)


def body_of(mesh: Mesh, selected: np.ndarray) -> Mesh:
    if selected.shape != mesh.areas.shape:
        raise ValueError("a selection must hold one value for each face")
    if not selected.any():
        raise ValueError("no face is selected")
    return without_strays(mesh.subset(selected))


def box_around(points: np.ndarray, front: np.ndarray, up: np.ndarray) -> Box:
    axes = np.array([np.cross(up, front), up, front])
    local = points @ axes.T
    low, high = local.min(axis=0), local.max(axis=0)
    return Box((low + high) / 2 @ axes, axes, high - low, front, up)


def nearest_side(axes: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """The axis, or its opposite, that is closest to the direction."""
    sides = np.concatenate([axes, -axes])
    return sides[np.argmax(sides @ direction)]


def without_strays(body: Mesh) -> Mesh:
    pieces = components(body.pairs, len(body.faces))
    areas = np.bincount(pieces, body.areas)
    order = np.argsort(areas)
    small = np.zeros(len(areas), bool)
    small[order] = np.cumsum(areas[order]) < STRAY_SHARE * areas.sum()
    if not small.any():
        return body
    core = body.subset(~small[pieces])
    around = box_around(core.vertices, upright_axes(core)[0], Z)
    near = around.contains(body.centroids, STRAY_GAP * float(np.linalg.norm(around.lengths)))
    return body.subset(near | ~small[pieces])


def upright_axes(body: Mesh, preferred: np.ndarray | float = 0.0) -> np.ndarray:
    """Two level axes and Z, rotated to line up best with the body's sides and outline."""
    points = np.concatenate([sample(body, 1500)[0], body.vertices[:: 1 + len(body.vertices) // 500]])[:, :2]
    points = _outermost(points)
    along = np.array([np.cos(HEADINGS), np.sin(HEADINGS)]).T @ points.T
    across = np.array([-np.sin(HEADINGS), np.cos(HEADINGS)]).T @ points.T
    footprints = np.ptp(along, axis=1) * np.ptp(across, axis=1) + 1e-12
    heading = HEADINGS[np.argmax(_normal_alignment(body) + footprints.min() / footprints + preferred)]
    cos, sin = np.cos(heading), np.sin(heading)
    return np.array([[cos, sin, 0], [-sin, cos, 0], Z])


def _outermost(points: np.ndarray) -> np.ndarray:
    """Those on the convex hull. Joggling keeps Qhull from refusing points that lie in a line."""
    return points[scipy.spatial.ConvexHull(points - points[0], qhull_options="QJ").vertices]


def free_axes(body: Mesh) -> np.ndarray:
    """The axes of a small box in any orientation: one is the main normal, or an axis of inertia."""
    points, normals = sample(body, 1500)
    candidates = [Z, main_normal(normals), *np.linalg.eigh(np.cov(points.T))[1].T]
    best, least = np.eye(3), np.inf
    for axis in (each for each in candidates if each.any()):
        first = unit(np.cross(axis, np.eye(3)[np.abs(axis).argmin()]))
        rotation = np.array([first, np.cross(axis, first), axis])
        axes = upright_axes(Mesh(body.vertices @ rotation.T, body.faces)) @ rotation
        lengths = np.ptp(points @ axes.T, axis=0)
        if (volume := np.prod(lengths + 0.02 * lengths.max())) < 0.98 * least:
            best, least = axes, volume
    return best


def main_normal(normals: np.ndarray) -> np.ndarray:
    """The direction, up to its sign, that most of the normals share, by mean shift."""
    tried = normals[:: 1 + len(normals) // 100]
    normal = tried[np.argmax((np.abs(tried @ normals.T) > 0.97).sum(axis=1))]
    for _ in range(3):
        agreement = normals @ normal
        normal = unit((np.sign(agreement) * (np.abs(agreement) > 0.95)) @ normals)
    return normal


def _normal_alignment(body: Mesh) -> np.ndarray:
    """For each heading, the share of the surface that faces along or across it."""
    flat = body.normals[:, :2].astype(np.float64)
    weights = body.areas * (flat**2).sum(axis=1)
    bins = (np.arctan2(flat[:, 1], flat[:, 0]) / HEADINGS[1]).round().astype(int) % len(HEADINGS)
    return CLOSENESS @ np.bincount(bins, weights, len(HEADINGS)) / max(body.areas.sum(), 1e-300)


def _room_alignment(mesh: Mesh) -> np.ndarray:
    """A round or shapeless thing is best lined up with the walls."""
    step = 1 + len(mesh.faces) // 20_000
    alignment = _normal_alignment(Mesh(mesh.vertices, mesh.faces[::step]))
    return ROOM_WEIGHT * alignment / max(alignment.max(), 1e-300)
