"""Fits smart select's weights to the real room, a coarser copy of it and the demo kitchen.

It prints a new `weights.json`, or with `--write` replaces the package's. First it fits to half of the
objects and scores the other half, which is the fairer estimate; those scores go to standard error.

1. The boundary classifier is a ridge logistic regression, solved by Newton's method, on the pairs of
   regions that are met while merging. Merging depends on the weights, so this is done three times.
2. The click weights come from simulated clicks. They maximise the probability that the model gives to the
   candidates with the best IoU, by L-BFGS. Each of three rounds clicks with the weights of the one before.
"""

import argparse
import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.spatial import KDTree

from annotator.demo.kitchen import kitchen
from annotator.formats.annotation import Annotation
from annotator.geometry import ClickSelector
from annotator.geometry.segmentation.boundaries import (
    LENGTH,
    OBJECT_BOUNDARY,
    PairFeatures,
    in_column_order,
    pair_features,
)
from annotator.geometry.segmentation.click_model import CLICK_WEIGHTS, Candidates, Click, ClickKind, Selection
from annotator.geometry.segmentation.merge_trees import COST_JITTER, TreeBuilder
from annotator.geometry.segmentation.superpixels import group_sums
from annotator.geometry.segmentation.weights import WEIGHTS_FILE, Weights
from tests.harness.clicking import clicking, means
from tests.harness.rescans import rescan
from tests.harness.room import object_numbers, room

SHARPNESS = 0.08  # a candidate this much IoU below the best counts e times less
CLICK_RIDGE, BOUNDARY_RIDGE = 0.01, 4e-4
PURE = 0.7  # the share of a region that must be one object, for the region to be trained on
ClickWeights = dict[ClickKind, Weights]


class TrainingClick(NamedTuple):
    features: dict[str, np.ndarray]  # of its candidates
    ious: np.ndarray  # after each candidate
    weight: float


@dataclass
class Example:
    """A labelled scan to train on."""

    selector: ClickSelector
    truth: np.ndarray  # the area of each object in each superpixel; object 0 is unlabelled
    objects: list[int]
    weight: float
    depths: dict[bytes, np.ndarray] = field(default_factory=dict)

    @staticmethod
    def of(selector: ClickSelector, labels: np.ndarray, weight: float) -> "Example":
        truth = np.zeros((len(selector.superpixels), labels.max() + 1))
        np.add.at(truth, (selector.superpixels.of_face, labels), selector.mesh.areas)
        return Example(selector, truth, sorted(set(truth.argmax(axis=1).tolist()) - {0}), weight)

    def without(self, objects: range) -> "Example":
        return replace(self, objects=[each for each in self.objects if each not in objects])

    def depth_in(self, wrong: np.ndarray) -> np.ndarray:
        """Metres from each wrong superpixel to the nearest that is not; 0 for the others."""
        if (key := np.packbits(wrong).tobytes()) not in self.depths and wrong.any():
            positions, areas = self.selector.model.positions, self.selector.superpixels.areas
            tree = KDTree(positions[~wrong], balanced_tree=False, compact_nodes=False)
            self.depths[key] = tree.query(positions[wrong])[0] + 0.3 * np.sqrt(areas[wrong])
        depths = np.zeros(len(wrong))
        depths[wrong] = self.depths.get(key, 0)
        return depths


def training_pairs(
    example: Example, fitted: np.ndarray, random: np.random.Generator
) -> Iterator[tuple[np.ndarray, ...]]:
    """Pairs of neighbouring regions met while merging: features, whether a boundary, and weights."""
    tree, truth = TreeBuilder(example.selector.model.graph, fitted), example.truth
    totals, known = truth.sum(axis=0), np.isin(np.arange(truth.shape[1]), example.objects)
    while len((regions := tree.regions).pairs):
        if len(regions) < 8000 and random.random() < 0.3:
            (a, b), areas, owners = regions.pairs.T, truth.sum(axis=1), truth.argmax(axis=1)
            pure = truth.max(axis=1) > PURE * areas
            smaller, lengths = np.where(areas[a] < areas[b], a, b), regions.borders[:, LENGTH]
            # A pair counts by how much of an object the smaller region is, and of its outline the border.
            shares = np.minimum(areas[smaller] / np.minimum(totals[owners[a]], totals[owners[b]]), 1)
            shares *= lengths / np.bincount(regions.pairs.ravel(), lengths.repeat(2))[smaller]
            used = pure[a] & pure[b] & (known[owners[smaller]] | (owners[smaller] == 0))
            used &= known[owners[a]] | known[owners[b]]
            features = pair_features(regions.sums, regions.pairs, regions.borders)
            yield features[used], (owners[a] != owners[b])[used], np.sqrt(shares[used])
        truth = group_sums(tree.merge(fitted, random, COST_JITTER), truth, np.ones(len(truth)))


