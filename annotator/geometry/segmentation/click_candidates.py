"""Lists the changes that one click may have meant, and describes each by features.

Each ancestor of the clicked superpixel, in each tree of `merge_trees`, is such a change: to add that node, or
to remove it. A removing click may also mean "keep only this node", for an ancestor of the first click. A
change that would undo an earlier click is left out.
"""

from itertools import takewhile
from typing import Literal, NamedTuple

import numpy as np

from .boundaries import pair_features, thicknesses
from .merge_trees import INNER, MEAN, WEAKEST, grow_forest
from .network import Network
from .regions import Regions
from .superpixel_graph import AREA, COLOR, NORMAL, ON_SHELL, POSITION, SQUARES, SUM_COLUMNS
from .superpixels import group_sums
from .tree_queries import nearest_unchanged, sum_over_ancestors, sum_over_outlines

Click = tuple[int, bool]  # a face or superpixel, and whether it is wanted
ClickKind = Literal["first", "add", "remove"]

WEAK_BOUNDARY = -2  # log odds
COLOR_BIN = (0.3, 0.1, 0.1)  # the size in log colour of a bin of the colour histograms
# "Moments" are a superpixel's sums in the graph, and then these, which are filled in for each click.
BLOCKED = SUM_COLUMNS  # the area that is not free to select
OPPOSED = BLOCKED + 1  # 1 if an earlier click here asked for the opposite
AGREEING = BLOCKED + 2  # 1 if one asked for the same
BELIEF = BLOCKED + 3  # the log odds of Selection.belief, times area
BORDER, WEAK_BORDER = (
    BLOCKED + 4,
    BLOCKED + 5,
)  # its length of the selection's border, and that times its weakness
COLOR_RATIO = BLOCKED + 6  # the log of how much likelier its colour is inside the selection, times area
MOMENT_COUNT = BLOCKED + 7

# Features describe the "change": the superpixels that would change sides. Lengths are in metres.
OF_ANY_CLICK = (
    "weakest_boundary",  # these four are of the whole node
    "mean_boundary",
    "strongest_inner_boundary",
    "log_parent_ratio",  # how much larger the next node up is
    "log_area",
    "shell_share",  # on the floor, ceiling or walls
    "shell_mixture",  # high if it is only partly there
    "click_off_center",
    "log_click_margin",  # from the click to the nearest superpixel that would not change
    "spread",  # high for something thin or scattered
    "log_thickness",
    "flatness",
    "facing_up",
    "new_border_length",  # the border that it would make
    "new_border_weakness",
)
OF_LATER_CLICKS = (
    "log_depth",  # from the click to the selection's border
    "log_width_to_depth",
    "margin_shortfall",
    "log_selected_area",
    "area_against_rest",  # the "rest" is what is selected now, and would stay so
    "shell_difference",
    "color_difference",
    "log_thickening",  # of the selection, by having the change in it
    "holds_selection",  # the share of the selection that lies in the node
    "holds_clicks",  # the share of the earlier clicks of this kind that do
    "keeps_only_node",
    "streak",  # clicks in a row, not counting the first, that have already asked for the same
    "log_click_count",
    "earlier_belief",
    "old_border_length",  # the stretch of the selection's border that it would do away with
    "old_border_weakness",
    "color_likelihood",
)
FEATURES: dict[ClickKind, tuple[str, ...]] = {
    "first": OF_ANY_CLICK,
    "add": OF_ANY_CLICK + OF_LATER_CLICKS,
    "remove": OF_ANY_CLICK + OF_LATER_CLICKS,
}


class Selection(NamedTuple):
    """Each array has an entry for each superpixel."""

    selected: np.ndarray
    belief: np.ndarray  # the probability that the clicks so far meant it, selected or not

    @staticmethod
    def empty(count: int) -> Selection:
        return Selection(np.zeros(count, bool), np.zeros(count))


class Candidates(NamedTuple):
    """Each array has an entry for each."""

    kind: ClickKind
    trees: np.ndarray
    nodes: np.ndarray
    inverted: np.ndarray  # it removes everything but the node, instead of adding or removing the node
    features: np.ndarray  # with the columns of FEATURES[kind]
    areas: np.ndarray  # of the change
    free_shares: np.ndarray  # of that area


