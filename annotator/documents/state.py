"""A document's records and label arrays at one revision."""

from dataclasses import dataclass, field
from uuid import UUID

import numpy as np

from .arrays import PackedArrays
from .patch import Delete, Fields, Key, Op, Paint, Set
from .runs import places_of, to_runs


@dataclass
class State:
    revision: int
    records: dict[Key, Fields]  # the live ones, oldest first
    arrays: PackedArrays  # a slot per element
    slots: dict[UUID, int]
    # An earlier state has today's elements too. See `refinements_of`.
    refinements: dict[int, np.ndarray] = field(default_factory=dict)

    def of_kind(self, kind: str) -> dict[UUID, Fields]:
        return {uuid: fields for (each, uuid), fields in self.records.items() if each == kind}

    def as_ops(self) -> list[Op]:
        """The operations that build this state from nothing."""
        ops: list[Op] = [Set(*key, fields) for key, fields in self.records.items()]
        ids = {slot: uuid for uuid, slot in self.slots.items()}
        for name, values in self.arrays.items():
            painted = places_of(values, values != 0)
            ops += [Paint(name, ids[slot], to_runs(group)) for slot, group in painted.items()]
        return ops

    def replay(self, op: Op) -> None:
        match op:
            case Set():
                merged = self.records.get((op.kind, op.id), {}) | op.fields
                self.records[op.kind, op.id] = {
                    name: value for name, value in merged.items() if value is not None
                }
            case Delete():
                del self.records[op.kind, op.id]
            case Paint():
                self.arrays.overlay(op.array, op.runs, self.slots[op.label] if op.label else 0)
