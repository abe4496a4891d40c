"""Remarks on a document, in threads."""

from typing import Any

from django.core.exceptions import PermissionDenied

from annotator.core.access import Role, has_role
from annotator.core.errors import Refused
from annotator.documents.models import Document
from annotator.projects.models import User

from .models import Comment
from .workflow import note_activity


def add(document: Document, author: User, text: str, parent_id: int | None, spot: Any = None) -> Comment:
    if parent_id is not None and not document.comments.filter(pk=parent_id, parent=None).exists():
        raise Refused("There is no such comment to reply to.")
    comment = document.comments.create(author=author, text=text, parent_id=parent_id, spot=spot)
    note_activity(document)
    return comment


def change(comment: Comment, user: User, **fields: Any) -> None:
    """Anyone may resolve it. Its words are its author's."""
    if "text" in fields and comment.author != user:
        raise PermissionDenied("Only its author can edit a comment.")
    for name, value in fields.items():
        setattr(comment, name, value)
    comment.save(update_fields=list(fields))
    note_activity(comment.document)


def delete(comment: Comment, user: User) -> None:
    """With its replies. Only an admin may delete other people's words."""
    authors = {comment.author_id, *comment.replies.values_list("author", flat=True)}
    if authors != {user.pk} and not has_role(user, Role.ADMIN, comment):
        raise PermissionDenied("Only an admin can delete what others have written. Resolve it instead.")
    comment.delete()
    note_activity(comment.document)
