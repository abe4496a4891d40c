"""Stands a loose object on what lies beneath it, so that it neither drops nor topples when physics starts.

Its shapes are already clear of all others. Small spheres, its feet, carry it, and each makes one contact.

1. In a grid of columns under the object, lower a sphere until it lands (sphere tracing).
2. Take the landings within a small gap of the object, and of those the outermost, as its feet.
3. Allow larger gaps until the centre of mass lies well inside the feet. Posts bridge such gaps, since a scan
   often lacks thin legs. An object for which that fails hangs or leans, and gets no feet.
"""

from dataclasses import dataclass

import numpy as np
import scipy
from numba import njit

from ..boxes.fitting import Z
from .carving import carved
from .oriented_boxes import Boxes

COLUMNS = 30  # a side
GAPS = (0.012, 0.025, 0.05, 0.08, 0.12)  # metres, between the object and what it stands on
LEG_GAPS = (0.2, 0.35, 0.55, 0.8)  # the same, where legs are missing
STEEPEST = 0.9  # the least Z of the normal on which a foot stands
# The tangent of the tilt that would topple it. What touches something high up may well hang there.
STEADY, STEADY_IF_HELD = 0.05, 0.22
GOOD_SHARE = 0.6  # of the steadiest stance, which is enough if it needs shorter posts


@dataclass(frozen=True)
class Stance:
    feet: np.ndarray  # (n, 4): centre and radius
    posts: Boxes


def stance(
    shapes: Boxes, axes: np.ndarray, center: np.ndarray, others: Boxes, is_held: bool, may_lack_legs: bool
) -> Stance | None:
    """`center` is that of its mass. `is_held` says that its upper part touches something."""
    if not len(shapes):
        return None
    corners = shapes.corners().reshape(-1, 3) @ axes.T
    low, high = corners.min(axis=0), corners.max(axis=0)
    radius = float(np.clip((high - low).min() / 4, 0.003, 0.012))
    steps = [np.linspace(low[k] + radius, high[k] - radius, COLUMNS) for k in (0, 1)]
    columns = np.stack([*np.meshgrid(*steps), np.zeros((COLUMNS, COLUMNS))], axis=-1).reshape(-1, 3) @ axes
    # A thin leg may fall between the columns.
    columns = np.concatenate([columns, shapes.centers * (1, 1, 0)])
    columns[:, 2] = _undersides(columns, shapes)
    columns = columns[np.isfinite(columns[:, 2])]
    gaps = (*GAPS, *LEG_GAPS) if may_lack_legs else GAPS
    others = others.near(shapes.bounds() - [(0, 0, gaps[-1]), (0, 0, 0)], 2 * radius)
    starts = columns + radius * Z
    drops = _drops(starts, radius, gaps[-1], others.centers, others.axes, others.halves)
    landings = starts - np.nan_to_num(drops)[:, None] * Z
    drops[landings[:, 2] - radius > center[2] + GAPS[0]] = np.nan

    options = [(gap, *_outermost(landings, np.flatnonzero(drops <= gap), center, axes)) for gap in gaps]
    for limit in (GAPS[-1], gaps[-1]):
        best = max(steadiness for gap, steadiness, _ in options if gap <= limit)
        for gap, steadiness, chosen in options:
            needed = STEADY_IF_HELD if is_held else STEADY
            if gap <= limit and steadiness >= max(needed, GOOD_SHARE * best):
                feet, tall = landings[chosen], drops[chosen] > 2 * radius
                spans = np.stack(
                    [feet @ axes.T - (radius, radius, 0), starts[chosen] @ axes.T + (radius, radius, 0)], 1
                )
                posts = carved(Boxes.between(spans[tall], axes), others, radius / 4)
                return Stance(np.column_stack([feet, np.full(len(feet), radius)]), posts)
    return None


def _undersides(columns: np.ndarray, shapes: Boxes) -> np.ndarray:
    """The height at which each vertical line first enters a box from below, or infinity."""
    starts = np.einsum("cbj,bkj->cbk", columns[:, None] - shapes.centers, shapes.axes)
    rises = np.where(np.abs(shapes.axes[..., 2]) < 1e-9, 1e-9, shapes.axes[..., 2])
    ends = (-shapes.halves - starts) / rises, (shapes.halves - starts) / rises
    enter, leave = np.minimum(*ends).max(axis=2), np.maximum(*ends).min(axis=2)
    return np.where(enter <= leave, enter, np.inf).min(axis=1)


def _outermost(
    landings: np.ndarray, among: np.ndarray, center: np.ndarray, axes: np.ndarray
) -> tuple[float, np.ndarray]:
    """How steady the object is on the outermost of some landings, and which they are."""
    if len(among) < 3:
        return 0.0, among
    flat = (landings[among] - center) @ axes[:2].T
    scaled = flat / np.maximum(np.ptp(flat, axis=0), 1e-6)
    height = max(center[2] - landings[among, 2].mean(), 0.02)
    best = 0.0, among
    for count in (4, 8):
        angles = np.pi / 4 + np.arange(count) * 2 * np.pi / count
        chosen = np.unique((scaled @ [np.cos(angles), np.sin(angles)]).argmax(axis=0))
        if len(chosen) >= 3:
            hull = scipy.spatial.ConvexHull(flat[chosen], qhull_options="QJ")
            steadiness = float(-hull.equations[:, 2].max()) / height
            if GOOD_SHARE * steadiness > best[0]:
                best = steadiness, among[chosen]
    return best


@njit(cache=True, nogil=True)
def _drops(
    starts: np.ndarray, radius: float, most: float, centers: np.ndarray, axes: np.ndarray, halves: np.ndarray
) -> np.ndarray:
    """How far each sphere falls. NaN if it starts in a box, falls too far, or lands on a slope or an edge."""
    drops = np.full(len(starts), np.nan)
    for i in range(len(starts)):
        drop = 0.0
        for _ in range(60):
            nearest, rise = np.inf, 0.0
            for b in range(len(centers)):
                x, y = starts[i, 0] - centers[b, 0], starts[i, 1] - centers[b, 1]
                z = starts[i, 2] - drop - centers[b, 2]
                squared = upward = 0.0
                for k in range(3):
                    along = x * axes[b, k, 0] + y * axes[b, k, 1] + z * axes[b, k, 2]
                    beyond = along - min(max(along, -halves[b, k]), halves[b, k])
                    squared, upward = squared + beyond**2, upward + beyond * axes[b, k, 2]
                if squared < nearest:
                    nearest, rise = squared, upward
            gap = np.sqrt(nearest) - radius
            if gap < 1e-5 or drop + gap > most:
                if abs(gap) < 1e-5 and rise > STEEPEST * radius:
                    drops[i] = drop
                break
            drop += gap
    return drops
