"""A document annotated again by someone else, from a blank copy, and how well the two agree."""

from functools import lru_cache

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from annotator.core.access import Role, has_role, require_role
from annotator.core.errors import Refused
from annotator.documents.log import head_of, locked
from annotator.documents.models import Document
from annotator.projects.models import User, lock_project

from .models import TO_DO, Phase
from .procedure import PROCEDURES, Comparison, subject
from .workflow import refresh_status


@transaction.atomic
def hand_out_copy(document: Document, admin: User, annotator: User) -> None:
    """The annotator sees an ordinary assignment, and cannot open the original until they submit it."""
    require_role(admin, Role.ADMIN, document)
    procedure = PROCEDURES[document.kind]
    lock_project(document.project)  # so that two requests at once give one copy
    if document.copies.filter(blind_user=annotator, deleted_at=None).exists():
        raise Refused(f"{annotator.username} has a copy of it already.")
    if document.original_id or not has_role(annotator, Role.ANNOTATOR, document):
        raise Refused(f"{annotator.username} cannot be given a copy of {subject(document).name}.")
    phases = document.phases.filter(
        Q(assignee=annotator) | Q(efforts__user=annotator) | Q(reviewer=annotator)
    )
    if phases.exclude(name=procedure.gate or "").exists():
        raise Refused(f"{annotator.username} has it assigned, has worked on it or has reviewed it.")
    if document.copies.filter(phases__assignee=annotator, deleted_at=None).exists():
        raise Refused(f"{annotator.username} has given a second opinion on it already.")
    copy, given = procedure.blank_copy(document)
    copy.original, copy.blind_user = document, annotator
    copy.save(update_fields=["original", "blind_user"])
    copy.phases.filter(name__in=given).update(status=Phase.Status.APPROVED)
    copy.phases.exclude(name__in=given).update(assignee=annotator)
    skipped = document.phases.filter(status=Phase.Status.SKIPPED).values_list("name", flat=True)
    copy.phases.filter(name__in=list(skipped)).update(status=Phase.Status.SKIPPED)
    refresh_status(copy)


def withdraw_copy(copy: Document) -> None:
    """Puts a second opinion in the bin. Its annotator now sees the original, so it stays read-only."""
    if not copy.original_id:
        raise Refused("It is not a second opinion.")
    with locked(copy):
        Document.objects.filter(pk=copy.pk).update(
            deleted_at=copy.deleted_at or timezone.now(), blind_user=None
        )
        copy.phases.filter(status__in=TO_DO).update(assignee=None)


def agreement(copy: Document, verifier: User) -> Comparison:
    """Compares a second opinion with its original as approved, or else as it is now."""
    if copy.original is None:
        raise Refused("This is not a second annotator's copy.")
    if not has_role(verifier, Role.VERIFIER, copy.original):
        raise Refused("Submit your own work on it first.")
    revision = copy.original.approved_revision or head_of(copy.original)
    return _agreement(copy, head_of(copy), revision, copy.project.vocabulary_version)


@lru_cache(maxsize=8)
def _agreement(copy: Document, copy_revision: int, revision: int, vocabulary_version: int) -> Comparison:
    assert copy.original
    return PROCEDURES[copy.kind].compare(copy.original, revision, copy)
