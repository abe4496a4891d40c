"""Hierarchical segmentation of a mesh, by Felzenszwalb-Huttenlocher and then greedy region merging.

The input is a mesh, with or without colours. The output is up to five nested levels of segments, of which
the finest gives smart select its superpixels. Nothing but the search for seams depends on the mesh's unit,
since areas are measured in mean faces, and nothing on its orientation.

1. Make a graph of the faces, in which an edge holds the crease, colour step and seam between two neighbours.
2. Oversegment it into small fragments with Felzenszwalb and Huttenlocher's graph-based method.
3. Merge neighbouring regions in rounds, cheapest first by `merge_costs`, and keep a level whenever the count
   falls to the next in LEVELS. Coarse levels ignore colour, but for seams.
"""

from collections.abc import Iterator

import numpy as np
from numba import njit

from ..mesh.appearance import ColorsAt
from ..mesh.topology import components, find_root, number_roots
from ..mesh.triangles import Mesh
from .log_colors import face_log_colors
from .merge_costs import (
    BRIGHTNESS_STEP,
    CHROMA_STEP,
    GROOVE,
    LENGTH,
    MERGE_WEIGHTS,
    RIDGE,
    SEAM,
    MergeWeights,
    face_graph,
    merge_costs,
)
from .regions import Regions
from .seams import seam_strengths

LEVELS = (16_000, 4_150, 1_200, 350, 100)  # the segments in each, for a room of up to ROOM_FACES faces
COLORED_LEVELS = 3
ROOM_FACES = 1_000_000
MERGED_PER_ROUND = 0.2  # the share of the regions whose cheapest merges are considered together
# An edge's weight when oversegmenting. Objects meet in grooves; ridges are mostly an object's own edges.
FRAGMENT_WEIGHTS = {GROOVE: 1.0, RIDGE: 0.125, BRIGHTNESS_STEP: 0.15, CHROMA_STEP: 0.6, SEAM: 0.5}
FRAGMENT_TOLERANCE = 0.009  # Felzenszwalb and Huttenlocher's k; more gives larger fragments


def segment(
    mesh: Mesh, face_colors: np.ndarray | None = None, colors_at: ColorsAt | None = None
) -> list[np.ndarray]:
    """A segment id per face for each level, finest first. Each segment lies inside one of the next level.

    `face_colors` (uint8 RGB per face, from a texture for example) replaces the mesh's vertex colours. With
    `colors_at`, segments also end at seams in the texture, and the mesh must be in metres.
    """
    if len(mesh.faces) == 0:
        return [np.zeros(0, np.int32)]
    log_colors, seams = face_log_colors(mesh, face_colors), seam_strengths(mesh, colors_at)
    return segment_levels(mesh, log_colors, seams, level_sizes(len(mesh.faces)))


def segment_levels(
    mesh: Mesh, log_colors: np.ndarray, seams: np.ndarray, sizes: list[int]
) -> list[np.ndarray]:
    """`segment`, for levels of the given sizes. `seams` has a strength for each of `mesh.pairs`."""
    faces = face_graph(mesh, log_colors, seams)
    fragments = oversegment(faces, sizes[0])
    return [level[fragments] for level in merged_levels(faces.merged(fragments), sizes, MERGE_WEIGHTS)]


def level_sizes(face_count: int) -> list[int]:
    return [
        min(int(count * max(1, face_count / ROOM_FACES)), max(face_count >> (level + 1), 1))
        for level, count in enumerate(LEVELS)
    ]


def merged_levels(regions: Regions, sizes: list[int], weights: MergeWeights) -> Iterator[np.ndarray]:
    """Step 3: each fragment's segment, for levels of these sizes. One that merges nothing is left out."""
    pieces = int(components(regions.pairs, len(regions)).max()) + 1
    region_of_fragment = np.arange(len(regions), dtype=np.int32)
    for level, size in enumerate(sizes):
        before = len(regions)
        # Loose pieces cannot merge, so they must not use up the level's whole allowance.
        while (surplus := len(regions) - max(size, pieces + size // 2)) > 0:
            groups = _merge_round(
                regions, surplus, weights if level < COLORED_LEVELS else weights.without_color()
            )
            regions, region_of_fragment = regions.merged(groups), groups[region_of_fragment]
        if level == 0 or len(regions) < before:
            yield region_of_fragment


def oversegment(faces: Regions, finest: int) -> np.ndarray:
    """Each face's fragment. A fragment grows to at most twice the mean size of the `finest` segments."""
    borders = faces.borders
    weights = (
        sum(borders[:, column] * weight for column, weight in FRAGMENT_WEIGHTS.items()) / borders[:, LENGTH]
    )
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


def _merge_round(regions: Regions, surplus: int, weights: MergeWeights) -> np.ndarray:
    """Joins the cheapest pairs, each region at most once, so that no cost is out of date when it is used."""
    costs = merge_costs(regions, weights)
    considered = min(max(int(len(regions) * MERGED_PER_ROUND), 1), len(costs))
    cheapest = np.argpartition(costs, considered - 1)[:considered]
    return _join(regions.pairs[cheapest[np.argsort(costs[cheapest])]], len(regions), surplus)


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
