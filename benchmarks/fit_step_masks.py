"""Fits the network that tells which regions of a drawing belong to a posed scene, on the tuning manuals.

    python -m benchmarks.fit_step_masks

It rewrites `annotator/geometry/pose/from_lines/weights.json`.
"""

import json
from collections.abc import Iterator

import numpy as np
from scipy.special import expit, log_expit

from annotator.formats.datasets import ikea
from annotator.geometry import Pose
from annotator.geometry.drawings.regions import find_cells
from annotator.geometry.drawings.step_numbers import step_boxes
from annotator.geometry.pose.from_lines.lines import find_lines
from annotator.geometry.pose.from_lines.masks import FEATURES, WEIGHTS_FILE, judge_regions
from annotator.geometry.pose.from_lines.step_search import Model, StepSearch
from annotator.geometry.segmentation.network import Network

from .fitting.networks import fit_network
from .ikea import masks_of, page_of, parts_of, tuning_entries

UNITS, RIDGE = 8, 3e-4
ABOUT = "Fitted on the masks of 13 objects of IKEA-Manual (Wang et al., 2022), by its authors and annotators."


def examples(entry: ikea.Entry) -> Iterator[np.ndarray]:
    """A row a region: whether the dataset's masks hold it, its weight, and its features."""
    model = Model(parts_of(entry), entry.connection_relation)
    for step in entry.steps:
        page, truth = page_of(entry, step), masks_of(step) > 0
        left, top, right, bottom = box = max(
            step_boxes(page), key=lambda b: truth[b[1] : b[3], b[0] : b[2]].sum()
        )
        window = np.s_[top:bottom, left:right]
        cells = find_cells(page).within(window)
        poses = {
            tuple(ikea.indices_in(name)): Pose(np.array(intrinsic), np.array(extrinsic), 0)
            for name, intrinsic, extrinsic in zip(step.parts, step.intrinsics, step.extrinsics, strict=True)
        }
        search = StepSearch(model, find_lines(page, cells, box), np.array(page.shape[::-1]) / 2, [], True, {})
        scene = search.around(poses).pieces
        bodies = [[model.body((part,)) for part in parts] for parts in scene]
        owners, features = judge_regions([*scene.values()], bodies, cells, page[window])
        yield np.column_stack([cells.shares(truth[window]) > 0.5, np.sqrt(cells.areas), features])[owners > 0]


def fit(rows: np.ndarray) -> Network:
    signs, weights = 2 * rows[:, 0] - 1, rows[:, 1] / rows[:, 1].sum()

    def logistic_loss(scores: np.ndarray) -> tuple[float, np.ndarray]:
        return -weights @ log_expit(signs * scores), -weights * signs * expit(-signs * scores)

    return fit_network(FEATURES, rows[:, 2:].astype(np.float32), logistic_loss, UNITS, RIDGE, steps=200)


if __name__ == "__main__":
    network = fit(np.concatenate([rows for entry in tuning_entries() for rows in examples(entry)]))
    WEIGHTS_FILE.write_text(json.dumps({"about": ABOUT, "network": network.to_json()}, indent=2) + "\n")
