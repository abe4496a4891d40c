"""The regions that a drawing's lines enclose, by a watershed on the distance transform.

The input is the page in grey, so scanned pages work too.

1. Find the ink by local contrast (a black top-hat).
2. Take the distance transform of the paper.
3. Grow regions from its maxima. Two that meet merge, unless they meet in a narrow neck, which is a gap in
   a line.

Painting a region also takes the ink around it, the slivers beside it and the small holes within it.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from ..mesh.topology import find_root
from .strokes import draw_lines

CONTRAST = 45  # grey levels by which a line is darker than its surroundings
DARKEST_PAPER = 90  # a grey level; a pixel this dark is ink, whatever surrounds it
WIDEST_GAP = 7.0  # pixels, from the gap's middle
NECK_RATIO = 0.62  # a gap is at most this share as wide as the narrower region beside it
SLIVER = 2.3  # pixels; the half width of a region that is too thin to aim at
SPECK = 40  # pixels; the area of a region that is too small to aim at
DETAIL = 400  # pixels; a hole in a mask up to this size is a screw hole, or the like
LINE = 3  # pixels; a region takes this much of the ink around it
ALONGSIDE = 0.25  # the share of a sliver that lies by a region, if it belongs with that
BRUSH_RADIUS = 0.71  # pixels, of a click or a drag


@dataclass
class Cells:
    numbers: np.ndarray  # each pixel's region, and 0 on the lines
    widths: np.ndarray  # each region's greatest distance from a line
    areas: np.ndarray

    def within(self, window: tuple[slice, slice]) -> Cells:
        """Regions that run on beyond the window count as the paper, and get no area."""
        numbers = self.numbers[window]
        areas = np.bincount(numbers.ravel(), minlength=len(self.areas))
        areas[np.concatenate([[0], numbers[0], numbers[-1], numbers[:, 0], numbers[:, -1]])] = 0
        return Cells(numbers, self.widths, areas)

    def under(self, path: np.ndarray) -> np.ndarray:
        """Whether the path touches each enclosed region."""
        points = np.asarray(path, np.float32).reshape(-1, 2)
        trail, ones = np.zeros(self.numbers.shape, np.uint8), np.ones(len(points), np.uint8)
        draw_lines(
            trail, points, np.concatenate([points[1:], points[-1:]]), ones * np.float32(BRUSH_RADIUS), ones
        )
        return self.shares(trail.view(bool)) > 0

    def shares(self, where: np.ndarray) -> np.ndarray:
        """How much of each enclosed region is marked."""
        counts = np.bincount(self.numbers[where], minlength=len(self.areas))
        return counts * (self.areas > 0) / np.maximum(self.areas, 1)

    @property
    def _is_minor(self) -> np.ndarray:
        return (self.widths <= SLIVER) | (self.areas <= SPECK)

    def painted(self, masks: np.ndarray, piece: int, chosen: np.ndarray) -> np.ndarray:
        """The piece's mask with the chosen regions, and what comes along with them that no piece has."""
        import cv2

        ink, free, taken = self.numbers == 0, masks == 0, chosen[self.numbers]
        beside = self.shares(_dilated(taken, LINE + 1)) > ALONGSIDE
        taken |= (beside & self._is_minor)[self.numbers] & free
        # A line between two pieces is shared out, but one against the paper is all the piece's.
        theirs = _dilated(~ink & ~free & ~taken & (masks != piece), 1)
        taken |= ink & (_dilated(taken, LINE) & free | _dilated(taken, 1) & ~theirs)
        mask = taken | (masks == piece)
        count, holes, stats, _ = cv2.connectedComponentsWithStats((~mask).view(np.uint8), connectivity=4)
        details = np.zeros(count, bool)
        details[holes[_dilated(taken, 1)]] = True
        details &= stats[:, cv2.CC_STAT_AREA] <= DETAIL
        return mask | (details[holes] & free)

    def erased(self, mask: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        """The mask without the chosen regions, and without the lines and slivers that only they held."""
        gone = chosen[self.numbers]
        kept = mask & ~gone & ~self._is_minor[self.numbers]
        orphans = self.shares(_dilated(gone, LINE + 1)) > ALONGSIDE
        orphans &= self._is_minor & (self.shares(_dilated(kept, LINE + 1)) <= ALONGSIDE)
        gone |= orphans[self.numbers]
        ink, rest = self.numbers == 0, mask & ~gone & (self.numbers > 0)
        return mask & ~gone & ~(ink & _dilated(gone, LINE + 1) & ~_dilated(rest, LINE))


def find_cells(drawing: np.ndarray) -> Cells:
    """Lines are told by contrast, so that shading and a scan's tint do not count as ink."""
    import cv2

    around = cv2.morphologyEx(drawing, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8))
    paper = (cv2.subtract(around, drawing) < CONTRAST) & (drawing > DARKEST_PAPER)
    depths = cv2.distanceTransform(np.pad(paper, 1).view(np.uint8), cv2.DIST_L2, 5)
    # In tenths of a pixel, so that they fit into bytes and sort quickly.
    levels = (np.minimum(depths, 25) * 10).astype(np.uint8)
    roots = _watershed(levels, np.argsort(255 - levels.ravel(), kind="stable"))
    is_root = roots == np.arange(len(roots))
    numbers = np.append(np.cumsum(is_root, dtype=np.int32), np.int32(0))[roots].reshape(levels.shape)[
        1:-1, 1:-1
    ]
    return Cells(numbers, np.append(0, levels.ravel()[is_root] / 10), np.bincount(numbers.ravel()))


def _dilated(picture: np.ndarray, by: int) -> np.ndarray:
    import cv2

    offsets = np.arange(-by, by + 1) ** 2
    return cv2.dilate(
        picture.view(np.uint8), (offsets + offsets[:, None] <= by * by + 1).view(np.uint8)
    ).view(bool)


@njit(cache=True, nogil=True)
def _watershed(levels: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Each pixel's region, as the index of its pixel furthest from ink; -1 on ink.

    `levels` is the distance transform, and `order` sorts it from the highest down. Regions merge by
    union-find.
    """
    width, depth = levels.shape[1], levels.ravel()
    parents = np.full(len(depth), -1, np.int32)
    for pixel in order:
        if not depth[pixel]:
            break
        own, steepest = pixel, 0
        for other in (pixel - 1, pixel + 1, pixel - width, pixel + width):
            if parents[other] >= 0 and depth[other] > steepest:
                own, steepest = find_root(parents, other), depth[other]
        parents[pixel] = own
        for other in (pixel - 1, pixel + 1, pixel - width, pixel + width):
            if parents[other] >= 0:
                high, low = find_root(parents, other), find_root(parents, pixel)
                if depth[high] < depth[low]:
                    high, low = low, high
                if depth[pixel] > min(10 * WIDEST_GAP, NECK_RATIO * depth[low]):
                    parents[low] = high
    for pixel in range(len(depth)):
        if parents[pixel] >= 0:
            parents[pixel] = find_root(parents, pixel)
    return parents
