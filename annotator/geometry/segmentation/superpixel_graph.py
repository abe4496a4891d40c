"""Measures each superpixel, and each border between two, for the classifier in `boundaries`.

Superpixels are neighbours if they touch, if they face each other over a hole, or if they are the two sides of
something thin, which a scan seldom joins at its rim. Every measure is a sum, so that it can be added up over
regions of any size. The "shell" is a room's floor, ceiling and walls, as `structure` finds them.
"""

import numpy as np
import scipy

from ..mesh.topology import components
from ..mesh.triangles import Mesh
from .regions import Regions
from .structure import shell_of
from .superpixels import Superpixels, group_sums

BRIDGE_REACH = 0.15  # metres between superpixels of separate pieces that still count as neighbours
THICKEST = 0.07  # metres between the two sides of something thin
SMALLEST_WALL_PIECE = 0.05  # m²; a larger piece of a wall is bridged to the rest from any distance
SHARP_CURVATURE = 20  # 1 / metres; grooves and ridges saturate at about this
# The columns of Regions.sums. All but the first are multiplied by area. SQUARES: xx, yy, zz, xy, yz, zx.
AREA, COLOR, ON_SHELL, NORMAL, POSITION, SQUARES, SUM_COLUMNS = 0, 1, 4, 5, 8, 11, 17
# The columns of Regions.borders: its length, and then that times the mean of each of these, from 0 to 1.
LENGTH = 0
BORDER_MEASURES = (
    "concave_angle",  # between the normals of the superpixels on either side
    "convex_angle",
    "brightness_step",
    "chroma_step",
    "leaves_shell",  # the sides are not the same wall, floor or ceiling, and at least one is such
    "across_gap",  # it is a bridge over a hole, and not within one wall, floor or ceiling
    "back_to_back",  # it joins the two sides of something thin
    "groove",  # concave curvature of the faces right at the border
    "ridge",  # convex curvature there
    "seam",
    "standing",  # it is concave and its lower side faces up, as where one thing stands on another
)


def superpixel_graph(mesh: Mesh, superpixels: Superpixels, seams: np.ndarray, is_room: bool) -> Regions:
    """`seams` has a strength for each of `mesh.pairs`. Only a room has a shell."""
    sides = superpixels.of_face[mesh.pairs]
    crossing = sides[:, 0] != sides[:, 1]
    faces, sides = mesh.pairs[crossing], np.sort(sides[crossing], axis=1).astype(np.int64)
    keys, border = np.unique(sides[:, 0] * len(superpixels) + sides[:, 1], return_inverse=True)
    touching = np.stack(np.divmod(keys, len(superpixels)), axis=1)
    edge_lengths = np.sqrt(2 * mesh.areas[faces].min(axis=1)) + 1e-6
    lengths = np.bincount(border, edge_lengths)
    at_edges = np.column_stack([_grooves_and_ridges(mesh, faces), seams[crossing]])
    at_edges = group_sums(border, at_edges, edge_lengths) / lengths[:, None]

    shell = shell_of(superpixels).numbers if is_room else np.full(len(superpixels), -1)
    apart = np.sort(
        np.concatenate([_bridges(superpixels, touching, shell), _back_to_back(superpixels)]), axis=1
    )
    bridges = np.stack(np.divmod(np.setdiff1d(apart @ (len(superpixels), 1), keys), len(superpixels)), axis=1)
    a, b = (pairs := np.concatenate([touching, bridges]).astype(np.int32)).T
    lengths = np.concatenate([lengths, np.sqrt(superpixels.areas[bridges].min(axis=1))])
    normals, step = superpixels.normals, superpixels.centroids[a] - superpixels.centroids[b]
    angle = np.linalg.norm(normals[a] - normals[b], axis=1)
    convex = np.einsum("ij,ij->i", normals[a] - normals[b], step) > 0
    color_step = superpixels.log_colors[a] - superpixels.log_colors[b]
    is_bridge = np.arange(len(pairs)) >= len(touching)
    back_to_back = is_bridge & convex & (angle > 1.7)
    groove, ridge, seam = np.pad(at_edges, ((0, len(bridges)), (0, 0))).T
    bend = np.tanh(angle * 1.5) * ~back_to_back
    measures = {
        "concave_angle": bend * ~convex,
        "convex_angle": bend * convex,
        "brightness_step": np.tanh(np.abs(color_step[:, 0]) * 2) * ~back_to_back,
        "chroma_step": np.tanh(np.linalg.norm(color_step[:, 1:], axis=1) * 5) * ~back_to_back,
        "leaves_shell": shell[a] != shell[b],
        "across_gap": is_bridge & ~back_to_back & ((shell[a] != shell[b]) | (shell[a] < 0)),
        "back_to_back": back_to_back,
        "groove": groove,
        "ridge": ridge,
        "seam": seam,
        "standing": bend * ~convex * normals[np.where(step[:, 2] < 0, a, b), 2].clip(0) ** 4,
    }
    borders = np.column_stack([np.ones(len(pairs)), *(measures[name] for name in BORDER_MEASURES)])
    return Regions(_sums(superpixels, shell >= 0), pairs, (borders * lengths[:, None]).astype(np.float32))


