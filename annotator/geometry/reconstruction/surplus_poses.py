"""Matches depth frames to a longer list of poses, some of which belong to frames that had no depth."""

from itertools import pairwise

import numpy as np

from .cameras import Depths, tracked
from .overlap import TOLERANCE, DepthSample

MOST_FRAMES, MOST_OFFSETS, POINTS = 300, 32, 150
GAP_COST = 0.3  # times the usual error between two frames


def match_poses(poses: np.ndarray, count: int, depths: Depths) -> np.ndarray:
    """For each of `count` depth frames, the index of its pose, or -1 where a gap's place is not certain.

    A frame's offset into the poses never falls. Viterbi's algorithm finds the offsets under which neighbours
    agree best. Without evidence the surplus is taken to be at the start, before the sensor gave depth.
    """
    surplus = len(poses) - count
    offsets = np.linspace(0, surplus, min(surplus + 1, MOST_OFFSETS)).round().astype(int)
    numbers = np.linspace(0, count - 1, min(count, MOST_FRAMES)).round().astype(int)
    costs = _costs(poses, numbers, offsets, depths)
    gap = GAP_COST * np.median(costs.min(axis=(1, 2))) + 1e-6 if len(costs) else 1.0
    change = np.sign(offsets - offsets[:, None])  # from the row's offset to the column's
    costs += np.where(change < 0, np.inf, change * gap)

    totals, origins = gap * (offsets < surplus), []
    for cost in costs:
        origins.append((totals[:, None] + cost).argmin(axis=0))
        totals = (totals[:, None] + cost).min(axis=0)
    path = [(totals + gap * (offsets < surplus)).argmin()]
    for origin in reversed(origins):
        path.append(origin[path[-1]])
    chosen, frames = offsets[path[::-1]], np.arange(count)
    before = chosen[np.searchsorted(numbers, frames, "right") - 1]
    return np.where(before == chosen[np.searchsorted(numbers, frames)], frames + before, -1)


def _costs(poses: np.ndarray, numbers: np.ndarray, offsets: np.ndarray, depths: Depths) -> np.ndarray:
    """The mean error between each frame and the next, for each offset of the one and of the other."""
    poses = np.where(tracked(poses)[:, None, None], poses, np.eye(4))
    samples = (DepthSample(*frame, POINTS) for frame in depths(numbers.tolist()))
    costs = np.empty((len(numbers) - 1, len(offsets), len(offsets)))
    for step, (first, second) in enumerate(pairwise(samples)):
        motions = np.linalg.inv(poses[numbers[step + 1] + offsets]) @ poses[numbers[step] + offsets, None]
        errors = np.abs(first.errors_in(second, motions)).clip(max=TOLERANCE)
        # One more point at the tolerance, so that frames which share nothing do not agree.
        costs[step] = (np.nansum(errors, axis=-1) + TOLERANCE) / (np.isfinite(errors).sum(axis=-1) + 1)
    return costs
