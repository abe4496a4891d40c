"""Fits the cost of merging segments, by an evolution strategy on the IoU that the three finest levels allow.

That IoU has no gradient. So each generation tries mirrored random steps in the logs of the weights, and moves
to the mean of the best. The start is a guess in round numbers, and the steps are seeded. Of the last few
generations, the one that does best on all the scans wins.
"""

from typing import NamedTuple

import numpy as np

from annotator.geometry import Mesh
from annotator.geometry.segmentation.log_colors import face_log_colors
from annotator.geometry.segmentation.merge_costs import MergeWeights, face_graph
from annotator.geometry.segmentation.regions import Regions
from annotator.geometry.segmentation.segments import level_sizes, merged_levels, oversegment
from annotator.geometry.segmentation.superpixels import group_sums

GENERATIONS, TRIALS, KEPT, FINALISTS = 15, 12, 4, 6
FIRST_STEP, LAST_STEP = 0.35, 0.2  # standard deviations; a third of that for the size exponent
PULL = (
    0.06  # the share of the way back to the guess that each generation goes, so that idle weights stay there
)
LEVEL_WEIGHTS = (0.25, 1.0, 0.25)
GUESS = dict.fromkeys(MergeWeights._fields, 1.0) | {
    "base_cost": 0.01,
    "convex_angle": 0.5,
    "border_groove": 2.0,
    "border_ridge": 0.2,
    "greyer": 15.0,
    "chroma_difference": 15.0,
    "border_brightness_step": 0.3,
    "color_damping_by_roughness": 3.0,
    "color_damping_by_shading": 3.0,
    "size_limit": 300.0,
    "size_exponent": 0.4,
    "short_border_exponent": 0.1,
    "compactness_exponent": 0.4,
    "flat_surroundings": 0.2,
}


class Scan(NamedTuple):
    """A labelled scan, divided into fragments."""

    fragments: Regions
    truth: np.ndarray  # the area of each label in each fragment; label 0 is none
    sizes: list[int]  # of its levels
    shares: np.ndarray  # how much each label counts

    @staticmethod
    def of(mesh: Mesh, labels: np.ndarray, shares: np.ndarray) -> Scan:
        sizes = level_sizes(len(labels))[: len(LEVEL_WEIGHTS)]
        faces = face_graph(mesh, face_log_colors(mesh), np.zeros(len(mesh.pairs), np.float32))
        fragments = oversegment(faces, sizes[0])
        truth = np.zeros((fragments.max() + 1, len(shares)))
        np.add.at(truth, (fragments, labels), mesh.areas)
        return Scan(faces.merged(fragments), truth, sizes, shares)

    def without(self, held_out: range) -> Scan:
        return self._replace(shares=self.shares * ~np.isin(np.arange(len(self.shares)), held_out))

    def ious(self, weights: MergeWeights) -> np.ndarray:
        """For each level and label, when each segment takes its majority label."""
        rows, count = [], len(self.shares)
        for level in merged_levels(self.fragments, self.sizes, weights):
            areas = group_sums(level, self.truth, np.ones(len(level)))
            confusion = group_sums(areas.argmax(axis=1), areas, np.ones(len(areas)), count)
            both = confusion.diagonal()
            rows.append(both / (confusion.sum(axis=0) + confusion.sum(axis=1) - both + 1e-12))
        return np.array(rows)

    def merit(self, weights: MergeWeights) -> float:
        return float(LEVEL_WEIGHTS @ self.ious(weights) @ self.shares)


def fit_merge_weights(scans: list[Scan]) -> MergeWeights:
    """The generations take the scans in turn."""
    random, guess = np.random.default_rng(0), np.log([GUESS[name] for name in MergeWeights._fields])
    logs, tried = guess, []
    scales = np.where(np.array(MergeWeights._fields) == "size_exponent", 1 / 3, 1)
    for generation, step in enumerate(np.geomspace(FIRST_STEP, LAST_STEP, GENERATIONS)):
        scan, steps = (
            scans[generation % len(scans)],
            random.normal(0, step * scales, (TRIALS // 2, len(logs))),
        )
        trials = logs + np.concatenate([steps, -steps])
        merits = np.array([scan.merit(_rounded(each)) for each in trials])
        logs = trials[np.argsort(-merits, kind="stable")[:KEPT]].mean(axis=0)
        tried.append(_rounded(logs))
        logs = logs + PULL * (guess - logs)
    return max(tried[-FINALISTS:], key=lambda weights: sum(scan.merit(weights) for scan in scans))


def _rounded(logs: np.ndarray) -> MergeWeights:
    return MergeWeights(*(float(f"{each:.2g}") for each in np.exp(logs)))
