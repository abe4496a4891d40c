"""Finds a front's handles in a front view. On a phone's scan they are often flat, and only in the texture.

A pixel's saliency is how much its colour differs from the median around it, plus how far it sticks out.
Seams and mouldings are long, so what survives an opening with a long line is taken off. Each remaining blob
is scored by its saliency against the front's own clutter, and by whether a handle would be put there.
"""

from dataclasses import dataclass

import numpy as np

from .front_view import FrontView

SURROUNDINGS = 0.085  # metres; the width of the median's window
EDGE = 0.015  # metres along a front's edges, where the seam lies
RELIEF = 0.03  # metres of height that count as much as one unit of log colour
LEAST_SALIENCY = 0.13
THICKEST = 0.075  # metres; a blob that is larger both ways is no handle
NEAR_EDGE = 0.12  # metres; a door's handle lies this near to its free edge
LEAST_SCORE, SURE_SCORE = 1.0, 3.0


@dataclass(frozen=True, eq=False)
class Handles:
    bounds: np.ndarray  # (1 or 2, 4): left, bottom, right and top, in the view's places
    certainty: float  # from 0 to 1


def find_handles(view: FrontView, front: np.ndarray) -> Handles | None:
    import cv2

    window = view.window(front + np.array([EDGE, EDGE, -EDGE, -EDGE]))
    rows, columns = view.seen[window].shape
    if min(rows, columns) < 5:
        return None
    saliency = _saliency(view, window, max(int(0.6 * rows), 25), max(int(0.75 * columns), 25))
    clutter = float(np.quantile(saliency, 0.9)) + 0.03
    is_salient = (saliency > max(LEAST_SALIENCY, 1.8 * clutter, 0.25 * saliency.max())).view(np.uint8)
    joined = cv2.morphologyEx(is_salient, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    count, blobs, stats, _ = cv2.connectedComponentsWithStats(joined)
    low, size, areas = stats[1:, :2] + (window[1].start, window[0].start), stats[1:, 2:4], stats[1:, 4]
    bounds, size = view.bounds(np.hstack([low, low + size])), size * view.pixel
    strengths = np.bincount(blobs.astype(int).ravel(), saliency.ravel(), count)[1:] / areas / clutter
    scores = np.sqrt(strengths * np.minimum(areas * view.pixel**2 / 4e-4, 2.5))

    middle, half = (front[:2] + front[2:]) / 2, (front[2:] - front[:2]) / 2
    offsets = (bounds[:, :2] + bounds[:, 2:]) / 2 - middle
    to_edges = half - np.abs(offsets) - size / 2
    scores *= (size.min(axis=1) < THICKEST) * np.where((to_edges < 1.2 * EDGE).any(axis=1), 0.45, 1)
    # A wide drawer has two handles, which mirror each other.
    mirrored = (np.abs(offsets[:, None] - offsets * (-1, 1)) < (0.05, 0.025)).all(axis=2)
    twins = mirrored * scores * (np.abs(offsets[:, :1]) > 0.25 * half[0]) * (half[0] > 1.2 * half[1])
    has_twin = twins.max(axis=1, initial=0) > 0.45 * scores
    is_centred = (np.abs(offsets[:, 0]) < 0.15 * half[0]) & (half[1] < 0.5)
    scores *= np.where(has_twin, 1.3, np.where(is_centred | (to_edges[:, 0] < NEAR_EDGE), 1, 0.4))
    if not (scores > LEAST_SCORE).any():
        return None
    best = int(scores.argmax())
    chosen = [best, int(twins[best].argmax())] if has_twin[best] else [best]
    # A rival on the other side leaves the hinge in doubt.
    rival = scores[(offsets[:, 0] * offsets[best, 0] < 0) & ~has_twin[best] & ~is_centred[best]].max(
        initial=0
    )
    return Handles(bounds[chosen], float(np.interp(scores[best] - 0.6 * rival, (0.3, SURE_SCORE), (0.1, 1))))


def _saliency(view: FrontView, window: tuple[slice, slice], rows: int, columns: int) -> np.ndarray:
    """Without the lines that are at least so many pixels high or wide."""
    import cv2

    log_color, depth = (each[window] for each in view.filled)
    side = 2 * max(round(SURROUNDINGS / view.pixel / 2), 1) + 1
    levels = (log_color * 45).astype(np.uint8)
    contrast = cv2.transform(
        cv2.absdiff(levels, cv2.medianBlur(levels, side)).astype(np.float32), np.full((1, 3), 1 / 135)
    )
    depth = (depth - depth.min()).astype(np.float32)
    height = cv2.morphologyEx(depth, cv2.MORPH_TOPHAT, np.ones((side, side), np.uint8))
    saliency = cv2.blur((contrast + (height - 0.003).clip(0, 0.03) / RELIEF) * view.seen[window], (3, 3))
    widened, border = cv2.dilate(saliency, np.ones((3, 3), np.uint8)), cv2.BORDER_CONSTANT
    for line in (np.ones((rows, 1), np.uint8), np.ones((1, columns), np.uint8)):
        saliency -= cv2.morphologyEx(widened, cv2.MORPH_OPEN, line, borderType=border, borderValue=0)
    return saliency.clip(0)
