"""A scripted annotator who selects an object with clicks."""

import time
from itertools import pairwise

import numpy as np
from scipy.spatial import KDTree

from annotator.geometry import ClickSelector, Mesh

MOST_CLICKS = 20
Case = tuple[ClickSelector, list[np.ndarray]]  # with the faces of each thing to select


def deepest(mesh: Mesh, wrong: np.ndarray) -> tuple[float, int]:
    """The wrong face that lies farthest from any face outside its set, after that distance."""
    faces = np.flatnonzero(wrong)
    if len(faces) == 0:
        return -1, -1
    points = mesh.centroids[faces]
    # No face is deeper than this inside a room's surface, so farther ones need not be looked at.
    near = ~wrong & (
        (mesh.centroids > points.min(axis=0) - 1) & (mesh.centroids < points.max(axis=0) + 1)
    ).all(axis=1)
    tree = KDTree(
        mesh.centroids[near if near.any() else ~wrong], 32, balanced_tree=False, compact_nodes=False
    )
    depths = tree.query(points)[0]
    return float(depths.max()), int(faces[depths.argmax()])


def casual(mesh: Mesh, errors: list[np.ndarray], random: np.random.Generator) -> int:
    """A face at random, by area, in the larger of the errors, or -1 if there is none."""
    faces = np.flatnonzero(max(errors, key=lambda error: mesh.areas @ error))
    totals = np.cumsum(mesh.areas[faces])
    return int(faces[totals.searchsorted(random.random() * totals[-1])]) if len(faces) else -1


def clicking(
    selector: ClickSelector,
    wanted: np.ndarray,
    times: list[float] | None = None,
    random: np.random.Generator | None = None,
    most: int = MOST_CLICKS,
) -> list[float]:
    """The IoU after each click, until there are five and one has reached 0.8, or there are `most`.

    The clicks are ideal, or with `random` casual.
    """
    mesh, selected = selector.mesh, np.zeros(len(wanted), bool)
    inside: list[int] = []
    outside: list[int] = []
    ious: list[float] = []
    while len(ious) < most and (len(ious) < 5 or max(ious) < 0.8):
        errors = [wanted & ~selected, selected & ~wanted]
        face = casual(mesh, errors, random) if random else max(deepest(mesh, each) for each in errors)[1]
        if face >= 0:
            (inside if wanted[face] else outside).append(face)
            began = time.perf_counter()
            selected = selector.select(inside, outside)
            if times is not None:
                times.append(time.perf_counter() - began)
        ious.append(mesh.areas[selected & wanted].sum() / mesh.areas[selected | wanted].sum())
    return ious


def casual_runs(
    selector: ClickSelector, things: list[np.ndarray], each: int, most: int = MOST_CLICKS
) -> list[list[float]]:
    """`each` sessions of casual clicks on each thing, the same every time."""
    return [
        clicking(selector, wanted, None, np.random.default_rng([seed, int(wanted.sum())]), most)
        for wanted in things
        for seed in range(each)
    ]


def spoilt_share(runs: list[list[float]]) -> float:
    """Of the clicks on a choice with an IoU of 0.7 or more, the share that lowered it by over 0.2."""
    return float(
        np.mean([after < before - 0.2 for ious in runs for before, after in pairwise(ious) if before >= 0.7])
    )


def means(runs: list[list[float]]) -> list[float]:
    """The IoU after 1, 3 and 5 clicks, and the clicks to reach 0.8."""
    rows = [
        [*ious[:5:2], next((i + 1 for i, iou in enumerate(ious) if iou >= 0.8), MOST_CLICKS)] for ious in runs
    ]
    return np.mean(rows, axis=0).tolist()
