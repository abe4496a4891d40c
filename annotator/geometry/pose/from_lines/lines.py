"""A step's drawing as short line segments, with a map from any place and direction to the nearest one."""

from typing import NamedTuple

import numpy as np

from ...drawings.regions import Cells
from ...drawings.step_numbers import Box
from ..target import ridges

DIRECTIONS = 12  # bins over 180 degrees
SEGMENT = 4  # pixels; the length of line that one point stands for
SCALE = 0.5  # the maps' pixels per pixel of the page
MARGIN = 48  # pixels around the step's box, into which a piece may reach
MIN_RIDGE_STRENGTH = 25  # as the Laplacian of the grey levels by Sobel's kernels


class Lines(NamedTuple):
    """Points count from the page's middle, in its pixels. It is a tuple so that compiled code can take it."""

    corner: np.ndarray  # the maps' top left
    points: np.ndarray  # a row a segment: x, y and its unit normal
    nearest: np.ndarray  # by direction, row and column: the nearest segment that runs about that way
    distances: np.ndarray  # the same for the distance to it
    paper: np.ndarray  # true where no closed shape is drawn, so that no piece can be there


def find_lines(drawing: np.ndarray, cells: Cells, box: Box) -> Lines:
    """`cells` are the regions within the box."""
    import cv2

    left, top, right, bottom = box
    points = _segments(np.pad(drawing[top:bottom, left:right], MARGIN, constant_values=255))
    is_paper = np.pad((cells.areas == 0)[cells.numbers] & (cells.numbers > 0), MARGIN, constant_values=True)
    paper = cv2.erode(is_paper.view(np.uint8), np.ones((9, 9), np.uint8))[
        :: int(1 / SCALE), :: int(1 / SCALE)
    ]
    columns, rows = (points[:, :2] * SCALE).astype(int).T
    angles = np.arctan2(points[:, 3], points[:, 2]) * DIRECTIONS / np.pi
    nearest = np.zeros((DIRECTIONS, *paper.shape), np.int32)
    distances = np.full(nearest.shape, 1e3, np.float32)
    for direction in range(DIRECTIONS):
        own = np.flatnonzero(
            np.abs((angles - direction + DIRECTIONS / 2) % DIRECTIONS - DIRECTIONS / 2) < 1.1
        )
        if len(own):
            empty = np.ones(paper.shape, np.uint8)
            empty[rows[own], columns[own]] = 0
            gaps, labels = cv2.distanceTransformWithLabels(
                empty, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
            )
            labels = np.asarray(labels, np.int32)
            segment_of = np.zeros(labels.max() + 1, np.int32)
            segment_of[labels[rows[own], columns[own]]] = own
            nearest[direction], distances[direction] = segment_of[labels], gaps / SCALE
    corner = np.array([left, top]) - MARGIN - np.array(drawing.shape[::-1]) / 2
    points[:, :2] += corner
    return Lines(corner, points, nearest, distances, paper.astype(bool))


def _segments(grey: np.ndarray) -> np.ndarray:
    """The strongest ridge point of each small square, for each of two directions."""
    points, strengths = ridges(grey, np.pad(np.ones(np.subtract(grey.shape, 2), bool), 1), MIN_RIDGE_STRENGTH)
    points = points[np.argsort(-strengths)]
    direction = np.round(np.arctan2(points[:, 3], points[:, 2]) * 2 / np.pi).astype(int) % 2
    squares = (points[:, :2] // SEGMENT).astype(int) @ [2, 2**16] + direction
    return points[np.unique(squares, return_index=True)[1]]
