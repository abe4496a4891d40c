"""The one door through which annotations change."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING
from uuid import UUID

from django.db import transaction
from django.db.models import F
from django.dispatch import Signal
from django.utils import timezone

from annotator.access import Role, has_role, require_role
from annotator.errors import Refused

from .conflicts import written_after, written_by_others
from .draft import Draft
from .models import Document, Entry
from .patch import Op, Paint, Patch, pack, unpack
from .schema import SCHEMAS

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
        yield Document.objects.select_for_update().values_list("revision", flat=True).get(pk=document.root_id)


def commit(document: Document, author: "AbstractUser | None", patch: Patch, imported: bool = False) -> Entry:
    """Applies the patch and logs it, or returns its entry if it is logged already.

    An author of None is the server itself.
    """
    if author:
        require_role(author, Role.ANNOTATOR, document)
    if bool(patch.ops) == bool(patch.undoes):
        raise Refused('A patch needs either "ops" or "undoes".')
    author_id = author.pk if author else None
    schema = SCHEMAS[document.kind]
    specs = schema.arrays(document)
    with locked(document) as head:
        if earlier := document.entries.filter(uuid=patch.id).first():
            if earlier.author_id != author_id:
                raise Refused("Someone else's patch has this id.")
            return earlier

        ops, undoes = patch.ops, patch.undoes
        if undoes:
            target = _undo_target(document, author, undoes)
            draft = Draft(document, schema, specs, written_after(document, schema, target))
            ops = unpack(target.replaced)
            if document.entries.filter(undoes=undoes).exists():
                ops, undoes = [], None
                draft.notices.append("That edit had already been undone.")
        else:
            draft = Draft(
                document,
                schema,
                specs,
                written_by_others(document, schema, patch.base, author_id, patch.client),
            )
        outcome = draft.apply(ops)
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
        moved = {"revision": entry.revision, "edited_at": timezone.now()}
        Document.objects.filter(pk=document.id).update(**moved, progress=F("progress") + outcome.progress)
        Document.objects.filter(pk=document.root_id).update(**moved)
        applying.send(
            Entry, document=document, entry=entry, effects=outcome.effects, replaced=outcome.replaced
        )
        transaction.on_commit(partial(committed.send_robust, Entry, entry=entry))
    return entry


def _undo_target(document: Document, author: "AbstractUser | None", patch_id: UUID) -> Entry:
    target = document.entries.filter(uuid=patch_id).first()
    if target is None:
        raise Refused("The patch to undo is not in this document's log.")
    if author and target.author_id != author.pk and not has_role(author, Role.VERIFIER, document):
        raise Refused("Only a verifier or an admin may undo someone else's edit.")
    return target


def _count(ops: list[Op]) -> str:
    elements = sum(sum(op.runs[1::2]) for op in ops if isinstance(op, Paint))
    records = sum(not isinstance(op, Paint) for op in ops)
    counts = ((elements, "painted element"), (records, "record"))
    return " and ".join(f"{count:,} {noun}{'s' * (count != 1)}" for count, noun in counts if count)