class _Measured(NamedTuple):
    """Candidates, with the sums that their features are made from."""

    trees: np.ndarray
    nodes: np.ndarray
    inverted: np.ndarray
    changed: np.ndarray  # the moments of the superpixels that would change sides
    whole_node: np.ndarray  # those of all its superpixels
    selected_area: np.ndarray  # within the node
    parent_area: np.ndarray  # infinite for a root
    new_border: np.ndarray  # the length of the border that it would make, and that times its weakness

    def where(self, kept: np.ndarray) -> _Measured:
        return _Measured(*(each[kept] for each in self))


class CandidateFinder:
    def __init__(self, graph: Regions, boundary: Network) -> None:
        self.graph, self.forest = graph, grow_forest(graph, boundary)
        self.areas = graph.sums[:, AREA].astype(float)
        means = graph.sums / self.areas[:, None]
        self.positions = means[:, POSITION : POSITION + 3].copy()
        bins = (means[:, COLOR : COLOR + 3] / COLOR_BIN).round() @ (1, 1e3, 1e6)
        self.color_bins = np.unique(bins, return_inverse=True)[1]
        odds = boundary(pair_features(graph)).clip(-20, 20)
        weakness = 1 / (1 + np.exp(odds - WEAK_BOUNDARY))  # near 1 inside an object, near 0 between two
        # For each pair of superpixels: their border's length, and that times its weakness.
        self.borders = graph.borders[:, :1] * np.column_stack([np.ones(len(weakness)), weakness])

    def candidates(
        self, selection: Selection, click: Click, earlier: list[Click], blocked_areas: np.ndarray
    ) -> Candidates:
        """The selection must not meet the click. `blocked_areas` are the superpixels' that are not free."""
        (superpixel, adding), selected = click, selection.selected
        offsets = self.positions - self.positions[superpixel]
        distances = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
        moments = self._moments(selection, distances)
        moments[:, BLOCKED] = blocked_areas
        for each, wanted in earlier:
            moments[each, AGREEING if wanted == adding else OPPOSED] = 1
        whole = moments[selected].sum(axis=0, dtype=float)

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
        areas = found.changed[:, AREA] = np.maximum(found.changed[:, AREA], self.areas[superpixel])

        kind: ClickKind = "first" if not selected.any() else "add" if adding else "remove"
        nearest = np.argsort(distances.astype(np.float32))
        ranks = nearest_unchanged(self.forest.spans, *found[:3], nearest, selected == adding)
        features = self._own_features(found, superpixel, margin := distances[nearest[ranks]])
        if kind != "first":
            depth = distances[selected == adding].min(initial=2)
            features |= _features_against_selection(found, adding, earlier, whole, margin, depth)
        columns = np.column_stack(np.broadcast_arrays(*(features[name] for name in FEATURES[kind])))
        return Candidates(
            kind, *found[:3], columns.astype(np.float32), areas, 1 - found.changed[:, BLOCKED] / areas
        )

    def _moments(self, selection: Selection, distances: np.ndarray) -> np.ndarray:
        (selected, belief), pairs, areas = selection, self.graph.pairs, self.areas
        moments = np.zeros((len(areas), MOMENT_COUNT), np.float32)
        moments[:, :SUM_COLUMNS] = self.graph.sums
        if not selected.any():
            return moments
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
            parents, order, spans, superpixel, selected, moments
        )
        # A new border can only run between two superpixels that are both free to change sides.
        cuttable = (selected[pairs[:, 0]] != adding) & (selected[pairs[:, 1]] != adding)
        new_border = sum_over_outlines(order, spans, trees, nodes, pairs[cuttable], self.borders[cuttable])
        changed = outside if adding else inside
        whole, plain = outside + inside, np.zeros(len(nodes), bool)
        parent_area = np.where(parents[trees, nodes] < 0, np.inf, np.roll(whole[:, AREA], -1))
        return _Measured(trees, nodes, plain, changed, whole, inside[:, AREA], parent_area, new_border)

    def _own_features(self, found: _Measured, superpixel: int, margin: np.ndarray) -> dict[str, np.ndarray]:
        """The small offsets and the caps keep the logs bounded; changing one calls for fitting again."""
        odds, area = self.forest.boundary_odds[found.trees, found.nodes].clip(-6, 4), found.changed[:, AREA]
        mean, node_area = found.changed / area[:, None], found.whole_node[:, AREA] + 0.002
        center = mean[:, POSITION : POSITION + 3]
        variance = np.maximum(mean[:, SQUARES : SQUARES + 3].sum(axis=1) - (center**2).sum(axis=1), 1e-4)
        off_center = np.linalg.norm(center - self.positions[superpixel], axis=1)
        return {
            "weakest_boundary": odds[:, WEAKEST],
            "mean_boundary": odds[:, MEAN],
            "strongest_inner_boundary": odds[:, INNER],
            "log_parent_ratio": np.log(np.minimum((found.parent_area + 0.002) / node_area, 8)),
            "log_area": np.log(area + 0.002),
            "shell_share": mean[:, ON_SHELL],
            "shell_mixture": np.sqrt(np.abs(mean[:, ON_SHELL] * (1 - mean[:, ON_SHELL]))),
            "click_off_center": np.minimum(off_center / np.sqrt(variance), 2),
            "log_click_margin": np.log(np.minimum(margin, 1) + 0.02),
            "spread": np.log(variance / (area + 0.002)).clip(-4, 2),
            "log_thickness": np.log(thicknesses(found.changed)),
            "flatness": np.linalg.norm(mean[:, NORMAL : NORMAL + 3], axis=1),
            "facing_up": mean[:, NORMAL + 2],
            "new_border_length": _log_per_width(found.new_border[:, 0], area),
            "new_border_weakness": _log_per_width(found.new_border[:, 1], area),
        }


