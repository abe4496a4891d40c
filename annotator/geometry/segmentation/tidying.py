"""Cleans up painted labels, which are a whole number for each face, with 0 for none.

A "scrap" is a small connected piece of unlabelled faces. `fill_scraps` grows the labels around it into it,
`adopt_loose_scraps` labels those that touch nothing by their nearest neighbour, and `smooth_borders` runs a
majority filter along the borders between labels.
"""

import numpy as np
import scipy
from numba import njit

from ..mesh.topology import components
from ..mesh.triangles import Mesh, unit
from .superpixels import group_sums

SCRAP = 0.01  # m², the largest
FLAT_SCRAP = 0.4  # m², for a hole that only continues the flat surface around it
LOOSE_REACH = 0.05  # metres that a scrap that touches nothing may lie from its label
FINE_FACE = 0.002  # m²; the borders of larger faces are as they were modelled
FEWEST_FACES = 60  # a label with no more faces than this is not smoothed
VOTERS = 25  # faces around a border face
WINNING_RATIO = 1.6  # how many times its own label's vote another needs, to take a face


def fill_scraps(
    mesh: Mesh, labels: np.ndarray, largest: float = SCRAP, log_colors: np.ndarray | None = None
) -> np.ndarray:
    """With `log_colors`, larger holes are filled too where they look like the flat surface around them."""
    empty = labels == 0
    a, b = mesh.pairs.T
    pieces = components(mesh.pairs[empty[a] & empty[b]], len(labels))
    areas = np.bincount(pieces, mesh.areas)
    fillable = areas <= largest
    if log_colors is not None:
        fillable |= (areas <= FLAT_SCRAP) & _matches_surroundings(mesh, empty, pieces, log_colors)
    return _spread(*mesh.neighbours, mesh.normals, labels, empty & fillable[pieces])


def adopt_loose_scraps(mesh: Mesh, labels: np.ndarray) -> np.ndarray:
    """Small unlabelled pieces that touch nothing take the label that is nearest in space."""
    pieces = components(mesh.pairs, len(labels))
    is_scrap = (np.bincount(pieces, mesh.areas) <= SCRAP) & (np.bincount(pieces, labels > 0) == 0)
    loose, labelled = np.flatnonzero(is_scrap[pieces]), np.flatnonzero(labels)
    result = labels.copy()
    if len(loose) and len(labelled):
        tree = scipy.spatial.KDTree(mesh.centroids[labelled], balanced_tree=False, compact_nodes=False)
        gaps, nearest = tree.query(mesh.centroids[loose], distance_upper_bound=LOOSE_REACH)
        result[loose[np.isfinite(gaps)]] = labels[labelled[nearest[np.isfinite(gaps)]]]
    return _spread(*mesh.neighbours, mesh.normals, result, is_scrap[pieces] & (result == 0))


def smooth_borders(mesh: Mesh, labels: np.ndarray, fixed: np.ndarray | None = None) -> np.ndarray:
    """Teeth and specks go to the label around them. No face gains a first label or loses its last."""
    movable = (labels > 0) & (mesh.areas < FINE_FACE) & (np.bincount(labels)[labels] > FEWEST_FACES)
    if fixed is not None:
        movable &= ~fixed
    for _ in range(3):
        labels = _majority_filter(*mesh.neighbours, mesh.normals, mesh.areas, labels, movable)
    return labels


def _matches_surroundings(
    mesh: Mesh, empty: np.ndarray, pieces: np.ndarray, log_colors: np.ndarray
) -> np.ndarray:
    """For each piece, whether it is flat, and has the normal and colour of the faces around it."""
    crossing = mesh.pairs[empty[mesh.pairs[:, 0]] != empty[mesh.pairs[:, 1]]]
    inner, outer = np.where(empty[crossing[:, :1]], crossing, crossing[:, ::-1]).T
    count, weights = pieces.max() + 1, mesh.areas + 1e-12
    features = np.hstack([mesh.normals, log_colors])
    own = group_sums(pieces, features, weights) / np.bincount(pieces, weights)[:, None]
    rim = group_sums(pieces[inner], features[outer], weights[outer], count)
    rim = rim / (np.bincount(pieces[inner], weights[outer], count)[:, None] + 1e-30)
    flat = (np.linalg.norm(own[:, :3], axis=1) > 0.95) & ((unit(own[:, :3]) * rim[:, :3]).sum(axis=1) > 0.8)
    return flat & (np.linalg.norm((own - rim)[:, 3:] * (0.4, 1, 1), axis=1) < 0.15)


@njit(cache=True, nogil=True)
def _spread(
    starts: np.ndarray, neighbours: np.ndarray, normals: np.ndarray, labels: np.ndarray, open_: np.ndarray
) -> np.ndarray:
    """Labels grow into the open faces ring by ring, first over flat ground, and then around corners."""
    labels, facing = labels.copy(), normals.copy()
    waiting = np.flatnonzero(open_)
    for least in (0.9, 0.5, -2.0):  # the cosine to the normal where the label set out
        while True:
            donors = np.full(len(waiting), -1)
            for i, f in enumerate(waiting):
                best = least
                for g in neighbours[starts[f] : starts[f + 1]]:
                    cosine = normals[f, 0] * facing[g, 0] + normals[f, 1] * facing[g, 1]
                    cosine += normals[f, 2] * facing[g, 2]
                    if labels[g] and cosine > best:
                        best, donors[i] = cosine, g
            if not (donors >= 0).any():
                break
            for i, f in enumerate(waiting):
                if donors[i] >= 0:
                    labels[f], facing[f] = labels[donors[i]], facing[donors[i]]
            waiting = waiting[donors < 0]
    return labels


@njit(cache=True, nogil=True)
def _majority_filter(
    starts: np.ndarray,
    neighbours: np.ndarray,
    normals: np.ndarray,
    areas: np.ndarray,
    labels: np.ndarray,
    movable: np.ndarray,
) -> np.ndarray:
    """The faces around a border face vote on its label, weighted by area and by likeness of normal."""
    result = labels.copy()
    around, seen = np.empty(VOTERS, np.int32), np.full(len(labels), -1, np.int32)
    for f in np.flatnonzero(movable):
        rival = 0
        for g in neighbours[starts[f] : starts[f + 1]]:
            if labels[g] != labels[f] and movable[g]:
                rival = labels[g]
        if rival == 0:
            continue
        around[0], seen[f], count, at, own, theirs = f, f, 1, 0, 0.0, 0.0
        while at < count:
            g = around[at]
            at += 1
            cosine = normals[f, 0] * normals[g, 0] + normals[f, 1] * normals[g, 1]
            vote = areas[g] * max(cosine + normals[f, 2] * normals[g, 2], 0) ** 4
            own += vote * (labels[g] == labels[f])
            theirs += vote * (labels[g] == rival)
            for h in neighbours[starts[g] : starts[g + 1]]:
                if seen[h] != f and count < len(around):
                    around[count], seen[h] = h, f
                    count += 1
        if theirs > WINNING_RATIO * own:
            result[f] = rival
    return result
