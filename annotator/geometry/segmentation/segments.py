"""Hierarchical graph segmentation. Nothing here depends on the mesh's unit or orientation.

Felzenszwalb and Huttenlocher's graph cut makes small patches, and neighbours are then merged, cheapest
first. Fine levels weigh normals and colour; coarse levels weigh normals alone.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from ..mesh.topology import components, find_root, number_roots
from ..mesh.triangles import Mesh

# Segments in each level of a room of up to ROOM_FACES faces, and whether colour counts there.
LEVELS = ((16_000, True), (4_150, True), (1_200, True), (350, False), (100, False))
ROOM_FACES = 1_000_000
# Brightness and two opponent colours. Brightness counts least, since shadows change it.
OPPONENT_COLOURS = np.array([[0.075, 0.075, 0.075], [1.4, -1.4, 0], [0.61, 0.61, -1.22]], np.float32) / 255
MERGED_PER_ROUND = 0.14  # the share of the regions whose cheapest merges are considered together
# The columns of Regions.sums. All but the first are multiplied by area.
AREA, NORMAL, COLOUR, POSITION, COLOUR_SQUARED = 0, 1, 4, 7, 10


@dataclass
class Regions:
    """A graph of regions. Every quantity is a sum, so merging is adding."""

    sums: np.ndarray  # a row a region
    pairs: np.ndarray  # regions that touch
    borders: np.ndarray  # a row a pair: length, then crease and colour step times length

    def __len__(self) -> int:
        return len(self.sums)

    def merged(self, groups: np.ndarray) -> "Regions":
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
    patches = _patches(regions, targets[0])
    regions = regions.merged(patches)
    pieces = int(components(regions.pairs, len(regions)).max()) + 1

    levels: list[np.ndarray] = []
    region_of_patch = np.arange(len(regions), dtype=np.int32)
    for target, (_, with_colour) in zip(targets, LEVELS, strict=True):
        before = len(regions)
        # Loose pieces cannot merge, so they must not use up the level's whole allowance.
        while (surplus := len(regions) - max(target, pieces + target // 2)) > 0:
            groups = _merge_round(regions, surplus, with_colour)
            regions, region_of_patch = regions.merged(groups), groups[region_of_patch]
        if not levels or len(regions) < before:
            levels.append(region_of_patch[patches])
    return levels


def _face_graph(mesh: Mesh, colors: np.ndarray | None) -> Regions:
    mean_area = max(mesh.areas.mean(), 1e-300)
    features = np.zeros((len(mesh.faces), COLOUR_SQUARED + 1), np.float32)
    features[:, AREA] = 1
    features[:, NORMAL:COLOUR] = mesh.normals
    features[:, POSITION:COLOUR_SQUARED] = (mesh.centroids - mesh.centroids[0]) / np.sqrt(mean_area)
    if colors is not None:
        features[:, COLOUR:POSITION] = tones = colors @ OPPONENT_COLOURS.T
        features[:, COLOUR_SQUARED] = np.einsum("ij,ij->i", tones, tones)
    areas = (mesh.areas / mean_area + 1e-6).astype(np.float32)
    borders = _measure_borders(mesh.pairs, areas, features)
    features *= areas[:, None]
    return Regions(features, mesh.pairs, borders)


@njit(cache=True, nogil=True, inline="always")
def _differences(a: np.ndarray, b: np.ndarray) -> tuple[float, float, bool]:
    """How far apart two regions' mean normals and mean colours are, and whether they meet convexly."""
    turn = tint = bulge = 0.0
    for k in range(3):
        change = a[NORMAL + k] / a[AREA] - b[NORMAL + k] / b[AREA]
        turn += change * change
        bulge += change * (a[POSITION + k] / a[AREA] - b[POSITION + k] / b[AREA])
        tint += (a[COLOUR + k] / a[AREA] - b[COLOUR + k] / b[AREA]) ** 2
    return np.sqrt(turn), np.sqrt(tint), bulge > 0


