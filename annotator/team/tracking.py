"""Keeps phases in step with edits, documents and memberships."""

from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import Case, F, QuerySet, When
from django.db.models.signals import post_delete, post_save

from annotator.core.access import Role, has_role
from annotator.core.prepared import Update, prepared
from annotator.documents.log import applying
from annotator.documents.models import Document, Entry
from annotator.documents.patch import Op, Paint
from annotator.documents.schema import SCHEMAS
from annotator.projects import archives
from annotator.projects.models import Membership

from .models import DONE, TO_DO, Effort, Phase
from .procedure import PROCEDURES, subject
from .second_opinions import withdraw_copy
from .workflow import refresh_status

LONGEST_PAUSE = 120  # seconds between two edits that still count as work
FIRST_EDIT = 10


def connect() -> None:
    post_save.connect(give_phases, Document)
    post_delete.connect(free_assignments, Membership)
    applying.connect(recall_what_is_private_now)
    applying.connect(follow_edit)


def give_phases(instance: Document, created: bool, raw: bool, **_: Any) -> None:
    if created and not raw and instance.kind in PROCEDURES:
        Phase.objects.bulk_create(
            Phase(document=instance, name=name) for name in PROCEDURES[instance.kind].phases
        )


def held_by(membership: Membership) -> dict[str, QuerySet[Document]]:
    """The unfinished work of a member."""
    documents = Document.objects.filter(project=membership.project_id)
    to_do = Phase.objects.filter(assignee=membership.user_id, status__in=TO_DO).values("document")
    return {
        "assignments": documents.filter(pk__in=to_do, original=None),
        "second_opinions": documents.filter(blind_user=membership.user_id),
    }


def free_assignments(instance: Membership, **_: Any) -> None:
    held = held_by(instance)
    for copy in held["second_opinions"]:
        withdraw_copy(copy)
    theirs = Phase.objects.filter(document__in=held["assignments"], assignee=instance.user_id)
    theirs.filter(status__in=TO_DO).update(assignee=None)


def recall_what_is_private_now(document: Document, entry: Entry, effects: list[Op], **_: Any) -> None:
    if entry.origin == "import":  # private marks passed on by an erased copy recalled their exports already
        return
    private = SCHEMAS[document.kind].private
    if any(isinstance(op, Paint) and op.label and op.array in private for op in effects):
        original = document.original or document
        reason = f"Faces of {subject(original).export_id} were marked private after it was built."
        archives.recall([original.pk], reason)


def follow_edit(document: Document, entry: Entry, effects: list[Op], replaced: list[Op], **_: Any) -> None:
    """An edit reopens just the phases that it touches."""
    procedure = PROCEDURES[document.kind]
    names = {name for op in effects if (name := SCHEMAS[document.kind].phase_of(op))}
    siblings = procedure.affected_siblings(document, replaced) if entry.shared else []
    if not names:
        return
    phases = _phases([document.id, *siblings], list(names))
    own = [phase for phase in phases if phase.document_id == document.id]
    reviewing = any(phase.status not in TO_DO for phase in phases) and bool(
        entry.author and has_role(entry.author, Role.VERIFIER, document)
    )
    is_work = entry.author_id and entry.origin != "import" and own
    seconds = _count_effort(entry, own, reviewing) if is_work else 0.0
    _mark_edited([phase.pk for phase in phases], entry.revision, document.id, seconds)
    for phase in phases:
        if phase.status in DONE:
            # What a verifier mends goes back into the queue, not back to the annotator.
            phase.status = Phase.Status.SUBMITTED if reviewing else Phase.Status.OPEN
            phase.submitted_at = entry.created_at
            phase.save(update_fields=["status", "submitted_at"])
            refresh_status(phase.document)


def _count_effort(entry: Entry, phases: list[Phase], reviewing: bool) -> float:
    """Shares the time since the author's last edit among the phases, and gives each one's share."""
    assert entry.author_id
    known = {effort.phase_id: effort for effort in _efforts(entry.document_id, entry.author_id)}
    pause = min(((entry.created_at - each.last_at).total_seconds() for each in known.values()), default=None)
    seconds = FIRST_EDIT if pause is None or pause > LONGEST_PAUSE else pause
    for phase in phases:
        effort = known.get(phase.pk) or Effort.objects.create(
            phase=phase, user_id=entry.author_id, last_at=entry.created_at
        )
        authored = effort.authored or phase.status in TO_DO or not reviewing
        _add_effort(effort.pk, effort.seconds + seconds / len(phases), entry.created_at, authored)
    return seconds / len(phases)


@prepared
def _phases(documents: list[UUID], names: list[str]) -> QuerySet:
    return Phase.objects.filter(document__in=Document.objects.filter(pk__in=documents), name__in=names)


@prepared
def _mark_edited(phases: list[int], revision: int, worked_in: UUID, seconds: float) -> Update:
    spent = Case(When(document=worked_in, then=seconds), default=0.0)
    return Phase.objects.filter(pk__in=phases), {"edited_revision": revision, "seconds": F("seconds") + spent}


@prepared
def _efforts(document: UUID, user: int) -> QuerySet:
    return Effort.objects.filter(phase__document=document, user=user)


@prepared
def _add_effort(effort: int, seconds: float, at: datetime, authored: bool) -> Update:
    return Effort.objects.filter(pk=effort), {"seconds": seconds, "last_at": at, "authored": authored}
