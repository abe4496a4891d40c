"""Sums over the nodes of a `Forest`, compiled, since every click needs them for hundreds of nodes.

A node's superpixels are the range `spans[tree, node]` of `order[tree]`, and each node above a superpixel
contains the one before. So these functions extend a range step by step instead of starting again at each
node. A candidate `i` is node `nodes[i]` of tree `trees[i]`, or all but that node where `inverted[i]`.
"""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True, fastmath=True)
def sum_over_ancestors(
    parents: np.ndarray,
    order: np.ndarray,
    spans: np.ndarray,
    superpixel: int,
    selected: np.ndarray,
    moments: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The tree and node of each ancestor of a superpixel, from the leaf up, and two sums of `moments`.

    The first is over the node's unselected superpixels, and the second over its selected ones.
    """
    found = []
    for tree in range(len(parents)):
        node = superpixel
        while node >= 0:
            found.append((tree, node))
            node = parents[tree, node]
    trees, nodes = np.array([each[0] for each in found]), np.array([each[1] for each in found])
    sums = np.zeros((len(found), 2, moments.shape[1]))
    start = end = 0
    for i in range(len(found)):
        tree, (low, high) = trees[i], spans[trees[i], nodes[i]]
        if nodes[i] == superpixel:
            start = end = low
        else:
            sums[i] = sums[i - 1]
        for first, last in ((np.int64(low), np.int64(start)), (np.int64(end), np.int64(high))):
            for each in order[tree, first:last]:
                row, side = np.uint64(each), np.uint64(selected[each])
                for k in range(np.uint64(moments.shape[1])):
                    sums[i, side, k] += moments[row, k]
        start, end = low, high
    return trees, nodes, sums[:, 0], sums[:, 1]


@njit(cache=True, nogil=True, fastmath=True)
def sum_over_outlines(
    order: np.ndarray,
    spans: np.ndarray,
    trees: np.ndarray,
    nodes: np.ndarray,
    pairs: np.ndarray,
    borders: np.ndarray,
) -> np.ndarray:
    """For each node from `sum_over_ancestors`, the sum of `borders` over the pairs with one end inside it."""
    steps, joins = np.zeros((len(nodes) + 1, borders.shape[1])), np.empty(order.shape[1], np.int32)
    for tree in range(len(order)):
        first, last = np.searchsorted(trees, tree), np.searchsorted(trees, tree + 1)
        joins[:] = last  # for each superpixel, the first of the nodes that holds it
        start = end = spans[tree, nodes[first], 0]
        for i in range(first, last):
            low, high = spans[tree, nodes[i]]
            joins[order[tree, low:start]] = i
            joins[order[tree, end:high]] = i
            start, end = low, high
        for i in range(len(pairs)):
            a, b = joins[pairs[i, 0]], joins[pairs[i, 1]]
            if a != b:
                for k in range(borders.shape[1]):
                    steps[min(a, b), k] += borders[i, k]
                    steps[max(a, b), k] -= borders[i, k]
    for i in range(1, len(nodes)):
        steps[i] += steps[i - 1]
    return steps[:-1]


@njit(cache=True, nogil=True)
def nearest_unchanged(
    spans: np.ndarray,
    trees: np.ndarray,
    nodes: np.ndarray,
    inverted: np.ndarray,
    nearest: np.ndarray,
    unchanged: np.ndarray,
) -> np.ndarray:
    """For each candidate, the rank in `nearest` of the first superpixel that it would not change."""
    ranks, rank = np.empty(len(nodes), np.int64), 0
    for i in range(len(nodes)):
        low, high = spans[trees[i], nodes[i]]
        if i == 0 or trees[i] != trees[i - 1] or inverted[i]:
            rank = 0  # otherwise this candidate contains the one before
        while rank < len(nearest) - 1 and not unchanged[nearest[rank]]:
            if (low <= spans[trees[i], nearest[rank], 0] < high) == inverted[i]:
                break
            rank += 1
        ranks[i] = rank
    return ranks


@njit(cache=True, nogil=True)
def count_votes(
    order: np.ndarray,
    spans: np.ndarray,
    trees: np.ndarray,
    nodes: np.ndarray,
    inverted: np.ndarray,
    shares: np.ndarray,
) -> np.ndarray:
    """For each superpixel, the sum of the shares of the candidates that contain it."""
    steps = np.zeros((len(order), order.shape[1] + 1), np.float32)
    for i in range(len(nodes)):
        share = -shares[i] if inverted[i] else shares[i]
        steps[trees[i], spans[trees[i], nodes[i], 0]] += share
        steps[trees[i], spans[trees[i], nodes[i], 1]] -= share
    votes = np.full(order.shape[1], shares[inverted].sum())
    for tree in range(len(order)):
        level = 0.0
        for at in range(order.shape[1]):
            level += steps[tree, at]
            votes[order[tree, at]] += level
    return votes


@njit(cache=True, nogil=True)
def sum_by_class(
    order: np.ndarray,
    spans: np.ndarray,
    trees: np.ndarray,
    nodes: np.ndarray,
    inverted: np.ndarray,
    classes: np.ndarray,
    values: np.ndarray,
) -> np.ndarray:
    """For each candidate and class, the sum of `values` over the candidate's superpixels of that class."""
    sums, everywhere = np.zeros((len(nodes), classes.max() + 1)), np.zeros(classes.max() + 1)
    for each in range(len(classes)):
        everywhere[classes[each]] += values[each]
    running, start, end = np.zeros_like(everywhere), 0, 0
    for i in range(len(nodes)):
        low, high = spans[trees[i], nodes[i]]
        if i == 0 or trees[i] != trees[i - 1] or low > start or high < end:
            running[:], start, end = 0, low, low
        for first, last in ((np.int64(low), np.int64(start)), (np.int64(end), np.int64(high))):
            for each in order[trees[i], first:last]:
                running[classes[each]] += values[each]
        start, end = low, high
        for k in range(len(running)):
            sums[i, k] = everywhere[k] - running[k] if inverted[i] else running[k]
    return sums
