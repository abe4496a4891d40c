"""Questions about a document's past."""

from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass
from uuid import UUID

import numpy as np

from .arrays import PackedArrays
from .conflicts import entries_of, seen_from, standing
from .models import Document, Entry
from .patch import Delete, Key, Op, Paint, Set, in_order, subject_of, unpack
from .records import change
from .runs import places_of, to_runs
from .schema import SCHEMAS
from .state import State, read_state


@dataclass
class MachineMade:
    ids: set[UUID]  # the records, and the labels of elements, that a machine wrote last
    counts: dict[str, int]  # labelled "elements" and "records", and each again after "machine "


def machine_made(document: Document, state: State) -> MachineMade:
    schema = SCHEMAS[document.kind]
    entries = entries_of(document, 0).filter(revision__lte=state.revision)
    authors = PackedArrays(state.arrays.lengths, defaultdict(list))  # 1 where a machine wrote last
    records: dict[Key, bool] = {}
    if first := entries.filter(origin="machine").first():
        for entry in standing(entries.filter(revision__gte=first.revision)):
            for op in seen_from(document, schema, entry.document_id, entry.effects):
                if isinstance(op, Paint):
                    authors.overlay(op.array, op.runs, entry.origin == "machine")
                elif isinstance(op, Set):
                    records[op.kind, op.id] = entry.origin == "machine"
    keys = [key for key, by_machine in records.items() if by_machine and key in state.records]
    counts, painted = Counter({"records": len(state.records), "machine records": len(keys)}), set()
    for name, values in state.arrays.items():
        slots = values[authors[name] > 0]
        counts.update(
            {"elements": int(np.count_nonzero(values)), "machine elements": int(np.count_nonzero(slots))}
        )
        painted |= set(np.unique(slots).tolist())
    ids = {uuid for _, uuid in keys} | {uuid for uuid, slot in state.slots.items() if slot in painted}
    return MachineMade(ids, counts)


def difference(before: State, after: State) -> list[Op]:
    """The operations that make one state of a document from another."""
    ops: list[Op] = []
    for key in before.records | after.records:
        if before.records.get(key) != after.records.get(key):
            ops.append(change(key, before.records.get(key), after.records.get(key), None))
    ids: dict[int, UUID | None] = {slot: uuid for uuid, slot in (before.slots | after.slots).items()}
    for name in before.arrays.keys() & after.arrays.keys():
        values = after.arrays[name]
        changed = places_of(values, before.arrays[name] != values)
        ops += [Paint(name, ids.get(slot), to_runs(each)) for slot, each in changed.items()]
    return in_order(ops)


def restoring(document: Document, revision: int) -> list[Op]:
    """The operations that bring back a revision. Shared records that only siblings have changed stay."""
    now, schema = read_state(document), SCHEMAS[document.kind]
    ops = [
        op
        for op in difference(now, read_state(document, revision))
        if subject_of(op) not in schema.never_restored
    ]
    own = {
        op.id
        for packed in document.entries.filter(revision__gt=revision, shared=True).values_list(
            "effects", flat=True
        )
        for op in unpack(packed)
        if isinstance(op, Set | Delete)
    }
    return [
        op
        for op in ops
        if not isinstance(op, Set | Delete) or not schema.kinds[op.kind].shared or op.id in own
    ]


def touched_since(document: Document, state: State, revision: int) -> set[UUID]:
    """The records that differ from then, those they name, and the labels that gained or lost elements."""
    earlier = read_state(document, revision)
    ids: set[UUID] = set()
    for before, after in ((earlier, state), (state, earlier)):
        for op in difference(before, after):
            if isinstance(op, Paint) and op.label:
                ids.add(op.label)
            elif isinstance(op, Set):
                ids.add(op.id)
                for value in after.records[op.kind, op.id].values():
                    with suppress(ValueError):
                        ids.add(UUID(str(value)))
    return ids


def summarise(document: Document, entry: Entry, names: dict[UUID, str]) -> str:
    """What the entry did, in a few words. `names` are those of the labels."""
    if entry.origin == "import":
        return "Imported"
    schema = SCHEMAS[document.kind]
    made = {
        (op.kind, op.id)
        for op in seen_from(document, schema, entry.document_id, entry.replaced)
        if isinstance(op, Delete)
    }
    phrases = Counter[tuple[str, str]]()  # what stands before the count, and what is counted
    for op in seen_from(document, schema, entry.document_id, entry.effects):
        if isinstance(op, Paint):
            verb = f"painted {names.get(op.label, '')} on" if op.label else "erased"
            phrases[verb, op.array.partition(".")[0]] += sum(op.runs[1::2])
        elif isinstance(op, Set | Delete):
            verb = "deleted" if isinstance(op, Delete) else "made" if (op.kind, op.id) in made else "changed"
            noun = schema.kinds[op.kind].noun or op.kind
            phrases[f"{verb} {noun} {names.get(op.id, '')}", ""] += 1
    parts = [
        " ".join((f"{text} {count:,} {noun}" if noun else text).split())
        for (text, noun), count in phrases.items()
    ]
    text = ", ".join(parts[:3]) + f" and {len(parts) - 3} more" * (len(parts) > 3) or "changed nothing"
    return f"By undo: {text}" if entry.undoes else text[0].upper() + text[1:]
