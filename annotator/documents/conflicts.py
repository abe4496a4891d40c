"""What a patch must leave alone because it has been written since."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain
from uuid import UUID

import numpy as np
from django.db.models import QuerySet

from annotator.prepared import prepared

from .entries import MOVE, DocumentLog, entries_under
from .models import Entry
from .patch import Delete, Key, Op, Paint, Set


class Written:
    """The record fields and the elements that some operations wrote."""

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


def written_by_others(log: DocumentLog, base: int, author: int | None, client: str) -> Written:
    """Since `base`. The author's other devices count as others: they may have seen what this one has not."""
    document = log.document
    if base < document.moved_revision:
        rows = list(_of_others(log.after(base), author, client))
    else:
        rows = _since_last_move(document.root_id, document.id, base, author, client)
    return Written(chain.from_iterable(log.ops(*row) for row in rows))


def _of_others(entries: QuerySet[Entry], author: int | None, client: str) -> QuerySet:
    others = entries.exclude(author=author, client=client).exclude(origin=MOVE)
    return others.values_list("document", "revision", "effects")


@prepared
def _since_last_move(root: UUID, document: UUID, base: int, author: int | None, client: str) -> QuerySet:
    return _of_others(entries_under(root, document, base), author, client)


def written_after(log: DocumentLog, target: Entry) -> Written:
    """By anyone, and not undone since."""
    return Written(chain.from_iterable(edit.effects for edit in log.edits(target.revision)))
