"""Hierarchical segmentation of a mesh, by Felzenszwalb-Huttenlocher and then greedy region merging.

The input is a mesh, with or without colours. The output is up to five nested levels of segments, of which
the finest gives smart select its superpixels. Nothing depends on the mesh's unit or orientation, since areas
are measured in mean faces.

1. Make a graph of the faces, in which an edge holds the crease and the colour step between two neighbours.
2. Oversegment it into small fragments with Felzenszwalb and Huttenlocher's graph-based method.
3. Merge neighbouring regions in rounds, cheapest first, and keep a level whenever the count falls to the
   next in LEVELS. The cost's weights are in `weights.json`. Coarse levels ignore colour.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit

from ..mesh.topology import components, find_root, number_roots
from ..mesh.triangles import Mesh
from .weights import load_weights

# Segments in each level of a room of up to ROOM_FACES faces, and whether colour counts there.
LEVELS = ((16_000, True), (4_150, True), (1_200, True), (350, False), (100, False))
ROOM_FACES = 1_000_000
# Brightness and two opponent colours. Brightness counts least, since shadows change it.
OPPONENT_COLORS = np.array([[0.075, 0.075, 0.075], [1.4, -1.4, 0], [0.61, 0.61, -1.22]], np.float32) / 255
MERGED_PER_ROUND = 0.14  # the share of the regions whose cheapest merges are considered together
CONVEX_DISCOUNT = 0.125  # objects meet in concave creases; convex ones are mostly an object's own edges
FRAGMENT_COLOR_WEIGHT = 0.62  # of a colour step against a crease, when oversegmenting
FRAGMENT_TOLERANCE = 0.009  # Felzenszwalb and Huttenlocher's k; more gives larger fragments
# The columns of Regions.sums in this module. All but the first are multiplied by area.
AREA, NORMAL, COLOR, POSITION, COLOR_SQUARED = 0, 1, 4, 7, 10


class MergeWeights(NamedTuple):
    """The parameters of `_merge_costs`. A saturation s turns x into x / (1 + s x)."""

    base_cost: float  # so that size still orders the merges of identical regions
    convex_angle: float  # between the regions' mean normals, where they meet convexly
    concave_angle: float
    angle_saturation: float
    border_crease: float  # the mean crease along the border itself
    shape_damping_by_roughness: float  # roughness is the spread of the normals within the regions
    color_difference: float  # between the regions' mean colours
    color_saturation: float
    border_color_step: float  # the mean colour step along the border itself
    color_damping_by_roughness: float
    color_damping_by_pattern: float  # pattern is the spread of the colours within the regions
    size_limit: float  # mean faces; beyond about this area, larger regions cost little more
    size_exponent: float
    short_border_exponent: float  # regions that barely touch cost more


MERGE_WEIGHTS = MergeWeights(**load_weights("segment_merge"))


@dataclass
class Regions:
    """A region adjacency graph. Every quantity is a sum, so merging regions adds up their rows."""

    sums: np.ndarray  # a row for each region: its area, then other quantities times area
    pairs: np.ndarray  # the graph's edges: regions that touch
    borders: np.ndarray  # a row for each pair: its border's length, then other quantities times length

    def __len__(self) -> int:
        return len(self.sums)

    def merged(self, groups: np.ndarray) -> "Regions":
        """`groups` has the new region of each old one."""
        return Regions(*_contract(self.sums, self.pairs, self.borders, groups))


def segment(mesh: Mesh, face_colors: np.ndarray | None = None) -> list[np.ndarray]:
    """A segment id per face for each level, finest first. Each segment lies inside one of the next level.

    `face_colors` (uint8 RGB per face, from a texture for example) replaces the mesh's vertex colours.
    """
    face_count = len(mesh.faces)
    if face_count == 0:
        return [np.zeros(0, np.int32)]
    regions = _face_graph(mesh, mesh.face_colors if face_colors is None else face_colors)
    targets = [
        min(int(count * max(1, face_count / ROOM_FACES)), max(face_count >> (level + 1), 1))
        for level, (count, _) in enumerate(LEVELS)
    ]
    fragments = _oversegment(regions, targets[0])
    regions = regions.merged(fragments)
    pieces = int(components(regions.pairs, len(regions)).max()) + 1

    levels: list[np.ndarray] = []
    region_of_fragment = np.arange(len(regions), dtype=np.int32)
    for target, (_, with_color) in zip(targets, LEVELS, strict=True):
        before = len(regions)
        # Loose pieces cannot merge, so they must not use up the level's whole allowance.
        while (surplus := len(regions) - max(target, pieces + target // 2)) > 0:
            groups = _merge_round(regions, surplus, with_color)
            regions, region_of_fragment = regions.merged(groups), groups[region_of_fragment]
        if not levels or len(regions) < before:
            levels.append(region_of_fragment[fragments])
    return levels


def _face_graph(mesh: Mesh, colors: np.ndarray | None) -> Regions:
    mean_area = max(mesh.areas.mean(), 1e-300)
    features = np.zeros((len(mesh.faces), COLOR_SQUARED + 1), np.float32)
    features[:, AREA] = 1
    features[:, NORMAL:COLOR] = mesh.normals
    features[:, POSITION:COLOR_SQUARED] = (mesh.centroids - mesh.centroids[0]) / np.sqrt(mean_area)
    if colors is not None:
        features[:, COLOR:POSITION] = opponents = colors @ OPPONENT_COLORS.T
        features[:, COLOR_SQUARED] = np.einsum("ij,ij->i", opponents, opponents)
    areas = (mesh.areas / mean_area + 1e-6).astype(np.float32)
    borders = _measure_borders(mesh.pairs, areas, features)
    features *= areas[:, None]
    return Regions(features, mesh.pairs, borders)


@njit(cache=True, nogil=True, inline="always")
def _differences(a: np.ndarray, b: np.ndarray) -> tuple[float, float, bool]:
    """How far apart two regions' mean normals and mean colours are, and whether they meet convexly.

    The "angle" is the chord between the normals, which is close to radians while it is small.
    """
    angle = color_step = convexity = 0.0
    for k in range(3):
        change = a[NORMAL + k] / a[AREA] - b[NORMAL + k] / b[AREA]
        angle += change * change
        convexity += change * (a[POSITION + k] / a[AREA] - b[POSITION + k] / b[AREA])
        color_step += (a[COLOR + k] / a[AREA] - b[COLOR + k] / b[AREA]) ** 2
    return np.sqrt(angle), np.sqrt(color_step), convexity > 0


@njit(cache=True, nogil=True, fastmath=True)
def _measure_borders(pairs: np.ndarray, areas: np.ndarray, features: np.ndarray) -> np.ndarray:
    """For each pair of faces: about their edge's length, and that times their crease and colour step."""
    borders = np.empty((len(pairs), 3), np.float32)
    for i in range(len(pairs)):
        a, b = pairs[i, 0], pairs[i, 1]
        angle, color_step, convex = _differences(features[a], features[b])
        crease = angle * (CONVEX_DISCOUNT if convex else 1.0)
        length = np.sqrt(min(areas[a], areas[b]))
        borders[i, 0], borders[i, 1], borders[i, 2] = length, length * crease, length * color_step
    return borders


