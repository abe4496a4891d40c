"""Smart select. It answers each click at once, so it runs in the web process, and not as a job.

This module caches the selectors. `annotator.geometry.segmentation.click_selector` explains the method.
"""

from functools import lru_cache
from uuid import UUID

import numpy as np

from annotator.core.disk_cache import DiskCache
from annotator.core.errors import Refused
from annotator.documents.models import Document
from annotator.documents.reading import read_state
from annotator.geometry import ClickSelector
from annotator.geometry.mesh.frames import Up, frame_matrix
from annotator.geometry.segmentation.click_selector import Click

from .. import store
from ..annotations import frame_of
from ..models import Scan
from ..records import FACES

# A usual room's selector takes 110 MB, and two seconds to build.
_of_rooms = DiskCache[ClickSelector](most_bytes=4 * 1024**3)
_of_objects = DiskCache[ClickSelector](most_bytes=512 * 1024**2)


def select(scan: Scan, clicks: list[Click], within: UUID | None, grow: int) -> np.ndarray:
    """The chosen faces, among those that have the label `within`, or none."""
    if beyond := [face for face, _ in clicks if face >= scan.face_count]:
        raise Refused(f"There is no face {beyond[0]}.")
    frame, document = frame_of(scan), scan.document
    mesh_key = scan.folder, frame.up, frame.metres_per_unit
    selector = _of_rooms.get(mesh_key, lambda: _build(*mesh_key))
    free = _faces_with(document, document.revision, within)
    if within is None:
        return np.flatnonzero(selector.follow(clicks, free, grow))
    faces = np.flatnonzero(free)
    if not (clicks := [(int(faces.searchsorted(face)), wanted) for face, wanted in clicks if free[face]]):
        return faces[:0]
    of_parts = _of_objects.get((document.pk, document.revision, within), lambda: selector.for_parts_of(free))
    return faces[of_parts.follow(clicks, None, grow)]


def _build(folder: str, up: Up, metres_per_unit: float) -> ClickSelector:
    surface = store.load_surface(folder)
    mesh = surface.mesh.transformed(frame_matrix(up, metres_per_unit))
    return ClickSelector(mesh, store.load_segments(folder, 0), surface.face_colors())


@lru_cache(maxsize=64)
def _faces_with(document: Document, revision: int, label: UUID | None) -> np.ndarray:
    state = read_state(document)
    if label and label not in state.slots:
        raise Refused(f"There is no label {label} in this document.")
    return state.arrays[FACES] == (state.slots[label] if label else 0)
