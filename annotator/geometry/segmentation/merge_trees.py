"""An ensemble of merge trees, by randomised agglomerative clustering of superpixels.

The inputs are a `superpixel_graph` and the classifier from `boundaries`.
A tree's leaves are the superpixels, and each other node is the union of its two children. So the nodes above
a superpixel are ever larger guesses at the object that it belongs to.

1. Score each pair of neighbouring regions with the classifier.
2. Merge the pairs that are least likely to be a boundary, each region at most once, and score again.
3. Repeat until no two regions are neighbours.

One wrong merge spoils every node above it. So each of the trees perturbs the weights and the scores in its
own way, and an object is likely to be a node in some of them. The noise is seeded, so results repeat.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from ..mesh.topology import number_roots
from .boundaries import pair_features
from .network import Network
from .regions import Regions
from .superpixel_graph import LENGTH

TREES = 24
# The earliest merges are safe, so the trees share them, until this share of the regions or this many remain.
SHARED_UNTIL_SHARE, SHARED_UNTIL_COUNT = 0.3, 1000
MERGED_PER_ROUND = 0.2  # the pairs that are tried in a round, as a share of the regions
WEIGHT_JITTER = 0.3  # the standard deviation of the log of the factor on each weight, drawn for each tree
COST_JITTER = 0.3  # log odds; the standard deviation of the noise on each pair, drawn for each round
CERTAIN_BOUNDARY, NO_BOUNDARY = 4.0, -6  # log odds around a node that touches nothing, and inside a leaf
# The columns of Forest.boundary_odds: the node's weakest boundary with a neighbour, the mean along its
# outline, and the strongest boundary that was merged away inside it.
WEAKEST, MEAN, INNER = range(3)


class Forest(NamedTuple):
    """Each array has a row for each tree. The nodes are the superpixels, then the merges as they happened."""

    parents: np.ndarray  # of each node; -1 for a root
    boundary_odds: np.ndarray  # three log odds for each node, by the unperturbed weights
    order: np.ndarray  # the superpixels, arranged so that those of each node lie together
    spans: np.ndarray  # each node's start and end in that order


def grow_forest(graph: Regions, boundary: Network) -> Forest:
    trunk, random = TreeBuilder(graph, boundary), np.random.default_rng(0)
    shared_until = max(SHARED_UNTIL_SHARE * len(graph), SHARED_UNTIL_COUNT)
    while len(trunk.regions) > shared_until and len(trunk.regions.pairs):
        trunk.merge(boundary, random, 0)
    trees = []
    for _ in range(TREES):
        tree = trunk.fork()
        perturbed = boundary.perturbed(random, WEIGHT_JITTER)
        while len(tree.regions.pairs):
            tree.merge(perturbed, random, COST_JITTER)
        roots, no_odds = tree.regions, np.zeros(0, np.float32)
        _record_boundaries(roots.pairs, roots.borders, no_odds, tree.nodes, tree.boundary_odds)
        parents = tree.parents[: tree.count]
        trees.append((parents, tree.boundary_odds[: tree.count], *_lay_out(parents, len(graph))))
    return Forest(*map(np.array, zip(*trees, strict=True)))


class TreeBuilder:
    """One merge tree while it is built. `regions` are its nodes that have no parent yet."""

    def __init__(self, regions: Regions, boundary: Network) -> None:
        self.regions, self.boundary = regions, boundary
        self.nodes = np.arange(len(regions), dtype=np.int32)  # the node of each region
        self.count = len(regions)  # of nodes so far
        self.parents = np.full(2 * len(regions), -1, np.int32)
        self.boundary_odds = np.zeros((2 * len(regions), 3), np.float32)
        self.boundary_odds[:, INNER] = NO_BOUNDARY

    def fork(self) -> TreeBuilder:
        other = TreeBuilder(self.regions, self.boundary)
        other.nodes, other.count = self.nodes, self.count
        other.parents, other.boundary_odds = self.parents.copy(), self.boundary_odds.copy()
        return other

    def merge(self, perturbed: Network, random: np.random.Generator, jitter: float) -> np.ndarray:
        """One round of merges, ranked by the `perturbed` weights. Gives the new region of each old one."""
        regions = self.regions
        features = pair_features(regions)
        odds = self.boundary(features)
        _record_boundaries(regions.pairs, regions.borders, odds, self.nodes, self.boundary_odds)
        costs = perturbed(features) + jitter * random.standard_normal(len(features), np.float32)
        considered = min(max(int(len(regions) * MERGED_PER_ROUND), 1), len(costs))
        cheapest = np.argpartition(costs, considered - 1)[:considered]
        cheapest = cheapest[np.argsort(costs[cheapest])]
        groups, self.nodes, self.count = _join(
            regions.pairs[cheapest], odds[cheapest], self.nodes, self.count, self.parents, self.boundary_odds
        )
        self.regions = regions.merged(groups)
        return groups


@njit(cache=True, nogil=True, fastmath=True)
def _record_boundaries(
    pairs: np.ndarray,
    borders: np.ndarray,
    odds: np.ndarray,
    nodes: np.ndarray,
    boundary_odds: np.ndarray,
) -> None:
    """Fills in each region's weakest and mean boundary, from the log odds of its pairs."""
    least = np.full(len(nodes), CERTAIN_BOUNDARY)
    total, outline = np.full(len(nodes), CERTAIN_BOUNDARY * 1e-9), np.full(len(nodes), 1e-9)
    for i in range(len(pairs)):
        for side in range(2):
            r = pairs[i, side]
            least[r] = min(least[r], odds[i])
            total[r] += min(odds[i], CERTAIN_BOUNDARY) * borders[i, LENGTH]
            outline[r] += borders[i, LENGTH]
    for r, node in enumerate(nodes):
        boundary_odds[node, WEAKEST], boundary_odds[node, MEAN] = least[r], total[r] / outline[r]


