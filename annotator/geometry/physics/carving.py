"""Subtracts oriented boxes from oriented boxes, so that shapes keep out of each other's way.

Each box is worked on in its own frame, where it and all its pieces are axis-aligned. For an obstacle:

1. Clip the edges of each to the other. The ends of what is left bound their intersection.
2. If drawing back one side by a little clears the obstacle, do that, which makes no new piece.
3. If the obstacle lies askew, so that those bounds hold much more than it, halve the piece and try again.
4. Otherwise keep the up to six pieces that lie around the bounds.
"""

import numpy as np
from numba import njit

from .oriented_boxes import Boxes, overlapping

CLEARANCE = 0.004  # metres, between shapes
SHAVING = 0.015  # metres; the most that a side is drawn back
ASKEW = 0.02  # metres; the most that may be cut away beyond an obstacle
THINNEST = 0.003  # metres
NARROWEST = 0.012  # metres; a piece that is narrower than this in two directions is dropped
MOST_PIECES = 512  # that wait for one box; any more are dropped


def carved(boxes: Boxes, obstacles: Boxes, clearance: float = CLEARANCE) -> Boxes:
    """What is left of the boxes. The top of a level one is never drawn back, since things stand on it."""
    obstacles = obstacles.near(boxes.bounds(), 2 * clearance).grown(clearance)
    if not len(obstacles):
        return boxes
    their_bounds, own_bounds = obstacles.each_bounds(), boxes.each_bounds()
    spans = list(boxes.halves[:, None, None] * [[-1], [1]])
    for i in overlapping(own_bounds, obstacles.bounds()):
        if len(near := obstacles[overlapping(their_bounds, own_bounds[i])]):
            center, axes = boxes.centers[i], boxes.axes[i]
            local = (near.centers - center) @ axes.T, near.axes @ axes.T
            spans[i] = _pieces(boxes.halves[i], *local, near.halves, axes[2, 2] > 0.99)
    whole = boxes[np.repeat(np.arange(len(boxes)), list(map(len, spans)))]
    low, high = np.concatenate(spans).swapaxes(0, 1)
    centers = whole.centers + np.einsum("nk,nkj->nj", (low + high) / 2, whole.axes)
    return Boxes(centers, whole.axes, (high - low) / 2, whole.made_up)


