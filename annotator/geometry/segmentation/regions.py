"""A graph of regions of a surface, which can be merged without looking at their faces again."""

from dataclasses import dataclass

import numpy as np
from numba import njit


@dataclass
class Regions:
    """A region adjacency graph. Every quantity is a sum, so merging regions adds up their rows."""

    sums: np.ndarray  # a row for each region: its area, then other quantities times area
    pairs: np.ndarray  # the graph's edges: regions that touch
    borders: np.ndarray  # a row for each pair: its border's length, then other quantities times length

    def __len__(self) -> int:
        return len(self.sums)

    def merged(self, groups: np.ndarray) -> Regions:
        """`groups` has the new region of each old one."""
        return Regions(*_contract(self.sums, self.pairs, self.borders, groups))


@njit(cache=True, nogil=True)
def _contract(
    sums: np.ndarray, pairs: np.ndarray, borders: np.ndarray, groups: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The fields of `Regions` after merging: rows add up, and borders inside a group disappear."""
    count = groups.max() + 1
    new_sums = np.zeros((count, sums.shape[1]), np.float32)
    for i in range(len(sums)):
        for k in range(sums.shape[1]):
            new_sums[groups[i], k] += sums[i, k]

    # Each group heads a list of the old pairs whose lower end it is.
    head = np.full(count, -1, np.int32)
    following = np.empty(len(pairs), np.int32)
    crossing = 0
    for i in range(len(pairs)):
        a, b = groups[pairs[i, 0]], groups[pairs[i, 1]]
        if a != b:
            following[i] = head[min(a, b)]
            head[min(a, b)] = i
            crossing += 1

    new_pairs = np.empty((crossing, 2), np.int32)
    new_borders = np.zeros((crossing, borders.shape[1]), np.float32)
    row_of = np.full(count, -1, np.int32)
    rows = 0
    for low in range(count):
        first_row, i = rows, head[low]
        while i >= 0:
            high = max(groups[pairs[i, 0]], groups[pairs[i, 1]])
            if row_of[high] < first_row:
                row_of[high] = rows
                new_pairs[rows, 0], new_pairs[rows, 1] = low, high
                rows += 1
            for k in range(borders.shape[1]):
                new_borders[row_of[high], k] += borders[i, k]
            i = following[i]
    return new_sums, new_pairs[:rows], new_borders[:rows]
