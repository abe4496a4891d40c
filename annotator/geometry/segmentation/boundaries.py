"""The boundary classifier: the log odds that two neighbouring regions belong to different objects, or parts.

It is a logistic regression on the features in `PairFeatures`, with weights from `weights.json`.
`superpixel_graph` measures each superpixel, and each border between two. Those measures are sums, so
`pair_features` works on regions of any size as they are merged. The "shell" is a room's floor, ceiling and
walls, as `structure` finds them.
"""

from typing import NamedTuple

import numpy as np
import scipy
from numba import njit

from ..mesh.topology import components
from ..mesh.triangles import Mesh
from .segments import Regions
from .structure import shell_of
from .superpixels import Superpixels, group_sums
from .weights import Weights, load_weights

OBJECT_BOUNDARY: Weights = load_weights("object_boundary")
PART_BOUNDARY: Weights = load_weights("part_boundary")
BRIDGE_REACH = 0.15  # metres between superpixels of separate pieces that still count as neighbours
SMALLEST_WALL_PIECE = 0.05  # m²; a larger piece of a wall is bridged to the rest from any distance
SHARP_CURVATURE = 20  # 1 / metres; grooves and ridges saturate at about this
# The columns of Regions.sums: area, then log colour (3), being on the shell, and normal (3), each times area.
AREA, COLOR, ON_SHELL, NORMAL = 0, 1, 4, 5


class PairFeatures(NamedTuple):
    """The column of each feature of two neighbouring regions."""

    # Means along their border, from 0 to 1. Times the border's length, these are Regions.borders.
    bias: int  # always 1
    concave_angle: int  # between the normals of the superpixels on either side
    convex_angle: int
    brightness_step: int
    chroma_step: int
    leaves_shell: int  # the sides are not the same wall, floor or ceiling, and at least one is such
    across_gap: int  # the border is a bridge over a hole, and not within one wall, floor or ceiling
    groove: int  # concave curvature of the faces right at the border
    ridge: int  # convex curvature there
    # Of the regions as wholes.
    brightness_difference: int
    chroma_difference: int
    both_on_shell: int  # the product of their shares on the shell
    log_border_share: int  # the border's share of the shorter outline
    smaller_log_area: int
    smaller_flatness: int  # the squared length of the mean normal, which is 1 for a plane
    larger_log_area: int
    larger_flatness: int


FEATURE_COUNT = len(PairFeatures._fields)
COLUMN = PairFeatures(*range(FEATURE_COUNT))
BORDER_COLUMNS = COLUMN.ridge + 1
LENGTH = COLUMN.bias  # in Regions.borders, where it is 1 times the length


def in_column_order(weights: Weights) -> np.ndarray:
    """The vector for which `pair_features(...) @ vector` is the log odds of a boundary."""
    return np.array([weights[name] for name in PairFeatures._fields])


