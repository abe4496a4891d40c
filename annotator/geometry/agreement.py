"""How well two labellings of the same elements agree."""

import numpy as np


def matched_ious(
    first: np.ndarray, second: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, dict[int, int]]:
    """Pairs the labels of two arrays, in which -1 is none, so that they overlap most.

    Returns an IoU for each pair and a 0 for each label left over, and the second's partner in the first.
    """
    from scipy.optimize import linear_sum_assignment

    (ours, rows), (theirs, columns) = (np.unique(each, return_inverse=True) for each in (first, second))
    both = np.bincount(rows * len(theirs) + columns, weights, len(ours) * len(theirs)).reshape(len(ours), -1)
    ious = both / np.maximum(both.sum(axis=1, keepdims=True) + both.sum(axis=0) - both, 1e-300)
    ious, ours, theirs = ious[ours >= 0][:, theirs >= 0], ours[ours >= 0], theirs[theirs >= 0]
    pairs = [
        (a, b) for a, b in zip(*linear_sum_assignment(ious, maximize=True), strict=True) if ious[a, b] > 0
    ]
    scores = [ious[pair] for pair in pairs] + [0.0] * (len(ours) + len(theirs) - 2 * len(pairs))
    return np.array(scores), {int(theirs[b]): int(ours[a]) for a, b in pairs}


def f1(first: set, second: set) -> float:
    return 2 * len(first & second) / (len(first) + len(second)) if first or second else 1.0


def difference_colors(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """RGB for each element, as LEGEND says. Labels that mean the same must be equal."""
    colors = np.array(
        [(222, 222, 226), (230, 159, 0), (86, 150, 233), (213, 40, 70), (140, 200, 160)], np.uint8
    )
    return colors[(first >= 0) + 2 * (second >= 0) + ((first == second) & (first >= 0))]


LEGEND = "Green: the same. Red: labelled differently. Orange: only the first. Blue: only the second."
