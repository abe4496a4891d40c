"""Describes a moving part as a panel: which way it faces, how big it is, and where its handle is.

The input is a `Setting`: a mesh, with masks of the part's faces and of its base's.

1. Score the six sides of the part's box as its front, by casting rays. The front is exposed, lies away
   from the contact with the base, and may have a handle.
2. Cast a depth map from the front, and fit a plane to it to correct a slight lean.
3. Take the median depth as the panel's face. What sticks out beyond it is the handle.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import scipy

from ..boxes.fitting import Box, Z, body_of, main_normal, upright_axes
from ..mesh.appearance import ColorsAt, vertex_colors_at
from ..mesh.rays import cast, faces_near
from ..mesh.surface_sampling import sample
from ..mesh.triangles import Mesh, unit
from .joints import Joint
from .openings import Edge

RIGHT_ANGLE = np.pi / 2
HANDLE_HEIGHT = 0.009  # metres; anything lower may be noise
CONTACT = 0.03  # metres; surfaces that are closer than this count as touching
USUAL_DEPTH = 0.5  # metres, of a cabinet whose depth was not scanned
GRID = 28  # rays a side, for a depth map
LEVEL_COSINE = 0.8  # a panel that faces within about 37 degrees of straight up is a lid
# A part is deep, like a whole drawer, if it exceeds both this depth and this share of its shorter side.
DEEP_METRES, DEEP_SHARE = 0.1, 0.42
MIN_LEAN, MAX_LEAN = 0.004, 0.09  # slopes; only a lean of about 0.2 to 5 degrees is corrected
FLATNESS = 0.004  # metres; the most that the median residual from the plane may be for that


@dataclass(frozen=True, eq=False)
class Panel:
    """`axes` are across, up and outward. All else is in their coordinates, and leaves out the handle."""

    axes: np.ndarray
    low: np.ndarray
    high: np.ndarray
    handle: np.ndarray | None  # its lowest and highest corner

    @property
    def size(self) -> np.ndarray:
        return self.high - self.low

    @property
    def middle(self) -> np.ndarray:
        return (self.low + self.high) / 2

    @property
    def box(self) -> Box:
        return Box(self.middle @ self.axes, self.axes, self.size, self.axes[2], self.axes[1])

    @property
    def is_level(self) -> bool:
        """Whether it faces up, as a lid does."""
        return bool(self.axes[2, 2] > LEVEL_COSINE)

    @property
    def is_deep(self) -> bool:
        return bool(self.size[2] > max(DEEP_METRES, DEEP_SHARE * self.size[:2].min()))

    def on_face(self, places: np.ndarray) -> np.ndarray:
        """Points of its outer face, from places (..., 2) that run from -1 to 1 across it and up it."""
        return (self.middle[:2] + places * self.size[:2] / 2) @ self.axes[:2] + self.high[2] * self.axes[2]

    def hinge(self, edge: Edge) -> Joint:
        """On the outer face, so that the door clears its neighbours. It opens outward."""
        axis = np.cross(-edge[1] * self.axes[edge[0]], self.axes[2])
        return Joint("rotation", self.on_face(edge[1] * np.eye(2)[edge[0]]), axis + 0.0, (0.0, RIGHT_ANGLE))

    def slide(self, length: float, state: float = 0.0) -> Joint:
        """Of a drawer that is `length` deep, and stands out by `state`."""
        reach = min(0.8 * length, 3 * self.size[:2].max()) if not self.is_level else self.size[:2].min() / 2
        limits = (0.0, round(float(max(reach, state, 0.01)), 3))
        return Joint("translation", self.on_face(np.zeros(2)), self.axes[2], limits, state)


def edge_places(edge: Edge, outward: np.ndarray | list[float], count: int = 7) -> np.ndarray:
    """Rows of places parallel to an edge. At an `outward` of 1 they lie on it."""
    pairs = np.array(list(product(np.multiply(outward, edge[1]), np.linspace(-0.8, 0.8, count))))
    return pairs[:, ::-1] if edge[0] else pairs


def drawer_length(room: float) -> float:
    """From how far its object goes on behind it."""
    return room if 0.15 < room < 0.9 else USUAL_DEPTH


class Setting:
    """A moving part with its base, and whatever else the mesh holds."""

    def __init__(
        self, mesh: Mesh, moving: np.ndarray, base: np.ndarray, colors_at: ColorsAt | None = None
    ) -> None:
        self.colors_at = colors_at or vertex_colors_at(mesh)
        self.mesh, self.moving = mesh, np.asarray(moving, bool)
        self.body = body_of(mesh, self.moving)
        self.base = np.asarray(base, bool) & ~self.moving
        self.others = ~self.moving
        self.points, self.normals = sample(self.body, 3000)
        self.diagonal = float(np.linalg.norm(np.ptp(self.points, axis=0)))

    @cached_property
    def base_points(self) -> np.ndarray:
        return sample(self.mesh, 15_000, np.flatnonzero(self.base))[0] if self.base.any() else self.points[:0]

    @cached_property
    def base_axes(self) -> np.ndarray:
        return upright_axes(self.mesh.subset(self.base))

    def gaps(self, points: np.ndarray, reach: float, to_anything: bool = False) -> np.ndarray:
        """Distances to the base, or to all that lies around the part, up to `reach`."""
        trees = [self._base_tree, *([self._nearby_tree] if to_anything else [])]
        return np.min([tree.query(points, distance_upper_bound=reach)[0] for tree in trees], 0).clip(0, reach)

    @cached_property
    def _base_tree(self) -> Any:
        return _tree(self.base_points)

    @cached_property
    def _nearby_tree(self) -> Any:
        middle, reach = self.points.mean(axis=0, keepdims=True), 1.2 * self.diagonal
        faces = faces_near(self.mesh, middle, reach)
        is_near = (np.abs(self.mesh.centroids[faces] - middle) < reach).all(axis=1)
        faces = faces[is_near & self.others[faces] & ~self.base[faces]]
        return _tree(sample(self.mesh, 15_000, faces)[0] if len(faces) else self.points[:0])

    @cached_property
    def contact(self) -> np.ndarray:
        """The part's points that lie nearest to its base."""
        points = self.points[::3]
        gaps = self.gaps(points, 4 * CONTACT)
        return points[gaps <= gaps.min() + CONTACT * min(1, 2 * self.diagonal)]

    @cached_property
    def panel(self) -> Panel:
        axes = _straightened(self, _panel_axes(self))
        points = np.concatenate([self.points, self.body.vertices[:: 1 + len(self.body.vertices) // 5000]])
        local = points @ axes.T
        face = _face_depth(_depth_map(self, axes)[..., 2], local)
        slab = local[local[:, 2] < face + HANDLE_HEIGHT]
        slab = slab if len(slab) else local
        low, high = slab.min(axis=0), slab.max(axis=0)
        low[2], high[2] = min(np.quantile(self.points @ axes[2], 0.02), face), face
        # Paint that spills over the edge lands on a neighbour, which may stick out like a handle.
        within = (np.abs(local - (low + high) / 2) < 0.49 * (high - low))[:, :2].all(axis=1)
        heights = (local[:, 2] - face) * within
        protruding = local[heights > max(HANDLE_HEIGHT, heights.max() / 2)]
        return Panel(
            axes, low, high, np.quantile(protruding, [0.03, 0.97], axis=0) if len(protruding) > 3 else None
        )


def _tree(points: np.ndarray) -> Any:
    return scipy.spatial.KDTree(points, balanced_tree=False, compact_nodes=False)


def _panel_axes(setting: Setting) -> np.ndarray:
    """The axes across, up and outward. Outward is where the part is most exposed, away from its base."""
    mesh, points, normals = setting.mesh, setting.points[::8], setting.normals[::8]
    axes = upright_axes(setting.body)
    main = main_normal(setting.normals)
    if 0.2 < abs(main[2]) < 0.97 and np.mean(np.abs(setting.normals @ main) > 0.95) > 0.5:  # a flap, ajar
        main, horizontal = main * np.sign(main[2]), unit(np.cross(Z, main))
        axes = np.array([horizontal, np.cross(main, horizontal), main])
    sides = np.concatenate([axes, -axes])
    starts, steps = points[:, None] + sides * 0.003, sides * (1 + setting.diagonal)
    clear = np.isinf(cast(mesh, setting.base, starts, steps))
    seen = clear & np.isinf(cast(mesh, setting.moving, starts, steps))
    toward = normals @ sides.T
    scores = (seen * np.maximum(toward, -0.25 * toward)).mean(axis=0) + 1e-3

    along = setting.points @ sides.T
    halves = np.ptp(along, axis=0) / 2 + CONTACT
    middle = (along.max(axis=0) + along.min(axis=0)) / 2
    scores *= 1 + 2 * ((middle - sides @ setting.contact.mean(axis=0)) / halves).clip(0, 1) ** 2
    # A handle is the little that sticks out beyond the rest.
    scores *= 1 + 0.5 * (along.max(axis=0) - np.quantile(along, 0.9, axis=0) > 2 * HANDLE_HEIGHT)
    if len(setting.base_points):
        scores *= 1 + 0.2 * np.sign(middle - sides @ setting.base_points.mean(axis=0))
    free = clear.mean(axis=0)
    # What is held between two walls, and is free ahead, is a drawer even where it lies open from above.
    if any(free[i] > 0.75 and max(free[1 - i % 3], free[4 - i % 3]) < 0.5 for i in (0, 1, 3, 4)):
        scores[[2, 5]] *= 0.02
    # Nor is it a lid if it is tall, and yet stays below the top of its base.
    if halves[2] > 0.07 and (setting.base_points @ sides[2] > along[:, 2].max() - CONTACT).any():
        scores[[2, 5]] *= 0.1
    scores[5] *= 0.3  # few parts face down

    out = sides[np.argmax(scores)]
    rest = axes[np.abs(axes @ out) < 0.5]
    up = rest[np.argmax(np.abs(rest[:, 2]))]
    up = up if up[2] >= 0 else -up
    return np.array([np.cross(up, out), up, out])


def _depth_map(setting: Setting, axes: np.ndarray) -> np.ndarray:
    """(GRID, GRID, 3): where rays from outside meet the part. The depth is NaN where they miss."""
    local = setting.points @ axes.T
    low, high = local.min(axis=0), local.max(axis=0)
    steps = (np.arange(GRID) + 0.5) / GRID
    across, up = np.meshgrid(*(low[k] + steps * (high[k] - low[k]) for k in (0, 1)))
    picture = np.dstack([across, up, np.full_like(up, high[2] + 0.01)])
    reach = high[2] - low[2] + 0.02
    shares = cast(setting.mesh, setting.moving, picture @ axes, -reach * axes[2])
    picture[..., 2] -= np.where(np.isinf(shares), np.nan, shares * reach)
    return picture


def _straightened(setting: Setting, axes: np.ndarray) -> np.ndarray:
    """Corrects the axes by a plane that is fitted to the depth map with trimmed least squares.

    Scanned doors lean by a degree or two. Over a door's height, that is more than a handle sticks out.
    """
    seen = _depth_map(setting, axes).reshape(-1, 3)
    seen = seen[np.isfinite(seen[:, 2])]
    if len(seen) < GRID:
        return axes
    seen -= np.median(seen, axis=0)
    design, residuals = np.column_stack([seen[:, :2], np.ones(len(seen))]), seen[:, 2]
    for _ in range(6):
        kept = np.abs(residuals) <= np.quantile(np.abs(residuals), 0.6)
        plane = np.linalg.lstsq(design[kept], seen[kept, 2])[0]
        residuals = seen[:, 2] - design @ plane
    if not MIN_LEAN < np.hypot(*plane[:2]) < MAX_LEAN or np.median(np.abs(residuals)) > FLATNESS:
        return axes
    out = unit(axes[2] - plane[:2] @ axes[:2])
    across = unit(np.cross(axes[1], out))
    return np.array([across, np.cross(out, across), out])


def _face_depth(depths: np.ndarray, local: np.ndarray) -> float:
    """The outward coordinate of the panel's face: the median, or its frame's if that is raised all round."""
    if np.isnan(depths).all():
        return float(local[:, 2].max())
    rims = [rim for rim in (depths[1], depths[-2], depths[:, 1], depths[:, -2]) if np.isfinite(rim).any()]
    frame = sorted(np.nanmedian(rim) for rim in rims)[-3:][:1]
    return float(max([np.nanmedian(depths), *frame]))
