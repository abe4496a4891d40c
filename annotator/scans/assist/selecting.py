"""Smart select. It answers each click at once, so it runs in the web process, and not as a job."""

import threading
from functools import lru_cache
from uuid import UUID

import numpy as np

from annotator.documents.models import Document
from annotator.documents.state import read_state
from annotator.errors import Refused
from annotator.geometry import ClickSelector
from annotator.geometry.clicks import Click
from annotator.geometry.frames import Up

from .. import store
from ..annotations import frame_of
from ..models import Scan
from ..records import FACES

# One at a time: it leaves a core for saving, and two requests for one scan build its selector once.
_building = threading.Lock()


def select(scan: Scan, clicks: list[Click], within: UUID | None, grow: int) -> np.ndarray:
    """The chosen faces, among those that have the label `within`, or none."""
    if beyond := [face for face, _ in clicks if face >= scan.face_count]:
        raise Refused(f"There is no face {beyond[0]}.")
    frame, document = frame_of(scan), scan.document
    selector = _slot(scan.folder, frame.up, frame.metres_per_unit).get()
    if within is None:
        return np.flatnonzero(selector.follow(clicks, _faces_with(document, document.revision, None), grow))
    free = _faces_with(document, document.revision, within)
    faces = np.flatnonzero(free)
    if not (clicks := [(int(faces.searchsorted(face)), wanted) for face, wanted in clicks if free[face]]):
        return faces[:0]
    return faces[_parts(selector, document, document.revision, within).follow(clicks, None, grow)]


@lru_cache(maxsize=8)
def _parts(selector: ClickSelector, document: Document, revision: int, label: UUID) -> ClickSelector:
    return selector.for_parts_of(_faces_with(document, revision, label))


class _Slot:
    """Holds a scan's selector. Only those who need one that is not built yet wait."""

    def __init__(self, folder: str, up: Up, metres_per_unit: float) -> None:
        self._key = folder, up, metres_per_unit
        self._selector: ClickSelector | None = None

    def get(self) -> ClickSelector:
        if self._selector is None:
            with _building:
                self._selector = self._selector or self._build()
        return self._selector

    def _build(self) -> ClickSelector:
        folder = self._key[0]
        colors = store.load_surface(folder).face_colors()
        return ClickSelector(store.upright_mesh(*self._key), store.load_segments(folder, 0), colors)


_slot = lru_cache(maxsize=8)(_Slot)


@lru_cache(maxsize=16)
def _faces_with(document: Document, revision: int, label: UUID | None) -> np.ndarray:
    state = read_state(document)
    if label and label not in state.slots:
        raise Refused(f"There is no label {label} in this document.")
    return state.arrays[FACES] == (state.slots[label] if label else 0)
