"""What a click means, in whole patches.

Each click asks for a change: to add a region around it, or to cut one away. The candidates are the nodes
above the click in two dozen merge trees. A linear model weighs them, and they vote on each patch.
`python -m benchmarks.fit_clicks` fits the model.
"""

from itertools import takewhile
from typing import NamedTuple

import numpy as np
from numba import njit

from .merge_trees import APART, ON_SHELL, PARTS_APART, grow_forest, pair_cues
from .segments import Regions
from .superpixels import Patches, group_sums

# A row a cue. The columns are for the first click, for one that adds, and for one that cuts away.
WEIGHTS = np.array(
    [
        [1.61, 0.0, 0.76],  # the node is apart from its best match
        [0.9, 0.89, -0.03],  # and from its average neighbour
        [-0.47, 0.1, 0.24],  # and within itself
        [-2.04, -1.01, -1.09],  # log area
        [0.59, 0.1, 0.0],  # share on the floor, ceiling or walls
        [-0.71, -0.19, -0.23],  # the click is off its middle
        [-0.42, 0.41, 0.02],  # it is spread thin
        [-0.89, 0.03, 0.49],  # it is tiny
        [-0.1, -0.07, -0.06],  # it is flat
        [1.0, 0.52, 0.38],  # log of the room around the click
        [0.0, -1.14, -0.56],  # it is large for a click so near the border
        [0.0, -0.17, -0.21],  # it is small for a click so far from the border
        [0.0, -0.23, 0.01],  # it is large beside the rest of the choice
        [0.0, -0.15, -0.08],  # it differs from the rest in being floor, ceiling or wall
        [0.0, -0.07, 0.15],  # and in tone
        [0.0, 0.48, 0.32],  # adding: the node holds the choice; cutting: only the node is kept
        [0.0, -0.45, 0.04],  # log area, times the clicks in a row that have asked for more of the same
        [0.0, 0.56, 0.4],  # it leaves the click less room than it had from the border
        [0.0, 0.31, -0.21],  # how much of it the earlier clicks may have meant
        [0.0, 1.02, 0.39],  # the length of the present border that it touches
        [0.0, 1.01, 0.61],  # and how weak that border is
        [0.0, 0.23, -0.81],  # it has the colours of the choice, not of the surroundings
        [0.17, -0.23, -0.47],  # the length of the new border
        [1.15, -0.22, -0.95],  # and how weak that is
    ]
)
SIZE = 3  # the row of the log area
TAKEN_WEIGHT = 3  # of the last cue, which is not fitted
WHOLE_OBJECT_PENALTY = 0.4  # how strongly a part is kept from being all of its object
SCRAP_DOUBT, BLENDING = 0.4, -2  # the second is in log odds of being apart from the average neighbour
MAJORITY = 0.5
GROWTH = 0.6  # what one step of growing adds to the weight of the log area
# The columns of a patch's moments, which add up over a region: the fixed ones, then those of each click.
AREA, PLACE, SQUARE, SHELL, TONE, NORMAL = 0, 1, 4, 5, 6, 9
TAKEN, FORBIDDEN, BELIEF, TOUCH, LOOKS = 12, 13, 14, 15, 17

Click = tuple[int, bool]  # a face or patch, and whether it is wanted


class Choice(NamedTuple):
    chosen: np.ndarray
    belief: np.ndarray  # for each patch, how likely it is that the clicks meant it

    @staticmethod
    def of_nothing(count: int) -> "Choice":
        return Choice(np.zeros(count, bool), np.zeros(count))


class Changes(NamedTuple):
    """What a click may have meant. Each change is to a node's patches, or else to all the others."""

    trees: np.ndarray
    nodes: np.ndarray
    others: np.ndarray
    cues: np.ndarray  # a row a change, to be weighed by a column of WEIGHTS
    column: int


