"""Finds other things in a scan that have the shape and colours of one that is labelled."""

from dataclasses import dataclass, replace

import numpy as np

from ..segmentation.click_selector import ClickSelector
from ..segmentation.superpixels import Superpixels, most_common
from .alignment import SampledScan
from .icp import UPRIGHT, Scenery, score, shift_by, telling, vote
from .oriented_points import Grid, Samples
from .transfer import TONE_SCALE

ALIKE = 0.5  # the least share of the model that a repeat must match
LOOSELY_ALIKE, OTHER_LIGHT = 0.35, 2.5  # the same, with tones allowed to differ this many times more
WHOLE = 0.5  # the least IoU of a loose match with what a click on it chooses
REACH = 0.035
MOST = 40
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
    allowed_leak = _leak(sampled, superpixels, model > 0, open_faces) + 0.35
    repeats: list[Repeat] = []
    # A twin in another corner is lit and scanned otherwise. Such a loose match could be a piece of anything,
    # so it counts only if a click on it would choose about the same.
    for is_loose in (False, True)[: 2 - is_part]:
        tones = sampled.dense.tones / TONE_SCALE / (OTHER_LIGHT if is_loose else 1)
        dense = replace(sampled.dense, tones=tones, labels=model[sampled.faces])
        own = dense[dense.labels > 0]
        for match, pose in _places(own, dense[open_faces[sampled.faces]], is_part):
            if match < (LOOSELY_ALIKE if is_loose else ALIKE):
                continue
            labels = _cover(sampled, superpixels, dense, own.moved(pose))
            covered = (labels > 0) & open_faces
            if areas[covered].sum() <= max(0.7 * areas[labels > 0].sum(), 0.35 * own.area):
                continue
            if is_loose:
                chosen = selector.select(
                    np.flatnonzero(covered)[[covered.sum() // 2]].tolist(), free=open_faces
                )
                if areas[chosen & covered].sum() < WHOLE * max(areas[chosen | covered].sum(), own.area):
                    continue
                labels = np.where(covered, labels, np.bincount(own.labels, own.areas).argmax())
                covered = chosen
            if _leak(sampled, superpixels, covered, open_faces) < allowed_leak:
                repeats.append(Repeat(pose, match, is_loose, np.flatnonzero(covered), labels[covered]))
                open_faces = open_faces & ~covered
    return repeats


def _places(own: Samples, rest: Samples, mirrored: bool) -> list[tuple[float, np.ndarray]]:
    """Poses of the model among the rest, each after how well it matches there, best first."""
    if len(own) == 0 or len(rest) == 0:
        return []
    scenery = Scenery.of(rest)
    among = scenery.fine.samples.thinned(float(np.clip(own.diagonal / 20, 0.03, 0.06))).few(60_000)
    found = []
    for flip in (np.eye(4), shift_by(own.centre) @ MIRROR @ shift_by(-own.centre))[: 1 + mirrored]:
        body = telling(own.moved(flip).thinned(0.02).few(600))
        for start in vote(body.few(200), among, float(np.clip(own.diagonal / 14, 0.04, 0.09)), 36, MOST):
            pose = scenery.settle(body, start, UPRIGHT)
            found.append((score(body, scenery.fine, pose), pose @ flip))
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
    return (best * (np.bincount(of_sample, dense.areas[hit], len(superpixels)) > 0.45 * superpixels.areas))[
        superpixels.of_face
    ]


def _leak(sampled: SampledScan, superpixels: Superpixels, inside: np.ndarray, free: np.ndarray) -> float:
    """The share of a region's border across which the surface just goes on: a flat model fits any wall."""
    pairs = sampled.mesh.pairs
    border = pairs[inside[pairs[:, 0]] != inside[pairs[:, 1]]]
    a, b = superpixels.of_face[border].T
    level = np.einsum("ij,ij->i", superpixels.normals[a], superpixels.normals[b]) > 0.98
    plain = np.linalg.norm(superpixels.log_colors[a] - superpixels.log_colors[b], axis=1) < 0.08
    flat_outline = 3 * np.sqrt(inside.sum())  # a chair's own border is only a few edges around its feet
    return float(np.sum(level & plain & free[border].any(axis=1)) / max(len(border), flat_outline, 1))
