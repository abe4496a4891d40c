"""Finds other things in a scan that have the shape and colours of one that is labelled."""

from dataclasses import dataclass, replace

import numpy as np

from .alignment import Survey
from .patches import Patches, most_common
from .registration import UPRIGHT, Scenery, score, shift_by, telling, vote
from .samples import Grid, Samples
from .transfer import TONE_SCALE

ALIKE = 0.5  # the least share of the model that a repeat must match
REACH = 0.035
MOST = 40
MIRROR = np.diag([-1.0, 1, 1, 1])


@dataclass(frozen=True)
class Repeat:
    pose: np.ndarray  # from the model; a mirror image has a negative determinant
    match: float
    faces: np.ndarray
    labels: np.ndarray  # the model's label that each of those faces repeats


def find_repeats(
    survey: Survey, patches: Patches, model: np.ndarray, free: np.ndarray, mirrored: bool = False
) -> list[Repeat]:
    """The likeliest first. `model` has a label for each face of the thing, and 0 elsewhere. Repeats are
    upright, share no face, and take only `free` ones. With `mirrored`, a left door finds right ones too."""
    dense = replace(survey.dense, tones=survey.dense.tones / TONE_SCALE, labels=model[survey.faces])
    is_free = (free & (model == 0))[survey.faces]
    own, rest = dense[dense.labels > 0], dense[is_free]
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

    repeats: list[Repeat] = []
    open_faces = free & (model == 0)
    allowed_leak = _leak(survey, patches, model > 0, open_faces) + 0.35
    # A mirror image must be clearly better, so that a symmetric thing keeps its hinge's side.
    for match, pose in sorted(found, key=lambda each: 0.02 * (np.linalg.det(each[1]) < 0) - each[0]):
        if match < ALIKE:
            continue
        labels = _cover(survey, patches, dense, own.moved(pose))
        areas = survey.mesh.areas * (labels > 0)
        covered = (labels > 0) & open_faces
        is_its_own = areas[covered].sum() > max(0.7 * areas.sum(), 0.35 * own.area)
        if is_its_own and _leak(survey, patches, covered, open_faces) < allowed_leak:
            repeats.append(Repeat(pose, match, np.flatnonzero(covered), labels[covered]))
            open_faces = open_faces & ~covered
    return repeats


def _cover(survey: Survey, patches: Patches, dense: Samples, placed: Samples) -> np.ndarray:
    """A label for each face under the placed model, in whole patches, whose borders follow the creases."""
    low, high = placed.points.min(axis=0) - REACH, placed.points.max(axis=0) + REACH
    near = np.flatnonzero(((dense.points > low) & (dense.points < high)).all(axis=1))
    found = Grid(placed, REACH).match(dense[near], 0.5, 0.1)
    hit, named = near[found >= 0], placed.labels[found[found >= 0]]
    of_sample = patches.of_face[survey.faces[hit]]
    best = most_common(of_sample, named, dense.areas[hit], len(patches))
    return (best * (np.bincount(of_sample, dense.areas[hit], len(patches)) > 0.45 * patches.areas))[
        patches.of_face
    ]


def _leak(survey: Survey, patches: Patches, inside: np.ndarray, free: np.ndarray) -> float:
    """The share of a region's border across which the surface just goes on: a flat model fits any wall."""
    pairs = survey.mesh.pairs
    border = pairs[inside[pairs[:, 0]] != inside[pairs[:, 1]]]
    a, b = patches.of_face[border].T
    level = np.einsum("ij,ij->i", patches.normals[a], patches.normals[b]) > 0.98
    plain = np.linalg.norm(patches.tones[a] - patches.tones[b], axis=1) < 0.08
    flat_outline = 3 * np.sqrt(inside.sum())  # a chair's own border is only a few edges around its feet
    return float(np.sum(level & plain & free[border].any(axis=1)) / max(len(border), flat_outline, 1))
