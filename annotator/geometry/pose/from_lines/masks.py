"""Gives the drawing's regions to the pieces of a scene.

A model is never quite its drawing, so each part is first moved onto the lines on its own. A small network
then tells the furniture's regions from the gaps in it and from what surrounds it. Each goes to the piece that
covers most of it. `python -m benchmarks.fit_step_masks` fits the network, and writes `weights.json`.
"""

import json
from functools import cache
from pathlib import Path

import numpy as np

from ...drawings.regions import Cells
from ...segmentation.network import Network
from .fitting import IN_SCENE, matches
from .lines import MARGIN, SCALE
from .scene import Body, Placed, are_seen, composed, draw_nearness

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
SNAPPING_WIDTHS = 12, 9, 7, 6, 5, 4, 3
REACHES = 3, 7, 14, 28  # pixels from the scene's silhouette
FEATURES = (
    "covered",
    "covered_deeply",
    *(f"within_{reach}" for reach in REACHES),
    "log_width",
    "log_area",
    "width_against_model",
    "border_on_paper",
    "border_on_contour",
    "border_darkness",
    "neighbours_covered",
)


def scene_masks(
    scene: list[Placed], parts: list[list[Body]], cells: Cells, drawing: np.ndarray
) -> np.ndarray:
    """Each pixel's position in the scene, plus one. `parts` are each piece's. The rest is the step's box."""
    owners, features = judge_regions(scene, parts, cells, drawing)
    takers = np.where(_network()(features) > 0, owners, 0)
    masks = takers.astype(np.uint8)[cells.numbers]
    for number in range(1, len(scene) + 1):
        masks[cells.painted(masks, number, takers == number)] = number
    return masks


def judge_regions(
    scene: list[Placed], parts: list[list[Body]], cells: Cells, drawing: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each region, the piece that it would go to, or 0 if none is near; and its `FEATURES`."""
    import cv2

    labels = _snapped_labels(scene, parts, cells.numbers.shape)
    outside, nearest = cv2.distanceTransformWithLabels(
        (labels == 0).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    inside = cv2.distanceTransform((labels > 0).view(np.uint8), cv2.DIST_L2, 3)
    count, numbers = len(cells.areas), cells.numbers.ravel()
    nearest_piece = np.append(0, labels[labels > 0]).take(nearest, mode="clip").ravel()
    weights = ((outside < REACHES[-1]) / (1 + outside.clip(max=1e3))).ravel()
    votes = np.bincount(numbers * (len(scene) + 1) + nearest_piece, weights, count * (len(scene) + 1))
    owners = votes.reshape(count, -1).argmax(axis=1) * (cells.areas > 0)

    def around(picture: np.ndarray, reach: int) -> np.ndarray:
        return cv2.dilate(picture, np.ones((2 * reach + 1,) * 2, np.uint8))

    def mean(values: np.ndarray, where: np.ndarray) -> np.ndarray:
        own = cells.numbers[where]
        return np.bincount(own, values[where], count) / np.maximum(np.bincount(own, minlength=count), 1)

    is_ink, covered = cells.numbers == 0, cells.shares(labels > 0)
    border = around(is_ink.view(np.uint8), 1).view(bool)
    paper = (cells.areas == 0)[cells.numbers] & ~is_ink
    contours = cv2.morphologyEx(labels, cv2.MORPH_GRADIENT, np.ones((7, 7), np.uint8)) > 0
    features = (
        covered,
        cells.shares(inside > 3),
        *(cells.shares(outside < reach) for reach in REACHES),
        np.log1p(cells.widths),
        np.log1p(cells.areas),
        np.log1p(cells.widths) - np.log1p(mean(around(inside, 14), ~is_ink)),
        mean(around(paper.view(np.uint8), 4), border),
        mean(contours, border),
        mean(around(cv2.blur(255 - drawing, (3, 3)), 2), border) / 255,
        mean(around(covered.astype(np.float32)[cells.numbers], 4), border),
    )
    return owners, np.column_stack(features).astype(np.float32)


def _snapped_labels(scene: list[Placed], parts: list[list[Body]], shape: tuple[int, ...]) -> np.ndarray:
    """The piece in front at each pixel of the box, once each part is aligned by its visible contours."""
    lines = scene[0].lines
    placed = [piece.beside(part) for piece, own in zip(scene, parts, strict=True) for part in own]
    layers = [draw_nearness(each.mesh, lines, each.rotation, each.placement, SCALE) for each in placed]
    nearest, owners, _ = composed(layers, lines.paper)
    for i, each in enumerate(placed):
        points = each.contours(200)[0]
        seen = are_seen(matches(lines, points, each.rotation, each.placement), i + 1, nearest, owners)
        snapped = each.aligned(SNAPPING_WIDTHS, IN_SCENE, points[seen])
        layers[i] = draw_nearness(snapped.mesh, lines, snapped.rotation, snapped.placement, 1.0)
    piece_of = np.repeat(np.arange(len(scene) + 1), [1, *map(len, parts)]).astype(np.uint8)
    page = np.zeros(np.divide(lines.paper.shape, SCALE).astype(int), bool)
    return piece_of[composed(layers, page)[1][MARGIN : MARGIN + shape[0], MARGIN : MARGIN + shape[1]]]


@cache
def _network() -> Network:
    return Network.from_json(json.loads(WEIGHTS_FILE.read_bytes())["network"], FEATURES)
