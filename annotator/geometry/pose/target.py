"""What a pose is fitted to: a piece's mask, what may hide the piece, and the lines drawn inside it.

`Evidence` takes the mask, the page in grey and the other pieces' masks, and prepares a window around the
mask:

1. It gives each pixel outside the mask a spill cost, the penalty for the model covering it. That is 1 on
   open paper, and less where something may be in front of the piece.
2. It traces the mask's outline as points with normals.
3. It finds the inner lines, as dark ridges of the drawing.
4. It makes a second mask that is inset to the middle of the outline's stroke, where the true silhouette
   ends.

`Evidence.target` resamples all that into a `Target`, at the resolution that a stage of the search can
afford.
"""

from typing import NamedTuple

import numpy as np
import scipy

from .keypoints import PoseError

LEAST_PIXELS = 20  # of a mask that can be posed from
MARGIN = 260  # pixels; a piece may reach this far beyond its mask, but no further than the mask is long
# Spill costs of a pixel of another piece, and of any other closed shape. Open paper costs 1.
BEHIND_A_PIECE, BEHIND_A_SHAPE = 0.4, 0.7
INK = 150  # grey levels below this, of 255, are lines
OPEN_PAPER_SHARE = 0.08  # of the page; a larger blank region is background, and hides nothing
HOLE_BORDER_SHARE = 0.9  # a region with more of its border along the mask is a hole in the piece
MIN_STROKE_DARKNESS = 40  # grey levels; a mask whose edge is fainter has no drawn outline
MIN_RIDGE_STRENGTH = 40  # of an inner line, as the Laplacian of the grey levels by Sobel's kernels
# The channels of a target's picture: a pixel's share of the mask, its spill cost, and whether it lies well
# inside the mask, clear of the outline's stroke.
INSIDE, SPILL, CORE = range(3)


class Target(NamedTuple):
    """The evidence at one resolution, as a tuple that compiled code can take.

    Lengths are in the page's pixels, and points count from the page's middle.
    """

    corner: np.ndarray  # the window's top left
    scale: float  # the window's pixels per pixel of the page
    picture: np.ndarray  # the window, with the channels INSIDE, SPILL and CORE
    area: float  # the mask's
    radius: float  # the RMS distance of the mask's pixels from their centre
    thickness: float  # the mask's mean width: twice its area over its perimeter
    outline: np.ndarray  # a column a point: x, y, the outward normal (2), and the spill cost beyond it
    outline_length: float
    lines: np.ndarray  # the same for the inner lines
    lines_length: float
    # The depth buffer, face indices and row spans that `render` draws into, and clears after each use.
    nearest: np.ndarray
    faces: np.ndarray
    spans: np.ndarray


class Evidence:
    """One piece's mask and drawing, analysed at the page's resolution.

    `covers` marks the other pieces, which may hide this one. The window is widened to take in the pixels
    `including`, such as those of a pose that is to be refined.
    """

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
        self.centre, self.covariance = points.mean(axis=0) - self.middle, np.cov(points.T) + np.eye(2) / 12
        self.radius = float(np.sqrt(np.trace(self.covariance)))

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
        spill = window(_spill_costs(mask, drawing, covers), 0)
        core = cv2.erode(inside, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7)))
        self.picture = np.dstack([inside, spill, core]).astype(np.float32)
        near = np.s_[margin - 6 : margin + height + 6, margin - 6 : margin + width + 6]
        offset = self.corner + margin - 6
        self.outline, self.outline_length = _outline(inside[near], spill[near], offset)
        self.lines, self.lines_length = _inner_lines(window(drawing, 255)[near], core[near], offset)
        self.thickness = 2 * self.area / self.outline_length

        # A mask takes in its outline's whole stroke, but the piece ends in the middle of that.
        self.inset = min(_stroke_depth(self.outline, drawing, self.middle), self.thickness / 4)
        # The distance transform shrinks the mask by that inset, to a fraction of a pixel.
        depths = cv2.distanceTransform(inside, cv2.DIST_L2, 5) - 0.3
        self.inset_picture = self.picture.copy()
        self.inset_picture[..., INSIDE] = (depths - self.inset + 0.5).clip(0, 1) * inside
        self.inset_picture[..., SPILL] += (inside - self.inset_picture[..., INSIDE]) * BEHIND_A_SHAPE

    def target(self, pixels: int, across: float, samples: int, is_inset: bool = True) -> Target:
        """Scaled down until the mask has about `pixels` pixels, but is still `across` pixels thick.

        Each contour keeps up to `samples` points. `is_inset` chooses the inset mask over the painted one.
        """
        import cv2

        scale = float(min(max(np.sqrt(pixels / self.area), across / self.thickness), 1))
        picture, outline = (
            self.inset_picture if is_inset else self.picture,
            _subsampled(self.outline, samples),
        )
        outline[:2] -= outline[2:4] * (self.inset * is_inset)
        area = float(picture[..., INSIDE].sum())
        if scale < 1:
            picture = np.asarray(
                cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), np.float32
            )
        return Target(
            self.corner,
            scale,
            picture,
            area,
            self.radius,
            self.thickness,
            outline,
            self.outline_length,
            _subsampled(self.lines, samples),
            self.lines_length,
            *_buffers(*picture.shape[:2]),
        )


