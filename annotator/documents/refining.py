"""Splits a document's elements into pieces, as when a scan gets finer triangles.

Each piece takes its element's labels. The log is not rewritten: a `Refinement` row says how many pieces each
element became, and older entries, and patches with an older base, are read through it. So undo, history,
approvals and unsent edits go on as they were.
"""

import zlib
from typing import TYPE_CHECKING

import numpy as np

from .arrays import repeat_elements
from .entries import PIECES, REFINE
from .log import append_entry, locked
from .models import Document

if TYPE_CHECKING:
    from django.contrib.auth.models import AbstractUser


def refine(document: Document, pieces: np.ndarray, author: AbstractUser | None) -> None:
    """In the same transaction, the workbench must start to give its arrays their new length."""
    with locked(document) as head:
        repeat_elements(document, pieces)
        document.refinements.create(revision=head + 1, pieces=zlib.compress(pieces.astype(PIECES).data, 1))
        document.refined_revision = head + 1
        document.save(update_fields=["refined_revision"])
        append_entry(document, head + 1, author, REFINE, [], [])
