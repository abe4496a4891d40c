"""Smart select. It answers each click at once, so it runs in the web process, and not as a job.

This module caches the selectors. `annotator.geometry.segmentation.click_selector` explains the method.
"""

from functools import lru_cache
from hashlib import blake2b
from uuid import UUID

import numpy as np

from annotator.core.disk_cache import DiskCache
from annotator.core.errors import Refused
from annotator.documents.models import Document
from annotator.documents.reading import read_state
from annotator.geometry import ClickSelector
from annotator.geometry.mesh.frames import Up, frame_matrix
from annotator.geometry.segmentation.click_candidates import Click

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
    free, whole, digest = _faces_with(document, document.revision, within)
    if within is None:
        selector = _of_rooms.get(mesh_key, lambda: _of_room(*mesh_key))
        return np.flatnonzero(selector.follow(clicks, free, grow))
    faces = np.flatnonzero(whole)
    if not (clicks := [(int(faces.searchsorted(face)), wanted) for face, wanted in clicks if free[face]]):
        return faces[:0]
    selector = _of_objects.get((mesh_key, digest), lambda: _of_object(*mesh_key, whole))
    return faces[selector.follow(clicks, free[faces], grow)]


def _of_room(folder: str, up: Up, metres_per_unit: float) -> ClickSelector:
    surface = store.load_surface(folder).transformed(frame_matrix(up, metres_per_unit))
    return ClickSelector(surface.mesh, store.load_segments(folder, 0), surface.face_colors()).prepared()


def _of_object(folder: str, up: Up, metres_per_unit: float, faces: np.ndarray) -> ClickSelector:
    """It segments the object anew, more finely than a room, and with seams whenever the scan was imported."""
    surface = store.shared_surface(folder).subset(faces).transformed(frame_matrix(up, metres_per_unit))
    return ClickSelector(surface.mesh, None, surface.face_colors(), True, surface.colors_at).prepared()


@lru_cache(maxsize=32)
def _faces_with(
    document: Document, revision: int, label: UUID | None
) -> tuple[np.ndarray, np.ndarray, bytes]:
    """The faces that have the label; those with its parts too; and a digest of the latter, which stays the
    same while one part after another is cut out."""
    state = read_state(document)
    if label is None:
        free = state.arrays[FACES] == 0
        return free, free, b""
    if label not in state.slots:
        raise Refused(f"There is no label {label} in this document.")
    parts = [key for key, fields in state.of_kind("label").items() if str(fields.get("parent")) == str(label)]
    whole = np.isin(state.arrays[FACES], [state.slots[each] for each in (label, *parts)])
    return state.arrays[FACES] == state.slots[label], whole, blake2b(np.packbits(whole).data).digest()
