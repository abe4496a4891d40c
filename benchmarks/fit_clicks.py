"""Fits smart select's weights to the real room, a coarser copy of it and the demo kitchen, and prints them.

It also fits them to half of the objects and scores the other half, which is the fairer estimate.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.optimize import minimize
from scipy.spatial import KDTree

from annotator.demo.kitchen import kitchen
from annotator.formats.annotation import Annotation
from annotator.geometry import ClickSelector
from annotator.geometry.segmentation import click_model, merge_trees
from annotator.geometry.segmentation.click_model import Changes, Choice, Click
from annotator.geometry.segmentation.superpixels import group_sums
from tests.harness.clicking import clicking, means
from tests.harness.rescans import rescan
from tests.harness.room import object_numbers, room

SHARPNESS = 0.08  # a change this much IoU below the best counts e times less
RIDGE = 0.01
Lesson = tuple[np.ndarray, np.ndarray, float]  # the changes' cues, the IoU after each, and a weight


@dataclass
class Example:
    selector: ClickSelector
    truth: np.ndarray  # the area of each object in each patch; object 0 is unlabelled
    objects: list[int]
    weight: float
    depths: dict[bytes, np.ndarray] = field(default_factory=dict)

    @staticmethod
    def of(selector: ClickSelector, labels: np.ndarray, weight: float) -> "Example":
        truth = np.zeros((len(selector.patches), labels.max() + 1))
        np.add.at(truth, (selector.patches.of_face, labels), selector.mesh.areas)
        return Example(selector, truth, sorted(set(truth.argmax(axis=1).tolist()) - {0}), weight)

    def without(self, objects: range) -> "Example":
        return replace(self, objects=[each for each in self.objects if each not in objects])

    def depth_in(self, wrong: np.ndarray) -> np.ndarray:
        if (key := np.packbits(wrong).tobytes()) not in self.depths and wrong.any():
            places, areas = self.selector.model.places, self.selector.patches.areas
            tree = KDTree(places[~wrong], balanced_tree=False, compact_nodes=False)
            self.depths[key] = tree.query(places[wrong])[0] + 0.3 * np.sqrt(areas[wrong])
        depths = np.zeros(len(wrong))
        depths[wrong] = self.depths.get(key, 0)
        return depths


def pair_lessons(
    example: Example, fitted: np.ndarray, random: np.random.Generator
) -> Iterator[tuple[np.ndarray, ...]]:
    """Pairs of neighbouring regions met while merging: their cues, whether they are apart, and weights."""
    growth, truth = merge_trees.Growth(example.selector.model.graph, fitted), example.truth
    totals, known = truth.sum(axis=0), np.isin(np.arange(truth.shape[1]), example.objects)
    while len((regions := growth.regions).pairs):
        if len(regions) < 8000 and random.random() < 0.3:
            (a, b), areas, owners = regions.pairs.T, truth.sum(axis=1), truth.argmax(axis=1)
            pure = truth.max(axis=1) > 0.7 * areas
            smaller, lengths = np.where(areas[a] < areas[b], a, b), regions.borders[:, 0]
            shares = np.minimum(areas[smaller] / np.minimum(totals[owners[a]], totals[owners[b]]), 1)
            shares *= lengths / np.bincount(regions.pairs.ravel(), lengths.repeat(2))[smaller]
            used = pure[a] & pure[b] & (known[owners[smaller]] | (owners[smaller] == 0))
            used &= known[owners[a]] | known[owners[b]]
            cues = merge_trees.pair_cues(regions.sums, regions.pairs, regions.borders)
            yield cues[used], (owners[a] != owners[b])[used], np.sqrt(shares[used])
        truth = group_sums(growth.merge(fitted, random, 0.3), truth, np.ones(len(truth)))


def fit_apart(examples: list[Example], random: np.random.Generator) -> np.ndarray:
    fitted = merge_trees.APART
    for _ in range(3):
        lessons = []
        for example in examples:
            cues, apart, weights = map(
                np.concatenate, zip(*pair_lessons(example, fitted, random), strict=True)
            )
            lessons.append((cues, apart, weights * example.weight / weights.sum()))
        cues, apart, weights = map(np.concatenate, zip(*lessons, strict=True))
        weights /= weights.sum()
        fitted, ridge = np.zeros(cues.shape[1]), np.diag([0] + [4e-4] * (cues.shape[1] - 1))
        for _ in range(10):
            chances = 1 / (1 + np.exp(-cues @ fitted))
            slope = cues.T @ (weights * (chances - apart)) + ridge @ fitted
            fitted -= np.linalg.solve(cues.T * (weights * chances * (1 - chances)) @ cues + ridge, slope)
    for example in examples:
        example.selector.model.merge_by(fitted)
    return fitted


def session(
    example: Example, label: int, random: np.random.Generator | None, lessons: list[list[Lesson]]
) -> None:
    """Clicks on one object. With `random`, they land anywhere well inside the error, as people's do."""
    selector, own, areas = example.selector, example.truth[:, label], example.selector.patches.areas
    wanted, choice = example.truth.argmax(axis=1) == label, Choice.of_nothing(len(own))
    done: list[Click] = []
    best, chosen = 0.0, choice.chosen
    while len(done) < (5 if best >= 0.8 else 8) and (wanted != chosen).any():
        depths = example.depth_in(wanted & ~chosen) + example.depth_in(chosen & ~wanted)
        odds = (depths / depths.max()) ** 4 * areas
        patch = int(random.choice(len(odds), p=odds / odds.sum()) if random else depths.argmax())
        click = (patch, bool(wanted[patch]))
        changes = selector.model.changes(choice, click, done, np.zeros(len(own)))
        after = _ious_after(selector, changes, chosen, np.column_stack([own, areas]))
        lessons[changes.column].append((changes.cues[:, :-1], after, example.weight))
        choice = selector.model.apply(choice, changes)
        chosen = choice.chosen
        done.append(click)
        best = max(best, own[chosen].sum() / (own.sum() + areas[chosen].sum() - own[chosen].sum()))


