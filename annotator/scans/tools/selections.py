"""The painter's tools that run on the server. They only answer; the browser makes the patch."""

from functools import lru_cache

import numpy as np

from annotator.core.errors import Refused
from annotator.documents.reading import read_state
from annotator.documents.runs import from_runs
from annotator.geometry import Mesh, suggest_box
from annotator.geometry.segmentation.flood_fill import Piece, crease_angles, flood, largest_pieces
from annotator.geometry.segmentation.seams import seam_strengths

from .. import store
from ..annotations import frame_of
from ..models import Scan
from ..records import FACES, BoxRecord

BOX_MARGIN = 0.005  # metres; the faces that a box was fitted to lie on its sides
MOST_PIECES = 20


def upright_mesh(scan: Scan) -> Mesh:
    frame = frame_of(scan)
    return store.upright_mesh(scan.folder, frame.up, frame.metres_per_unit)


@lru_cache(maxsize=4)
def _creases_and_seams(mesh: Mesh, folder: str) -> tuple[np.ndarray, np.ndarray | None]:
    surface = store.shared_surface(folder)
    return crease_angles(mesh), seam_strengths(mesh, surface.colors_at) if surface.textured else None


def flood_faces(scan: Scan, seed: int, angle: float, flat: bool) -> np.ndarray:
    if seed >= scan.face_count:
        raise Refused(f"There is no face {seed}.")
    mesh = upright_mesh(scan)
    creases, seams = _creases_and_seams(mesh, scan.folder)
    return np.flatnonzero(flood(mesh, creases, seed, angle, flat, seams))


def selection(scan: Scan, runs: list[int]) -> np.ndarray:
    selected = np.zeros(scan.face_count, bool)
    selected[from_runs(runs, scan.face_count)] = True
    if not selected.any():
        raise Refused("Paint some of the label first, so that it has a box.")
    return selected


def faces_in_box(scan: Scan, runs: list[int], given: BoxRecord | None) -> np.ndarray:
    """In the given box, or else in the one fitted to the runs."""
    mesh = upright_mesh(scan)
    box = (
        given.box().transformed(frame_of(scan).matrix())
        if given
        else suggest_box(mesh, selection(scan, runs))
    )
    return np.flatnonzero(box.contains(mesh.centroids, BOX_MARGIN))


def unlabelled_regions(scan: Scan) -> list[Piece]:
    return largest_pieces(upright_mesh(scan), read_state(scan.document).arrays[FACES] == 0, MOST_PIECES)