@njit(cache=True, nogil=True)
def _join(
    pairs: np.ndarray,
    odds: np.ndarray,
    nodes: np.ndarray,
    count: int,
    parents: np.ndarray,
    boundary_odds: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, int]:
    """Makes a node of each pair. A region joins at most one other, so that no cost is out of date when used.

    Gives the new region of each old one, the node of each new region, and the new count of nodes.
    """
    into, used, grown = np.arange(len(nodes), dtype=np.int32), np.zeros(len(nodes), np.bool_), nodes.copy()
    for i in range(len(pairs)):
        a, b = pairs[i, 0], pairs[i, 1]
        if not used[a] and not used[b]:
            into[b], used[a], used[b] = a, True, True
            parents[nodes[a]] = parents[nodes[b]] = grown[a] = grown[b] = count
            boundary_odds[count, INNER] = max(
                odds[i], boundary_odds[nodes[a], INNER], boundary_odds[nodes[b], INNER]
            )
            count += 1
    groups = number_roots(into)
    merged = np.empty(groups.max() + 1, np.int32)
    merged[groups] = grown
    return groups, merged, count


@njit(cache=True, nogil=True)
def _lay_out(parents: np.ndarray, leaf_count: int) -> tuple[np.ndarray, np.ndarray]:
    """A tree's `order` and `spans`: its leaves in depth-first order, and the range of each node."""
    sizes = (np.arange(len(parents)) < leaf_count).astype(np.int32)
    for node in range(len(parents)):
        if parents[node] >= 0:
            sizes[parents[node]] += sizes[node]
    spans, order = np.empty((len(parents), 2), np.int32), np.empty(leaf_count, np.int32)
    filled = np.zeros(len(parents) + 1, np.int32)  # the last entry serves the roots
    for node in range(len(parents) - 1, -1, -1):
        spans[node, 0] = filled[node] = filled[parents[node]]
        spans[node, 1] = filled[parents[node]] = filled[node] + sizes[node]
        if node < leaf_count:
            order[spans[node, 0]] = node
    return order, spans
