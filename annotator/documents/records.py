"""Records with unsaved changes."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID

import numpy as np
from django.db.models import Max, Q, QuerySet

from annotator.core.errors import Refused
from annotator.core.prepared import prepared

from .arrays import SLOT
from .kinds import Kinds, label_kinds
from .models import Document, Record
from .patch import Delete, Fields, Key, Op, Set

MAX_LABELS = int(np.iinfo(SLOT).max)


def records_of(document: Document) -> QuerySet[Record]:
    """A document's own records and those that it shares, deleted ones too, oldest first."""
    return Record.objects.filter(Q(document=document.id) | Q(document=document.root_id)).order_by("id")


@prepared
def _record(document: UUID, kind: str, uuid: UUID) -> QuerySet:
    return Record.objects.filter(document=document, kind=kind, uuid=uuid)


@prepared
def _slots(document: UUID, slots: list[int]) -> QuerySet:
    return Record.objects.filter(document=document, slot__in=slots).values_list("slot", "uuid")


class RecordDraft:
    def __init__(self, document: Document, kinds: Kinds) -> None:
        self._document, self._kinds = document, kinds
        self._rows: dict[Key, Record] = {}
        self._before: dict[Key, Fields | None] = {}  # None for a record that was deleted or did not exist
        self._old_successors: dict[Key, UUID | None] = {}
        self._whole_kinds: set[str] = set()
        self._last_slot: int | None = None
        self.touched: dict[Key, Record] = {}

    def get(self, key: Key) -> Record | None:
        """The record, even if it is deleted."""
        if key not in self._rows and key[0] not in self._whole_kinds:
            self._load(_record(self._owner(key[0]), *key))
        return self._rows.get(key)

    def live(self, kind: str) -> dict[UUID, Fields]:
        self.preload(kind)
        return {row.uuid: row.fields for row in self._rows.values() if row.kind == kind and not row.deleted}

    def preload(self, kind: str) -> None:
        if kind not in self._whole_kinds:
            self._load(self._stored(kind).order_by("id"))
            self._whole_kinds.add(kind)

    def before(self, key: Key) -> Fields | None:
        return self._before.get(key)

    def ids_of_slots(self, slots: Iterable[int]) -> dict[int, UUID | None]:
        known: dict[Any, UUID | None] = {row.slot: row.uuid for row in self._rows.values() if row.slot}
        if missing := set(slots) - {0, *known}:
            known |= _slots(self._owner(label_kinds(self._kinds)[0]), list(missing))
        return known | {0: None}

    def put(self, key: Key, fields: Fields) -> None:
        row = self.get(key) or self._create(key)
        row.fields, row.deleted, row.successor = fields, False, None
        self.touched[key] = row

    def delete(self, row: Record, successor: UUID | None) -> None:
        row.deleted, row.successor = True, successor
        self.touched[row.kind, row.uuid] = row

    def save(self) -> tuple[list[Op], list[Op]]:
        """Stores the changes, and returns the operations that make them and those that revert them."""
        effects: list[Op] = []
        replaced: list[Op] = []
        for key, row in self.touched.items():
            before, after = self._before.get(key), None if row.deleted else row.fields
            if before != after:
                effects.append(change(key, before, after, row.successor))
                if before is None and self._kinds[key[0]].is_dict:
                    before = {}  # so that undoing its first field leaves those that others have set since
                replaced.append(change(key, after, before, self._old_successors.get(key)))
        rows = self.touched.values()
        for row in (row for row in rows if row.pk):
            row.save(update_fields=["fields", "deleted", "successor"])
        Record.objects.bulk_create(row for row in rows if not row.pk)
        return effects, replaced

    def _owner(self, kind: str) -> UUID:
        return self._document.root_id if self._kinds[kind].shared else self._document.id

    def _stored(self, kind: str) -> QuerySet[Record]:
        return Record.objects.filter(document=self._owner(kind), kind=kind)

    def _labels(self) -> QuerySet[Record]:
        kinds = label_kinds(self._kinds)
        return Record.objects.filter(document=self._owner(kinds[0]), kind__in=kinds)

    def _load(self, rows: Iterable[Record]) -> None:
        for row in rows:
            if (key := (row.kind, row.uuid)) not in self._rows:
                self._rows[key], self._old_successors[key] = row, row.successor
                self._before[key] = None if row.deleted else row.fields

    def _create(self, key: Key) -> Record:
        kind, uuid = key
        row = self._rows[key] = Record(document_id=self._owner(kind), kind=kind, uuid=uuid)
        if self._kinds[kind].paintable:
            if self._last_slot is None:
                self._last_slot = self._labels().aggregate(last=Max("slot", default=0))["last"]
            row.slot = self._last_slot = self._last_slot + 1
            if row.slot > MAX_LABELS:
                raise Refused(f"A scene can have at most {MAX_LABELS:,} labels, deleted ones included.")
        return row


def change(key: Key, before: Fields | None, after: Fields | None, successor: UUID | None) -> Op:
    if after is None:
        return Delete(*key, successor)
    before = before or {}
    return Set(
        *key, {name: after.get(name) for name in before | after if before.get(name) != after.get(name)}
    )
