"""The hinge of a door or a lid that was scanned open, and the angle that would close it.

1. Fit a slab to the part: its main normal, and the points near the plane that most of them share. Shelves in
   a fridge's door and scraps of stray paint fall outside it. A drawer fills no slab.
2. The hinge is the edge that meets the base, while the opposite edge meets nothing.
3. Try angles about that edge. A closed door covers an opening: its rim lies near other surfaces, its middle
   does not, and the way there does not lead through the base.
"""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from ..boxes.fitting import Z, main_normal, upright_axes
from ..mesh.rays import cast
from ..mesh.topology import components
from ..mesh.triangles import transform_points, unit
from .joints import Joint
from .openings import EDGES, Edge, opposite
from .panels import CONTACT, RIGHT_ANGLE, Panel, Setting, edge_places
from .sweeps import STEPS

WIDEST_OPENING = np.radians(175)
MIN_OPENING = 0.2  # radians; a door that is open by less is taken as closed
FAR_OPEN = 0.6  # of its width; a door whose free edge is so far from the base is open, whatever else
THICKEST = 0.08  # metres from a leaf's main face to its other one
USUAL_THICKNESS = 0.04  # metres; a thicker door's hinge lies inside it
LEAST_IN_SLAB = 0.6  # of the part's area
PLUMB = 0.05  # a leaf whose normal rises less than this hangs on an upright hinge


@dataclass(frozen=True, eq=False)
class OpenHinge:
    joint: Joint
    edge: Edge
    gap: float  # metres between that edge and the base
    misfit: float  # from 0 to 1: how far its rim lies from other surfaces when it is closed


def open_hinges(setting: Setting) -> list[OpenHinge]:
    leaf = fit_leaf(setting) if len(setting.base_points) else None
    found = (_hinge_at(setting, leaf, edge) for edge in EDGES) if leaf else ()
    return [each for each in found if each]


def fit_leaf(setting: Setting) -> Panel | None:
    points, normals = setting.points, setting.normals
    normal = main_normal(normals)
    for _ in range(2):
        depths, is_parallel = points @ normal, np.abs(normals @ normal) > 0.8
        if is_parallel.mean() < 0.35:
            return None
        in_slab = np.abs(depths - np.median(depths[is_parallel])) < min(THICKEST, 0.2 * setting.diagonal)
        kept = _largest_piece(points[in_slab], 0.05 * setting.diagonal)
        if len(kept) < 0.3 * len(points):
            return None
        fitted = np.linalg.eigh(np.cov(kept.T))[1][:, 0]
        normal = fitted if abs(fitted @ normal) > 0.9 else normal
    is_level = abs(normal[2]) > 0.97
    across = upright_axes(setting.body)[0] if is_level else np.cross(Z, normal)
    up = unit(np.cross(normal, across))
    axes = np.array([np.cross(up, normal), up, normal])
    low, high = np.quantile(kept @ axes.T, [0.004, 0.996], axis=0)
    low[2], high[2] = np.quantile(kept @ normal, [0.08, 0.92])
    leaf = Panel(axes, low, high, None)
    is_tray = is_level and np.ptp(np.quantile(points[:, 2], [0.03, 0.97])) > 0.07
    return leaf if in_slab.mean() >= LEAST_IN_SLAB and not is_tray and leaf.size[:2].min() > 0 else None


def _largest_piece(points: np.ndarray, reach: float) -> np.ndarray:
    points_used = points[::2]
    pairs = scipy.spatial.KDTree(points_used).query_pairs(reach, output_type="ndarray")
    pieces = components(pairs.astype(np.int32), len(points_used))
    return points[pieces.repeat(2)[: len(points)] == np.bincount(pieces, minlength=1).argmax()]