@njit(cache=True, nogil=True, fastmath=True)
def _measure_borders(pairs: np.ndarray, areas: np.ndarray, features: np.ndarray) -> np.ndarray:
    borders = np.empty((len(pairs), 3), np.float32)
    for i in range(len(pairs)):
        a, b = pairs[i, 0], pairs[i, 1]
        turn, tint, convex = _differences(features[a], features[b])
        # Objects meet in concave creases; convex ones are mostly an object's own edges.
        crease = turn * (0.125 if convex else 1.0)
        length = np.sqrt(min(areas[a], areas[b]))
        borders[i, 0], borders[i, 1], borders[i, 2] = length, length * crease, length * tint
    return borders


def _patches(faces: Regions, finest: int) -> np.ndarray:
    """Patches small enough that there are several for each segment of the finest level."""
    length, crease, tint = faces.borders.T
    weights = (crease + 0.62 * tint) / length
    order = np.argsort(np.minimum(weights * 16384, 65535).astype(np.uint16), kind="stable")  # a radix sort
    usual = max(len(faces) // finest, 1)
    return _graph_cut(
        faces.pairs.take(order, axis=0), weights[order], len(faces), 0.009, 2 * usual, min(4, usual // 4)
    )


@njit(cache=True, nogil=True)
def _graph_cut(
    pairs: np.ndarray, weights: np.ndarray, count: int, tolerance: float, largest: int, smallest: int
) -> np.ndarray:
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


def _merge_round(regions: Regions, surplus: int, with_colour: bool) -> np.ndarray:
    """Joins the cheapest pairs, each region at most once, so that no cost is out of date when it is used."""
    costs = _merge_costs(regions.sums, regions.pairs, regions.borders, with_colour)
    considered = min(max(int(len(regions) * MERGED_PER_ROUND), 1), len(costs))
    cheapest = np.argpartition(costs, considered - 1)[:considered]
    return _join(regions.pairs[cheapest[np.argsort(costs[cheapest])]], len(regions), surplus)


@njit(cache=True, nogil=True, fastmath=True)
def _merge_costs(sums: np.ndarray, pairs: np.ndarray, borders: np.ndarray, with_colour: bool) -> np.ndarray:
    """How unlike two regions are, times how much would be lost. The weights were fitted on one real room."""
    # How much each region's own normals and colours vary.
    rough, busy = np.ones(len(sums), np.float32), sums[:, COLOUR_SQUARED] / sums[:, AREA]
    for r in range(len(sums)):
        for k in range(3):
            rough[r] -= (sums[r, NORMAL + k] / sums[r, AREA]) ** 2
            busy[r] -= (sums[r, COLOUR + k] / sums[r, AREA]) ** 2

    costs = np.empty(len(pairs), np.float32)
    for i in range(len(pairs)):
        a, b = pairs[i, 0], pairs[i, 1]
        length = borders[i, 0]
        turn, tint, convex = _differences(sums[a], sums[b])
        roughness, pattern = np.sqrt(max(rough[a] + rough[b], 0)), np.sqrt(max(busy[a] + busy[b], 0))
        unlike = (0.43 if convex else 0.74) * turn / (1 + 1.1 * turn) + 0.67 * borders[i, 1] / length
        unlike = 0.006 + unlike / (1 + 0.18 * roughness)
        if with_colour:  # it tells most on flat, plain surfaces, where shape tells nothing
            contrast = 5.8 * tint / (1 + 0.87 * tint) + 0.31 * borders[i, 2] / length
            unlike += contrast / (1 + 0.93 * roughness + 1.9 * pattern)
        size = sums[a, AREA] * sums[b, AREA] / (sums[a, AREA] + sums[b, AREA])
        costs[i] = unlike * (size / (1 + size / 280)) ** 0.41 * (np.sqrt(size) / length) ** 0.04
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
