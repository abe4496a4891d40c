"""Finds repeats of a labelled thing in its scan, by 3D template matching on shape and colour.

The inputs are the scan, the faces of the "model" to look for, and the faces that are free to take.

1. Find upright poses of the model among the free samples by Hough voting, and refine each by ICP.
2. From the best score down, take the free superpixels that the placed model covers.
3. Reject a match whose border mostly runs across a smooth, plain surface, as a picture's would on a wall.
4. For an object, search again with more tolerance in colour. Such a "loose" match must agree with what smart
   select gives for a click on it.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..segmentation.click_selector import ClickSelector
from ..segmentation.superpixels import Superpixels, most_common
from .alignment import SampledScan
from .hough import hough_vote
from .icp import UPRIGHT, IcpTarget, score, shift_by, weighted_by_rarity
from .oriented_points import Grid, Samples
from .transfer import COLOR_SCALE

LEAST_MATCH, LEAST_LOOSE_MATCH = 0.5, 0.35  # of `icp.score`, which runs from 0 to 1
LOOSE_COLOR_FACTOR = 2.5  # how many times more the colours of a loose match may differ
LEAST_CLICK_IOU = 0.5  # of a loose match with what a click on it selects
LEAST_FREE = 0.7  # the share of the covered area that must be free
LEAST_SIZE = 0.35  # of that free area, as a share of the model's
LEAST_COVER = 0.45  # the share of a superpixel that must lie under the model, for it to be taken
SEAMLESS_MARGIN = 0.35  # how much more of a repeat's border than of the model's may be seamless
REACH = 0.035  # metres from the placed model that count as under it
MOST_POSES = 40
MIRROR = np.diag([-1.0, 1, 1, 1])


@dataclass(frozen=True)
class Repeat:
    pose: np.ndarray  # from the model; a mirror image has a negative determinant
    match: float
    is_loose: bool
    faces: np.ndarray
    labels: np.ndarray  # the model's label that each of those faces repeats


def find_repeats(
    sampled: SampledScan, selector: ClickSelector, model: np.ndarray, free: np.ndarray, is_part: bool = False
) -> list[Repeat]:
    """The likeliest first. `model` has a label for each face of the thing, and 0 elsewhere. Repeats are
    upright, share no face, and take only `free` ones. A part also finds its mirror images."""
    superpixels, areas, open_faces = selector.superpixels, sampled.mesh.areas, free & (model == 0)
    most_seamless = _seamless_share(sampled, superpixels, model > 0, open_faces) + SEAMLESS_MARGIN
    repeats: list[Repeat] = []
    # A repeat elsewhere may be lit and scanned differently. Such a loose match could be a piece of anything,
    # so it counts only if a click on it would choose about the same.
    for is_loose in (False, True)[: 2 - is_part]:
        colors = sampled.dense.colors / COLOR_SCALE / (LOOSE_COLOR_FACTOR if is_loose else 1)
        dense = replace(sampled.dense, colors=colors, labels=model[sampled.faces])
        own = dense[dense.labels > 0]
        for match, pose in _candidate_poses(own, dense[open_faces[sampled.faces]], is_part):
            if match < (LEAST_LOOSE_MATCH if is_loose else LEAST_MATCH):
                continue
            labels = _cover(sampled, superpixels, dense, own.moved(pose))
            covered = (labels > 0) & open_faces
            if areas[covered].sum() <= max(LEAST_FREE * areas[labels > 0].sum(), LEAST_SIZE * own.area):
                continue
            if is_loose:
                chosen = selector.select(
                    np.flatnonzero(covered)[[covered.sum() // 2]].tolist(), free=open_faces
                )
                if areas[chosen & covered].sum() < LEAST_CLICK_IOU * max(
                    areas[chosen | covered].sum(), own.area
                ):
                    continue
                labels = np.where(covered, labels, np.bincount(own.labels, own.areas).argmax())
                covered = chosen
            if _seamless_share(sampled, superpixels, covered, open_faces) < most_seamless:
                repeats.append(Repeat(pose, match, is_loose, np.flatnonzero(covered), labels[covered]))
                open_faces = open_faces & ~covered
    return repeats


def _candidate_poses(own: Samples, rest: Samples, mirrored: bool) -> list[tuple[float, np.ndarray]]:
    """Each score and pose of the model among the rest, best first."""
    if len(own) == 0 or len(rest) == 0:
        return []
    icp_target = IcpTarget.of(rest)
    among = icp_target.fine.samples.thinned(float(np.clip(own.diagonal / 20, 0.03, 0.06))).few(60_000)
    found = []
    for flip in (np.eye(4), shift_by(own.centre) @ MIRROR @ shift_by(-own.centre))[: 1 + mirrored]:
        body = weighted_by_rarity(own.moved(flip).thinned(0.02).few(600))
        for start in hough_vote(
            body.few(200), among, float(np.clip(own.diagonal / 14, 0.04, 0.09)), 36, MOST_POSES
        ):
            pose = icp_target.settle(body, start, UPRIGHT)
            found.append((score(body, icp_target.fine, pose), pose @ flip))
    # A mirror image must be clearly better, so that a symmetric thing keeps its hinge's side.
    return sorted(found, key=lambda each: 0.02 * (np.linalg.det(each[1]) < 0) - each[0])


def _cover(sampled: SampledScan, superpixels: Superpixels, dense: Samples, placed: Samples) -> np.ndarray:
    """A label for each face under the placed model, in whole superpixels, which follow the creases."""
    low, high = placed.points.min(axis=0) - REACH, placed.points.max(axis=0) + REACH
    near = np.flatnonzero(((dense.points > low) & (dense.points < high)).all(axis=1))
    found = Grid(placed, REACH).match(dense[near], 0.5, 0.1)
    hit, named = near[found >= 0], placed.labels[found[found >= 0]]
    of_sample = superpixels.of_face[sampled.faces[hit]]
    best = most_common(of_sample, named, dense.areas[hit], len(superpixels))
    is_covered = np.bincount(of_sample, dense.areas[hit], len(superpixels)) > LEAST_COVER * superpixels.areas
    return (best * is_covered)[superpixels.of_face]


def _seamless_share(
    sampled: SampledScan, superpixels: Superpixels, inside: np.ndarray, free: np.ndarray
) -> float:
    """The share of a region's border with no crease and no change of colour across it."""
    pairs = sampled.mesh.pairs
    border = pairs[inside[pairs[:, 0]] != inside[pairs[:, 1]]]
    a, b = superpixels.of_face[border].T
    level = np.einsum("ij,ij->i", superpixels.normals[a], superpixels.normals[b]) > 0.98
    plain = np.linalg.norm(superpixels.log_colors[a] - superpixels.log_colors[b], axis=1) < 0.08
    flat_outline = 3 * np.sqrt(inside.sum())  # a chair's own border is only a few edges around its feet
    return float(np.sum(level & plain & free[border].any(axis=1)) / max(len(border), flat_outline, 1))