def _hinge_at(setting: Setting, leaf: Panel, edge: Edge) -> OpenHinge | None:
    width, inward = leaf.size[edge[0]], -leaf.size[2] / 2 * leaf.axes[2]
    near, far = (
        np.median(setting.gaps(leaf.on_face(edge_places(edge, [side])) + inward, width)) for side in (1, -1)
    )
    if near > max(2.5 * CONTACT, 0.2 * width) + leaf.size[2] / 2 or far < near + max(0.1 * width, CONTACT):
        return None
    beyond = leaf.on_face(edge_places(opposite(edge), [1 + 0.08 / width])) + inward
    if np.mean(setting.gaps(beyond, 0.06, to_anything=True) < 0.04) > 0.5:  # a neighbour in its row
        return None
    hinge = leaf.hinge(edge)
    hinge = replace(hinge, origin=hinge.origin + inward)
    closing, misfit = _closing_angle(setting, leaf, hinge, edge)
    if not closing and far < near + FAR_OPEN * width:
        return None
    if not closing:  # what it closes on was not scanned
        toward_base = (setting.base_points.mean(axis=0) - hinge.origin) @ leaf.axes[2]
        closing, misfit = float(np.copysign(RIGHT_ANGLE, toward_base)), 1.0
    # The outer face leads as it opens, and the hinge lies on that face.
    outward = np.sign(closing) * inward * min(1, USUAL_THICKNESS / max(leaf.size[2], 1e-9))
    state, axis = abs(closing), -np.sign(closing) * hinge.axis
    axis = np.sign(axis[2]) * Z if abs(axis[2]) > 0.9 and abs(leaf.axes[2, 2]) < PLUMB else axis
    joint = Joint("rotation", hinge.origin + outward, axis, (0.0, max(RIGHT_ANGLE, state)), state)
    return OpenHinge(joint, edge, float(near), misfit)


def _closing_angle(setting: Setting, leaf: Panel, hinge: Joint, edge: Edge) -> tuple[float, float]:
    """The rotation that would close the door, or 0 if it is closed, and the misfit of its rim then."""
    square, width = _square_angles(setting, leaf, hinge), leaf.size[edge[0]]
    angles = np.concatenate([[0], square, np.linspace(-WIDEST_OPENING, WIDEST_OPENING, 71)])

    def paths(places: np.ndarray, angles: np.ndarray) -> np.ndarray:
        points = leaf.on_face(places) - leaf.size[2] / 2 * leaf.axes[2]
        return np.array([transform_points(each, points) for each in hinge.motion(angles)])

    def gaps(places: np.ndarray, reach: float) -> np.ndarray:
        return setting.gaps(paths(places, angles), reach, to_anything=True).mean(axis=1) / reach

    def free_until(end: float) -> float:
        path = paths(edge_places(edge, [0.2, -0.3, -0.8]), np.linspace(0, end, STEPS + 1))
        shares = cast(setting.mesh, setting.base, path[:-1], np.diff(path, axis=0))
        return end * np.quantile((shares + np.arange(STEPS)[:, None]).min(axis=0).clip(0, STEPS), 0.3) / STEPS

    rim = gaps(np.concatenate([edge_places(each, [1]) for each in EDGES]), width / 3)
    middle = gaps(edge_places((0, 1), [-0.4, 0, 0.4]) * (1, 0.5), width / 6)
    unreachable = (angles < free_until(-WIDEST_OPENING) - 0.12) | (angles > free_until(WIDEST_OPENING) + 0.12)
    misfits = rim - 0.35 * middle + 0.05 * np.abs(angles) - 0.2 * np.isin(angles, square) + unreachable
    best = misfits.argmin()
    fits = abs(angles[best]) > MIN_OPENING and rim[best] < 0.85 * rim[0]
    return float(angles[best]) * fits, float(rim[best])


def _square_angles(setting: Setting, leaf: Panel, hinge: Joint) -> np.ndarray:
    """The angles at which the door would be square to its base."""
    sides = setting.base_axes
    side, out = sides[np.abs(sides @ hinge.axis).argmin()], leaf.axes[2]
    first = np.arctan2(np.cross(out, side) @ hinge.axis, out @ side) % RIGHT_ANGLE
    return first + np.arange(-2, 2) * RIGHT_ANGLE
