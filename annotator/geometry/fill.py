"""Masks from labelled strokes, by flood fill. Pieces count from 1, and 0 is the background."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from .gaps import bridges
from .strokes import Strokes, draw_lines

FRINGE = 0.55  # pixels; a stroke covers those that it touches
THIN = 0.72  # the least radius of a line that nothing slips through
ENCLOSED = 1.0  # how much it counts that a piece's own outline encloses a region

Box = tuple[int, int, int, int]  # left, top, right, bottom
Seed = tuple[float, float, int]  # x, y and piece


@dataclass
class Filled:
    """Pictures of the box."""

    masks: np.ndarray
    regions: np.ndarray  # the number of each pixel's region, and 0 on the lines between them


def fill_masks(
    strokes: Strokes, labels: np.ndarray, box: Box, seeds: list[Seed], closures: np.ndarray, ink: np.ndarray
) -> Filled:
    """`labels` gives each bit of the strokes a piece. `ink` tells which of the box's pixels are drawn on.

    Regions that reach the box's edge stay empty. Each of the others goes to the last seed in it, or else to
    the piece that surrounds it. `closures` are pairs of points that close gaps. Outside all outlines, as on
    a scanned page, a piece's seed fills up to the ink.
    """
    import cv2

    corner = np.array(box[:2], np.float32)
    placed = [
        (int(y) - box[1], int(x) - box[0], piece)
        for x, y, piece in seeds
        if box[0] <= x < box[2] and box[1] <= y < box[3]
    ]
    lines, walls = np.zeros(ink.shape, np.uint8), np.zeros(ink.shape, np.uint8)
    _draw_walls(walls, closures.reshape(-1, 2, 2) - corner)
    given = walls.copy()
    insides = []
    for piece in np.unique(labels[labels > 0]).tolist():
        bits = np.flatnonzero(labels == piece)
        points = strokes.points[bits] - corner
        low = (points.min(axis=0) - 12).clip(0).astype(int)
        high = (points.max(axis=0) + 12).clip(0).astype(int)
        window = np.s_[low[1] : high[1], low[0] : high[0]]
        if not lines[window].size:
            continue
        own, bridged = _outline(strokes, bits, corner + low.astype(np.float32), ink[window])
        lines[window][own > 0] = piece
        walls[window] |= bridged
        count, regions = _regions(own | bridged | given[window])
        inside = _enclosed(count, regions)
        for y, x, _ in (seed for seed in placed if not seed[2]):
            if 0 <= y - low[1] < len(regions) and 0 <= x - low[0] < regions.shape[1]:
                inside[regions[y - low[1], x - low[0]]] = False
        insides.append((piece, window, inside[regions]))

    count, regions = _regions(lines | walls)
    scores = _border_shares(regions, lines, count, int(lines.max()))
    areas = np.bincount(regions.ravel(), minlength=count).clip(1)
    for piece, window, inside in (each for each in insides if each[0] < scores.shape[1]):
        scores[:, piece] += ENCLOSED * np.bincount(regions[window][inside], minlength=count) / areas
    enclosed = _enclosed(count, regions)
    pieces = (scores.argmax(axis=1) * enclosed).astype(np.uint8)
    for y, x, piece in placed:
        pieces[regions[y, x]] = piece * enclosed[regions[y, x]]
    masks = pieces[regions]
    masks = np.where(lines, lines, np.where(walls, cv2.dilate(masks, np.ones((3, 3), np.uint8)), masks))
    outside = [(y, x, piece) for y, x, piece in placed if not enclosed[regions[y, x]]]
    if any(piece for *_, piece in outside):
        masks = np.where(masks, masks, _fill_to_ink(ink.view(np.uint8) | lines | given, outside))
    return Filled(masks, regions)


def _outline(
    strokes: Strokes, bits: np.ndarray, corner: np.ndarray, ink: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Pictures of some bits, and of the lines that close their gaps."""
    starts, ends, owners = strokes.points[bits] - corner, strokes.ends[bits] - corner, strokes.owners[bits]
    lines, walls = np.zeros(ink.shape, np.uint8), np.zeros(ink.shape, np.uint8)
    draw_lines(
        lines,
        starts,
        ends,
        np.maximum(strokes.widths[owners] / 2 + FRINGE, THIN),
        np.ones(len(bits), np.uint8),
    )
    firsts = np.flatnonzero((np.diff(bits, prepend=-2) != 1) | (np.diff(owners, prepend=-1) != 0))
    lasts = np.append(firsts[1:], len(bits)) - 1
    tips = np.concatenate([starts[firsts], ends[lasts]])
    behind = np.concatenate([ends[np.minimum(firsts + 1, lasts)], starts[np.maximum(lasts - 2, firsts)]])
    _draw_walls(walls, bridges(lines, tips, behind, np.ascontiguousarray(ink)))
    return lines, walls


def _draw_walls(walls: np.ndarray, pairs: np.ndarray) -> None:
    starts, ends = np.ascontiguousarray(pairs.transpose(1, 0, 2), np.float32)
    draw_lines(walls, starts, ends, np.full(len(pairs), THIN, np.float32), np.ones(len(pairs), np.uint8))


def _regions(barriers: np.ndarray) -> tuple[int, np.ndarray]:
    import cv2

    return cv2.connectedComponents((barriers == 0).view(np.uint8), connectivity=4)


def _enclosed(count: int, regions: np.ndarray) -> np.ndarray:
    enclosed = np.ones(count, bool)
    enclosed[np.concatenate([[0], regions[0], regions[-1], regions[:, 0], regions[:, -1]])] = False
    return enclosed


def _fill_to_ink(ink: np.ndarray, seeds: list[tuple[int, int, int]]) -> np.ndarray:
    """The seeds' regions between all that is drawn, with the lines around them."""
    import cv2

    blocked = cv2.morphologyEx(ink, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    count, regions = _regions(blocked)
    pieces = np.zeros(count, np.uint8)
    for y, x, piece in seeds:
        pieces[regions[y, x]] = piece
    masks = (pieces * _enclosed(count, regions))[regions]
    return np.where(blocked, cv2.dilate(masks, np.ones((5, 5), np.uint8)), masks)


@njit(cache=True, nogil=True)
def _border_shares(regions: np.ndarray, lines: np.ndarray, count: int, pieces: int) -> np.ndarray:
    """How much of each region's border is each piece's strokes."""
    votes = np.zeros((count, pieces + 1))
    for y in range(1, regions.shape[0] - 1):
        for x in range(1, regions.shape[1] - 1):
            if lines[y, x]:
                for region in (regions[y - 1, x], regions[y + 1, x], regions[y, x - 1], regions[y, x + 1]):
                    votes[region, lines[y, x]] += 1
    return votes / np.maximum(votes.sum(axis=1), 1).reshape(-1, 1)
