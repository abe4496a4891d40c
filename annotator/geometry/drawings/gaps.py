"""Closes the gaps in a drawn outline, so that a flood fill cannot leak out.

`lines` is a picture of the outline's strokes, with 0 elsewhere. From each loose end of a stroke, up to
three bridges are drawn: to the nearest stroke ahead, to another loose end, and along unlabelled ink to the
next stroke. A bridge too many only splits a region, whereas a missing one loses it.
"""

import numpy as np
from numba import njit

GAP = 40.0  # pixels; a loose end reaches this far for another stroke
PAIRED_GAP = 80.0  # and this far for another loose end
ALONG = 100  # and this far along strokes that nobody labelled
# Cosines between a loose end's heading and the bridge.
AHEAD_COSINE = -0.2  # a stroke must lie ahead, or barely behind
PAIR_COSINE = -0.5  # two ends must not point clearly away from each other
COLLINEAR_COSINE = 0.98  # two ends that point at each other so exactly are one line


def loose_ends(lines: np.ndarray, tips: np.ndarray) -> np.ndarray:
    """Whether each of the strokes' ends meets no other line."""
    loose = np.all((tips >= 0) & (tips < lines.shape[::-1]), axis=1)
    loose[loose] = _loose(lines, tips[loose])
    return loose


def bridges(lines: np.ndarray, tips: np.ndarray, headings: np.ndarray, ink: np.ndarray) -> np.ndarray:
    """Pairs of points to join. `tips` are loose ends, each with the unit direction that its stroke has."""
    found = (
        _to_nearest_stroke(lines, tips, headings, GAP),
        _to_loose_end(tips, headings, PAIRED_GAP),
        _along_ink(lines, ink, tips, ALONG),
    )
    return np.concatenate([np.array(each, np.float32).reshape(-1, 2, 2) for each in found])


@njit(cache=True, nogil=True)
def _loose(lines: np.ndarray, tips: np.ndarray) -> np.ndarray:
    """Whether at most one line leaves the 9x9 window around each tip, among the pixels connected to it."""
    reach, side, widest = 4, 9, 6
    loose, joined = np.zeros(len(tips), np.bool_), np.zeros((side, side), np.bool_)
    pending = np.empty((side * side + 1, 2), np.int64)
    for i in range(len(tips)):
        left, top = int(tips[i, 0]) - reach, int(tips[i, 1]) - reach
        if i and (left, top) == (int(tips[i - 1, 0]) - reach, int(tips[i - 1, 1]) - reach):
            loose[i] = loose[i - 1]
            continue
        joined[:], pending[0], count, exits = False, reach, 1, 0
        while count and exits <= widest:
            count -= 1
            row, column = pending[count, 0], pending[count, 1]
            for r in range(max(row - 1, 0, -top), min(row + 2, side, lines.shape[0] - top)):
                for c in range(max(column - 1, 0, -left), min(column + 2, side, lines.shape[1] - left)):
                    if lines[top + r, left + c] and not joined[r, c]:
                        joined[r, c], pending[count, 0], pending[count, 1] = True, r, c
                        count, exits = count + 1, exits + (min(r, c) == 0 or max(r, c) == side - 1)
        if exits <= widest:
            rim = np.concatenate((joined[0, :-1], joined[:-1, -1], joined[-1, :0:-1], joined[:0:-1, 0]))
            loose[i] = (rim & ~np.roll(rim, 1)).sum() <= 1
    return loose


@njit(cache=True, nogil=True)
def _to_nearest_stroke(lines: np.ndarray, tips: np.ndarray, headings: np.ndarray, gap: float) -> list[float]:
    """A bridge from each tip to the nearest stroke ahead, as a flat list of x, y, x, y."""
    found = [0.0] * 0
    for i in range(len(tips)):
        x, y = float(tips[i, 0]), float(tips[i, 1])
        best, to_x, to_y = gap, x, y
        for row in range(max(int(y - gap), 0), min(int(y + gap) + 1, lines.shape[0])):
            for column in range(max(int(x - gap), 0), min(int(x + gap) + 1, lines.shape[1])):
                if lines[row, column]:
                    u, v = column + 0.5 - x, row + 0.5 - y
                    distance = np.hypot(u, v)
                    if (
                        2 < distance < best
                        and u * headings[i, 0] + v * headings[i, 1] > AHEAD_COSINE * distance
                    ):
                        best, to_x, to_y = distance, x + u, y + v
        found.extend([x, y, to_x, to_y])
    return found


@njit(cache=True, nogil=True)
def _to_loose_end(tips: np.ndarray, headings: np.ndarray, gap: float) -> list[float]:
    """A bridge from each tip to the nearest other that does not point away from it."""
    found = [0.0] * 0
    for i in range(len(tips)):
        best, partner = gap, i
        for k in range(len(tips)):
            u, v = tips[k, 0] - tips[i, 0], tips[k, 1] - tips[i, 1]
            distance = np.sqrt(u * u + v * v)
            if distance < 1:
                continue
            facing = (
                min(u * headings[i, 0] + v * headings[i, 1], -u * headings[k, 0] - v * headings[k, 1])
                / distance
            )
            # Two ends of one line, parted by something drawn in front of it, may lie far apart.
            cost = distance / (4 if facing > COLLINEAR_COSINE else 1)
            if facing > PAIR_COSINE and cost < best:
                best, partner = cost, k
        found.extend([tips[i, 0], tips[i, 1], tips[partner, 0], tips[partner, 1]])
    return found


@njit(cache=True, nogil=True)
def _along_ink(lines: np.ndarray, ink: np.ndarray, tips: np.ndarray, most: int) -> list[float]:
    """Bridges along the page's ink to another stroke, by breadth-first search of up to `most` pixels."""
    found = [0.0] * 0
    visited = np.full(lines.shape, -1, np.int32)
    for i in range(len(tips)):
        queue, head, last = [(int(tips[i, 1]), int(tips[i, 0]), 0, 0)], 0, 0
        while head < len(queue) and not last and queue[head][3] < most:
            row, column, _, steps = queue[head]
            for r in range(max(row - 1, 0), min(row + 2, lines.shape[0])):
                for c in range(max(column - 1, 0), min(column + 2, lines.shape[1])):
                    if visited[r, c] != i and lines[r, c] and steps > 3:
                        last = head
                    elif visited[r, c] != i and ink[r, c] and not (lines[r, c] and steps > 1):
                        visited[r, c] = i
                        queue.append((r, c, head, steps + 1))
            head += 1
        while last:
            row, column, last, _ = queue[last]
            found.extend([column + 0.5, row + 0.5, queue[last][1] + 0.5, queue[last][0] + 0.5])
    return found