def fit_boundary(examples: list[Example], random: np.random.Generator) -> Weights:
    """The examples' selectors are left with trees grown by the result."""
    fitted = in_column_order(OBJECT_BOUNDARY)
    for _ in range(3):
        batches = []
        for example in examples:
            features, is_boundary, weights = map(
                np.concatenate, zip(*training_pairs(example, fitted, random), strict=True)
            )
            batches.append((features, is_boundary, weights * example.weight / weights.sum()))
        features, is_boundary, weights = map(np.concatenate, zip(*batches, strict=True))
        weights /= weights.sum()
        fitted, ridge = np.zeros(features.shape[1]), np.diag([0] + [BOUNDARY_RIDGE] * (features.shape[1] - 1))
        for _ in range(10):
            chances = 1 / (1 + np.exp(-features @ fitted))
            gradient = features.T @ (weights * (chances - is_boundary)) + ridge @ fitted
            fitted -= np.linalg.solve(
                features.T * (weights * chances * (1 - chances)) @ features + ridge, gradient
            )
    named = dict(zip(PairFeatures._fields, fitted.tolist(), strict=True))
    for example in examples:
        example.selector.model.grow_trees(named)
    return named


def simulate_clicks(
    example: Example,
    label: int,
    random: np.random.Generator | None,
    clicks: dict[ClickKind, list[TrainingClick]],
) -> None:
    """Clicks on one object. With `random`, they land anywhere well inside the error, as people's do."""
    selector, own, areas = example.selector, example.truth[:, label], example.selector.superpixels.areas
    wanted, selection = example.truth.argmax(axis=1) == label, Selection.empty(len(own))
    done: list[Click] = []
    best, selected = 0.0, selection.selected
    while len(done) < (5 if best >= 0.8 else 8) and (wanted != selected).any():
        depths = example.depth_in(wanted & ~selected) + example.depth_in(selected & ~wanted)
        odds = (depths / depths.max()) ** 4 * areas
        superpixel = int(random.choice(len(odds), p=odds / odds.sum()) if random else depths.argmax())
        click = (superpixel, bool(wanted[superpixel]))
        candidates = selector.model.candidates(selection, click, done, np.zeros(len(own)))
        after = _ious_after(selector, candidates, selected, np.column_stack([own, areas]))
        clicks[candidates.kind].append(TrainingClick(candidates.features, after, example.weight))
        selection = selector.model.apply(selection, candidates)
        selected = selection.selected
        done.append(click)
        best = max(best, own[selected].sum() / (own.sum() + areas[selected].sum() - own[selected].sum()))


def _ious_after(
    selector: ClickSelector, candidates: Candidates, selected: np.ndarray, areas: np.ndarray
) -> np.ndarray:
    """`areas` has the object's area in each superpixel, and the superpixel's own."""
    removing, forest, now = candidates.kind == "remove", selector.model.forest, areas[selected].sum(axis=0)
    running = np.cumsum((areas * (selected == removing)[:, None])[forest.order], axis=1)
    running = np.pad(running, ((0, 0), (1, 0), (0, 0)))
    start, end = forest.spans[candidates.trees, candidates.nodes].T
    within = running[candidates.trees, end] - running[candidates.trees, start]
    both, size = np.where(candidates.inverted[:, None], within, now - within if removing else now + within).T
    return both / (areas[:, 0].sum() + size - both)


