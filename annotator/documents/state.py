"""Reads a document as it is, or as it was."""

from dataclasses import dataclass
from uuid import UUID

from .arrays import PackedArrays
from .entries import DocumentLog
from .log import locked
from .models import Document
from .patch import Delete, Fields, Key, Op, Paint, Set
from .records import records_of
from .runs import places_of, to_runs
from .schema import SCHEMAS, spec_of


@dataclass
class State:
    revision: int
    records: dict[Key, Fields]  # the live ones, oldest first
    arrays: PackedArrays  # a slot per element
    slots: dict[UUID, int]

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

    def _replay(self, op: Op) -> None:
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


def read_state(document: Document, revision: int | None = None) -> State:
    """The latest state, or an earlier one, found by putting back what later patches replaced."""
    schema = SCHEMAS[document.kind]
    specs = schema.arrays(document)
    with locked(document) as head:
        rows = list(records_of(document).values_list("kind", "uuid", "fields", "deleted", "slot"))
        chunks: dict[str, list] = {name: [] for name in specs if not name.endswith("/")}
        for name, *chunk in document.chunks.values_list("array", "number", "data"):
            chunks.setdefault(name, []).append(chunk)
    state = State(
        head if revision is None else min(revision, head),
        {(kind, uuid): fields for kind, uuid, fields, deleted, _ in rows if not deleted},
        PackedArrays({name: spec.length for name in chunks if (spec := spec_of(specs, name))}, chunks),
        {uuid: slot for _, uuid, _, _, slot in rows if slot},
    )
    if state.revision < head:
        log = DocumentLog(document)
        later = log.after(state.revision).filter(revision__lte=head).reverse()
        for stored in later.values_list("document", "revision", "replaced").iterator(100):
            for op in log.ops(*stored):
                state._replay(op)
        # The same order as it had then, so that an export of that revision never changes.
        state.records = {key: state.records[key] for row in rows if (key := row[:2]) in state.records}
        schema.revise_past(document, state)
    return state