class ClickModel:
    def __init__(self, patches: Patches, graph: Regions, parts: bool) -> None:
        self.graph, self.whole_object_penalty = graph, WHOLE_OBJECT_PENALTY if parts else 0.0
        self.places = places = patches.centroids - patches.centroids[0]
        squares, shell = (places**2).sum(axis=1) + patches.areas / 6, graph.sums[:, ON_SHELL] > 0
        fixed = np.column_stack(
            [np.ones(len(patches)), places, squares, shell, patches.tones, patches.normals]
        )
        self.moments = np.pad(fixed * patches.areas[:, None], ((0, 0), (0, LOOKS + 1 - TAKEN)))
        bins = (patches.tones / (0.3, 0.1, 0.1)).round() @ (1, 1e3, 1e6)
        self.looks = np.unique(bins, return_inverse=True)[1]
        self.merge_by(PARTS_APART if parts else APART)

    def merge_by(self, apart: np.ndarray) -> None:
        graph = self.graph
        self.forest = grow_forest(graph, apart)
        is_weak = 1 / (1 + np.exp(pair_cues(graph.sums, graph.pairs, graph.borders) @ apart + 2))
        # For each pair of patches: their border's length, and that times how weak a border it is.
        self.ties = graph.borders[:, :1] * np.column_stack([np.ones(len(is_weak)), is_weak])

    def changes(self, choice: Choice, click: Click, earlier: list[Click], taken: np.ndarray) -> Changes:
        """The click must be one that the choice does not meet. `taken` is each patch's labelled area."""
        (patch, adding), forest, chosen, pairs = click, self.forest, choice.chosen, self.graph.pairs
        distances = np.linalg.norm(self.places - self.places[patch], axis=1)
        border = chosen[pairs[:, 0]] != chosen[pairs[:, 1]]
        moments = self._moments(choice, border, distances)
        moments[:, TAKEN] = taken
        moments[[each for each, wanted in earlier if wanted != adding], FORBIDDEN] = 1
        whole = moments[chosen].sum(axis=0)
        trees, nodes, outer, inner = _sums_above(*forest, patch, chosen, moments, adding)
        is_open = (chosen[pairs[:, 0]] != adding) & ~border
        cuttable = pairs[is_open], self.ties[is_open]
        cuts = _cuts_along(forest.order, forest.spans, trees, nodes, *cuttable)
        sums, others = outer if adding else inner, np.zeros(len(nodes), bool)
        if not adding:  # it may also mean that only something around the first click was wanted
            first = next(each for each, wanted in earlier if wanted and chosen[each])
            more_trees, more_nodes, _, kept = _sums_above(*forest, first, chosen, moments, False)
            spans, at = forest.spans[more_trees, more_nodes], forest.spans[more_trees, patch, 0]
            fits = (at < spans[:, 0]) | (at >= spans[:, 1])
            trees, nodes = np.append(trees, more_trees[fits]), np.append(nodes, more_nodes[fits])
            sums, others = np.concatenate([sums, whole - kept[fits]]), np.append(others, fits[fits])
            inner = np.concatenate([inner, kept[fits]])
            cuts = np.concatenate(
                [cuts, _cuts_along(forest.order, forest.spans, more_trees, more_nodes, *cuttable)[fits]]
            )
        allowed = sums[:, FORBIDDEN] < 0.5
        trees, nodes, others, sums, inner, cuts = (
            each[allowed] for each in (trees, nodes, others, sums, inner, cuts)
        )

        nearest = np.argsort(distances.astype(np.float32))
        room = _room_around(forest.spans, trees, nodes, others, nearest, chosen == adding)
        area = np.maximum(sums[:, AREA], 1e-12)
        mean = sums / area[:, None]
        centre = mean[:, PLACE:SQUARE]
        radius = np.sqrt(np.maximum(mean[:, SQUARE] - (centre**2).sum(axis=1), 1e-8))
        rest = whole - (0 if adding else sums) + np.zeros_like(sums)
        rest_area = np.maximum(rest[:, AREA], 1e-12)
        is_first = not chosen.any()
        clearance = min(self.depth(chosen, *click), 2)
        depth = np.log(np.sqrt(area) / (clearance + 0.01))
        streak = len(list(takewhile(lambda each: each[1] == adding, earlier[:0:-1])))
        grown = (whole[AREA] + area) * adding
        later = [
            np.maximum(depth - 1, 0),
            np.maximum(-depth, 0),
            np.minimum(np.log(area / rest_area + 1), 1.5),
            np.abs(mean[:, SHELL] - rest[:, SHELL] / rest_area),
            np.tanh(np.linalg.norm(mean[:, TONE:NORMAL] - rest[:, TONE:NORMAL] / rest_area[:, None], axis=1)),
            inner[:, AREA] / max(whole[AREA], 1e-12) if adding else others,
            np.log(area + 0.002) * min(streak, 4),
            np.minimum(np.log(distances[nearest[room]] + 0.01) - np.log(min(clearance, 1) + 0.01), 0),
            mean[:, BELIEF] / 2,
            np.log(np.maximum(sums[:, TOUCH], 0) / np.sqrt(area) + 0.1),
            np.log(np.maximum(sums[:, TOUCH + 1], 0) / np.sqrt(area) + 0.1),
            mean[:, LOOKS],
        ]
        cues = np.column_stack(
            [
                forest.traits[trees, nodes].clip(-4, 3),
                np.log(area + 0.002),
                mean[:, SHELL],
                np.minimum(np.linalg.norm(centre - self.places[patch], axis=1) / radius, 1.5),
                np.log(radius**2 / area),
                np.maximum(-np.log(area + 0.002) - 2.5, 0),
                np.linalg.norm(mean[:, NORMAL:TAKEN], axis=1),
                np.log(np.minimum(distances[nearest[room]], 1) + 0.02),
                *(each * (not is_first) for each in later),
                np.log(np.maximum(cuts, 0) / np.sqrt(area)[:, None] + 0.1),
                # A region that reaches far into what is taken is not the one that is being asked for, a
                # part is not its whole object, and a scrap that blends into all around it is no object.
                np.log(np.maximum(1 - mean[:, TAKEN], 1e-4))
                + self.whole_object_penalty * np.log(np.maximum(1 - grown / moments[:, AREA].sum(), 1e-4))
                + SCRAP_DOUBT * is_first * np.minimum(forest.traits[trees, nodes, 1].clip(-4) - BLENDING, 0),
            ]
        )
        return Changes(trees, nodes, others, cues, 0 if is_first else 1 if adding else 2)

    def _moments(self, choice: Choice, border: np.ndarray, distances: np.ndarray) -> np.ndarray:
        moments, areas = self.moments.copy(), self.moments[:, AREA]
        moments[:, BELIEF] = areas * np.log((choice.belief + 0.01) / (1.01 - choice.belief))
        touching, ties = self.graph.pairs[border].ravel(), self.ties[border].repeat(2, axis=0)
        moments[:, TOUCH:LOOKS] = group_sums(touching, ties, np.ones(len(ties)), len(areas))
        near = areas / (distances + 0.2) ** 2
        own, other = (
            np.bincount(self.looks, near * side) / (near @ side + 1e-30)
            for side in (choice.chosen, ~choice.chosen)
        )
        moments[:, LOOKS] = areas * np.log((own + 0.003) / (other + 0.003))[self.looks]
        return moments

    def apply(self, choice: Choice, changes: Changes, grow: int = 0) -> Choice:
        def votes_by(shares: np.ndarray) -> np.ndarray:
            return _count_votes(*self.forest, *changes[:3], shares / shares.sum()).clip(0, 1)

        weights = np.append(WEIGHTS[:, changes.column], TAKEN_WEIGHT)
        weights[SIZE] += GROWTH * grow * (-1 if changes.column == 2 else 1)
        merits = changes.cues @ weights
        shares = np.exp(merits - merits.max())
        # Where the candidates differ in size, a blend would fit none of them, so one size is favoured.
        sizes = changes.cues[:, SIZE]
        alike = np.exp(-np.abs(np.linspace(sizes.min(), sizes.max(), 40)[:, None] - sizes))
        votes, belief = votes_by(shares * alike[np.argmax(alike @ shares)] ** 2), votes_by(shares)
        if changes.column == 2:
            return Choice(choice.chosen & (votes < MAJORITY), choice.belief * (1 - belief))
        return Choice(choice.chosen | (votes > MAJORITY), choice.belief + (1 - choice.belief) * belief)

    def depth(self, chosen: np.ndarray, patch: int, wanted: bool) -> float:
        """How far a click is from the nearest patch that is as it wants; 0 if it is met."""
        if chosen[patch] == wanted:
            return 0.0
        offsets = self.places[chosen == wanted] - self.places[patch]
        return float(np.sqrt(np.einsum("ij,ij->i", offsets, offsets).min(initial=100))) + 1e-9


