"""Several plausible ways to merge a scan's patches, pair by pair, into objects and then into the room.

A small logistic model gives the odds that two regions belong to different objects. Each tree merges the
likeliest pairs first, under its own jitter of the weights. `python -m benchmarks.fit_clicks` fits them.
"""

from typing import NamedTuple

import numpy as np
import scipy
from numba import njit

from ..mesh.topology import components, number_roots
from ..mesh.triangles import Mesh
from .segments import Regions
from .structure import shell_of
from .superpixels import Patches, group_sums

TREES = 24
SHARED_UNTIL = 0.3  # of the patches; the earliest merges are safe, so all the trees share them
MERGED_PER_ROUND = 0.2
WEIGHT_JITTER, COST_JITTER = 0.3, 0.3
# The columns of Regions.borders, each times the border's length, and of Regions.sums, each times area.
LENGTH, CONCAVE, CONVEX, SHADE, TINT, LEAVES_SHELL, GAP, GROOVE, RIDGE = range(9)
AREA, TONE, ON_SHELL, NORMAL = 0, 1, 4, 5
# A constant and the other border columns; the regions' difference in shade and in tint; both on the shell;
# the log of the border's share of the shorter outline; the smaller's log area and flatness; the larger's.
APART = np.array(
    [-3.65, 2.65, 1.0, 1.38, 0.5, 1.87, -0.42, 1.76, -1.15, 0.22, 0.74, -0.13, -0.23, 0.19, -0.74, 0.19, 1.02]
)
# The same between the parts of one object.
PARTS_APART = np.array(
    [-1.1, 2.1, -1.4, 5.0, -1.0, 0.0, 0.0, 2.4, 1.3, -0.6, -1.3, 0.0, -0.7, 0.4, -1.4, 0.0, -0.5]
)


class Forest(NamedTuple):
    """A row a tree. Its nodes are the patches, then the merges, each before its parent."""

    parents: np.ndarray  # -1 for a root
    # The log odds that a node is apart from its best match, and from its average neighbour, and that two
    # of its own pieces are.
    traits: np.ndarray
    order: np.ndarray  # the patches, so that those of each node lie together
    spans: np.ndarray  # each node's start and end in that order


def grow_forest(graph: Regions, apart: np.ndarray) -> Forest:
    trunk, random = Growth(graph, apart), np.random.default_rng(0)
    while len(trunk.regions) > max(SHARED_UNTIL * len(graph), 1000) and len(trunk.regions.pairs):
        trunk.merge(apart, random, 0)
    trees = []
    for _ in range(TREES):
        growth = trunk.fork()
        weights = apart * np.exp(random.normal(0, WEIGHT_JITTER, len(apart)))
        while len(growth.regions.pairs):
            growth.merge(weights, random, COST_JITTER)
        regions, nothing = growth.regions, np.zeros(0, np.float32)
        _describe(regions.pairs, regions.borders, nothing, growth.nodes, growth.traits)
        parents = growth.parents[: growth.count]
        trees.append((parents, growth.traits[: growth.count], *_lay_out(parents, len(graph))))
    return Forest(*map(np.array, zip(*trees, strict=True)))


class Growth:
    """A tree in the making."""

    def __init__(self, regions: Regions, apart: np.ndarray) -> None:
        self.regions, self.apart = regions, apart
        self.nodes = np.arange(len(regions), dtype=np.int32)  # of each region
        self.count = len(regions)
        self.parents = np.full(2 * len(regions), -1, np.int32)
        self.traits = np.zeros((2 * len(regions), 3), np.float32)
        self.traits[:, 2] = -6

    def fork(self) -> "Growth":
        other = Growth(self.regions, self.apart)
        other.nodes, other.count = self.nodes, self.count
        other.parents, other.traits = self.parents.copy(), self.traits.copy()
        return other

    def merge(self, weights: np.ndarray, random: np.random.Generator, jitter: float) -> np.ndarray:
        """Joins some of the likeliest pairs. Gives the new region of each old one."""
        regions = self.regions
        cues = pair_cues(regions.sums, regions.pairs, regions.borders)
        odds = cues @ self.apart.astype(np.float32)
        _describe(regions.pairs, regions.borders, odds, self.nodes, self.traits)
        costs = cues @ weights.astype(np.float32) + jitter * random.standard_normal(len(cues), np.float32)
        considered = min(max(int(len(regions) * MERGED_PER_ROUND), 1), len(costs))
        cheapest = np.argpartition(costs, considered - 1)[:considered]
        cheapest = cheapest[np.argsort(costs[cheapest])]
        groups, self.nodes, self.count = _join(
            regions.pairs[cheapest], odds[cheapest], self.nodes, self.count, self.parents, self.traits
        )
        self.regions = regions.merged(groups)
        return groups


