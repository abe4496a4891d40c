"""What a patch must leave alone because it has been written since."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from uuid import UUID

import numpy as np
from django.db.models import Q, QuerySet

from annotator.prepared import prepared

from .models import Document, Entry
from .patch import Delete, Key, Op, Paint, Set, unpack
from .schema import Schema


def entries_of(document: Document, after: int) -> QuerySet[Entry]:
    """The entries that changed what the document shows."""
    return entries_under(document.root_id, document.id, after)


def entries_under(root: UUID, document: UUID, after: int) -> QuerySet[Entry]:
    entries = Entry.objects.filter(root=root, revision__gt=after)
    return entries.filter(Q(document=document) | Q(shared=True)).order_by("revision")


def seen_from(document: Document, schema: Schema, source: UUID, packed: bytes | memoryview) -> list[Op]:
    """Those operations of an entry, made in `source`, that concern the document."""
    ops = unpack(packed)
    if source == document.id:
        return ops
    return [op for op in ops if isinstance(op, Set | Delete) and schema.kinds[op.kind].shared]


class Written:
    """The record fields and the elements that some entries wrote."""

    def __init__(
        self, document: Document, schema: Schema, entries: Iterable[tuple[UUID, bytes | memoryview]]
    ) -> None:
        self.fields: dict[Key, set[str]] = defaultdict(set)
        runs: dict[str, list[np.ndarray]] = defaultdict(list)
        for source, effects in entries:
            for op in seen_from(document, schema, source, effects):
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


def written_by_others(
    document: Document, schema: Schema, base: int, author: int | None, client: str
) -> Written:
    """Since `base`. The author's other devices count as others: they may have seen what this one has not."""
    return Written(document, schema, _by_others(document.root_id, document.id, base, author, client))


@prepared
def _by_others(root: UUID, document: UUID, base: int, author: int | None, client: str) -> QuerySet:
    entries = entries_under(root, document, base).exclude(author=author, client=client)
    return entries.values_list("document", "effects")


def written_after(document: Document, schema: Schema, target: Entry) -> Written:
    """By anyone, and not undone since."""
    later = standing(entries_of(document, target.revision))
    return Written(document, schema, ((entry.document_id, entry.effects) for entry in later))


def standing(entries: QuerySet[Entry]) -> Iterator[Entry]:
    """Oldest first, without those that cancel each other: an entry and its undo."""
    rows = list(entries.values_list("id", "document", "uuid", "undoes"))
    patches = {(source, uuid) for _, source, uuid, _ in rows}
    kept, undone = [], set()
    for pk, source, uuid, undoes in reversed(rows):
        if (source, uuid) in undone:
            continue
        if (source, undoes) in patches:
            undone.add((source, undoes))
        else:
            kept.append(pk)
    kept.reverse()
    for start in range(0, len(kept), 500):
        yield from (
            Entry.objects.filter(pk__in=kept[start : start + 500])
            .defer("replaced", "held")
            .order_by("revision")
        )
