"""The faces whose looks no export may show."""

from uuid import uuid4

import numpy as np

from annotator.documents.log import commit, head_of
from annotator.documents.models import Document
from annotator.documents.patch import Op, Paint, Patch, Set
from annotator.documents.reading import read_state
from annotator.documents.runs import to_runs
from annotator.documents.state import State

from .models import Scan
from .records import PRIVATE, PRIVATE_MARK


def private_faces(scan: Scan, exported: State) -> np.ndarray:
    """Also those that were marked after the approval, or on a second opinion, even a withdrawn one."""
    private = exported.arrays[PRIVATE] > 0
    for document in (scan.document, *scan.document.copies.all()):
        private |= read_state(document).arrays[PRIVATE] > 0
    return private


def pass_marks_to_original(copy: Document) -> None:
    """So that they outlive the copy."""
    assert copy.original
    if runs := to_runs(np.flatnonzero(read_state(copy).arrays[PRIVATE])):
        ops: list[Op] = [Set("mark", PRIVATE_MARK, {}), Paint(PRIVATE, PRIVATE_MARK, runs)]
        commit(copy.original, None, Patch(uuid4(), head_of(copy.original), ops), imported=True)