@njit(cache=True, nogil=True, fastmath=True)
def _sums_above(
    parents: np.ndarray,
    traits: np.ndarray,
    order: np.ndarray,
    spans: np.ndarray,
    patch: int,
    chosen: np.ndarray,
    moments: np.ndarray,
    with_outer: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Every node above the patch, with its tree, and the moments of its unchosen and its chosen patches."""
    found = []
    for tree in range(len(parents)):
        node = patch
        while node >= 0:
            found.append((tree, node))
            node = parents[tree, node]
    trees, nodes = np.array([each[0] for each in found]), np.array([each[1] for each in found])
    sums = np.zeros((len(found), 2, moments.shape[1]))
    start = end = 0
    for i in range(len(found)):
        tree, (low, high) = trees[i], spans[trees[i], nodes[i]]
        if nodes[i] == patch:
            start = end = low
        else:
            sums[i] = sums[i - 1]
        for first, last in ((np.int64(low), np.int64(start)), (np.int64(end), np.int64(high))):
            for each in order[tree, first:last]:
                if with_outer or chosen[each]:
                    side = 1 if chosen[each] else 0
                    for k in range(moments.shape[1]):
                        sums[i, side, k] += moments[each, k]
        start, end = low, high
    return trees, nodes, sums[:, 0], sums[:, 1]


@njit(cache=True, nogil=True, fastmath=True)
def _cuts_along(
    order: np.ndarray,
    spans: np.ndarray,
    trees: np.ndarray,
    nodes: np.ndarray,
    pairs: np.ndarray,
    ties: np.ndarray,
) -> np.ndarray:
    """The sum of the ties that each node's outline cuts. In each tree, a node holds the one before it."""
    steps, joins = np.zeros((len(nodes) + 1, ties.shape[1])), np.empty(order.shape[1], np.int32)
    for tree in range(len(order)):
        first, last = np.searchsorted(trees, tree), np.searchsorted(trees, tree + 1)
        joins[:] = last  # for each patch, the first of the nodes that holds it
        start = end = spans[tree, nodes[first], 0]
        for i in range(first, last):
            low, high = spans[tree, nodes[i]]
            joins[order[tree, low:start]] = i
            joins[order[tree, end:high]] = i
            start, end = low, high
        for i in range(len(pairs)):
            a, b = joins[pairs[i, 0]], joins[pairs[i, 1]]
            if a != b:
                for k in range(ties.shape[1]):
                    steps[min(a, b), k] += ties[i, k]
                    steps[max(a, b), k] -= ties[i, k]
    for i in range(1, len(nodes)):
        steps[i] += steps[i - 1]
    return steps[:-1]


@njit(cache=True, nogil=True)
def _room_around(
    spans: np.ndarray,
    trees: np.ndarray,
    nodes: np.ndarray,
    others: np.ndarray,
    nearest: np.ndarray,
    unchanged: np.ndarray,
) -> np.ndarray:
    """For each change, the rank in `nearest` of the first patch that it leaves alone."""
    ranks, rank = np.empty(len(nodes), np.int64), 0
    for i in range(len(nodes)):
        low, high = spans[trees[i], nodes[i]]
        if i == 0 or trees[i] != trees[i - 1] or others[i]:
            rank = 0  # otherwise this change holds the one before
        while rank < len(nearest) - 1 and not unchanged[nearest[rank]]:
            if (low <= spans[trees[i], nearest[rank], 0] < high) == others[i]:
                break
            rank += 1
        ranks[i] = rank
    return ranks


@njit(cache=True, nogil=True)
def _count_votes(
    parents: np.ndarray,
    traits: np.ndarray,
    order: np.ndarray,
    spans: np.ndarray,
    trees: np.ndarray,
    nodes: np.ndarray,
    others: np.ndarray,
    shares: np.ndarray,
) -> np.ndarray:
    steps = np.zeros((len(order), order.shape[1] + 1), np.float32)
    for i in range(len(nodes)):
        share = -shares[i] if others[i] else shares[i]
        steps[trees[i], spans[trees[i], nodes[i], 0]] += share
        steps[trees[i], spans[trees[i], nodes[i], 1]] -= share
    votes = np.full(order.shape[1], shares[others].sum())
    for tree in range(len(order)):
        level = 0.0
        for at in range(order.shape[1]):
            level += steps[tree, at]
            votes[order[tree, at]] += level
    return votes
