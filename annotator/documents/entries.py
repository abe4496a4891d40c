"""Reads the part of the log that concerns one document.

That is its own entries, and those of its siblings that changed shared records. A document that has been moved
has such a stretch under each parent that it has had. Its labels may have had other ids there, so operations
from before a move are read under today's ids. Paint from before a refinement is read as paint on the pieces.
"""

import zlib
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple
from uuid import UUID

import numpy as np
from django.db.models import Q, QuerySet

from .models import Document, Entry, Move, Refinement
from .patch import Delete, Op, Paint, Set, unpack, with_aliases
from .runs import refined_runs
from .schema import SCHEMAS

# The origins of entries that reorganise a project, and are nobody's work on a document.
MOVE, RENAME, REFINE = ADMINISTRATIVE = ("move", "rename", "refine")
BATCH = 500
PIECES = np.dtype("<u4")


class Edit(NamedTuple):
    origin: str
    effects: list[Op]


def entries_under(root: UUID, document: UUID, after: int) -> QuerySet[Entry]:
    """A document's entries under one parent. If it has not moved since `after`, it has no others."""
    entries = Entry.objects.filter(root=root, revision__gt=after)
    return entries.filter(Q(document=document) | Q(shared=True)).order_by("revision")


def refinements_of(document: Document) -> dict[int, np.ndarray]:
    """By rising revision: the first piece of each element, followed by the number of all pieces."""
    return _refinements(document.id, document.refined_revision) if document.refined_revision else {}


@lru_cache(maxsize=16)
def _refinements(document: UUID, last: int) -> dict[int, np.ndarray]:
    rows = Refinement.objects.filter(document=document, revision__lte=last).values_list("revision", "pieces")
    return {
        revision: np.append(0, np.frombuffer(zlib.decompress(pieces), PIECES).cumsum(dtype=np.int64))
        for revision, pieces in rows
    }


class DocumentLog:
    def __init__(self, document: Document) -> None:
        self.document, self._schema = document, SCHEMAS[document.kind]

    @cached_property
    def _moves(self) -> list[Move]:
        last = self.document.moved_revision
        return list(self.document.moves.filter(revision__lte=last)) if last else []

    def after(self, revision: int) -> QuerySet[Entry]:
        """Oldest first."""
        document = self.document
        if revision >= document.moved_revision:
            return entries_under(document.root_id, document.id, revision)
        stretches, start = Q(root=document.root_id, revision__gte=document.moved_revision), 0
        for move in self._moves:
            stretches |= Q(root=move.former_root_id, revision__range=(start, move.former_head))
            start = move.revision
        entries = Entry.objects.filter(stretches, Q(document=document.id) | Q(shared=True))
        return entries.filter(revision__gt=revision).order_by("revision")

    def ops_as_logged(self, source: UUID, packed: bytes | memoryview) -> list[Op]:
        """Those operations of an entry, made in the document `source`, that concern this one."""
        ops = unpack(packed)
        if source == self.document.id:
            return ops
        return [op for op in ops if isinstance(op, Set | Delete) and self._schema.kinds[op.kind].shared]

    def ops(self, source: UUID, revision: int, packed: bytes | memoryview) -> list[Op]:
        """The same, under today's ids and on today's elements."""
        ops = self.under_present_ids(self.ops_as_logged(source, packed), revision)
        return self.on_present_elements(ops, revision)

    def on_present_elements(self, ops: list[Op], revision: int) -> list[Op]:
        for refined_at, firsts in refinements_of(self.document).items():
            if revision < refined_at:
                ops = [
                    Paint(op.array, op.label, refined_runs(op.runs, firsts)) if isinstance(op, Paint) else op
                    for op in ops
                ]
        return ops

    def under_present_ids(self, ops: list[Op], revision: int) -> list[Op]:
        """Operations that were written at an earlier revision."""
        if revision < self.document.moved_revision:
            for move in self._moves:
                ops = with_aliases(ops, move.aliases) if revision < move.revision else ops
        return ops

    def edits(self, after: int, until: int | None = None) -> Iterator[Edit]:
        """People's edits that still stand, oldest first."""
        entries = self.after(after).exclude(origin__in=ADMINISTRATIVE)
        for entry in standing(entries if until is None else entries.filter(revision__lte=until)):
            yield Edit(entry.origin, self.ops(entry.document_id, entry.revision, entry.effects))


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
    for start in range(0, len(kept), BATCH):
        batch = Entry.objects.filter(pk__in=kept[start : start + BATCH])
        yield from batch.only("document", "uuid", "revision", "origin", "effects").order_by("revision")
