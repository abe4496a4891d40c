"""A document annotated again by someone else, from a blank copy, and how well the two agree."""

from functools import lru_cache

from django.db import transaction

from annotator.access import Role, has_role, require_role
from annotator.documents.models import Document
from annotator.errors import Refused
from annotator.projects.models import User

from .models import Phase
from .procedure import PROCEDURES, Comparison, subject
from .workflow import refresh_status


@transaction.atomic
def hand_out_copy(document: Document, admin: User, annotator: User) -> None:
    """The annotator sees an ordinary assignment, and cannot open the original until they submit it."""
    require_role(admin, Role.ADMIN, document)
    if document.original_id or not has_role(annotator, Role.ANNOTATOR, document):
        raise Refused(f"{annotator.username} cannot be given a copy of {subject(document).name}.")
    procedure = PROCEDURES[document.kind]
    copy, given = procedure.blank_copy(document)
    copy.original, copy.blind_user = document, annotator
    copy.save(update_fields=["original", "blind_user"])
    copy.phases.filter(name__in=given).update(status=Phase.Status.APPROVED)
    copy.phases.exclude(name__in=given).update(assignee=annotator)
    skipped = document.phases.filter(status=Phase.Status.SKIPPED).values_list("name", flat=True)
    copy.phases.filter(name__in=list(skipped)).update(status=Phase.Status.SKIPPED)
    refresh_status(copy)


def agreement(copy: Document) -> Comparison:
    """With the original as it was approved, or else as it is."""
    if copy.original is None:
        raise Refused("This is not a second annotator's copy.")
    return _agreement(copy, copy.revision, copy.original.approved_revision or copy.original.revision)


@lru_cache(maxsize=8)
def _agreement(copy: Document, _: int, revision: int) -> Comparison:
    assert copy.original
    return PROCEDURES[copy.kind].compare(copy.original, revision, copy)