def fit_click_weights(clicks: list[TrainingClick]) -> Weights:
    names = list(clicks[0].features)
    groups = np.repeat(np.arange(len(clicks)), [len(click.ious) for click in clicks])
    features = np.concatenate([np.column_stack([click.features[name] for name in names]) for click in clicks])
    worth = np.concatenate([np.exp((click.ious - click.ious.max()) / SHARPNESS) for click in clicks])
    weights = np.array([click.weight for click in clicks])
    weights /= weights.sum()

    def loss(fitted: np.ndarray) -> tuple[float, np.ndarray]:
        odds = np.exp((features @ fitted).clip(-200, 200))
        every, good = np.bincount(groups, odds), np.bincount(groups, odds * worth)
        gradient = (odds * (1 / every[groups] - worth / good[groups]) * weights[groups]) @ features
        value = weights @ np.log(every / good) + CLICK_RIDGE * fitted @ fitted
        return value, gradient + 2 * CLICK_RIDGE * fitted

    best = minimize(loss, np.zeros(features.shape[1]), jac=True, method="L-BFGS-B", options={"maxiter": 40}).x
    return dict(zip(names, best.tolist(), strict=True))


def fit(examples: list[Example]) -> tuple[Weights, ClickWeights]:
    """The boundary weights and the click weights. The examples' selectors are left using them."""
    random = np.random.default_rng(0)
    boundary = fit_boundary(examples, random)
    weights = {kind: dict.fromkeys(names, 0.0) for kind, names in CLICK_WEIGHTS.items()}
    clicks: dict[ClickKind, list[TrainingClick]] = {kind: [] for kind in weights}
    for example in examples:
        example.selector.model.weights = weights
    for round_ in range(3):
        for example in examples:
            for label in example.objects:
                simulate_clicks(example, label, None, clicks)
                simulate_clicks(example, label, random, clicks)
        weights.update({kind: fit_click_weights(each) for kind, each in clicks.items()})
        if round_ == 0:  # clicks made with weights of zero are unlike any that will be met
            clicks = {kind: [] for kind in weights}
    return boundary, weights


def weights_file(clicks: ClickWeights, objects: Weights, parts: Weights) -> str:
    """The text of `weights.json` with these weights, and everything else as it is."""

    def rounded(weights: Weights, digits: int) -> Weights:
        return {name: round(weight, digits) for name, weight in weights.items()}

    document = json.loads(WEIGHTS_FILE.read_bytes())
    models = document["models"]
    models["click"]["weights"] = {kind: rounded(each, 2) for kind, each in clicks.items()}
    models["object_boundary"]["weights"] = rounded(objects, 2)
    models["part_boundary"]["weights"] = rounded(parts, 1)
    return json.dumps(document, indent=2) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description="Fits smart select's weights.")
    parser.add_argument("--write", action="store_true", help="replace weights.json instead of printing it")
    write = parser.parse_args().write
    (mesh, labels), (demo, annotation) = room(), kitchen()
    again, objects = rescan(mesh, labels, {}, seed=0), object_numbers(annotation)
    real = Example.of(ClickSelector(mesh), labels, 1.0)
    coarser = Example.of(ClickSelector(again.mesh), again.labels, 0.5)
    made = Example.of(ClickSelector(demo), objects, 0.6)

    print("IoU after 1, 3 and 5 clicks, and clicks to reach 0.8:", file=sys.stderr)
    runs = []
    for held_out in (range(1, labels.max() + 1, 2), range(2, labels.max() + 1, 2)):
        fit([real.without(held_out), coarser.without(held_out), made])
        runs += [clicking(real.selector, labels == each, []) for each in held_out]
    print("  the room's objects, each half held out in turn", np.round(means(runs), 3), file=sys.stderr)
    boundary, made.selector.model.weights = fit([real, coarser])
    made.selector.model.grow_trees(boundary)
    runs = [clicking(made.selector, objects == each, []) for each in made.objects]
    print("  the kitchen, held out", np.round(means(runs), 3), file=sys.stderr)

    boundary, clicks = fit([real, coarser, made])
    parts = fit_boundary(furniture(made.selector, annotation), np.random.default_rng(0))
    text = weights_file(clicks, boundary, parts)
    if write:
        WEIGHTS_FILE.write_text(text, "utf-8")
    else:
        print(text, end="")


def furniture(selector: ClickSelector, annotation: Annotation) -> list[Example]:
    """Each object that has parts, on its own."""
    objects = object_numbers(annotation)
    selected = [objects == each for each in range(1, objects.max() + 1)]
    return [
        Example.of(selector.for_parts_of(faces), labels + 1, 1.0)
        for faces in selected
        if np.ptp(labels := annotation.face_labels[faces])
    ]


if __name__ == "__main__":
    main()
