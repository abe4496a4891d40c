"""The one door through which annotations change."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import Case, F, QuerySet, When
from django.dispatch import Signal
from django.utils import timezone

from annotator.core.access import Role, has_role, require_role
from annotator.core.errors import Refused
from annotator.core.prepared import Update, prepared
from annotator.core.text import counted

from .authorship import CHECKPOINT_REVISIONS, add_checkpoint
from .conflicts import written_after, written_by_others
from .draft import Draft
from .entries import ADMINISTRATIVE, DocumentLog
from .kinds import ArraySpec
from .models import Document, Entry
from .patch import Delete, Op, Paint, Patch, Set, pack, subject_of
from .schema import SCHEMAS, Schema
from .written import Written

if TYPE_CHECKING:
    from django.contrib.auth.models import AbstractUser

applying = Signal()  # sent inside the transaction, with `document`, `entry`, `effects` and `replaced`
committed = Signal()  # sent after the transaction, with `entry`


@contextmanager
def locked(document: Document) -> Iterator[int]:
    """Keeps other writers out of the document and its siblings, and gives their latest revision.

    SQLite ignores the row lock, but there every transaction starts by taking the write lock.
    """
    with transaction.atomic():
        yield head_of(document, locking=True)


@contextmanager
def locked_with_arrays(document: Document) -> Iterator[tuple[int, dict[str, ArraySpec]]]:
    """The same, with its arrays. Their files are read before the lock, unless it has just been refined."""
    schema, refined_at = SCHEMAS[document.kind], document.refined_revision
    specs = schema.arrays(document)
    with locked(document) as head:
        yield head, specs if document.refined_revision == refined_at else schema.arrays(document)


def head_of(document: Document, locking: bool = False) -> int:
    """The latest revision of the document and its siblings. It notices a move or a refinement, too."""
    while True:
        root = document.root_id
        heads, places = _head(root, locking), _place(document.id)
        if not places:
            raise Refused("It has been erased.")
        document.parent_id, document.moved_revision, document.refined_revision, document.blind_user_id = (
            places[0]
        )
        if document.root_id == root:
            return heads[0][0]


@prepared
def _head(root: UUID, locking: bool) -> QuerySet:
    documents = Document.objects.select_for_update(no_key=True) if locking else Document.objects.all()
    return documents.filter(pk=root).values_list("revision")


@prepared
def _place(document: UUID) -> QuerySet:
    return Document.objects.filter(pk=document).values_list(
        "parent", "moved_revision", "refined_revision", "blind_user"
    )


@prepared
def _logged(document: UUID, patch: UUID) -> QuerySet:
    return Entry.objects.filter(document=document, uuid=patch)


@prepared
def _advance(documents: list[UUID], edited: UUID, revision: int, at: datetime, progress: float) -> Update:
    gain = Case(When(pk=edited, then=progress), default=0.0)
    changes = {"revision": revision, "edited_at": at, "progress": F("progress") + gain}
    return Document.objects.filter(pk__in=documents), changes


def commit(document: Document, author: AbstractUser | None, patch: Patch, imported: bool = False) -> Entry:
    """Applies the patch and logs it, or returns its entry if it is logged already.

    An author of None is the server itself.
    """
    if author:
        require_role(author, Role.ANNOTATOR, document)
    if bool(patch.ops) == bool(patch.undoes):
        raise Refused('A patch needs either "ops" or "undoes".')
    author_id = author.pk if author else None
    schema = SCHEMAS[document.kind]
    with locked_with_arrays(document) as (head, specs):
        for earlier in _logged(document.id, patch.id):
            if earlier.author_id != author_id:
                raise Refused("Someone else's patch has this id.")
            return earlier

        log, undoes, notices = DocumentLog(document), patch.undoes, []
        if undoes:
            target = _undo_target(document, author, undoes)
            ops, written = log.ops(document.id, target.revision, target.replaced), written_after(log, target)
            ops = _sparing_later_fields(ops, log, target, written)
            if document.entries.filter(undoes=undoes).exists():
                ops, undoes, notices = [], None, ["That edit had already been undone."]
        else:
            ops = log.under_present_ids(patch.ops, patch.base)
            if patch.base:  # no document has a revision 0, so that base says nothing about its elements
                ops = log.on_present_elements(ops, patch.base)
            written = written_by_others(log, min(patch.base, head), author_id, patch.client)
        refusal = author and document.why_read_only(author.pk)
        if refusal and any(subject_of(op) not in schema.private for op in ops):
            raise Refused(refusal)
        draft = Draft(
            document,
            schema.kinds,
            schema.describe,
            specs,
            written,
            by_annotator=bool(author) and not imported,
        )
        draft.notices += notices
        outcome = draft.apply(ops, schema.settle)
        if undoes and draft.held:
            draft.notices.append(f"Undo skipped {_count(draft.held)} that had been edited since.")

        entry = Entry.objects.create(
            root_id=document.root_id,
            revision=head + 1,
            document=document,
            uuid=patch.id,
            author_id=author_id,
            client=patch.client,
            origin="import" if imported else patch.origin,
            undoes=undoes,
            shared=any(schema.kinds[kind].shared for kind, _ in draft.records.touched),
            notices=draft.notices,
            effects=pack(outcome.effects),
            replaced=pack(outcome.replaced),
            held=pack([] if undoes else draft.held),
        )
        _advance(
            [document.id, document.root_id], document.id, entry.revision, timezone.now(), outcome.progress
        )
        applying.send(
            Entry, document=document, entry=entry, effects=outcome.effects, replaced=outcome.replaced
        )
        transaction.on_commit(partial(committed.send_robust, Entry, entry=entry))
    if entry.revision // CHECKPOINT_REVISIONS > document.revision // CHECKPOINT_REVISIONS:
        transaction.on_commit(lambda: add_checkpoint(document, entry.revision), robust=True)
    document.revision = entry.revision
    return entry


def commit_shared(
    root: Document, schema: Schema, author: AbstractUser | None, origin: str, ops: list[Op]
) -> None:
    """Changes a parent's shared records for all its children. It is nobody's work, so no phase reopens."""
    with locked(root) as head:
        outcome = Draft(root, schema.kinds, schema.describe, {}, Written()).apply(ops, schema.settle)
        append_entry(root, head + 1, author, origin, outcome.effects, outcome.replaced)


def append_entry(
    document: Document,
    revision: int,
    author: AbstractUser | None,
    origin: str,
    effects: list[Op],
    replaced: list[Op],
) -> None:
    """Logs a change that the server has made under the document's lock."""
    entry = Entry.objects.create(
        root_id=document.root_id,
        revision=revision,
        document=document,
        uuid=uuid4(),
        author_id=author.pk if author else None,
        origin=origin,
        shared=document.parent_id is None,
        notices=[],
        effects=pack(effects),
        replaced=pack(replaced),
        held=pack([]),
    )
    Document.objects.filter(pk__in=(document.id, document.root_id)).update(revision=revision)
    document.revision = revision
    transaction.on_commit(partial(committed.send_robust, Entry, entry=entry))


