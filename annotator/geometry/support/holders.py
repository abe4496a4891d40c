"""What each object stands or hangs on, from points sampled on the whole scan.

A scan lacks undersides and thin legs, so an object stands on the level surface that lies closest around and
below its lowest points, even across a gap. One with no such surface hangs on what it touches most among the
things that reach higher than its middle.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from ..mesh.surface_sampling import sample_faces
from ..mesh.triangles import Mesh

SPACING = 0.025  # metres between samples
MOST_SAMPLES = 400_000
OWN_SAMPLES = 600
FOOT = 0.04  # metres; how much of an object's bottom is its foot
TOUCH, DROP = 0.06, 0.2  # metres; the gap that counts as contact, and the one that missing legs may leave
LEVEL = 0.8  # the least upward component of the normal of something to stand on
LEAST_FOOTING = 0.25  # the share of the foot that must have it below


@dataclass(frozen=True)
class Support:
    thing: int
    holder: int
    hangs: bool


def find_supports(mesh: Mesh, objects: np.ndarray, among: np.ndarray, asked: list[int]) -> list[Support]:
    """`objects` has each face's object, or -1. What rests on unlabelled faces is given no holder."""
    if not asked:
        return []
    count = int(np.clip(mesh.areas[among].sum() / SPACING**2, 1000, MOST_SAMPLES))
    points, faces = sample_faces(mesh, count, among)
    owners, is_level = objects[faces], mesh.normals[faces, 2] > LEVEL
    tops = np.full(objects.max() + 2, -np.inf)
    np.maximum.at(tops, owners, points[:, 2])
    supports = []
    for thing in asked:
        own = sample_faces(mesh, OWN_SAMPLES, np.flatnonzero(objects == thing))[0]
        low, high = own.min(axis=0) - DROP, own.max(axis=0) + DROP
        near = np.flatnonzero((points[:, 0] > low[0]) & (points[:, 0] < high[0]))
        near = near[((points[near] > low) & (points[near] < high)).all(axis=1) & (owners[near] != thing)]
        bottom, middle = np.quantile(own[:, 2], 0.005), own[:, 2].mean()
        foot = own[own[:, 2] < bottom + FOOT]
        below = near[is_level[near] & (points[near, 2] < min(bottom + FOOT, middle))]
        above = near[tops[owners[near]] > middle]
        tries = (
            (foot, below, TOUCH, LEAST_FOOTING),
            (foot, below, DROP, LEAST_FOOTING),
            (own, above, TOUCH, 0.01),
        )
        for side, others, gap, least in tries:
            holder = _most_touched(side, points[others], owners[others], gap, least)
            if holder is not None:
                supports += [Support(thing, holder, hangs=others is above)] * (holder >= 0)
                break
    return supports


def _most_touched(
    own: np.ndarray, points: np.ndarray, owners: np.ndarray, gap: float, least: float
) -> int | None:
    """The owner nearest to most of `own`, if the `least` share of those has a point within the gap."""
    tree = scipy.spatial.KDTree(points, balanced_tree=False)
    distances, nearest = tree.query(own, distance_upper_bound=gap)
    touching = nearest[np.isfinite(distances)]
    if len(touching) < max(least * len(own), 1):
        return None
    return int(np.bincount(owners[touching] + 1).argmax()) - 1