def _spill_costs(mask: np.ndarray, drawing: np.ndarray, covers: np.ndarray | None) -> np.ndarray:
    """Each pixel's spill cost. Any closed shape may be in front of the piece: a hand, a tool or a bubble."""
    import cv2

    blocked = cv2.dilate(((drawing < INK) | mask).view(np.uint8), np.ones((3, 3), np.uint8))
    count, regions, stats, _ = cv2.connectedComponentsWithStats(1 - blocked, connectivity=4)
    costs = np.where(stats[:, cv2.CC_STAT_AREA] > OPEN_PAPER_SHARE * mask.size, 1, BEHIND_A_SHAPE).astype(
        np.float32
    )
    # A region that only the piece surrounds is one of its holes.
    borders = cv2.dilate(blocked, np.ones((3, 3), np.uint8)) > blocked
    own = cv2.dilate(mask.view(np.uint8), np.ones((7, 7), np.uint8))[borders]
    bordering = regions[borders].astype(int)
    costs[
        np.bincount(bordering, own, count) > HOLE_BORDER_SHARE * np.bincount(bordering, minlength=count)
    ] = 1
    costs[0] = BEHIND_A_SHAPE  # region 0 is the ink itself
    spill = cv2.dilate(costs[regions.astype(np.intp)], np.ones((5, 5), np.uint8))
    if covers is not None:
        spill[covers] = BEHIND_A_PIECE
    spill[mask] = 0
    return spill


def _outline(inside: np.ndarray, spill: np.ndarray, offset: np.ndarray) -> tuple[np.ndarray, float]:
    """The mask's outline as rows of x, y, outward normal (2) and spill cost beyond; and its length."""
    import cv2

    doubled = np.repeat(np.repeat(inside, 2, axis=0), 2, axis=1)
    rows = []
    for contour in cv2.findContours(doubled, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        points = (contour[:, 0] + 0.5) / 2
        along = np.sum([np.roll(points, -k, axis=0) - np.roll(points, k, axis=0) for k in (2, 4, 6)], axis=0)
        normals = along[:, ::-1] * (-1, 1) / np.maximum(np.linalg.norm(along, axis=1, keepdims=True), 1e-9)
        smooth = sum(np.roll(points, k, axis=0) for k in range(-2, 3)) / 5
        rows.append(np.column_stack([smooth + normals / 4, normals]))
    outline = np.concatenate(rows)
    x, y = (outline[:, :2] + 3 * outline[:, 2:]).astype(int).T
    beyond = np.where(inside[y, x], 1, spill[y, x])
    outline[:, :2] += offset
    return np.column_stack([outline, beyond]), float(
        0.5 / np.abs(outline[:, 2:]).max(axis=1).clip(0.7).mean() * len(outline)
    )


def _stroke_depth(outline: np.ndarray, drawing: np.ndarray, middle: np.ndarray) -> float:
    """How many pixels inside the mask's edge the drawn outline is darkest, on average."""
    depths, points = np.arange(0, 3.1, 0.25), _subsampled(outline, 300)
    places = points[:2, :, None] - points[2:4, :, None] * depths + middle[:, None, None] - 0.5
    darkness = 255 - scipy.ndimage.map_coordinates(
        drawing, places[::-1], float, order=1, mode="nearest"
    ).mean(axis=0)
    weights = (darkness - 0.8 * darkness.max()).clip(0)
    return float(weights @ depths / weights.sum()) if darkness.max() > MIN_STROKE_DARKNESS else 0.0


def _inner_lines(grey: np.ndarray, core: np.ndarray, offset: np.ndarray) -> tuple[np.ndarray, float]:
    """Points along the lines inside the mask, in the form of `_outline`; and their length."""
    points = ridges(grey, core > 0, MIN_RIDGE_STRENGTH)[0]
    points[:, :2] += offset
    return np.column_stack([points, np.ones(len(points))]), float(len(points))


def ridges(grey: np.ndarray, within: np.ndarray, least_strength: float) -> tuple[np.ndarray, np.ndarray]:
    """Points along the middles of dark lines, as rows of x, y and a normal; and their strengths.

    The Hessian gives a line's normal, and only the darkest pixel along that is kept. `within` must leave
    out the picture's outermost pixels.
    """
    import cv2

    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 0.9)
    xx, xy, yy = (cv2.Sobel(smooth, -1, a, 2 - a) for a in (2, 1, 0))
    y, x = np.nonzero(within & (xx + yy > least_strength))
    angles = np.arctan2(2 * xy[y, x], xx[y, x] - yy[y, x]) / 2
    u, v = np.cos(angles), np.sin(angles)
    across, down = np.round(u * 1.2).astype(int), np.round(v * 1.2).astype(int)
    kept = (smooth[y, x] <= smooth[y + down, x + across]) & (smooth[y, x] < smooth[y - down, x - across])
    return np.column_stack([x + 0.5, y + 0.5, u, v])[kept], (xx[y, x] + yy[y, x])[kept]


def blank_target(side: int) -> Target:
    """A square with nothing to match, in which `render` traces all of a shape's contours."""
    picture, nothing = np.ones((side, side, 3), np.float32), np.zeros((5, 0), np.float32)
    return Target(np.zeros(2), 1.0, picture, 1.0, 1.0, 1.0, nothing, 0.0, nothing, 0.0, *_buffers(side, side))


def _buffers(height: int, width: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    spans = np.tile(np.array([width, 0], np.int32), (height, 1))
    return np.full((height, width), np.inf), np.full((height, width), -1, np.int32), spans


def _subsampled(points: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` of the rows, as columns. Golden-ratio jitter avoids aliasing with regular patterns."""
    steps = np.arange(min(count, len(points)))
    chosen = (steps + steps * 0.618 % 1) * len(points) / max(len(steps), 1)
    return np.ascontiguousarray(points[chosen.astype(int)].T, np.float32)
