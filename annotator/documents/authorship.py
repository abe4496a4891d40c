"""Which records and elements a machine wrote last.

That follows from the log, read oldest first without the edits that were undone. So that a long log need not
be read whole, the answer is stored as a checkpoint every few hundred revisions.
"""

import zlib
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from uuid import UUID

import msgspec
import numpy as np
from django.db.models import Max

from .entries import DocumentLog
from .kinds import spec_of
from .models import AuthorshipCheckpoint, Document, Entry
from .patch import Key, Paint, Set
from .runs import from_runs, to_runs
from .schema import SCHEMAS
from .state import State

CHECKPOINT_REVISIONS = 250
CHECKPOINTS_KEPT = 8


class Authorship(msgspec.Struct):
    records: set[Key] = set()
    elements: dict[str, list[int]] = {}  # runs, by array


@dataclass
class MachineMade:
    ids: set[UUID]  # the records, and the labels of elements, that a machine wrote last
    counts: dict[str, int]  # labelled "elements" and "records", and each again after "machine "


def machine_made(document: Document, state: State, suggested: Collection[Key] = ()) -> MachineMade:
    """`suggested` are records that the state lacks, and that an export makes up."""
    authorship = _authorship(document, state.revision)
    keys = [*(key for key in authorship.records if key in state.records), *suggested]
    counts = Counter({"records": len(state.records) + len(suggested), "machine records": len(keys)})
    painted = set()
    for name, values in state.arrays.items():
        slots = values[from_runs(authorship.elements.get(name, []), len(values))]
        counts.update(
            {"elements": int(np.count_nonzero(values)), "machine elements": int(np.count_nonzero(slots))}
        )
        painted |= set(np.flatnonzero(np.bincount(slots)).tolist())
    ids = {uuid for _, uuid in keys} | {uuid for uuid, slot in state.slots.items() if slot in painted}
    return MachineMade(ids, counts)


def add_checkpoint(document: Document, head: int) -> None:
    """Reads only a short stretch of the log past the last checkpoint, since someone's edit waits for this."""
    last = document.checkpoints.aggregate(last=Max("revision", default=0))["last"]
    _authorship(document, min(head, last + 4 * CHECKPOINT_REVISIONS))


def _authorship(document: Document, revision: int) -> Authorship:
    log = DocumentLog(document)
    start, known = _usable_checkpoint(log, revision)
    first_read = start
    if known == Authorship():  # nothing counts before a machine first writes
        by_machine = log.after(start).filter(revision__lte=revision, origin="machine")
        first_read = (by_machine.values_list("revision", flat=True).first() or revision + 1) - 1
    _advance(known, log, first_read, revision)
    if revision - start >= CHECKPOINT_REVISIONS // 2:
        document.checkpoints.create(revision=revision, data=zlib.compress(msgspec.msgpack.encode(known), 1))
        oldest = document.checkpoints.order_by("-revision").values_list("pk", flat=True)[CHECKPOINTS_KEPT:]
        AuthorshipCheckpoint.objects.filter(pk__in=list(oldest)).delete()
    return known


def _usable_checkpoint(log: DocumentLog, revision: int) -> tuple[int, Authorship]:
    """The latest checkpoint with no edit that was undone later. Moves and refinements outdate them."""
    document = log.document
    earliest = max(document.moved_revision, document.refined_revision)
    stored = document.checkpoints.filter(revision__range=(earliest, revision))
    for start, data in stored.order_by("-revision").values_list("revision", "data"):
        undos = log.after(start).filter(revision__lte=revision).exclude(undoes=None).order_by()
        undone = Entry.objects.filter(document__in=undos.values("document"), uuid__in=undos.values("undoes"))
        if not any(at <= start for at in undone.values_list("revision", flat=True)):
            return start, msgspec.msgpack.decode(zlib.decompress(data), type=Authorship)
    return 0, Authorship()


def _advance(known: Authorship, log: DocumentLog, after: int, until: int) -> None:
    strokes: dict[str, list[tuple[np.ndarray, bool]]] = defaultdict(list)
    for origin, effects in log.edits(after, until):
        by_machine = origin == "machine"
        for op in effects:
            if isinstance(op, Set):
                (known.records.add if by_machine else known.records.discard)((op.kind, op.id))
            elif isinstance(op, Paint) and (by_machine or op.array in strokes or op.array in known.elements):
                strokes[op.array].append((np.array(op.runs, np.int32), by_machine))
    specs = SCHEMAS[log.document.kind].arrays(log.document)
    for name, painted in strokes.items():
        spec = spec_of(specs, name)
        assert spec
        is_machines = np.zeros(spec.length, bool)
        for runs, by_machine in [(np.array(known.elements.get(name, []), np.int32), True), *painted]:
            is_machines[from_runs(runs, spec.length)] = by_machine
        known.elements[name] = to_runs(np.flatnonzero(is_machines))
