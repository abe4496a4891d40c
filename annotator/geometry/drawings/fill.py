"""Masks from labelled strokes, by flood fill. Pieces count from 1, and 0 is the background.

The inputs are a page's strokes with a piece for each bit, the step's box, and a person's seeds and
closures.

1. Rasterise each piece's strokes, and close the gaps in them (`gaps`) with thin lines, called walls.
2. Split the box into connected regions between the strokes and walls.
3. Score each region for each piece: the share of its border that the piece drew, plus the share of it that
   the piece's outline encloses by itself.
4. Give each enclosed region to the piece that scores highest, unless a seed in it says otherwise.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from .gaps import bridges, loose_ends
from .strokes import Strokes, draw_lines

FRINGE = 0.55  # pixels; a stroke covers those that it touches
MIN_LINE_RADIUS = 0.72  # pixels; a fill could leak diagonally through a thinner line
MARGIN = 12  # pixels around a piece's strokes in which its gaps are closed
TOUCH = 2.0  # pixels; a stroke that ends so near another ends on it
HOLE_DISCOUNT = 0.9  # the share of its border score that a piece loses for a region inside one of its holes
ENCLOSURE_WEIGHT = 1.0  # the score for enclosing a region, where bordering all of it scores 1

Box = tuple[int, int, int, int]  # left, top, right, bottom
Seed = tuple[float, float, int]  # x, y and piece


@dataclass
class Filled:
    """Pictures of the box."""

    masks: np.ndarray
    regions: np.ndarray  # the number of each pixel's region, and 0 on the lines between them


@dataclass
class Outline:
    """One piece's strokes, in a window of the box around them."""

    piece: int
    window: tuple[slice, slice]
    lines: np.ndarray
    tips: np.ndarray  # the ends that meet no other stroke of the piece
    headings: np.ndarray  # the unit direction of the stroke at each tip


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
    lines, given = np.zeros(ink.shape, np.uint8), _walls(ink.shape, closures.reshape(-1, 2, 2) - corner)
    outlines = [_outline(strokes, labels, piece, box) for piece in np.unique(labels[labels > 0]).tolist()]
    outlines = [outline for outline in outlines if outline.lines.size]
    for outline in outlines:
        lines[outline.window][outline.lines > 0] = outline.piece
    # How each piece would close if it were drawn alone, which takes it across what is in front of it.
    alone = [
        _walls(each.lines.shape, bridges(each.lines, each.tips, each.headings, ink[each.window].copy()))
        for each in outlines
    ]
    walls = given | _gap_walls(outlines, lines, ink)
    if len(outlines) > 1:
        walls |= _paper_walls(outlines, alone, lines | walls)

    count, regions = _regions(lines | walls)
    scores = _border_shares(regions, lines, count, int(labels.max(initial=0)))
    areas = np.bincount(regions.ravel(), minlength=count).clip(1)
    for outline, bridged in zip(outlines, alone, strict=True):
        inside = _inside(outline, bridged | given[outline.window], placed)
        own = regions[outline.window]
        within, in_holes = (np.bincount(own[inside == side], minlength=count) / areas for side in (1, -1))
        scores[:, outline.piece] = (
            scores[:, outline.piece] * (1 - HOLE_DISCOUNT * in_holes) + ENCLOSURE_WEIGHT * within
        )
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