def patch_graph(mesh: Mesh, patches: Patches, is_room: bool) -> Regions:
    sides = patches.of_face[mesh.pairs]
    crossing = sides[:, 0] != sides[:, 1]
    faces, sides = mesh.pairs[crossing], np.sort(sides[crossing], axis=1).astype(np.int64)
    keys, border = np.unique(sides[:, 0] * len(patches) + sides[:, 1], return_inverse=True)
    touching = np.stack(np.divmod(keys, len(patches)), axis=1).astype(np.int32)
    edge_lengths = np.sqrt(2 * mesh.areas[faces].min(axis=1)) + 1e-6
    lengths = np.bincount(border, edge_lengths)
    bends = group_sums(border, _bends(mesh, faces), edge_lengths) / lengths[:, None]

    shell = shell_of(patches).numbers if is_room else np.full(len(patches), -1)
    bridges = _bridges(patches, touching, shell)
    a, b = (pairs := np.concatenate([touching, bridges])).T
    lengths = np.concatenate([lengths, np.sqrt(patches.areas[bridges].min(axis=1))])
    turn, step = patches.normals[a] - patches.normals[b], patches.centroids[a] - patches.centroids[b]
    angle, convex = np.linalg.norm(turn, axis=1), np.einsum("ij,ij->i", turn, step) > 0
    tone = patches.tones[a] - patches.tones[b]
    is_bridge = np.arange(len(pairs)) >= len(touching)
    columns = [
        np.ones(len(pairs)),
        np.tanh(angle * 1.5) * ~convex,
        np.tanh(angle * 1.5) * convex,
        np.tanh(np.abs(tone[:, 0]) * 2),
        np.tanh(np.linalg.norm(tone[:, 1:], axis=1) * 5),
        shell[a] != shell[b],
        is_bridge & ((shell[a] != shell[b]) | (shell[a] < 0)),
        *np.pad(bends, ((0, len(bridges)), (0, 0))).T,
    ]
    sums = (
        np.column_stack([np.ones(len(patches)), patches.tones, shell >= 0, patches.normals])
        * patches.areas[:, None]
    )
    borders = np.stack(columns, axis=1) * lengths[:, None]
    return Regions(sums.astype(np.float32), pairs, borders.astype(np.float32))


def _bends(mesh: Mesh, faces: np.ndarray) -> np.ndarray:
    """How sharp a groove, and how sharp a ridge, lies between each pair of faces."""
    normals = mesh.vertex_normals().astype(np.float32)
    turn = (normals[mesh.faces[faces[:, 0]]] - normals[mesh.faces[faces[:, 1]]]).mean(axis=1)
    step = mesh.centroids[faces[:, 0]] - mesh.centroids[faces[:, 1]]
    curvature = np.einsum("ij,ij->i", turn, step) / (np.einsum("ij,ij->i", step, step) + 1e-9)
    return np.tanh(np.maximum(np.outer(curvature, (-1, 1)), 0) / 20)


def _bridges(patches: Patches, touching: np.ndarray, shell: np.ndarray) -> np.ndarray:
    """Pairs that join what holes in the scan have parted: near neighbours, and the pieces of one wall."""
    pieces = components(touching, len(patches))
    gaps, near = scipy.spatial.KDTree(patches.centroids).query(
        patches.centroids, range(1, 9), distance_upper_bound=0.15
    )
    own, rank = np.nonzero(np.isfinite(gaps))
    found = [np.stack([own, near[own, rank]], axis=1)[pieces[own] != pieces[near[own, rank]]]]
    sheets = components(touching[shell[touching[:, 0]] == shell[touching[:, 1]]], len(patches))
    for number in range(shell.max() + 1):
        members = np.flatnonzero(shell == number)
        areas = np.bincount(sheets[members], patches.areas[members])
        ordered = [members[sheets[members] == each] for each in np.argsort(-areas)[: (areas > 0.05).sum()]]
        for i in range(1, len(ordered)):
            earlier = np.concatenate(ordered[:i])
            gaps, near = scipy.spatial.KDTree(patches.centroids[earlier]).query(patches.centroids[ordered[i]])
            closest = np.argsort(gaps)[:8]
            found.append(np.stack([ordered[i][closest], earlier[near[closest]]], axis=1))
    return np.unique(np.sort(np.concatenate(found), axis=1), axis=0).astype(np.int32)


