"""What a pose is fitted to: a mask, what may hide the piece around it, and the lines drawn inside it."""

from typing import NamedTuple

import numpy as np
import scipy

from .keypoints import PoseError

LEAST_PIXELS = 20
MARGIN = 260  # a piece may reach this far beyond its mask, but no further than the mask is long
# What it costs to cover a pixel outside the mask, where 1 is bare paper.
BEHIND_A_PIECE, BEHIND_A_SHAPE = 0.4, 0.7
INK = 150
INSIDE, SPILL, CORE = range(3)


class Target(NamedTuple):
    """Lengths are the page's pixels, and points count from its middle. Pictures are of a window."""

    corner: np.ndarray
    scale: float  # the pictures' pixels to one of the page's
    picture: np.ndarray  # a pixel's share of the mask, the cost of covering it, and whether it is well inside
    area: float
    radius: float
    thickness: float
    rim: np.ndarray  # rows of x, y, the outward normal, and the cost of covering what lies beyond
    rim_length: float
    lines: np.ndarray  # the same for the inner lines
    lines_length: float
    # Room to draw in, left clean after each use.
    nearest: np.ndarray
    faces: np.ndarray
    spans: np.ndarray


class Evidence:
    """`covers` marks the other pieces, which may hide this one. The window takes in `including` too."""

    def __init__(
        self,
        mask: np.ndarray,
        drawing: np.ndarray,
        covers: np.ndarray | None = None,
        including: np.ndarray | None = None,
    ) -> None:
        import cv2

        mask, drawing = np.asarray(mask, bool), np.asarray(drawing, np.uint8)
        if mask.ndim != 2 or mask.shape != drawing.shape:
            raise PoseError("The mask and the grey drawing must be pictures of one size.")
        self.area = float(np.count_nonzero(mask))
        if self.area < LEAST_PIXELS:
            raise PoseError("The mask is empty or too small to pose from. Paint the piece's regions first.")
        points = np.argwhere(mask)[:, ::-1] + 0.5
        self.middle = np.array(mask.shape[::-1]) / 2
        self.centre, self.spread = points.mean(axis=0) - self.middle, np.cov(points.T) + np.eye(2) / 12
        self.radius = float(np.sqrt(np.trace(self.spread)))

        left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
        margin = min(max(width, height), MARGIN) + 8
        if including is not None:
            beyond = max(
                *((left, top) - including.min(axis=0)),
                *(including.max(axis=0) - (left + width, top + height)),
            )
            margin = max(margin, int(min(1.3 * beyond + 8, max(mask.shape) / 2)))
        self.corner = np.array([left, top]) - margin - self.middle

        def window(picture: np.ndarray, outside: float) -> np.ndarray:
            shift = np.array([[1.0, 0, margin - left], [0, 1, margin - top]])
            size = width + 2 * margin, height + 2 * margin
            return cv2.warpAffine(picture, shift, size, flags=cv2.INTER_NEAREST, borderValue=outside)

        inside = window(mask.view(np.uint8), 0)
        spill = window(_spill(mask, drawing, covers), 0)
        core = cv2.erode(inside, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7)))
        self.picture = np.dstack([inside, spill, core]).astype(np.float32)
        near = np.s_[margin - 6 : margin + height + 6, margin - 6 : margin + width + 6]
        offset = self.corner + margin - 6
        self.rim, self.rim_length = _rim(inside[near], spill[near], offset)
        self.lines, self.lines_length = _inner_lines(window(drawing, 255)[near], core[near], offset)
        self.thickness = 2 * self.area / self.rim_length

        # A mask takes in its outline's whole stroke, but the piece ends in the middle of that.
        self.inset = min(_stroke_depth(self.rim, drawing, self.middle), self.thickness / 4)
        depths = cv2.distanceTransform(inside, cv2.DIST_L2, 5) - 0.3
        self.bare = self.picture.copy()
        self.bare[..., INSIDE] = (depths - self.inset + 0.5).clip(0, 1) * inside
        self.bare[..., SPILL] += (inside - self.bare[..., INSIDE]) * BEHIND_A_SHAPE

    def target(self, pixels: int, across: float, samples: int, is_bare: bool = True) -> Target:
        """Shrunk until the mask has about so many pixels, but is still so many thick."""
        import cv2

        scale = float(min(max(np.sqrt(pixels / self.area), across / self.thickness), 1))
        picture, rim = self.bare if is_bare else self.picture, _thinned(self.rim, samples)
        rim[:2] -= rim[2:4] * (self.inset * is_bare)
        area = float(picture[..., INSIDE].sum())
        if scale < 1:
            picture = np.asarray(
                cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), np.float32
            )
        shape = picture.shape[:2]
        return Target(
            self.corner,
            scale,
            picture,
            area,
            self.radius,
            self.thickness,
            rim,
            self.rim_length,
            _thinned(self.lines, samples),
            self.lines_length,
            np.full(shape, np.inf),
            np.full(shape, -1, np.int32),
            np.tile(np.array([shape[1], 0], np.int32), (shape[0], 1)),
        )