def _oversegment(faces: Regions, finest: int) -> np.ndarray:
    """Each face's fragment. A fragment grows to at most twice the mean size of the `finest` segments."""
    length, crease, color_step = faces.borders.T
    weights = (crease + FRAGMENT_COLOR_WEIGHT * color_step) / length
    order = np.argsort(np.minimum(weights * 16384, 65535).astype(np.uint16), kind="stable")  # a radix sort
    faces_per_segment = max(len(faces) // finest, 1)
    return _felzenszwalb(
        faces.pairs.take(order, axis=0),
        weights[order],
        len(faces),
        FRAGMENT_TOLERANCE,
        2 * faces_per_segment,
        min(4, faces_per_segment // 4),
    )


@njit(cache=True, nogil=True)
def _felzenszwalb(
    pairs: np.ndarray, weights: np.ndarray, count: int, tolerance: float, largest: int, smallest: int
) -> np.ndarray:
    """Goes through the edges, which are sorted by weight, and joins two fragments unless the edge is heavier
    than those inside either by more than tolerance / size. A second pass absorbs those under `smallest`."""
    parent = np.arange(count, dtype=np.int32)
    size = np.ones(count, np.int32)
    limit = np.full(count, tolerance, np.float32)
    for absorbing in range(2):
        for i in range(len(pairs)):
            a, b = find_root(parent, pairs[i, 0]), find_root(parent, pairs[i, 1])
            if a == b:
                continue
            alike = weights[i] <= min(limit[a], limit[b]) and size[a] + size[b] <= largest
            if min(size[a], size[b]) < smallest if absorbing else alike:
                parent[b] = a
                size[a] += size[b]
                limit[a] = weights[i] + tolerance / size[a]
    return number_roots(parent)


def _merge_round(regions: Regions, surplus: int, with_color: bool) -> np.ndarray:
    """Joins the cheapest pairs, each region at most once, so that no cost is out of date when it is used."""
    costs = _merge_costs(regions.sums, regions.pairs, regions.borders, with_color, MERGE_WEIGHTS)
    considered = min(max(int(len(regions) * MERGED_PER_ROUND), 1), len(costs))
    cheapest = np.argpartition(costs, considered - 1)[:considered]
    return _join(regions.pairs[cheapest[np.argsort(costs[cheapest])]], len(regions), surplus)


@njit(cache=True, nogil=True, fastmath=True)
def _merge_costs(
    sums: np.ndarray, pairs: np.ndarray, borders: np.ndarray, with_color: bool, weights: MergeWeights
) -> np.ndarray:
    """For each pair, how much the regions differ, times a factor for size, so that small ones merge first."""
    normal_variance, color_variance = np.ones(len(sums), np.float32), sums[:, COLOR_SQUARED] / sums[:, AREA]
    for r in range(len(sums)):
        for k in range(3):
            normal_variance[r] -= (sums[r, NORMAL + k] / sums[r, AREA]) ** 2
            color_variance[r] -= (sums[r, COLOR + k] / sums[r, AREA]) ** 2

    costs = np.empty(len(pairs), np.float32)
    for i in range(len(pairs)):
        a, b = pairs[i, 0], pairs[i, 1]
        length = borders[i, 0]
        angle, color_step, convex = _differences(sums[a], sums[b])
        roughness = np.sqrt(max(normal_variance[a] + normal_variance[b], 0))
        pattern = np.sqrt(max(color_variance[a] + color_variance[b], 0))
        angle_weight = weights.convex_angle if convex else weights.concave_angle
        difference = angle_weight * angle / (1 + weights.angle_saturation * angle)
        difference += weights.border_crease * borders[i, 1] / length
        difference = weights.base_cost + difference / (1 + weights.shape_damping_by_roughness * roughness)
        if with_color:  # colour counts most on flat, plain surfaces, where shape tells nothing
            contrast = weights.color_difference * color_step / (1 + weights.color_saturation * color_step)
            contrast += weights.border_color_step * borders[i, 2] / length
            difference += contrast / (
                1
                + weights.color_damping_by_roughness * roughness
                + weights.color_damping_by_pattern * pattern
            )
        size = sums[a, AREA] * sums[b, AREA] / (sums[a, AREA] + sums[b, AREA])
        size_factor = (size / (1 + size / weights.size_limit)) ** weights.size_exponent
        costs[i] = difference * size_factor * (np.sqrt(size) / length) ** weights.short_border_exponent
    return costs


@njit(cache=True, nogil=True)
def _join(pairs: np.ndarray, count: int, most: int) -> np.ndarray:
    parent = np.arange(count, dtype=np.int32)
    used = np.zeros(count, np.bool_)
    for i in range(len(pairs)):
        a, b = pairs[i, 0], pairs[i, 1]
        if most > 0 and not used[a] and not used[b]:
            parent[b] = a
            most -= 1
            used[a] = used[b] = True
    return number_roots(parent)


@njit(cache=True, nogil=True)
def _contract(
    sums: np.ndarray, pairs: np.ndarray, borders: np.ndarray, groups: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The fields of `Regions` after merging: rows add up, and borders inside a group disappear."""
    count = groups.max() + 1
    new_sums = np.zeros((count, sums.shape[1]), np.float32)
    for i in range(len(sums)):
        for k in range(sums.shape[1]):
            new_sums[groups[i], k] += sums[i, k]

    # Each group heads a list of the old pairs whose lower end it is.
    head = np.full(count, -1, np.int32)
    following = np.empty(len(pairs), np.int32)
    crossing = 0
    for i in range(len(pairs)):
        a, b = groups[pairs[i, 0]], groups[pairs[i, 1]]
        if a != b:
            following[i] = head[min(a, b)]
            head[min(a, b)] = i
            crossing += 1

    new_pairs = np.empty((crossing, 2), np.int32)
    new_borders = np.zeros((crossing, borders.shape[1]), np.float32)
    row_of = np.full(count, -1, np.int32)
    rows = 0
    for low in range(count):
        first_row, i = rows, head[low]
        while i >= 0:
            high = max(groups[pairs[i, 0]], groups[pairs[i, 1]])
            if row_of[high] < first_row:
                row_of[high] = rows
                new_pairs[rows, 0], new_pairs[rows, 1] = low, high
                rows += 1
            for k in range(borders.shape[1]):
                new_borders[row_of[high], k] += borders[i, k]
            i = following[i]
    return new_sums, new_pairs[:rows], new_borders[:rows]
