"""How well found instances match true ones. Models and second annotators are both measured with these."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import scipy

FOUND = 0.5  # the IoU above which an instance counts as found
AP_THRESHOLDS = {"AP": [each / 100 for each in range(50, 100, 5)], "AP50": [0.5], "AP25": [0.25]}


class Overlap(NamedTuple):
    ious: np.ndarray  # a row for each found instance, a column for each true one
    void: np.ndarray  # the share of each found instance that lies on no true one


def overlap(
    found: Sequence[np.ndarray], truth: np.ndarray, count: int, weights: np.ndarray | None = None
) -> Overlap:
    """`found` lists each instance's elements. `truth` has one of `count` labels for each element, or -1."""
    weights = np.ones(len(truth)) if weights is None else weights
    shared = np.reshape(
        [np.bincount(truth[each] + 1, weights[each], count + 1) for each in found], (len(found), count + 1)
    )
    sizes, true_sizes = shared.sum(axis=1), np.bincount(truth + 1, weights, count + 1)[1:]
    either = sizes[:, None] + true_sizes - shared[:, 1:]
    return Overlap(shared[:, 1:] / np.maximum(either, 1e-300), shared[:, 0] / np.maximum(sizes, 1e-300))


def pair_up(ious: np.ndarray, above: float = 0) -> list[tuple[int, int]]:
    """The one-to-one pairs of row and column with the most IoU in all, by linear assignment."""
    rows, columns = scipy.optimize.linear_sum_assignment(ious * (ious > above), maximize=True)
    return [(int(a), int(b)) for a, b in zip(rows, columns, strict=True) if ious[a, b] > above]


def ious_by_key[K: Hashable](found: Mapping[K, np.ndarray], truth: Mapping[K, np.ndarray]) -> list[float]:
    """For instances that are known by name. One that only one side has scores 0."""
    nothing = np.zeros(0, np.int64)
    ious = []
    for key in found.keys() | truth.keys():
        ours, theirs = found.get(key, nothing), truth.get(key, nothing)
        both = len(np.intersect1d(ours, theirs, assume_unique=True))
        if either := len(ours) + len(theirs) - both:
            ious.append(both / either)
    return ious


class Hits(NamedTuple):
    """Counts of true positives, of predictions, and of true instances."""

    right: int
    found: int
    true: int

    @property
    def recall(self) -> float:
        return self.right / self.true if self.true else 1.0

    @property
    def precision(self) -> float:
        return self.right / self.found if self.found else float(not self.true)

    @property
    def f1(self) -> float:
        return 2 * self.right / (self.found + self.true) if self.found or self.true else 1.0


class Detections:
    """Average precision over many scans, by the rules of ScanNet's benchmark.

    A prediction that matches nothing and lies mostly on no true instance is neither right nor wrong.
    """

    def __init__(self) -> None:
        self.true_counts: dict[str, int] = defaultdict(int)
        self._outcomes: dict[tuple[str, float], list[tuple[float, bool]]] = defaultdict(list)

    def add(
        self, overlaps: Overlap, classes: Sequence[str], scores: Sequence[float], true_classes: Sequence[str]
    ) -> None:
        for name in true_classes:
            self.true_counts[name] += 1
        ious = overlaps.ious * np.equal.outer(np.array(classes, object), np.array(true_classes, object))
        for threshold in {each for some in AP_THRESHOLDS.values() for each in some}:
            is_free = np.ones(len(true_classes), bool)
            for row in np.argsort(np.negative(scores), kind="stable"):
                fits = ious[row] * is_free
                if is_right := bool(fits.max(initial=0) > threshold):
                    is_free[fits.argmax()] = False
                if ious[row].max(initial=0) > threshold or overlaps.void[row] <= threshold:
                    self._outcomes[classes[row], threshold].append((scores[row], is_right))

    def by_class(self) -> dict[str, list[float]]:
        """Each of AP_THRESHOLDS, for the classes that have a true instance."""
        return {
            name: [
                float(np.mean([self._average_precision(name, each) for each in some]))
                for some in AP_THRESHOLDS.values()
            ]
            for name in sorted(self.true_counts)
        }

    def _average_precision(self, name: str, threshold: float) -> float:
        """The area under the precision-recall curve, by trapezoids. Equal scores make one point."""
        scores, is_right = np.reshape(self._outcomes[name, threshold], (-1, 2)).T
        levels = np.unique(-scores, return_inverse=True)[1]
        right, found = np.cumsum(np.bincount(levels, is_right)), np.cumsum(np.bincount(levels))
        return float(np.trapezoid([1, *right / found], [0, *right / self.true_counts[name]]))


def consistency(scans: Sequence[Mapping[str, bool]]) -> float | None:
    """Of one scene: the share of two scans' common objects that were found in both, averaged over pairs."""
    shares = [
        sum(first[name] and second[name] for name in common) / len(common)
        for first, second in combinations(scans, 2)
        if (common := first.keys() & second.keys())
    ]
    return mean_of(shares)


def mean_of(values: Sequence[float]) -> float | None:
    return float(np.mean(values)) if len(values) else None
