"""Takes a document and its log out of the database for good."""

from uuid import UUID, uuid4

from .entries import MOVE
from .log import commit_shared, locked
from .models import Document, Entry
from .moving import labels_in_use
from .patch import Delete, Op, Set, pack, unpack
from .schema import SCHEMAS, Schema


def erase(document: Document) -> None:
    """Its parent stays. What it did to the records that others share stays in their log."""
    schema = SCHEMAS[document.kind]
    with locked(document):
        root = Document.objects.get(pk=document.root_id)
        roots = [root, *(move.former_root for move in document.moves.all())]
        labels = list(root.records.all())
        used = labels_in_use(document, labels)
        for entry in document.entries.filter(shared=True):
            _leave_to_parent(entry, schema)
        Document.objects.filter(pk=document.pk).delete()
        if unused := [Delete(row.kind, row.uuid) for row in labels if row.uuid in used]:
            commit_shared(root, schema, None, MOVE, list[Op](unused))  # it keeps those that siblings use
        for each in roots:
            _clear_if_unread(each.pk)


def _leave_to_parent(entry: Entry, schema: Schema) -> None:
    def shared_part(packed: bytes | memoryview) -> bytes:
        return pack(
            [op for op in unpack(packed) if isinstance(op, Set | Delete) and schema.kinds[op.kind].shared]
        )

    entry.document_id, entry.uuid, entry.undoes = entry.root_id, uuid4(), None
    entry.effects, entry.replaced = shared_part(entry.effects), shared_part(entry.replaced)
    entry.held, entry.notices = pack([]), []
    entry.save()


def _clear_if_unread(root_id: UUID) -> None:
    if root := Document.objects.filter(pk=root_id, children=None, departures=None).first():
        root.records.all().delete()
        Entry.objects.filter(root=root).delete()
