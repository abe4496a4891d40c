"""Applies a patch's operations to a document, inside the transaction of `log.commit`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

import msgspec
import numpy as np

from annotator.core.errors import Refused

from .arrays import ArrayDraft, slots_elsewhere
from .kinds import ArraySpec, Kinds, label_kinds, spec_of
from .models import Document, Record
from .patch import Delete, Fields, Key, Op, Paint, Relabel, Set, in_order
from .records import RecordDraft
from .runs import by_value, from_runs, to_runs
from .written import Written

MAX_PASSES = 8  # how many times over one patch may paint an array
MANY_OPS = 20  # from here on, one query a kind is cheaper than one a record


@dataclass
class Outcome:
    effects: list[Op]
    replaced: list[Op]
    progress: float  # the change in it


class Draft:
    def __init__(
        self,
        document: Document,
        kinds: Kinds,
        describe: Callable[[Key, Fields], str],  # names a record in a notice
        specs: dict[str, ArraySpec],
        written: Written,
        by_annotator: bool = False,  # not by an import, nor by the server itself
    ) -> None:
        self.document, self.by_annotator = document, by_annotator
        self._kinds, self._describe = kinds, describe
        self.records = RecordDraft(document, kinds)
        self.notices: list[str] = []
        self.held: list[Op] = []  # what was left out because it had been written since
        # The labels that were deleted or merged here, with their successors. A sibling may keep one alive.
        self.vacated: dict[UUID, UUID | None] = {}
        self._specs, self._written = dict(specs), written
        self._arrays = {name: ArrayDraft(document.id, name) for name in specs if not name.endswith("/")}
        self._has_families = len(self._arrays) < len(specs)
        self._allowance = MAX_PASSES * max(sum(spec.length for spec in specs.values()), 100_000)

    def apply(self, ops: list[Op], settle: Callable[[Draft], None]) -> Outcome:
        """`settle` restores the workbench's rules between records before all is saved."""
        for kind in self._kinds if len(ops) > MANY_OPS else ():
            self.records.preload(kind)
        for op in ops:
            if isinstance(op, Set | Delete) and op.kind not in self._kinds:
                raise Refused(f'There is no record kind "{op.kind}". There are: {", ".join(self._kinds)}.')
            if isinstance(op, Paint | Relabel):
                self._open(op.array)
            match op:
                case Set():
                    self._set(op)
                case Delete():
                    self._delete(op)
                case Paint():
                    self._paint(op.array, from_runs(op.runs, self._specs[op.array].length), op.label)
                case Relabel():
                    self._paint(
                        op.array, self._arrays[op.array].find(self._label(op.source).slot or 0), op.target
                    )
        self._keep_labels_in_use()
        settle(self)
        return self._save()

    def resolve(self, label: UUID) -> Record:
        """The live label that stands for this one: it follows merges, and revives one that was deleted."""
        row, seen = self._label(label), {label}
        while row.deleted and row.successor and row.successor not in seen:
            seen.add(row.successor)
            row = self._label(row.successor)
        if row.deleted:
            self._revive((row.kind, row.uuid), row.fields)
        return row

    def _label(self, label: UUID) -> Record:
        for kind in label_kinds(self._kinds):
            if row := self.records.get((kind, label)):
                return row
        raise Refused(f"There is no label {label} in this document.")

    def _open(self, array: str) -> None:
        if array not in self._arrays:
            if (spec := spec_of(self._specs, array)) is None:
                raise Refused(f'There is no label array "{array}".')
            self._specs[array], self._arrays[array] = spec, ArrayDraft(self.document.id, array)

    def _revive(self, key: Key, fields: Fields) -> None:
        if self.records.before(key) is None:
            self.notices.append(f"{self._describe(key, fields)} had been deleted. Your edit brought it back.")
        self.records.put(key, fields)

    def _set(self, op: Set) -> None:
        key, row = (op.kind, op.id), self.records.get((op.kind, op.id))
        theirs = self._written.fields.get(key, set())
        if row and any(name in theirs and row.fields.get(name) != value for name, value in op.fields.items()):
            return self.held.append(op)
        try:
            if row and row.deleted and not self._is_whole(op):
                self._revive(key, self._checked(op.kind, row.fields | op.fields))
            else:
                self.records.put(
                    key, self._checked(op.kind, (row.fields if row and not row.deleted else {}) | op.fields)
                )
        except msgspec.ValidationError as error:
            if not theirs:
                raise Refused(f"The {op.kind} cannot be saved: {error}.") from error
            self.held.append(op)  # it is invalid only with someone else's change: a conflict

    def _is_whole(self, op: Set) -> bool:
        if self._kinds[op.kind].is_dict:
            return True
        required = (
            field.name for field in msgspec.structs.fields(self._kinds[op.kind].shape) if field.required
        )
        return all(name in op.fields for name in required)

    def _checked(self, kind: str, fields: Fields) -> Fields:
        given = {name: value for name, value in fields.items() if value is not None}
        return msgspec.json.decode(msgspec.json.encode(msgspec.convert(given, self._kinds[kind].shape)))

    def _delete(self, op: Delete) -> None:
        row = self.records.get((op.kind, op.id))
        if row is None or row.deleted:
            return
        if self._written.fields.get((op.kind, op.id)):
            return self.held.append(op)
        self.records.delete(row, self._label(op.successor).uuid if op.successor and row.slot else None)

    def _paint(self, array: str, indices: np.ndarray, label: UUID | None) -> None:
        self._allowance -= len(indices)
        if self._allowance < 0:
            raise Refused(f"A patch may paint each element at most {MAX_PASSES} times on average.")
        if len(indices) == 0:
            return
        theirs = self._written.elements(array, indices)
        # A label is not revived for paint that is all held back.
        row = None if label is None else self._label(label) if theirs.all() else self.resolve(label)
        if row and self._specs[array].label_kind not in (None, row.kind):
            raise Refused(f'A {row.kind} cannot be a label in "{array}".')
        slot = (row and row.slot) or 0
        if len(lost := indices[theirs][self._arrays[array].read(indices[theirs]) != slot]):
            self.held.append(Paint(array, label, to_runs(lost)))
        self._arrays[array].write(indices[~theirs], slot)

    def _keep_labels_in_use(self) -> None:
        """Deleting never strands elements, such as a colleague's late paint, or another scan's."""
        for key, row in self.records.touched.items():
            if row.deleted and row.slot:
                for name in self._painted_arrays:
                    self._open(name)
                here = any(len(array.find(row.slot)) for array in self._arrays.values())
                if not here:
                    self.vacated[row.uuid] = row.successor
                if here or row.slot in self._slots_elsewhere:
                    self.records.put(key, row.fields)
                if here:
                    self.notices.append(f"{self._describe(key, row.fields)} was kept: it is still in use.")

    @cached_property
    def _painted_arrays(self) -> list[str]:
        names = self.document.chunks.values_list("array", flat=True).distinct()
        return list(names) if self._has_families else []

    @cached_property
    def _slots_elsewhere(self) -> set[int]:
        return slots_elsewhere(self.document)

    def _save(self) -> Outcome:
        effects, replaced = self.records.save()
        progress = 0.0
        for name, array in self._arrays.items():
            indices, old, new = array.save()
            ids = self.records.ids_of_slots(np.flatnonzero(np.bincount(old)).tolist())
            for ops, slots in ((effects, new), (replaced, old)):
                ops += [Paint(name, ids[slot], to_runs(group)) for slot, group in by_value(indices, slots)]
            if (weights := self._specs[name].weights) is not None:
                progress += float(weights[indices] @ ((new > 0).astype(float) - (old > 0)))
        return Outcome(in_order(effects), in_order(replaced), progress)