def superpixel_graph(mesh: Mesh, superpixels: Superpixels, is_room: bool) -> Regions:
    """The graph of superpixels that touch, or that face each other over a hole. Only a room has a shell."""
    sides = superpixels.of_face[mesh.pairs]
    crossing = sides[:, 0] != sides[:, 1]
    faces, sides = mesh.pairs[crossing], np.sort(sides[crossing], axis=1).astype(np.int64)
    keys, border = np.unique(sides[:, 0] * len(superpixels) + sides[:, 1], return_inverse=True)
    touching = np.stack(np.divmod(keys, len(superpixels)), axis=1).astype(np.int32)
    edge_lengths = np.sqrt(2 * mesh.areas[faces].min(axis=1)) + 1e-6
    lengths = np.bincount(border, edge_lengths)
    bends = group_sums(border, _grooves_and_ridges(mesh, faces), edge_lengths) / lengths[:, None]

    shell = shell_of(superpixels).numbers if is_room else np.full(len(superpixels), -1)
    bridges = _bridges(superpixels, touching, shell)
    a, b = (pairs := np.concatenate([touching, bridges])).T
    lengths = np.concatenate([lengths, np.sqrt(superpixels.areas[bridges].min(axis=1))])
    normal_step, step = (
        superpixels.normals[a] - superpixels.normals[b],
        superpixels.centroids[a] - superpixels.centroids[b],
    )
    angle, convex = np.linalg.norm(normal_step, axis=1), np.einsum("ij,ij->i", normal_step, step) > 0
    color_step = superpixels.log_colors[a] - superpixels.log_colors[b]
    is_bridge = np.arange(len(pairs)) >= len(touching)
    groove, ridge = np.pad(bends, ((0, len(bridges)), (0, 0))).T
    along_border = {
        COLUMN.bias: np.ones(len(pairs)),
        COLUMN.concave_angle: np.tanh(angle * 1.5) * ~convex,
        COLUMN.convex_angle: np.tanh(angle * 1.5) * convex,
        COLUMN.brightness_step: np.tanh(np.abs(color_step[:, 0]) * 2),
        COLUMN.chroma_step: np.tanh(np.linalg.norm(color_step[:, 1:], axis=1) * 5),
        COLUMN.leaves_shell: shell[a] != shell[b],
        COLUMN.across_gap: is_bridge & ((shell[a] != shell[b]) | (shell[a] < 0)),
        COLUMN.groove: groove,
        COLUMN.ridge: ridge,
    }
    sums = (
        np.column_stack([np.ones(len(superpixels)), superpixels.log_colors, shell >= 0, superpixels.normals])
        * superpixels.areas[:, None]
    )
    borders = np.column_stack([along_border[k] for k in range(BORDER_COLUMNS)]) * lengths[:, None]
    return Regions(sums.astype(np.float32), pairs, borders.astype(np.float32))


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
    return np.unique(np.sort(np.concatenate(found), axis=1), axis=0).astype(np.int32)


@njit(cache=True, nogil=True, fastmath=True)
def pair_features(sums: np.ndarray, pairs: np.ndarray, borders: np.ndarray) -> np.ndarray:
    """A row for each pair of a `superpixel_graph`, merged or not, with the columns of `PairFeatures`."""
    outlines = np.zeros(len(sums), np.float32)
    for i in range(len(pairs)):
        outlines[pairs[i, 0]] += borders[i, LENGTH]
        outlines[pairs[i, 1]] += borders[i, LENGTH]
    log_areas = np.log(sums[:, AREA] + np.float32(1e-6))
    flatness = (sums[:, NORMAL] ** 2 + sums[:, NORMAL + 1] ** 2 + sums[:, NORMAL + 2] ** 2) / sums[
        :, AREA
    ] ** 2
    features = np.empty((len(pairs), FEATURE_COUNT), np.float32)
    for i in range(len(pairs)):
        a, b = pairs[i, 0], pairs[i, 1]
        for k in range(BORDER_COLUMNS):
            features[i, k] = borders[i, k] / borders[i, LENGTH]
        per_a, per_b = 1 / sums[a, AREA], 1 / sums[b, AREA]
        brightness = abs(sums[a, COLOR] * per_a - sums[b, COLOR] * per_b)
        red = sums[a, COLOR + 1] * per_a - sums[b, COLOR + 1] * per_b
        blue = sums[a, COLOR + 2] * per_a - sums[b, COLOR + 2] * per_b
        chroma = np.sqrt(red * red + blue * blue)
        features[i, COLUMN.brightness_difference] = brightness / (0.5 + brightness)
        features[i, COLUMN.chroma_difference] = chroma / (0.2 + chroma)
        features[i, COLUMN.both_on_shell] = sums[a, ON_SHELL] * per_a * sums[b, ON_SHELL] * per_b
        features[i, COLUMN.log_border_share] = np.log(borders[i, LENGTH] / min(outlines[a], outlines[b]))
        small, large = (a, b) if per_a > per_b else (b, a)
        features[i, COLUMN.smaller_log_area] = log_areas[small]
        features[i, COLUMN.smaller_flatness] = flatness[small]
        features[i, COLUMN.larger_log_area] = log_areas[large]
        features[i, COLUMN.larger_flatness] = flatness[large]
    return features