def _ious_after(
    selector: ClickSelector, changes: Changes, chosen: np.ndarray, areas: np.ndarray
) -> np.ndarray:
    """`areas` has the object's area in each patch, and the patch's own."""
    cutting, forest, now = changes.column == 2, selector.model.forest, areas[chosen].sum(axis=0)
    running = np.cumsum((areas * (chosen == cutting)[:, None])[forest.order], axis=1)
    running = np.pad(running, ((0, 0), (1, 0), (0, 0)))
    start, end = forest.spans[changes.trees, changes.nodes].T
    within = running[changes.trees, end] - running[changes.trees, start]
    both, size = np.where(changes.others[:, None], within, now - within if cutting else now + within).T
    return both / (areas[:, 0].sum() + size - both)


def fit_column(lessons: list[Lesson]) -> np.ndarray:
    groups = np.repeat(np.arange(len(lessons)), [len(after) for _, after, _ in lessons])
    cues = np.concatenate([cues for cues, _, _ in lessons])
    worth = np.concatenate([np.exp((after - after.max()) / SHARPNESS) for _, after, _ in lessons])
    weights = np.array([weight for _, _, weight in lessons])
    weights /= weights.sum()

    def loss(fitted: np.ndarray) -> tuple[float, np.ndarray]:
        odds = np.exp((cues @ fitted).clip(-200, 200))
        every, good = np.bincount(groups, odds), np.bincount(groups, odds * worth)
        slope = (odds * (1 / every[groups] - worth / good[groups]) * weights[groups]) @ cues
        return weights @ np.log(every / good) + RIDGE * fitted @ fitted, slope + 2 * RIDGE * fitted

    return minimize(loss, np.zeros(cues.shape[1]), jac=True, method="L-BFGS-B", options={"maxiter": 40}).x


def fit(examples: list[Example]) -> np.ndarray:
    """Sets the click weights, and returns those for merging."""
    random = np.random.default_rng(0)
    click_model.WEIGHTS = np.zeros(click_model.WEIGHTS.shape)
    apart = fit_apart(examples, random)
    lessons: list[list[Lesson]] = [[], [], []]
    for round_ in range(3):
        for example in examples:
            for label in example.objects:
                session(example, label, None, lessons)
                session(example, label, random, lessons)
        click_model.WEIGHTS = np.column_stack([fit_column(each) for each in lessons])
        if round_ == 0:
            lessons = [[], [], []]
    return apart


def main() -> None:
    (mesh, labels), (demo, annotation) = room(), kitchen()
    again, objects = rescan(mesh, labels, {}, seed=0), object_numbers(annotation)
    real = Example.of(ClickSelector(mesh), labels, 1.0)
    coarser = Example.of(ClickSelector(again.mesh), again.labels, 0.5)
    made = Example.of(ClickSelector(demo), objects, 0.6)
    print("IoU after 1, 3 and 5 clicks, and clicks to reach 0.8:")
    runs = []
    for held_out in (range(1, labels.max() + 1, 2), range(2, labels.max() + 1, 2)):
        fit([real.without(held_out), coarser.without(held_out), made])
        runs += [clicking(real.selector, labels == each, []) for each in held_out]
    print("  the room's objects, each half held out in turn", np.round(means(runs), 3), flush=True)
    made.selector.model.merge_by(fit([real, coarser]))
    runs = [clicking(made.selector, objects == each, []) for each in made.objects]
    print("  the kitchen, held out", np.round(means(runs), 3), flush=True)
    apart = fit([real, coarser, made])
    print("APART", apart.round(2).tolist(), "\nWEIGHTS", click_model.WEIGHTS.round(2).tolist())
    print(
        "PARTS_APART",
        fit_apart(furniture(made.selector, annotation), np.random.default_rng(0)).round(1).tolist(),
    )


def furniture(selector: ClickSelector, annotation: Annotation) -> list[Example]:
    """Each object that has parts, on its own."""
    objects = object_numbers(annotation)
    chosen = [objects == each for each in range(1, objects.max() + 1)]
    return [
        Example.of(selector.for_parts_of(faces), labels + 1, 1.0)
        for faces in chosen
        if np.ptp(labels := annotation.face_labels[faces])
    ]


if __name__ == "__main__":
    main()
