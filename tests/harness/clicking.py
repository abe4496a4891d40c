"""A scripted annotator who selects an object with clicks."""

import time

import numpy as np
from scipy.spatial import KDTree

from annotator.geometry import ClickSelector, Mesh

MOST_CLICKS = 20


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


def clicking(selector: ClickSelector, wanted: np.ndarray, times: list[float]) -> list[float]:
    """The IoU after each click, until there are five and one has reached 0.8."""
    mesh, selected = selector.mesh, np.zeros(len(wanted), bool)
    inside: list[int] = []
    outside: list[int] = []
    ious: list[float] = []
    while len(ious) < 5 or (max(ious) < 0.8 and len(ious) < MOST_CLICKS):
        _, face = max(deepest(mesh, wanted & ~selected), deepest(mesh, selected & ~wanted))
        if face >= 0:
            (inside if wanted[face] else outside).append(face)
            began = time.perf_counter()
            selected = selector.select(inside, outside)
            times.append(time.perf_counter() - began)
        ious.append(mesh.areas[selected & wanted].sum() / mesh.areas[selected | wanted].sum())
    return ious


def means(runs: list[list[float]]) -> list[float]:
    """The IoU after 1, 3 and 5 clicks, and the clicks to reach 0.8."""
    rows = [
        [*ious[:5:2], next((i + 1 for i, iou in enumerate(ious) if iou >= 0.8), MOST_CLICKS)] for ious in runs
    ]
    return np.mean(rows, axis=0).tolist()


def anywhere(selector: ClickSelector, wanted: np.ndarray) -> float:
    """The mean IoU after one click at a random spot, since people do not find an object's very middle."""
    areas = selector.mesh.areas
    faces = np.random.default_rng(0).choice(len(areas), 6, p=areas * wanted / areas[wanted].sum())
    choices = (selector.select([face]) for face in faces)
    return float(np.mean([areas[each & wanted].sum() / areas[each | wanted].sum() for each in choices]))
