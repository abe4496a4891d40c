"""Approval. It names a revision, and exports hold that revision whatever is edited later."""

from annotator.access import Role, has_role, require_role
from annotator.documents.log import locked
from annotator.documents.models import Document
from annotator.errors import Refused

from .models import User


def status_of(document: Document) -> str:
    if document.approved_revision is None:
        return "open"
    return "approved" if document.approved_revision >= document.revision else "changed"


def approve(document: Document, verifier: User, revision: int | None) -> None:
    """Approves the revision that the verifier saw; None means the latest."""
    require_role(verifier, Role.VERIFIER, document)
    painted = document.entries.filter(author=verifier).exclude(origin="import").exists()
    if painted and not has_role(verifier, Role.ADMIN, document):
        raise Refused("You have edited this yourself, so another verifier or an admin must approve it.")
    with locked(document) as head:
        document.approved_revision = head if revision is None else min(revision, head)
        document.save(update_fields=["approved_revision"])


def withdraw_approval(document: Document, verifier: User) -> None:
    require_role(verifier, Role.VERIFIER, document)
    document.approved_revision = None
    document.save(update_fields=["approved_revision"])
