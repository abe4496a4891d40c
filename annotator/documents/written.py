"""Which fields and elements some operations wrote, so that a later patch can leave them alone."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from .patch import Delete, Key, Op, Paint, Set


class Written:
    def __init__(self, ops: Iterable[Op] = ()) -> None:
        self.fields: dict[Key, set[str]] = defaultdict(set)
        runs: dict[str, list[np.ndarray]] = defaultdict(list)
        for op in ops:
            if isinstance(op, Paint):
                runs[op.array].append(np.array(op.runs))
            elif isinstance(op, Set | Delete):
                self.fields[op.kind, op.id] |= set(op.fields if isinstance(op, Set) else ())
        self._bounds = {}
        for array, lists in runs.items():
            starts, counts = np.concatenate(lists).reshape(-1, 2).T
            self._bounds[array] = np.sort(starts), np.sort(starts + counts)

    def elements(self, array: str, indices: np.ndarray) -> np.ndarray:
        if array not in self._bounds:
            return np.zeros(len(indices), bool)
        starts, ends = self._bounds[array]
        return np.searchsorted(starts, indices, "right") > np.searchsorted(ends, indices, "right")