@njit(cache=True, nogil=True)
def _pieces(
    half: np.ndarray, centers: np.ndarray, axes: np.ndarray, halves: np.ndarray, keeps_top: bool
) -> np.ndarray:
    """(n, 2, 3): the lowest and highest corners of what is left of the box from -half to half."""
    # A piece is six bounds, lows first, then how far each side may yet be drawn back, then the next obstacle.
    stack, done = np.zeros((MOST_PIECES + 8, 13)), np.empty((MOST_PIECES, 2, 3))
    piece, cut = np.empty(13), np.empty(6)
    for side in range(6):
        stack[0, side] = half[side % 3] * (2 * (side // 3) - 1)
        stack[0, 6 + side] = 0 if keeps_top and side == 5 else SHAVING
    waiting, count = 1, 0
    while waiting and count < MOST_PIECES:
        waiting -= 1
        _copy(stack[waiting], piece)
        o = int(piece[12])
        while o < len(centers) and not _intersection(piece, centers[o], axes[o], halves[o], cut):
            o += 1
        if o == len(centers):
            for side in range(6):
                done[count, side // 3, side % 3] = piece[side]
            count += 1
            continue
        if waiting >= MOST_PIECES:
            continue
        piece[12] = o + 1
        shaved, least, longest = -1, np.inf, 0
        for side in range(6):
            depth = abs(cut[(side + 3) % 6] - piece[side])
            length = piece[side % 3 + 3] - piece[side % 3]
            if depth <= min(piece[6 + side], length / 2) and depth < least:
                shaved, least = side, depth
            if side < 3 and cut[side + 3] - cut[side] > cut[longest + 3] - cut[longest]:
                longest = side
        if shaved >= 0:
            waiting = _push(stack, waiting, piece, shaved, cut[(shaved + 3) % 6], piece[6 + shaved] - least)
        elif (
            cut[longest + 3] - cut[longest] > 3 * ASKEW
            and _excess(cut, centers[o], axes[o], halves[o]) > ASKEW
        ):
            piece[12], middle = o, (cut[longest] + cut[longest + 3]) / 2
            waiting = _push(stack, waiting, piece, longest, middle, 0.0)
            waiting = _push(stack, waiting, piece, longest + 3, middle, 0.0)
        else:
            for side in (0, 3, 1, 4, 2, 5):
                waiting = _push(stack, waiting, piece, (side + 3) % 6, cut[side], 0.0)
                if abs(piece[side] - cut[side]) > 1e-9:
                    piece[side], piece[6 + side] = cut[side], 0
    return done[:count].copy()


@njit(cache=True, nogil=True)
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for i in range(len(source)):  # a slice assignment takes seconds to compile
        target[i] = source[i]


@njit(cache=True, nogil=True)
def _push(stack: np.ndarray, waiting: int, piece: np.ndarray, side: int, bound: float, shaving: float) -> int:
    """Adds the piece with one side moved, unless too little of it is left.

    A side that adjoins another piece gets no `shaving`, which would open a crack between the two.
    """
    new = stack[waiting]
    _copy(piece, new)
    new[side], new[6 + side] = bound, shaving
    x, y, z = new[3] - new[0], new[4] - new[1], new[5] - new[2]
    middle = x + y + z - min(x, y, z) - max(x, y, z)
    return waiting + int(min(x, y, z) >= THINNEST and middle >= NARROWEST)


@njit(cache=True, nogil=True)
def _excess(cut: np.ndarray, center: np.ndarray, axes: np.ndarray, half: np.ndarray) -> float:
    """How far the bounds reach out of the obstacle."""
    most = 0.0
    for k in range(3):
        middle = reach = 0.0
        for j in range(3):
            middle += ((cut[j] + cut[j + 3]) / 2 - center[j]) * axes[k, j]
            reach += (cut[j + 3] - cut[j]) / 2 * abs(axes[k, j])
        most = max(most, abs(middle) + reach - half[k])
    return most


@njit(cache=True, nogil=True)
def _intersection(
    piece: np.ndarray, center: np.ndarray, axes: np.ndarray, half: np.ndarray, cut: np.ndarray
) -> bool:
    """Whether the piece meets the obstacle. If so, `cut` gets the bounds of what they share."""
    for j in range(3):
        reach = half[0] * abs(axes[0, j]) + half[1] * abs(axes[1, j]) + half[2] * abs(axes[2, j])
        if center[j] + reach <= piece[j] + 1e-7 or center[j] - reach >= piece[j + 3] - 1e-7:
            return False
        cut[j], cut[j + 3] = np.inf, -np.inf
    start, step = np.empty(3), np.empty(3)
    for edge in range(24):
        along, is_own = edge // 4 % 3, edge < 12
        a, b, first, second = (along + 1) % 3, (along + 2) % 3, edge & 1, edge >> 1 & 1
        if is_own:
            start[along], start[a], start[b] = piece[along], piece[a + 3 * first], piece[b + 3 * second]
            step[along], step[a], step[b] = piece[along + 3] - piece[along], 0, 0
        else:
            for j in range(3):
                step[j] = 2 * half[along] * axes[along, j]
                start[j] = center[j] - step[j] / 2 + (2 * first - 1) * half[a] * axes[a, j]
                start[j] += (2 * second - 1) * half[b] * axes[b, j]
        enter, leave = 0.0, 1.0
        for k in range(3):
            at, speed, low, high = start[k], step[k], piece[k], piece[k + 3]
            if is_own:
                at, speed, low, high = 0.0, step[along] * axes[k, along], -half[k], half[k]
                for j in range(3):
                    at += (start[j] - center[j]) * axes[k, j]
            speed = speed if abs(speed) > 1e-12 else 1e-12
            enter = max(enter, min((low - at) / speed, (high - at) / speed))
            leave = min(leave, max((low - at) / speed, (high - at) / speed))
        if enter <= leave:
            for j in range(3):
                cut[j] = min(cut[j], start[j] + enter * step[j], start[j] + leave * step[j])
                cut[j + 3] = max(cut[j + 3], start[j] + enter * step[j], start[j] + leave * step[j])
    return min(cut[3] - cut[0], cut[4] - cut[1], cut[5] - cut[2]) > 1e-7