def _sums(superpixels: Superpixels, on_shell: np.ndarray) -> np.ndarray:
    areas, normals = superpixels.areas[:, None], superpixels.normals
    positions = superpixels.centroids - np.median(superpixels.centroids, axis=0)
    first, second = [0, 1, 2, 0, 1, 2], [0, 1, 2, 1, 2, 0]
    # The second term is the superpixel's own spread, taking it for a flat square.
    squares = positions[:, first] * positions[:, second]
    squares += areas / 12 * (np.equal(first, second) - normals[:, first] * normals[:, second])
    columns = [np.ones_like(areas), superpixels.log_colors, on_shell, normals, positions, squares]
    return (np.column_stack(columns) * areas).astype(np.float32)


def _back_to_back(superpixels: Superpixels) -> np.ndarray:
    """Each superpixel with the nearest that lies just behind it and faces the other way."""
    points, normals = superpixels.centroids, superpixels.normals
    tree = scipy.spatial.KDTree(np.hstack([points, THICKEST * normals]), balanced_tree=False)
    behind = np.hstack([points - THICKEST / 3 * normals, -THICKEST * normals])
    gaps, near = tree.query(behind, distance_upper_bound=THICKEST)
    pairs = np.column_stack([np.arange(len(points)), near])[np.isfinite(gaps)]
    a, b = pairs.T
    return pairs[np.einsum("ij,ij->i", points[a] - points[b], normals[a] - normals[b]) > 0]


def _grooves_and_ridges(mesh: Mesh, faces: np.ndarray) -> np.ndarray:
    """How sharp a groove, and how sharp a ridge, lies between each pair of faces."""
    normals = mesh.vertex_normals().astype(np.float32)
    normal_step = (normals[mesh.faces[faces[:, 0]]] - normals[mesh.faces[faces[:, 1]]]).mean(axis=1)
    step = mesh.centroids[faces[:, 0]] - mesh.centroids[faces[:, 1]]
    curvature = np.einsum("ij,ij->i", normal_step, step) / (np.einsum("ij,ij->i", step, step) + 1e-9)
    return np.tanh(np.maximum(np.outer(curvature, (-1, 1)), 0) / SHARP_CURVATURE)


def _bridges(superpixels: Superpixels, touching: np.ndarray, shell: np.ndarray) -> np.ndarray:
    """Pairs that join what holes in the scan have parted: near neighbours, and the pieces of one wall."""
    pieces = components(touching, len(superpixels))
    gaps, near = scipy.spatial.KDTree(superpixels.centroids).query(
        superpixels.centroids, range(1, 9), distance_upper_bound=BRIDGE_REACH
    )
    own, rank = np.nonzero(np.isfinite(gaps))
    found = [np.stack([own, near[own, rank]], axis=1)[pieces[own] != pieces[near[own, rank]]]]
    sheets = components(touching[shell[touching[:, 0]] == shell[touching[:, 1]]], len(superpixels))
    for number in range(shell.max() + 1):
        members = np.flatnonzero(shell == number)
        areas = np.bincount(sheets[members], superpixels.areas[members])
        ordered = [
            members[sheets[members] == each]
            for each in np.argsort(-areas)[: (areas > SMALLEST_WALL_PIECE).sum()]
        ]
        for i in range(1, len(ordered)):
            earlier = np.concatenate(ordered[:i])
            gaps, near = scipy.spatial.KDTree(superpixels.centroids[earlier]).query(
                superpixels.centroids[ordered[i]]
            )
            closest = np.argsort(gaps)[:8]
            found.append(np.stack([ordered[i][closest], earlier[near[closest]]], axis=1))
    return np.concatenate(found)