def _undo_target(document: Document, author: AbstractUser | None, patch_id: UUID) -> Entry:
    target = document.entries.filter(uuid=patch_id).first()
    if target is None or target.origin in ADMINISTRATIVE:
        raise Refused("The patch to undo is not in this document's log.")
    if author and target.author_id != author.pk and not has_role(author, Role.VERIFIER, document):
        raise Refused("Only a verifier or an admin may undo someone else's edit.")
    return target


def _sparing_later_fields(ops: list[Op], log: DocumentLog, target: Entry, later: Written) -> list[Op]:
    """Undoing a record's first value would delete it. If it has gained others, only that value is cleared."""
    kinds = SCHEMAS[log.document.kind].kinds
    made = {(op.kind, op.id) for op in ops if isinstance(op, Delete) and kinds[op.kind].piecemeal}
    if not (grown := {key for key in made if later.fields.get(key)}):
        return ops
    first = Written(log.ops(target.document_id, target.revision, target.effects)).fields
    return [
        Set(*key, dict.fromkeys(first[key]))
        if isinstance(op, Delete) and (key := (op.kind, op.id)) in grown
        else op
        for op in ops
    ]


def _count(ops: list[Op]) -> str:
    elements = sum(sum(op.runs[1::2]) for op in ops if isinstance(op, Paint))
    records = sum(not isinstance(op, Paint) for op in ops)
    counts = ((elements, "painted element"), (records, "record"))
    return " and ".join(counted(count, noun) for count, noun in counts if count)
