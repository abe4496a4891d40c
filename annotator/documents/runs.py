"""Sets of element indices as runs: start, count, start, count, ..."""

from collections.abc import Iterator

import numpy as np

from annotator.core.errors import Refused


def to_runs(indices: np.ndarray) -> list[int]:
    """`indices` must rise."""
    if len(indices) == 0:
        return []
    firsts = np.flatnonzero(np.diff(indices, prepend=indices[0] - 2) != 1)
    return np.column_stack([indices[firsts], np.diff(firsts, append=len(indices))]).ravel().tolist()


def from_runs(runs: list[int] | np.ndarray, length: int) -> np.ndarray:
    starts, ends = _bounds(runs, length)
    counts = ends - starts
    return np.repeat(ends - np.cumsum(counts), counts) + np.arange(counts.sum())


def refined_runs(runs: list[int], firsts: np.ndarray) -> list[int]:
    """The runs of the elements' pieces. Element i has become those from `firsts[i]` up to `firsts[i + 1]`."""
    starts, ends = _bounds(runs, len(firsts) - 1)
    return np.column_stack([firsts[starts], firsts[ends] - firsts[starts]]).ravel().tolist()


def _bounds(runs: list[int] | np.ndarray, length: int) -> tuple[np.ndarray, np.ndarray]:
    if len(runs) % 2:
        raise Refused("Runs must be pairs of a start and a count.")
    starts, counts = np.array(runs, np.int64).reshape(-1, 2).T
    ends = starts + counts
    if (starts[1:] < ends[:-1]).any():
        raise Refused("Runs must rise and must not overlap.")
    if len(ends) and ends[-1] > length:
        raise Refused(f"A run goes past the last of the {length:,} elements.")
    return starts, ends


def by_value(indices: np.ndarray, values: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each distinct value, with those of the indices that have it, in their order."""
    order = np.argsort(values, kind="stable")
    for group in np.split(order, np.flatnonzero(np.diff(values[order])) + 1) if len(order) else []:
        yield int(values[group[0]]), indices[group]


def places_of(values: np.ndarray, among: np.ndarray | None = None) -> dict[int, np.ndarray]:
    """Where each distinct value stands, by rising value. `among` has a bool for each place that counts."""
    places = np.arange(len(values)) if among is None else np.flatnonzero(among)
    return dict(by_value(places, values[places]))