def _outline(strokes: Strokes, labels: np.ndarray, piece: int, box: Box) -> Outline:
    bits = np.flatnonzero(labels == piece)
    starts, owners = strokes.points[bits], strokes.owners[bits]
    low = np.clip(starts.min(axis=0) - MARGIN, box[:2], box[2:]).astype(int)
    high = np.clip(starts.max(axis=0) + MARGIN, box[:2], box[2:]).astype(int)
    starts, ends = starts - low.astype(np.float32), strokes.ends[bits] - low.astype(np.float32)
    lines = np.zeros((high - low)[::-1], np.uint8)
    radii = np.maximum(strokes.widths[owners] / 2 + FRINGE, MIN_LINE_RADIUS)
    draw_lines(lines, starts, ends, radii, np.ones(len(bits), np.uint8))

    firsts = np.flatnonzero((np.diff(bits, prepend=-2) != 1) | (np.diff(owners, prepend=-1) != 0))
    lasts = np.append(firsts[1:], len(bits)) - 1
    tips = np.concatenate([starts[firsts], ends[lasts]]).astype(np.float64)
    before = np.concatenate([ends[np.minimum(firsts + 1, lasts)], starts[np.maximum(lasts - 2, firsts)]])
    lengths = np.linalg.norm(tips - before, axis=1)
    loose = (lengths > 1e-3) & loose_ends(lines, tips)
    (left, top), (right, bottom) = low - box[:2], high - box[:2]
    headings = (tips - before)[loose] / lengths[loose, None]
    return Outline(piece, np.s_[top:bottom, left:right], lines, tips[loose], headings)


def _gap_walls(outlines: list[Outline], lines: np.ndarray, ink: np.ndarray) -> np.ndarray:
    """Lines across the drawing's gaps. None starts on another piece's stroke, or crosses one."""
    walls = np.zeros_like(lines)
    for outline in outlines:
        drawn = lines[outline.window].copy()
        loose = loose_ends(drawn, outline.tips)
        pairs = bridges(drawn, outline.tips[loose], outline.headings[loose], ink[outline.window].copy())
        crosses = _crossing(pairs, (drawn > 0) & (outline.lines == 0))
        walls[outline.window] |= _walls(drawn.shape, pairs[~crosses])
    return walls


def _paper_walls(outlines: list[Outline], bridged: list[np.ndarray], barriers: np.ndarray) -> np.ndarray:
    """Of the lines that close each piece by itself, those that keep out the paper and cut no region."""
    count, regions = _regions(barriers)
    is_paper = ~_enclosed(count, regions)
    is_paper[0] = False
    walls = np.zeros_like(barriers)
    for outline, picture in zip(outlines, bridged, strict=True):
        drawn = picture.view(bool)
        walls[outline.window][drawn] |= is_paper[regions[outline.window][drawn]]
    return walls


@njit(cache=True, nogil=True)
def _crossing(pairs: np.ndarray, obstacles: np.ndarray) -> np.ndarray:
    """Whether each line meets an obstacle, other than at its ends."""
    crosses = np.zeros(len(pairs), np.bool_)
    for i in range(len(pairs)):
        x, y = pairs[i, 0, 0], pairs[i, 0, 1]
        dx, dy = pairs[i, 1, 0] - x, pairs[i, 1, 1] - y
        length = np.hypot(dx, dy)
        for along in np.arange(TOUCH, length - TOUCH, 0.5):
            crosses[i] |= obstacles[int(y + dy * along / length), int(x + dx * along / length)]
    return crosses


def _inside(outline: Outline, walls: np.ndarray, seeds: list[tuple[int, int, int]]) -> np.ndarray:
    """1 where the outline encloses a pixel by itself, but -1 in a hole that a background seed marks."""
    count, regions = _regions(outline.lines | walls)
    enclosed = _enclosed(count, regions)
    inside = enclosed.astype(np.int8)
    for y, x, piece in seeds:
        row, column = y - outline.window[0].start, x - outline.window[1].start
        if not piece and 0 <= row < regions.shape[0] and 0 <= column < regions.shape[1]:
            inside[regions[row, column]] = -int(enclosed[regions[row, column]])
    return inside[regions]


def _walls(shape: tuple[int, ...], pairs: np.ndarray) -> np.ndarray:
    """A picture of thin lines between pairs of points."""
    walls = np.zeros(shape, np.uint8)
    starts, ends = np.ascontiguousarray(pairs.transpose(1, 0, 2), np.float32)
    draw_lines(
        walls, starts, ends, np.full(len(pairs), MIN_LINE_RADIUS, np.float32), np.ones(len(pairs), np.uint8)
    )
    return walls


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
