"""Decides which superpixels one click adds to a selection, or removes from it.

The method is a log-linear ranking of candidate regions, followed by a weighted vote. The inputs are the
selection so far, a click that it does not meet, the earlier clicks, and the forest from `merge_trees`.

1. Candidates. Each node above the clicked superpixel, in each tree, is a change that the click may mean:
   to add that node, or to remove it. A removing click may also mean "keep only this node", for a node above
   the first click. Candidates that would undo an earlier click are dropped.
2. Features. `ClickModel._features` describes each candidate by name.
3. Scores. A score is the weighted sum of the features, plus a prior that is not fitted. The first click,
   later adding clicks and removing clicks each have their own weights in `weights.json`.
4. Vote. A softmax turns scores into probabilities. The candidates near the likeliest size then vote, and
   the superpixels that win a majority change sides.
"""

from itertools import takewhile
from typing import Literal, NamedTuple

import numpy as np

from .boundaries import OBJECT_BOUNDARY, ON_SHELL, PART_BOUNDARY, in_column_order, pair_features
from .merge_trees import INNER, MEAN, WEAKEST, grow_forest
from .segments import Regions
from .superpixels import Superpixels, group_sums
from .tree_queries import count_votes, nearest_unchanged, sum_over_ancestors, sum_over_outlines
from .weights import Weights, load_weights

Click = tuple[int, bool]  # a face or superpixel, and whether it is wanted
ClickKind = Literal["first", "add", "remove"]

CLICK_WEIGHTS: dict[ClickKind, Weights] = load_weights("click")
PRIOR_WEIGHT = 3
WHOLE_OBJECT_PENALTY = 0.4  # in the prior: how strongly a part is kept from being all of its object
SCRAP_PENALTY = 0.4  # in the prior, for each unit by which a node's mean boundary is below WEAK_BOUNDARY
WEAK_BOUNDARY = -2  # log odds
MAJORITY = 0.5  # the share of the vote that changes a superpixel
GROW_STEP = 0.6  # what one step of `grow` adds to the weight of `log_area`
COLOR_BIN = (0.3, 0.1, 0.1)  # the size in log colour of a bin of the colour histograms

# The columns of "moments": quantities of a superpixel that add up over a region. The first are fixed, and
# multiplied by area. POSITION, COLOR and NORMAL take three columns each.
AREA, POSITION, POSITION_SQUARED, SHELL, COLOR, NORMAL = 0, 1, 4, 5, 6, 9
# The others are filled in for each click.
TAKEN = 12  # the area that is not free to select
OPPOSED = 13  # 1 if an earlier click here asked for the opposite
BELIEF = 14  # the log odds of Selection.belief, times area
BORDER, WEAK_BORDER = 15, 16  # its length of the selection's border, and that times the border's weakness
COLOR_RATIO = 17  # the log of how much likelier its colour is inside the selection than outside, times area
MOMENT_COUNT = 18


class Selection(NamedTuple):
    """Each array has an entry for each superpixel."""

    selected: np.ndarray
    belief: np.ndarray  # the probability that the clicks so far meant it, selected or not

    @staticmethod
    def empty(count: int) -> "Selection":
        return Selection(np.zeros(count, bool), np.zeros(count))


class Candidates(NamedTuple):
    """The changes that one click may have meant. Each array has an entry for each."""

    kind: ClickKind
    trees: np.ndarray
    nodes: np.ndarray
    inverted: np.ndarray  # it removes everything but the node, instead of adding or removing the node
    features: dict[str, np.ndarray]
    prior: np.ndarray


class _Measured(NamedTuple):
    """Candidates, with the sums that their features are made from."""

    trees: np.ndarray
    nodes: np.ndarray
    inverted: np.ndarray
    changed: np.ndarray  # the moments of the superpixels that would change sides
    new_border: np.ndarray  # the length of the border that it would make, and that times its weakness
    selected_area: np.ndarray  # within the node

    def where(self, kept: np.ndarray) -> "_Measured":
        return _Measured(*(each[kept] for each in self))