def _spill(mask: np.ndarray, drawing: np.ndarray, covers: np.ndarray | None) -> np.ndarray:
    """Besides other pieces, any closed shape may be in front: a hand, a tool, or a bubble."""
    import cv2

    blocked = cv2.dilate(((drawing < INK) | mask).view(np.uint8), np.ones((3, 3), np.uint8))
    count, regions, stats, _ = cv2.connectedComponentsWithStats(1 - blocked, connectivity=4)
    costs = np.where(stats[:, cv2.CC_STAT_AREA] > 0.08 * mask.size, 1, BEHIND_A_SHAPE).astype(np.float32)
    # A region that only the piece surrounds is one of its holes.
    borders = cv2.dilate(blocked, np.ones((3, 3), np.uint8)) > blocked
    own = cv2.dilate(mask.view(np.uint8), np.ones((7, 7), np.uint8))[borders]
    costs[
        np.bincount(regions[borders], own, count) > 0.9 * np.bincount(regions[borders], minlength=count)
    ] = 1
    costs[0] = BEHIND_A_SHAPE
    spill = cv2.dilate(costs[regions.astype(np.intp)], np.ones((5, 5), np.uint8))
    if covers is not None:
        spill[covers] = BEHIND_A_PIECE
    spill[mask] = 0
    return spill


def _rim(inside: np.ndarray, spill: np.ndarray, offset: np.ndarray) -> tuple[np.ndarray, float]:
    """A point between each two pixels of which one is inside, in order along the outlines."""
    import cv2

    doubled = np.repeat(np.repeat(inside, 2, axis=0), 2, axis=1)
    rows = []
    for contour in cv2.findContours(doubled, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        points = (contour[:, 0] + 0.5) / 2
        along = np.sum([np.roll(points, -k, axis=0) - np.roll(points, k, axis=0) for k in (2, 4, 6)], axis=0)
        normals = along[:, ::-1] * (-1, 1) / np.maximum(np.linalg.norm(along, axis=1, keepdims=True), 1e-9)
        smooth = sum(np.roll(points, k, axis=0) for k in range(-2, 3)) / 5
        rows.append(np.column_stack([smooth + normals / 4, normals]))
    rim = np.concatenate(rows)
    x, y = (rim[:, :2] + 3 * rim[:, 2:]).astype(int).T
    beyond = np.where(inside[y, x], 1, spill[y, x])
    rim[:, :2] += offset
    return np.column_stack([rim, beyond]), float(
        0.5 / np.abs(rim[:, 2:]).max(axis=1).clip(0.7).mean() * len(rim)
    )


def _stroke_depth(rim: np.ndarray, drawing: np.ndarray, middle: np.ndarray) -> float:
    """How far inside the mask's edge the drawn outline runs."""
    depths, points = np.arange(0, 3.1, 0.25), _thinned(rim, 300)
    places = points[:2, :, None] - points[2:4, :, None] * depths + middle[:, None, None] - 0.5
    darkness = 255 - scipy.ndimage.map_coordinates(
        drawing, places[::-1], float, order=1, mode="nearest"
    ).mean(axis=0)
    weights = (darkness - 0.8 * darkness.max()).clip(0)
    return float(weights @ depths / weights.sum()) if darkness.max() > 40 else 0.0


def _inner_lines(grey: np.ndarray, core: np.ndarray, offset: np.ndarray) -> tuple[np.ndarray, float]:
    """The middles of the dark lines."""
    import cv2

    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 0.9)
    xx, xy, yy = (cv2.Sobel(smooth, -1, a, 2 - a) for a in (2, 1, 0))
    y, x = np.nonzero((core > 0) & (xx + yy > 40))
    angles = np.arctan2(2 * xy[y, x], xx[y, x] - yy[y, x]) / 2
    u, v = np.cos(angles), np.sin(angles)
    across, down = np.round(u * 1.2).astype(int), np.round(v * 1.2).astype(int)
    kept = (smooth[y, x] <= smooth[y + down, x + across]) & (smooth[y, x] < smooth[y - down, x - across])
    lines = np.column_stack([x + 0.5 + offset[0], y + 0.5 + offset[1], u, v, np.ones(len(x))])[kept]
    return lines, float(len(lines))


def _thinned(points: np.ndarray, count: int) -> np.ndarray:
    """As columns. The steps are a little uneven, so that they cannot fall in with a pattern."""
    steps = np.arange(min(count, len(points)))
    chosen = (steps + steps * 0.618 % 1) * len(points) / max(len(steps), 1)
    return np.ascontiguousarray(points[chosen.astype(int)].T, np.float32)
