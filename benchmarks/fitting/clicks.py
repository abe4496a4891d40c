"""Fits smart select's boundary classifier and its rankers, for objects or for parts.

1. The classifier is a logistic regression with a hidden layer, on the pairs of regions that are met while
   merging. Merging depends on it, so it is fitted twice, the first time on merges by a simple rule.
2. The rankers come from simulated clicks, most of them casual and some ideal. They maximise the probability
   of the candidates with the best IoU. The first round of clicks is answered by a simple rule, and the second
   by the rankers that were fitted to the first.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from annotator.geometry import ClickSelector
from annotator.geometry.segmentation import boundaries
from annotator.geometry.segmentation.click_candidates import (
    FEATURES,
    CandidateFinder,
    Candidates,
    Click,
    ClickKind,
    Selection,
)
from annotator.geometry.segmentation.click_model import Rankers, after_click
from annotator.geometry.segmentation.merge_trees import COST_JITTER, TreeBuilder
from annotator.geometry.segmentation.network import Network
from annotator.geometry.segmentation.regions import Regions
from annotator.geometry.segmentation.superpixel_graph import LENGTH
from annotator.geometry.segmentation.superpixels import group_sums
from annotator.geometry.segmentation.tree_queries import sum_by_class

from .networks import fit_network, linear_network

BOUNDARY_UNITS, BOUNDARY_RIDGE = 8, 1e-3
RANKER_UNITS, RANKER_RIDGE = 8, 1e-2
PURE = 0.7  # the share of a region that must be one thing, for the region to be trained on
TOLERANCE = 0.15  # a candidate that is below the best by this share of the best's gain counts e times less
TREES_KEPT = 8  # of each click's candidates, to save time
SIMPLE_BOUNDARY = {
    "concave_angle": 2.5,
    "groove": 2.0,
    "leaves_shell": 2.0,
    "brightness_step": 1.0,
    "seam": 1.0,
    "smaller_log_area": 0.2,
}
SIMPLE_RANKER = {"weakest_boundary": 1.0, "mean_boundary": 1.0, "log_area": -1.0, "old_border_weakness": 1.0}


@dataclass(frozen=True)
class Example:
    """A labelled scan to train on."""

    graph: Regions
    truth: (
        np.ndarray
    )  # the area of each label in each superpixel; label 0 is none, or the body that has parts
    labels: list[int]  # those to train on
    weight: float  # of each of them

    @staticmethod
    def of(selector: ClickSelector, labels: np.ndarray, weight: float) -> Example:
        truth = np.zeros((len(selector.superpixels), labels.max() + 1))
        np.add.at(truth, (selector.superpixels.of_face, labels), selector.mesh.areas)
        return Example(selector.graph, truth, sorted(set(truth.argmax(axis=1).tolist()) - {0}), weight)

    def without(self, held_out: Collection[int]) -> Example:
        return replace(self, labels=[each for each in self.labels if each not in held_out])


class TrainingClick(NamedTuple):
    features: np.ndarray  # of its candidates
    merits: np.ndarray  # of each, from 0 to 1 for the best
    weight: float


TrainingClicks = dict[ClickKind, list[TrainingClick]]


def _pairs_met(example: Example, boundary: Network) -> Iterator[tuple[np.ndarray, ...]]:
    """Pairs of neighbouring regions met while merging: features, whether a boundary, and weights."""
    tree, truth, random = TreeBuilder(example.graph, boundary), example.truth, np.random.default_rng(0)
    totals, known = truth.sum(axis=0), np.isin(np.arange(truth.shape[1]), example.labels)
    while len((regions := tree.regions).pairs):
        (a, b), areas, owners = regions.pairs.T, truth.sum(axis=1), truth.argmax(axis=1)
        pure = truth.max(axis=1) > PURE * areas
        smaller, lengths = np.where(areas[a] < areas[b], a, b), regions.borders[:, LENGTH]
        # A pair counts by how much of a thing the smaller region is, and of its outline the border.
        shares = np.minimum(areas[smaller] / np.minimum(totals[owners[a]], totals[owners[b]]), 1)
        shares *= lengths / np.bincount(regions.pairs.ravel(), lengths.repeat(2))[smaller]
        used = pure[a] & pure[b] & (known[owners[smaller]] | (owners[smaller] == 0))
        used &= known[owners[a]] | known[owners[b]]
        # Pairs are sampled by weight, since most weigh next to nothing.
        chances = np.minimum(np.sqrt(shares), 1) * 0.6
        used &= random.random(len(used)) < chances
        yield (
            boundaries.pair_features(regions)[used],
            (owners[a] != owners[b])[used],
            np.full(used.sum(), example.weight),
        )
        truth = group_sums(tree.merge(boundary, random, COST_JITTER), truth, np.ones(len(truth)))


def fit_boundary(examples: list[Example]) -> Network:
    boundary, batches = (
        linear_network(boundaries.FEATURES, SIMPLE_BOUNDARY, -2),
        list[tuple[np.ndarray, ...]](),
    )
    for _ in range(2):
        batches += [batch for example in examples for batch in _pairs_met(example, boundary)]
        boundary = _classifier(*map(np.concatenate, zip(*batches, strict=True)))
    return boundary


def _classifier(features: np.ndarray, is_boundary: np.ndarray, weights: np.ndarray) -> Network:
    weights = weights / weights.sum()

    def loss(odds: np.ndarray) -> tuple[float, np.ndarray]:
        softplus = np.logaddexp(0, odds)
        return float(weights @ (softplus - is_boundary * odds)), weights * (
            np.exp(odds - softplus) - is_boundary
        )

    return fit_network(boundaries.FEATURES, features, loss, BOUNDARY_UNITS, BOUNDARY_RIDGE)


def simulated_clicks(
    finder: CandidateFinder, own: np.ndarray, rankers: Rankers, random: np.random.Generator | None, most: int
) -> Iterator[tuple[Candidates, np.ndarray, float, float]]:
    """Casual clicks on one thing, or without `random` ideal ones. `own` is its area in each superpixel.

    Each gives its candidates, the IoU after each of those, and the IoU before and after the click.
    """
    areas, forest, selection = finder.areas, finder.forest, Selection.empty(len(own))
    done: list[Click] = []
    unclicked, iou = np.ones(len(own), bool), 0.0
    while len(done) < most:
        selected = selection.selected
        if (superpixel := _next_click(finder, own, selected, unclicked, random)) is None:
            return
        unclicked[superpixel] = False
        click = (superpixel, not selected[superpixel])
        candidates = finder.candidates(selection, click, done, np.zeros(len(own)))
        nodes = forest.order, forest.spans, candidates.trees, candidates.nodes, candidates.inverted
        sign = 1 if click[1] else -1
        moved = sum_by_class(*nodes, np.zeros(len(own), np.int64), own * (selected != click[1]))[:, 0]
        both, size = own @ selected + sign * moved, areas @ selected + sign * candidates.areas
        selection, before = after_click(forest, areas, selection, candidates, rankers), iou
        iou = own @ selection.selected / (own.sum() + (areas - own) @ selection.selected)
        done.append(click)
        yield candidates, both / (own.sum() + size - both), before, iou


def _next_click(
    finder: CandidateFinder,
    own: np.ndarray,
    selected: np.ndarray,
    unclicked: np.ndarray,
    random: np.random.Generator | None,
) -> int | None:
    """A casual click may also land on the sliver of a superpixel that is mostly right."""
    if random:
        error = max(own * ~selected, (finder.areas - own).clip(0) * selected, key=np.sum) * unclicked
        return int(random.choice(len(own), p=error / error.sum())) if error.sum() > 1e-5 else None
    wanted, depths = own > 0.5 * finder.areas, np.zeros(len(own))
    for wrong in filter(np.any, (wanted & ~selected, selected & ~wanted)):
        tree = KDTree(finder.positions[~wrong], balanced_tree=False, compact_nodes=False)
        depths[wrong] = tree.query(finder.positions[wrong])[0] + 0.3 * np.sqrt(finder.areas[wrong])
    return int(depths.argmax()) if depths.any() else None


def collect_clicks(
    example: Example,
    finder: CandidateFinder,
    rankers: Rankers,
    seed: int,
    clicks: TrainingClicks,
    sessions: tuple[int, ...],
) -> None:
    """`sessions` has the number of clicks in each casual session on a thing. An ideal one follows them."""
    random, tree_count = np.random.default_rng(seed), len(finder.forest.order)
    for label in example.labels:
        for source, most in (*((random, each) for each in sessions), (None, 4)):
            for candidates, ious, before, _ in simulated_clicks(
                finder, example.truth[:, label], rankers, source, most
            ):
                kept = random.permutation(tree_count)[candidates.trees] < TREES_KEPT
                gain = max(ious[kept].max() - before, 0.05)
                merits = np.exp((ious[kept] - ious[kept].max()) / (TOLERANCE * gain))
                clicks[candidates.kind].append(
                    TrainingClick(candidates.features[kept], merits, example.weight)
                )


def fit_ranker(kind: ClickKind, clicks: list[TrainingClick]) -> Network:
    features, merits = (np.concatenate([click[k] for click in clicks]) for k in (0, 1))
    counts, weights = [len(click.merits) for click in clicks], np.array([click.weight for click in clicks])
    starts, weights, merits = np.cumsum(counts) - counts, weights / weights.sum(), merits + 1e-4

    def loss(scores: np.ndarray) -> tuple[float, np.ndarray]:
        odds = np.exp(scores - np.maximum.reduceat(scores, starts).repeat(counts))
        every, good = np.add.reduceat(odds, starts), np.add.reduceat(odds * merits, starts)
        slopes = odds * ((weights / every).repeat(counts) - merits * (weights / good).repeat(counts))
        return float(weights @ np.log(every / good)), slopes

    return fit_network(FEATURES[kind], features, loss, RANKER_UNITS, RANKER_RIDGE)


def fit_smart_select(examples: list[Example], sessions: tuple[int, ...]) -> tuple[Network, Rankers]:
    boundary = fit_boundary(examples)
    finders = [CandidateFinder(example.graph, boundary) for example in examples]
    rankers = {kind: linear_network(names, SIMPLE_RANKER) for kind, names in FEATURES.items()}
    clicks: TrainingClicks = {kind: [] for kind in FEATURES}
    for seed, lengths in enumerate((sessions[:1], sessions)):
        for example, finder in zip(examples, finders, strict=True):
            collect_clicks(example, finder, rankers, seed, clicks, lengths)
        rankers = {kind: fit_ranker(kind, each) for kind, each in clicks.items()}
    return boundary, rankers