class ClickModel:
    def __init__(self, superpixels: Superpixels, graph: Regions, parts: bool) -> None:
        self.graph, self.weights = graph, CLICK_WEIGHTS
        self.whole_object_penalty = WHOLE_OBJECT_PENALTY if parts else 0.0
        self.positions = positions = superpixels.centroids - superpixels.centroids[0]
        self.moments = moments = np.zeros((len(superpixels), MOMENT_COUNT))
        moments[:, AREA] = 1
        moments[:, POSITION : POSITION + 3] = positions
        # The second term is the superpixel's own spread, taking it for a square.
        moments[:, POSITION_SQUARED] = (positions**2).sum(axis=1) + superpixels.areas / 6
        moments[:, SHELL] = graph.sums[:, ON_SHELL] > 0
        moments[:, COLOR : COLOR + 3] = superpixels.log_colors
        moments[:, NORMAL : NORMAL + 3] = superpixels.normals
        moments *= superpixels.areas[:, None]
        bins = (superpixels.log_colors / COLOR_BIN).round() @ (1, 1e3, 1e6)
        self.color_bins = np.unique(bins, return_inverse=True)[1]
        self.grow_trees(PART_BOUNDARY if parts else OBJECT_BOUNDARY)

    def grow_trees(self, boundary_weights: Weights) -> None:
        graph, weights = self.graph, in_column_order(boundary_weights)
        self.forest = grow_forest(graph, weights)
        odds = pair_features(graph.sums, graph.pairs, graph.borders) @ weights
        weakness = 1 / (1 + np.exp(odds - WEAK_BOUNDARY))  # near 1 inside an object, near 0 between two
        # For each pair of superpixels: their border's length, and that times its weakness.
        self.borders = graph.borders[:, :1] * np.column_stack([np.ones(len(weakness)), weakness])

    def candidates(
        self, selection: Selection, click: Click, earlier: list[Click], taken: np.ndarray
    ) -> Candidates:
        """Steps 1 and 2. The selection must not meet the click. `taken` is each superpixel's unfree area."""
        (superpixel, adding), selected = click, selection.selected
        distances = np.linalg.norm(self.positions - self.positions[superpixel], axis=1)
        moments = self._moments(selection, distances)
        moments[:, TAKEN] = taken
        moments[[each for each, wanted in earlier if wanted != adding], OPPOSED] = 1
        whole = moments[selected].sum(axis=0)

        found = self._ancestors(superpixel, adding, selected, moments)
        if not adding:
            first = next(each for each, wanted in earlier if wanted and selected[each])
            kept = self._ancestors(first, adding, selected, moments)
            kept = kept._replace(inverted=~kept.inverted, changed=whole - kept.changed)
            start, end = self.forest.spans[kept.trees, kept.nodes].T
            clicked = self.forest.spans[kept.trees, superpixel, 0]
            kept = kept.where((clicked < start) | (clicked >= end))  # the node must leave this click out
            found = _Measured(*map(np.concatenate, zip(found, kept, strict=True)))
        found = found.where(found.changed[:, OPPOSED] < 0.5)

        kind: ClickKind = "first" if not selected.any() else "add" if adding else "remove"
        features = self._features(found, click, earlier, selected, whole, distances)
        prior = self._prior(found, kind, whole[AREA])
        return Candidates(kind, found.trees, found.nodes, found.inverted, features, prior)

    def apply(self, selection: Selection, candidates: Candidates, grow: int = 0) -> Selection:
        """Steps 3 and 4: the selection after the click."""
        kind, trees, nodes, inverted, features, prior = candidates

        def vote(shares: np.ndarray) -> np.ndarray:
            order, spans = self.forest.order, self.forest.spans
            return count_votes(order, spans, trees, nodes, inverted, shares / shares.sum()).clip(0, 1)

        weights = dict(self.weights[kind])
        weights["log_area"] += GROW_STEP * grow * (-1 if kind == "remove" else 1)
        vector = np.array([*(weights[name] for name in features), PRIOR_WEIGHT])
        scores = np.column_stack([*features.values(), prior]) @ vector
        shares = np.exp(scores - scores.max())
        # A blend of a seat and a whole chair is neither. So find the mode of the log area, by a kernel
        # density estimate at 40 sizes, and favour the candidates near it.
        sizes = features["log_area"]
        kernel = np.exp(-np.abs(np.linspace(sizes.min(), sizes.max(), 40)[:, None] - sizes))
        votes, belief = vote(shares * kernel[np.argmax(kernel @ shares)] ** 2), vote(shares)
        selected, before = selection
        if kind == "remove":
            return Selection(selected & (votes < MAJORITY), before * (1 - belief))
        return Selection(selected | (votes > MAJORITY), before + (1 - before) * belief)

    def error_depth(self, selected: np.ndarray, superpixel: int, wanted: bool) -> float:
        """Metres, at most 10, from a click to the nearest superpixel on the side it wants; 0 if it is met."""
        if selected[superpixel] == wanted:
            return 0.0
        offsets = self.positions[selected == wanted] - self.positions[superpixel]
        return float(np.sqrt(np.einsum("ij,ij->i", offsets, offsets).min(initial=100))) + 1e-9

    def _moments(self, selection: Selection, distances: np.ndarray) -> np.ndarray:
        """The fixed moments, and those that depend on the selection."""
        (selected, belief), pairs = selection, self.graph.pairs
        moments, areas = self.moments.copy(), self.moments[:, AREA]
        moments[:, BELIEF] = areas * np.log((belief + 0.01) / (1.01 - belief))
        on_border = selected[pairs[:, 0]] != selected[pairs[:, 1]]
        ends, borders = pairs[on_border].ravel(), self.borders[on_border].repeat(2, axis=0)
        moments[:, [BORDER, WEAK_BORDER]] = group_sums(ends, borders, np.ones(len(borders)), len(areas))
        # Colour histograms of the selection and of the rest, in which what is near the click counts most.
        near = areas / (distances + 0.2) ** 2
        inside, outside = (
            np.bincount(self.color_bins, near * side) / (near @ side + 1e-30)
            for side in (selected, ~selected)
        )
        moments[:, COLOR_RATIO] = areas * np.log((inside + 0.003) / (outside + 0.003))[self.color_bins]
        return moments

    def _ancestors(
        self, superpixel: int, adding: bool, selected: np.ndarray, moments: np.ndarray
    ) -> _Measured:
        """The candidates that add, or remove, a node above the superpixel."""
        (parents, _, order, spans), pairs = self.forest, self.graph.pairs
        trees, nodes, outside, inside = sum_over_ancestors(
            parents, order, spans, superpixel, selected, moments, adding
        )
        # A new border can only run between two superpixels that are both free to change sides.
        cuttable = (selected[pairs[:, 0]] != adding) & (selected[pairs[:, 1]] != adding)
        new_border = sum_over_outlines(order, spans, trees, nodes, pairs[cuttable], self.borders[cuttable])
        changed = outside if adding else inside
        return _Measured(trees, nodes, np.zeros(len(nodes), bool), changed, new_border, inside[:, AREA])

    def _features(
        self,
        found: _Measured,
        click: Click,
        earlier: list[Click],
        selected: np.ndarray,
        whole: np.ndarray,
        distances: np.ndarray,
    ) -> dict[str, np.ndarray]:
        """Each candidate's features, by their names in `weights.json`.

        They describe the "change": the superpixels that would change sides. `whole` is the selection's
        moments, and `distances` are from the click. Lengths are in metres. The small offsets and the caps
        keep the logs bounded; changing one calls for fitting the weights again.
        """
        (superpixel, adding), (trees, nodes, inverted, changed, new_border, selected_area) = click, found
        odds = self.forest.boundary_odds[trees, nodes].clip(-4, 3)
        area = np.maximum(changed[:, AREA], 1e-12)
        log_area, width, mean = np.log(area + 0.002), np.sqrt(area), changed / area[:, None]
        center = mean[:, POSITION : POSITION + 3]
        radius = np.sqrt(np.maximum(mean[:, POSITION_SQUARED] - (center**2).sum(axis=1), 1e-8))  # RMS
        off_center = np.linalg.norm(center - self.positions[superpixel], axis=1)
        # People click in the middle of what they mean. So compare the click's margin inside the change, and
        # the change's width, with the click's distance from the selection's present border.
        nearest = np.argsort(distances.astype(np.float32))
        ranks = nearest_unchanged(self.forest.spans, trees, nodes, inverted, nearest, selected == adding)
        margin, depth = distances[nearest[ranks]], min(self.error_depth(selected, *click), 2)
        log_width_to_depth = np.log(width / (depth + 0.01))
        # The "rest" is what is selected now, and would stay so.
        rest = whole - (0 if adding else changed) + np.zeros_like(changed)
        rest_area = np.maximum(rest[:, AREA], 1e-12)
        from_rest = mean - rest / rest_area[:, None]
        # How many clicks in a row, not counting the first, have already asked for the same as this one.
        streak = len(list(takewhile(lambda each: each[1] == adding, earlier[:0:-1])))

        def log_per_width(length: np.ndarray) -> np.ndarray:
            return np.log(np.maximum(length, 0) / width + 0.1)

        against_selection = {
            "too_large_for_click": np.maximum(log_width_to_depth - 1, 0),
            "too_small_for_click": np.maximum(-log_width_to_depth, 0),
            "area_against_rest": np.minimum(np.log(area / rest_area + 1), 1.5),
            "shell_difference": np.abs(from_rest[:, SHELL]),
            "color_difference": np.tanh(np.linalg.norm(from_rest[:, COLOR : COLOR + 3], axis=1)),
            # Adding: the share of the selection that the node holds. Removing: 1 if only the node is kept.
            "holds_selection": selected_area / max(whole[AREA], 1e-12) if adding else inverted,
            "log_area_by_streak": log_area * min(streak, 4),
            "margin_shortfall": np.minimum(np.log(margin + 0.01) - np.log(min(depth, 1) + 0.01), 0),
            "earlier_belief": mean[:, BELIEF] / 2,
            # The stretch of the selection's border that the change would do away with.
            "old_border_length": log_per_width(changed[:, BORDER]),
            "old_border_weakness": log_per_width(changed[:, WEAK_BORDER]),
            "color_likelihood": mean[:, COLOR_RATIO],
        }
        has_selection = bool(selected.any())
        return {
            # These three are of the whole node.
            "weakest_boundary": odds[:, WEAKEST],
            "mean_boundary": odds[:, MEAN],
            "strongest_inner_boundary": odds[:, INNER],
            "log_area": log_area,
            "shell_share": mean[:, SHELL],  # on the floor, ceiling or walls
            "click_off_center": np.minimum(off_center / radius, 1.5),
            "spread": np.log(radius**2 / area),  # high for something thin or scattered
            "tininess": np.maximum(-log_area - 2.5, 0),  # above zero under 0.08 m²
            "flatness": np.linalg.norm(mean[:, NORMAL : NORMAL + 3], axis=1),
            "log_click_margin": np.log(np.minimum(margin, 1) + 0.02),
            **{name: values * has_selection for name, values in against_selection.items()},
            "new_border_length": log_per_width(new_border[:, 0]),
            "new_border_weakness": log_per_width(new_border[:, 1]),
        }

    def _prior(self, found: _Measured, kind: ClickKind, selected_area: float) -> np.ndarray:
        """Three penalties that are not fitted, as a log probability."""
        area = np.maximum(found.changed[:, AREA], 1e-12)
        # A region that reaches far into what is already labelled is not the one that is being asked for.
        free_share = np.maximum(1 - found.changed[:, TAKEN] / area, 1e-4)
        # A part is not its whole object.
        area_after = (selected_area + area) * (kind != "remove")
        share_left = np.maximum(1 - area_after / self.moments[:, AREA].sum(), 1e-4)
        # A scrap that blends into all around it is no object, so a first click hardly means it.
        boundary = self.forest.boundary_odds[found.trees, found.nodes, MEAN].clip(-4)
        return (
            np.log(free_share)
            + self.whole_object_penalty * np.log(share_left)
            + SCRAP_PENALTY * (kind == "first") * np.minimum(boundary - WEAK_BOUNDARY, 0)
        )
