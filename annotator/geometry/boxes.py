"""Oriented boxes with a semantic front and up."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from .mesh import Mesh, transform_points
from .topology import components

Z = np.array([0.0, 0.0, 1.0])
STRAY_SHARE = 0.02  # of an object's area
STRAY_GAP = 0.15  # of its diagonal


@dataclass(frozen=True, eq=False)
class Box:
    center: np.ndarray
    axes: np.ndarray  # a unit axis in each row
    lengths: np.ndarray  # full side lengths, in the order of the axes
    front: np.ndarray
    up: np.ndarray

    def fault(self) -> str | None:
        """Why this is no box, if it is none."""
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

    def transformed(self, similarity: np.ndarray) -> "Box":
        scale = np.linalg.norm(similarity[:3, 0])
        turn = similarity[:3, :3].T / scale
        center = transform_points(similarity, self.center)
        return Box(center, self.axes @ turn, self.lengths * scale, self.front @ turn, self.up @ turn)


def suggest_box(mesh: Mesh, selected: np.ndarray) -> Box:
    """The upright box around the selected faces. Small pieces far from the rest are ignored."""
    if not np.any(selected):
        raise ValueError("no face is selected")
    body = without_strays(mesh.subset(np.asarray(selected, bool)))
    heading = _heading(body)
    sides = np.array([[np.cos(angle), np.sin(angle), 0] for angle in heading + np.arange(4) * np.pi / 2])
    # A scanner sees the side that faces the room, so the seen surface leans toward the front.
    seen = body.areas @ body.normals
    front = sides[np.argmax(sides @ seen)]
    return box_around(body.vertices, front, Z)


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
    heading = _heading(core)
    around = box_around(core.vertices, np.array([np.cos(heading), np.sin(heading), 0]), Z)
    near = around.contains(body.centroids, STRAY_GAP * float(np.linalg.norm(around.lengths)))
    return body.subset(near | ~small[pieces])


def _heading(body: Mesh) -> float:
    """The turn about Z, under a quarter, that best lines a box up with the body's sides and outline."""
    angles = np.radians(np.arange(0, 90, 0.5))
    points = body.vertices[:: max(1, len(body.vertices) // 4000), :2]
    along = points @ np.array([np.cos(angles), np.sin(angles)])
    across = points @ np.array([-np.sin(angles), np.cos(angles)])
    footprints = np.ptp(along, axis=0) * np.ptp(across, axis=0) + 1e-12

    flat = body.normals[:, :2].astype(np.float64)
    weights = body.areas * (flat**2).sum(axis=1)
    bins = (np.arctan2(flat[:, 1], flat[:, 0]) / angles[1]).round().astype(int) % len(angles)
    closeness = np.exp(8 * (np.cos(4 * (angles[:, None] - angles)) - 1))
    support = closeness @ np.bincount(bins, weights, len(angles)) / max(body.areas.sum(), 1e-300)
    return float(angles[np.argmax(support + footprints.min() / footprints)])
