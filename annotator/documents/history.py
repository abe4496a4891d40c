"""Questions about a document's past."""

from collections import Counter
from contextlib import suppress
from uuid import UUID

from .entries import MOVE, REFINE, RENAME, DocumentLog
from .models import Document, Entry
from .patch import Delete, Fields, Key, Op, Paint, Set, in_order, subject_of
from .reading import read_state
from .records import change
from .runs import places_of, to_runs
from .schema import SCHEMAS
from .state import State


def record_changes(before: dict[Key, Fields], after: dict[Key, Fields]) -> list[Op]:
    changed = (key for key in before | after if before.get(key) != after.get(key))
    return [change(key, before.get(key), after.get(key), None) for key in changed]


def ids_named_by(fields: Fields) -> set[UUID]:
    ids = set[UUID]()
    for value in fields.values():
        with suppress(ValueError):
            ids.update(UUID(str(each)) for each in (value if isinstance(value, list) else [value]))
    return ids


def difference(before: State, after: State) -> list[Op]:
    """The operations that make one state of a document from another."""
    ops = record_changes(before.records, after.records)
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
        op for op in difference(now, read_state(document, revision)) if subject_of(op) not in schema.private
    ]
    log = DocumentLog(document)
    entries = log.after(revision).filter(document=document, shared=True)
    own = {
        op.id
        for stored in entries.values_list("document", "revision", "effects")
        for op in log.ops(*stored)
        if isinstance(op, Set | Delete)
    }
    return [
        op
        for op in ops
        if not isinstance(op, Set | Delete) or not schema.kinds[op.kind].shared or op.id in own
    ]


def touched_since(earlier: State, state: State) -> set[UUID]:
    """The records that differ from then, those they name, and the labels that gained or lost elements."""
    ids: set[UUID] = set()
    for before, after in ((earlier, state), (state, earlier)):
        for op in difference(before, after):
            if isinstance(op, Paint) and op.label:
                ids.add(op.label)
            elif isinstance(op, Set):
                ids |= {op.id, *ids_named_by(after.records[op.kind, op.id])}
    return ids


def summarise(log: DocumentLog, entry: Entry, names: dict[UUID, str]) -> str:
    """What the entry did, in a few words. `names` are those of the labels."""
    if entry.origin == "import":
        return "Imported"
    if entry.origin == MOVE:
        return (
            "Moved to another scene" if entry.document_id == log.document.id else "Another scan came or went"
        )
    if entry.origin == REFINE:
        return "Made the triangles finer"
    if entry.origin == RENAME:
        return "Renamed a category in the whole project"
    schema = SCHEMAS[log.document.kind]
    effects, replaced = (
        log.ops(entry.document_id, entry.revision, each) for each in (entry.effects, entry.replaced)
    )
    made = {(op.kind, op.id) for op in replaced if isinstance(op, Delete)}
    phrases = Counter[tuple[str, str]]()  # what stands before the count, and what is counted
    for op in effects:
        if subject_of(op) in schema.private:
            if isinstance(op, Paint):
                phrases["marked private" if op.label else "made public", "faces"] += sum(op.runs[1::2])
        elif isinstance(op, Paint):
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