def _features_against_selection(
    found: _Measured, adding: bool, earlier: list[Click], whole: np.ndarray, margin: np.ndarray, depth: float
) -> dict[str, np.ndarray]:
    """`whole` is the selection's moments."""
    changed, area = found.changed, found.changed[:, AREA]
    rest = whole - (0 if adding else changed) + np.zeros_like(changed)
    rest_area = rest[:, AREA] = np.maximum(rest[:, AREA], 1e-9)
    from_rest = changed / area[:, None] - rest / rest_area[:, None]
    streak = len(list(takewhile(lambda each: each[1] == adding, earlier[:0:-1])))
    agreeing = sum(wanted == adding for _, wanted in earlier)
    return {
        "log_depth": np.log([depth + 0.02]),
        "log_width_to_depth": np.abs(np.log(np.sqrt(area) / (depth + 0.02) + 0.01) - 0.5),
        "margin_shortfall": np.minimum(np.log(margin + 0.01) - np.log(min(depth, 1) + 0.01), 0),
        "log_selected_area": np.log([whole[AREA] + 0.002]),
        "area_against_rest": np.minimum(np.log(area / rest_area + 1), 2.5),
        "shell_difference": np.minimum(np.abs(from_rest[:, ON_SHELL]), 1),
        "color_difference": np.tanh(np.linalg.norm(from_rest[:, COLOR : COLOR + 3], axis=1)),
        "log_thickening": np.log(thicknesses(rest + changed) / thicknesses(rest)),
        "holds_selection": found.selected_area / whole[AREA],
        "holds_clicks": found.whole_node[:, AGREEING] / max(agreeing, 1),
        "keeps_only_node": found.inverted,
        "streak": np.array([min(streak, 3)]),
        "log_click_count": np.log([min(len(earlier), 6)]),
        "earlier_belief": changed[:, BELIEF] / area / 2,
        "old_border_length": _log_per_width(changed[:, BORDER], area),
        "old_border_weakness": _log_per_width(changed[:, WEAK_BORDER], area),
        "color_likelihood": changed[:, COLOR_RATIO] / area,
    }


def _log_per_width(length: np.ndarray, area: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(length, 0) / np.sqrt(area) + 0.1)
