"""Assembly trees: how alike two are, and the GeoCluster baseline. A leaf is a part, and a list a join.

Two trees are compared by counting the joins that they share. GeoCluster builds a tree from the parts'
shapes alone. It clusters their features by k-means, chooses k by the silhouette coefficient, sets the
tightest cluster aside, and repeats on the rest.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import scipy

from ..mesh.surface_sampling import sample
from ..mesh.triangles import Mesh
from ..metrics.instances import Hits

Tree = int | list[Any]
CLUSTER_COUNTS = (2, 3)
RESTARTS = 10  # of k-means
SAMPLING_NOISE = 0.02  # of the largest feature; parts that differ by less are not clustered


def leaves(tree: Tree) -> list[int]:
    return [leaf for child in tree for leaf in leaves(child)] if isinstance(tree, list) else [tree]


def plan_hits(found: Tree, truth: Tree, twins: Sequence[Sequence[int]] = ()) -> tuple[Hits, Hits]:
    """Of the joins: those that give the right parts, and those that also join the right pieces.

    The parts in each list of `twins` stand in for each other.
    """
    kinds = {part: each[0] for each in twins for part in each}

    def parts(tree: Tree) -> tuple[int, ...]:
        return tuple(sorted(kinds.get(leaf, leaf) for leaf in leaves(tree)))

    def pieces(join: list[Tree]) -> tuple[tuple[int, ...], ...]:
        return tuple(sorted(map(parts, join)))

    def hits(key: Any) -> Hits:
        ours, theirs = (Counter(map(key, _joins(tree))) for tree in (found, truth))
        return Hits((ours & theirs).total(), ours.total(), theirs.total())

    return hits(parts), hits(pieces)


def _joins(tree: Tree) -> Iterator[list[Tree]]:
    if isinstance(tree, list):
        if len(tree) > 1:
            yield tree
        for child in tree:
            yield from _joins(child)


def baselines(parts: list[Mesh]) -> dict[str, Tree]:
    return {"GeoCluster": geocluster(parts), "All parts in one step": list(range(len(parts)))}


def geocluster(parts: list[Mesh]) -> Tree:
    """A tree in which the tightest cluster of similar parts is added last, to a tree of the rest.

    As in IKEA-Manual's supplement, but with measurements of each part in place of a network's features.
    """
    features = np.array([_descriptor(part) for part in parts])
    features /= max(features.max(), 1e-300)
    left, added = np.arange(len(parts)), []
    while (cluster := _tightest_cluster(features[left])) is not None:
        added.append(left[cluster].tolist())
        left = left[~cluster]
    tree: Tree = left.tolist() if len(left) > 1 else int(left[0])
    for each in reversed(added):
        tree = [*each, tree]
    return tree


def _descriptor(part: Mesh) -> np.ndarray:
    """Its spread and extent along its main axes, and the root of its area. All are lengths."""
    points = sample(part, 1000)[0]
    points -= points.mean(axis=0)
    local = points @ np.linalg.eigh(points.T @ points)[1]
    return np.array([*3 * local.std(axis=0), *np.ptp(local, axis=0), np.sqrt(part.areas.sum())])


def _tightest_cluster(features: np.ndarray) -> np.ndarray | None:
    """None where the parts do not fall into clusters."""
    distances = np.linalg.norm(features[:, None] - features, axis=2)
    clusterings = [
        scipy.cluster.vq.vq(features, scipy.cluster.vq.kmeans(features, count, RESTARTS, rng=0)[0])[0]
        for count in CLUSTER_COUNTS
        if count < len(features) and distances.max() > SAMPLING_NOISE
    ]
    rated = [(_silhouette_coefficient(distances, each), each) for each in clusterings if np.ptp(each)]
    quality, groups = max(rated, key=lambda each: each[0], default=(-np.inf, np.zeros(0)))
    if quality < -distances.mean():
        return None
    # A part on its own has no pairs, and so no spread to compare.
    clusters = [members for each in np.unique(groups) if (members := groups == each).sum() > 1]
    return min(clusters, key=lambda each: distances[each][:, each].sum() / each.sum() / (each.sum() - 1))


def _silhouette_coefficient(distances: np.ndarray, groups: np.ndarray) -> float:
    members = groups[:, None] == np.unique(groups)
    sizes, totals = members.sum(axis=0), distances @ members
    others = (members @ sizes) - 1
    within = totals[members] / np.maximum(others, 1)
    between = np.where(members, np.inf, totals / sizes).min(axis=1)
    return float(np.mean((others > 0) * (between - within) / np.maximum(np.maximum(between, within), 1e-300)))


def groups_of[T](items: Iterable[T], pairs: Iterable[tuple[T, T]]) -> list[list[T]]:
    """The items, gathered where pairs link them, in their order."""
    leaders = {item: item for item in items}
    for a, b in pairs:
        if (old := leaders[b]) != (new := leaders[a]):
            leaders = {item: new if leader == old else leader for item, leader in leaders.items()}
    groups: dict[T, list[T]] = {}
    for item, leader in leaders.items():
        groups.setdefault(leader, []).append(item)
    return list(groups.values())
