"""A page's strokes, as polylines in pixels.

`flatten` cuts a file's lines and cubic Bezier curves into short segments, called bits. Labels belong to
bits, so a stroke can be divided between pieces anywhere along it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit

MOVE, LINE, CURVE = range(3)  # a curve is three CURVE points in a row
BIT = 2.0  # pixels; about the longest that a bit is
CRUMB = 3  # bits; a stretch this short is only what shows of a hidden line where it crosses another


@dataclass
class Strokes:
    """Bit i runs from point i to the next. A stroke's last point starts no bit, but counts as one."""

    points: np.ndarray  # (n, 2)
    starts: np.ndarray  # each stroke's first point, then n
    widths: np.ndarray
    paths: np.ndarray  # which of the file's paths each stroke came from

    @cached_property
    def owners(self) -> np.ndarray:
        """Each point's stroke."""
        return np.repeat(np.arange(len(self.widths)), np.diff(self.starts))

    @cached_property
    def ends(self) -> np.ndarray:
        """Where each bit ends."""
        ends = np.roll(self.points, -1, axis=0)
        ends[self.starts[1:] - 1] = self.points[self.starts[1:] - 1]
        return ends

    def within(self, picture: np.ndarray, scale: float) -> np.ndarray:
        """Whether each bit's middle lies on a non-zero pixel."""
        x, y = np.floor((self.points + self.ends) * (scale / 2)).astype(np.int64).T
        inside = (x >= 0) & (y >= 0) & (x < picture.shape[1]) & (y < picture.shape[0])
        inside[inside] = picture[y[inside], x[inside]] > 0
        return inside

    def subset(self, wanted: np.ndarray) -> Strokes:
        """The wanted bits. Strokes break where others are left out, and crumbs of them are dropped."""
        taken, starts = self.stretches(wanted)
        owners = self.owners[taken[starts[:-1]]]
        return Strokes(self.points[taken], starts, self.widths[owners], self.paths[owners])

    def stretches(self, wanted: np.ndarray, ends: bool = True) -> tuple[np.ndarray, np.ndarray]:
        """The wanted bits less crumbs, and where among them each stretch starts.

        Without `ends`, a stretch keeps its last point only if that is its stroke's.
        """
        wanted = wanted.copy()
        wanted[self.starts[1:] - 1] = False
        edges = np.diff(wanted.astype(np.int8), prepend=0)
        firsts, lasts = np.flatnonzero(edges == 1), np.flatnonzero(edges == -1)
        owners = self.owners[firsts]
        kept = (lasts - firsts > CRUMB) | (2 * (lasts - firsts) >= np.diff(self.starts)[owners] - 1)
        firsts, counts = (
            firsts[kept],
            (lasts - firsts + (ends | (lasts == self.starts[owners + 1] - 1)))[kept],
        )
        starts = np.concatenate([[0], np.cumsum(counts)])
        return np.repeat(firsts - starts[:-1], counts) + np.arange(starts[-1]), starts

    def followed_by(self, other: Strokes) -> Strokes:
        return Strokes(
            np.concatenate([self.points, other.points]),
            np.concatenate([self.starts[:-1], other.starts + len(self.points)]),
            np.concatenate([self.widths, other.widths]),
            np.concatenate([self.paths, other.paths]),
        )


def flatten(kinds: np.ndarray, points: np.ndarray, paths: np.ndarray, widths: np.ndarray) -> Strokes:
    """From outlines: a kind, a point and a path number for each node, and a width for each path."""
    points = np.nan_to_num(np.asarray(points, np.float64).reshape(-1, 2)).clip(-2e4, 2e4)
    kinds = np.asarray(kinds, np.int8)
    room = _flatten(kinds, points, np.zeros((0, 2), np.float32))[2]
    if room > 20_000_000:
        raise OverflowError("too many strokes")
    flat = np.empty((room, 2), np.float32)
    starts, nodes, _ = _flatten(kinds, points, flat)
    owners = np.asarray(paths, np.int32)[nodes]
    return Strokes(flat, np.append(starts, room), np.asarray(widths, np.float32)[owners], owners)


@njit(cache=True, nogil=True)
def _flatten(kinds: np.ndarray, nodes: np.ndarray, out: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """With an empty `out`, it only counts."""
    starts, firsts = np.empty(len(kinds), np.int64), np.empty(len(kinds), np.int64)
    strokes = count = 0
    i = 1
    while i < len(kinds):
        if kinds[i] == MOVE:
            i += 1
            continue
        begins = kinds[i - 1] == MOVE
        if begins:
            starts[strokes], firsts[strokes] = count, i
            strokes += 1
        curved = kinds[i] == CURVE and i + 2 < len(kinds)
        last = i + 2 if curved else i
        length = 0.0
        for k in range(i, last + 1):
            length += np.hypot(nodes[k, 0] - nodes[k - 1, 0], nodes[k, 1] - nodes[k - 1, 1])
        steps = max(int(np.ceil(length / BIT)), min(int(2 * length), 4) if curved else 1, 1)
        for step in range(0 if begins else 1, steps + 1):
            t = step / steps
            u = 1 - t
            for axis in range(2 if len(out) else 0):
                a, b = nodes[i - 1, axis], nodes[i, axis]
                if curved:
                    c, d = nodes[i + 1, axis], nodes[i + 2, axis]
                    out[count, axis] = u * u * (u * a + 3 * t * b) + t * t * (3 * u * c + t * d)
                else:
                    out[count, axis] = u * a + t * b
            count += 1
        i = last + 1
    return starts[:strokes], firsts[:strokes], count


@njit(cache=True, nogil=True)
def draw_lines(
    picture: np.ndarray, starts: np.ndarray, ends: np.ndarray, radii: np.ndarray, values: np.ndarray
) -> None:
    """Sets the pixels whose centres lie within each line's radius."""
    height, width = picture.shape
    for i in range(len(starts)):
        ax, ay, r = starts[i, 0] - 0.5, starts[i, 1] - 0.5, radii[i]
        dx, dy = ends[i, 0] - starts[i, 0], ends[i, 1] - starts[i, 1]
        squared = max(dx * dx + dy * dy, 1e-12)
        for y in range(max(int(ay + min(dy, 0) - r), 0), min(int(ay + max(dy, 0) + r) + 1, height)):
            for x in range(max(int(ax + min(dx, 0) - r), 0), min(int(ax + max(dx, 0) + r) + 1, width)):
                t = min(max(((x - ax) * dx + (y - ay) * dy) / squared, 0.0), 1.0)
                if (x - ax - t * dx) ** 2 + (y - ay - t * dy) ** 2 <= r * r:
                    picture[y, x] = values[i]
