"""Gives a document another parent, with its log, its revision numbers and its state as they are.

Its labels are shared records, so they are copied to the new parent. One whose name is taken there becomes
that label, and the move keeps the old id as an alias for the new. Patches that were made before the move, and
are sent or undone after it, are read through those aliases. Three entries are logged: the labels' arrival for
the new siblings, the move for the document itself, and the labels' departure for the old siblings.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING
from uuid import UUID, uuid4

import numpy as np
from django.db import transaction

from .arrays import renumber_slots, slots_elsewhere, slots_in
from .entries import MOVE
from .history import ids_named_by, record_changes
from .log import append_entry, commit_shared, locked
from .models import Document, Record
from .patch import Delete, Fields, Key, Op, Paint, Set, aliased, in_order, unpack, with_aliases
from .reading import read_state
from .runs import to_runs
from .schema import SCHEMAS
from .state import State

if TYPE_CHECKING:
    from django.contrib.auth.models import AbstractUser

Labels = dict[Key, Fields]
# Given the live labels of the old parent and of the new, it pairs the ids of those that are the same thing.
Matcher = Callable[[Labels, Labels], dict[UUID, UUID]]


@transaction.atomic
def move(document: Document, root: Document, author: AbstractUser | None, match: Matcher) -> None:
    schema = SCHEMAS[document.kind]
    with locked(document) as former_head, locked(root):
        former_root, before = Document.objects.get(pk=document.root_id), read_state(document)
        ours, theirs = (list(each.records.order_by("id")) for each in (former_root, root))
        carried = labels_in_use(document, ours)
        new_ids = _new_ids(ours, theirs, carried, match(_live(ours), _live(theirs)))
        aliases = {str(old): str(new) for old, new in new_ids.items() if old != new}
        commit_shared(root, schema, author, MOVE, _arrival(ours, theirs, carried, new_ids, aliases))

        slots = dict(root.records.values_list("uuid", "slot"))
        renumber_slots(document, {row.slot or 0: slots[new_ids[row.uuid]] or 0 for row in ours})
        _rename_own_records(document, new_ids, aliases)
        revision = max(former_head, root.revision) + 1
        document.moves.create(
            former_root=former_root, former_head=former_head, revision=revision, aliases=aliases
        )
        document.parent, document.moved_revision = root, revision
        document.save(update_fields=["parent", "moved_revision"])

        after = read_state(document)
        append_entry(
            document, revision, author, MOVE, _catch_up(before, after), _way_back(before, after, aliases)
        )
        # The log keeps the labels that the old siblings use too.
        departure: list[Op] = [Delete(row.kind, row.uuid) for row in ours if row.uuid in carried]
        commit_shared(former_root, schema, author, MOVE, departure)


def labels_in_use(document: Document, labels: list[Record]) -> set[UUID]:
    """The labels that the document has painted, or made and left unused, and any that those refer to."""
    painted = slots_in(document.chunks.all())
    elsewhere = slots_elsewhere(document)
    made = {
        op.id
        for packed in document.entries.filter(shared=True).values_list("replaced", flat=True)
        for op in unpack(packed)
        if isinstance(op, Delete)
    }
    live = {row.uuid: row for row in labels if not row.deleted}
    used = {
        uuid
        for uuid, row in live.items()
        if row.slot in painted or (uuid in made and row.slot not in elsewhere)
    }
    for record in document.records.filter(deleted=False, uuid__in=used):
        used |= ids_named_by(record.fields) & live.keys()
    return used.union(*(ids_named_by(live[uuid].fields) & live.keys() for uuid in used))


def _live(rows: list[Record]) -> Labels:
    return {(row.kind, row.uuid): row.fields for row in rows if not row.deleted}


def _new_ids(
    ours: list[Record], theirs: list[Record], carried: set[UUID], matched: dict[UUID, UUID]
) -> dict[UUID, UUID]:
    """A label keeps its id, unless it has a match, or the id means something else under the new parent."""
    claimed, alive = set(matched.values()), {row.uuid for row in theirs if not row.deleted}

    def is_taken(uuid: UUID) -> bool:
        return uuid in claimed or (uuid in carried and uuid in alive)

    return {row.uuid: matched.get(row.uuid) or (uuid4() if is_taken(row.uuid) else row.uuid) for row in ours}


def _arrival(
    ours: list[Record],
    theirs: list[Record],
    carried: set[UUID],
    new_ids: dict[UUID, UUID],
    aliases: dict[str, str],
) -> list[Op]:
    """Labels that it does not use come as deleted ones, since its history and late paint may name them."""
    is_deleted = {row.uuid: row.deleted for row in theirs}
    ops: list[Op] = []
    for row in ours:
        new = new_ids[row.uuid]
        if new not in is_deleted or (is_deleted[new] and row.uuid in carried):
            ops.append(Set(row.kind, row.uuid, row.fields))
            ops += [Delete(row.kind, row.uuid, row.successor)] * (row.uuid not in carried)
    return with_aliases(in_order(ops), aliases)


def _rename_own_records(document: Document, new_ids: dict[UUID, UUID], aliases: dict[str, str]) -> None:
    rows = list(document.records.all())
    for row in rows:
        row.uuid = new_ids.get(row.uuid, row.uuid)
        row.fields = aliased(row.fields, aliases)
    document.records.all().delete()  # updated one by one, a new id could clash with an old one
    Record.objects.bulk_create(rows)


def _catch_up(before: State, after: State) -> list[Op]:
    """The operations that take an open page from the old parent's labels to the new parent's."""
    ops = record_changes(before.records, after.records)
    old_ids, new_ids = ({slot: uuid for uuid, slot in each.slots.items()} for each in (before, after))
    for name, values in after.arrays.items():
        old = before.arrays[name]
        for slot, first in zip(*np.unique(values, return_index=True), strict=True):
            if slot and old_ids[old[first]] != new_ids[slot]:
                ops.append(Paint(name, new_ids[slot], to_runs(np.flatnonzero(values == slot))))
    return in_order(ops)


def _way_back(before: State, after: State, aliases: dict[str, str]) -> list[Op]:
    """The operations that undo a move's changes to records, under the new ids. A move repaints nothing."""
    earlier = with_aliases([Set(*key, fields) for key, fields in before.records.items()], aliases)
    return record_changes(
        after.records, {(op.kind, op.id): op.fields for op in earlier if isinstance(op, Set)}
    )