@njit(cache=True, nogil=True, fastmath=True)
def pair_cues(sums: np.ndarray, pairs: np.ndarray, borders: np.ndarray) -> np.ndarray:
    """A row a pair, to be weighed by APART."""
    outlines = np.zeros(len(sums), np.float32)
    for i in range(len(pairs)):
        outlines[pairs[i, 0]] += borders[i, LENGTH]
        outlines[pairs[i, 1]] += borders[i, LENGTH]
    log_areas = np.log(sums[:, AREA] + np.float32(1e-6))
    flatness = (sums[:, NORMAL] ** 2 + sums[:, NORMAL + 1] ** 2 + sums[:, NORMAL + 2] ** 2) / sums[
        :, AREA
    ] ** 2
    cues = np.empty((len(pairs), 17), np.float32)
    for i in range(len(pairs)):
        a, b = pairs[i, 0], pairs[i, 1]
        for k in range(9):
            cues[i, k] = borders[i, k] / borders[i, LENGTH]
        per_a, per_b = 1 / sums[a, AREA], 1 / sums[b, AREA]
        shade = abs(sums[a, TONE] * per_a - sums[b, TONE] * per_b)
        red = sums[a, TONE + 1] * per_a - sums[b, TONE + 1] * per_b
        blue = sums[a, TONE + 2] * per_a - sums[b, TONE + 2] * per_b
        tint = np.sqrt(red * red + blue * blue)
        cues[i, 9], cues[i, 10] = shade / (0.5 + shade), tint / (0.2 + tint)
        cues[i, 11] = sums[a, ON_SHELL] * per_a * sums[b, ON_SHELL] * per_b
        cues[i, 12] = np.log(borders[i, LENGTH] / min(outlines[a], outlines[b]))
        small, large = (a, b) if per_a > per_b else (b, a)
        cues[i, 13], cues[i, 14] = log_areas[small], flatness[small]
        cues[i, 15], cues[i, 16] = log_areas[large], flatness[large]
    return cues


@njit(cache=True, nogil=True, fastmath=True)
def _describe(
    pairs: np.ndarray,
    borders: np.ndarray,
    odds: np.ndarray,
    nodes: np.ndarray,
    traits: np.ndarray,
) -> None:
    """Notes how well each region stands apart. One that touches nothing stands well apart."""
    least, total, outline = np.full(len(nodes), 4.0), np.full(len(nodes), 4e-9), np.full(len(nodes), 1e-9)
    for i in range(len(pairs)):
        for side in range(2):
            r = pairs[i, side]
            least[r] = min(least[r], odds[i])
            total[r] += min(odds[i], 4.0) * borders[i, LENGTH]
            outline[r] += borders[i, LENGTH]
    for r, node in enumerate(nodes):
        traits[node, 0], traits[node, 1] = least[r], total[r] / outline[r]


@njit(cache=True, nogil=True)
def _join(
    pairs: np.ndarray,
    odds: np.ndarray,
    nodes: np.ndarray,
    count: int,
    parents: np.ndarray,
    traits: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, int]:
    """Each region joins at most one other, so that no cost is out of date when it is used."""
    into, used, grown = np.arange(len(nodes), dtype=np.int32), np.zeros(len(nodes), np.bool_), nodes.copy()
    for i in range(len(pairs)):
        a, b = pairs[i, 0], pairs[i, 1]
        if not used[a] and not used[b]:
            into[b], used[a], used[b] = a, True, True
            parents[nodes[a]] = parents[nodes[b]] = grown[a] = grown[b] = count
            traits[count, 2] = max(odds[i], traits[nodes[a], 2], traits[nodes[b], 2])
            count += 1
    groups = number_roots(into)
    merged = np.empty(groups.max() + 1, np.int32)
    merged[groups] = grown
    return groups, merged, count


@njit(cache=True, nogil=True)
def _lay_out(parents: np.ndarray, patch_count: int) -> tuple[np.ndarray, np.ndarray]:
    sizes = (np.arange(len(parents)) < patch_count).astype(np.int32)
    for node in range(len(parents)):
        if parents[node] >= 0:
            sizes[parents[node]] += sizes[node]
    spans, order = np.empty((len(parents), 2), np.int32), np.empty(patch_count, np.int32)
    filled = np.zeros(len(parents) + 1, np.int32)  # the last entry serves the roots
    for node in range(len(parents) - 1, -1, -1):
        spans[node, 0] = filled[node] = filled[parents[node]]
        spans[node, 1] = filled[parents[node]] = filled[node] + sizes[node]
        if node < patch_count:
            order[spans[node, 0]] = node
    return order, spans
