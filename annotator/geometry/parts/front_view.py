"""Draws one side of an object flat and straight on, in full texture and with depth.

The projection is orthographic, so a closed door is an upright rectangle of its true size. The view's axes
follow the surface: outward is the mean normal of the faces that look that way, and the picture is rotated
until its strongest edges are upright and level.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..boxes.fitting import Z
from ..mesh.appearance import ColorsAt
from ..mesh.raster import draw_faces
from ..mesh.triangles import Mesh, unit

PIXEL = 0.005  # metres; seams are 2 to 10 mm wide
MOST_PIXELS = 1_000_000  # a larger front gets larger pixels
MARGIN = 6  # empty pixels all round, so that the outline is an edge like any other
SPOTS = np.array([1, 3, 5]) / 6
GREY = 190
MIN_ROLL, MAX_ROLL = np.radians([0.4, 8])  # the rotations in the picture's plane that are corrected


@dataclass(frozen=True, eq=False)
class FrontView:
    """Row 0 is the bottom. A place is in metres along `axes`, which are across, up and outward."""

    axes: np.ndarray
    corner: np.ndarray  # the place of the picture's bottom left corner
    pixel: float
    faces: np.ndarray  # the face at each pixel, or -1
    depth: np.ndarray  # the outward coordinate
    color: np.ndarray

    @cached_property
    def seen(self) -> np.ndarray:
        return self.faces >= 0

    def window(self, bounds: np.ndarray) -> tuple[slice, slice]:
        """The pixels within (left, bottom, right, top)."""
        edges = ((bounds - np.tile(self.corner, 2)) / self.pixel).round().clip(0, 2**30).astype(int)
        return slice(edges[1], edges[3]), slice(edges[0], edges[2])

    def depths_within(self, bounds: np.ndarray) -> np.ndarray:
        """Of the pixels there that show something."""
        window = self.window(bounds)
        return self.depth[window][self.seen[window]]

    def bounds(self, pixels: np.ndarray) -> np.ndarray:
        """From (..., 4) columns and rows to places."""
        return pixels * self.pixel + np.tile(self.corner, 2)

    @cached_property
    def outline(self) -> np.ndarray:
        rows, columns = self.faces.shape
        return self.bounds(np.array([MARGIN, MARGIN, columns - MARGIN, rows - MARGIN]))

    @cached_property
    def filled(self) -> tuple[np.ndarray, np.ndarray]:
        """Log colour and depth, in which holes take the nearest values, so that they make no edges."""
        import cv2

        log_color = cv2.LUT(self.color, np.log(np.arange(256, dtype=np.float32) + 15))
        if not self.seen.any():
            return log_color, self.depth
        _, nearest = cv2.distanceTransformWithLabels(
            (~self.seen).view(np.uint8), cv2.DIST_L1, 3, labelType=cv2.DIST_LABEL_PIXEL
        )
        source = np.flatnonzero(self.seen)[nearest.astype(int) - 1]
        return log_color.reshape(-1, 3).take(source, axis=0), self.depth.take(source)


def axes_facing(out: np.ndarray, back: ArrayLike = (0, 1, 0)) -> np.ndarray:
    """A view from above has the direction `back` at its top."""
    across = unit(np.cross(Z if abs(out[2]) < 0.8 else np.asarray(back), out))
    return np.array([across, np.cross(out, across), out])


def squared_view(
    mesh: Mesh, faces: np.ndarray, out: np.ndarray, colors_at: ColorsAt | None, back: ArrayLike = (0, 1, 0)
) -> FrontView:
    """From about the direction `out`, corrected for a front that leans or is rotated a little."""
    normals, areas = mesh.normals[faces], mesh.areas[faces]
    for least_cosine in (0.96, 0.99, 0.995):
        if (weights := areas * (normals @ out > least_cosine)).any():
            out = unit(weights @ normals)
    axes = axes_facing(out, back)
    view = draw_view(mesh, faces, axes, colors_at)
    if not MIN_ROLL < abs(roll := _roll(view)) < MAX_ROLL:
        return view
    cos, sin = np.cos(roll), np.sin(roll)
    return draw_view(mesh, faces, np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]) @ axes, colors_at)


def draw_view(
    mesh: Mesh, faces: np.ndarray, axes: np.ndarray, colors_at: ColorsAt | None, pixel: float = PIXEL
) -> FrontView:
    """Of the listed faces."""
    corners = mesh.vertices[mesh.faces[faces].ravel()] @ axes.T
    low, size = corners[:, :2].min(axis=0), np.ptp(corners[:, :2], axis=0)
    pixel = max(pixel, float(np.sqrt(size.prod() / MOST_PIXELS)), float(size.max()) / 4000)
    corner, (width, height) = low - MARGIN * pixel, np.ceil(size / pixel).astype(int) + 2 * MARGIN
    points = np.column_stack([(corners[:, :2] - corner) / pixel, -corners[:, 2]])
    drawn = draw_faces(points, np.arange(len(points), dtype=np.int32).reshape(-1, 3), width, height)
    rows, columns = np.nonzero(drawn >= 0)
    shown, triangles = drawn[rows, columns], points.reshape(-1, 3, 3)
    # Each row, and each column, looks at another spot of its pixels, or a seam could fall between them.
    weights = _barycentric(triangles[..., :2], shown, columns + SPOTS[rows % 3], rows + SPOTS[columns % 3])
    depth, color = np.zeros(drawn.shape), np.zeros((*drawn.shape, 3), np.uint8)
    depth[rows, columns] = -np.einsum("nc,nc->n", weights, triangles[..., 2].take(shown, axis=0))
    color[rows, columns] = colors_at(faces[shown], weights) if colors_at and len(shown) else GREY
    return FrontView(axes, corner, pixel, np.where(drawn >= 0, faces[drawn], -1), depth, color)


def _barycentric(triangles: np.ndarray, shown: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    (ax, ay), (bx, by), (cx, cy) = triangles.transpose(1, 2, 0)
    area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
    slopes = np.array([cy - ay, ax - cx, ay - by, bx - ax]) / np.where(area == 0, 1, area)
    x, y, slopes = x - ax[shown], y - ay[shown], slopes.take(shown, axis=1)
    second, third = slopes[0] * x + slopes[1] * y, slopes[2] * x + slopes[3] * y
    weights = np.array([1 - second - third, second, third]).clip(0)
    return (weights / weights.sum(axis=0)).T


def _roll(view: FrontView) -> float:
    """The direction, modulo a right angle, that most edges have: a mean shift over gradient directions."""
    import cv2

    log_color, depth = view.filled
    picture = log_color[..., 1] + 10 * (depth - np.median(depth)).clip(-0.1, 0.1) + 0.3 * view.seen
    smooth = cv2.GaussianBlur(picture.astype(np.float32), (0, 0), 2.5)
    across, up = (cv2.Scharr(smooth, -1, k, 1 - k)[::2, ::2].ravel() / 32 for k in (1, 0))
    strengths = np.hypot(across, up).clip(0, 0.03)
    edges = strengths > 0.004
    angles, roll = (np.arctan2(up[edges], across[edges]) + np.pi / 4) % (np.pi / 2) - np.pi / 4, 0.0
    for width in np.radians([8, 5, 4, 3, 3]):
        weights = strengths[edges] ** 2 * np.exp(-(((angles - roll) / width) ** 2))
        roll = float(weights @ angles / max(weights.sum(), 1e-12))
    return roll
