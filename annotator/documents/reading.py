"""Reads a document as it is, or as it was."""

from .arrays import PackedArrays
from .entries import DocumentLog, refinements_of
from .kinds import spec_of
from .log import locked_with_arrays
from .models import Document
from .records import records_of
from .schema import SCHEMAS
from .state import State


def read_state(document: Document, revision: int | None = None) -> State:
    """The latest state, or an earlier one, found by putting back what later patches replaced."""
    schema = SCHEMAS[document.kind]
    with locked_with_arrays(document) as (head, specs):
        rows = list(records_of(document).values_list("kind", "uuid", "fields", "deleted", "slot"))
        chunks: dict[str, list] = {name: [] for name in specs if not name.endswith("/")}
        for name, *chunk in document.chunks.values_list("array", "number", "data"):
            chunks.setdefault(name, []).append(chunk)
    state = State(
        head if revision is None else min(revision, head),
        {(kind, uuid): fields for kind, uuid, fields, deleted, _ in rows if not deleted},
        PackedArrays({name: spec.length for name in chunks if (spec := spec_of(specs, name))}, chunks),
        {uuid: slot for _, uuid, _, _, slot in rows if slot},
        refinements_of(document),
    )
    if state.revision < head:
        log = DocumentLog(document)
        later = log.after(state.revision).filter(revision__lte=head).reverse()
        for stored in later.values_list("document", "revision", "replaced").iterator(100):
            for op in log.ops(*stored):
                state.replay(op)
        # The same order as it had then, so that an export of that revision never changes.
        state.records = {key: state.records[key] for row in rows if (key := row[:2]) in state.records}
        schema.revise_past(document, state)
    return state
