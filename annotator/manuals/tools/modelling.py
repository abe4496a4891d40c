"""Tools on a manual's parts. Stored geometry never changes: a changed part is stored as further faces."""

from functools import lru_cache
from uuid import UUID

import msgspec
import numpy as np

from annotator.core.errors import Refused
from annotator.documents.runs import places_of, to_runs
from annotator.formats.bundle import Bundle
from annotator.formats.errors import FormatError
from annotator.formats.meshes.readers import read_mesh
from annotator.formats.packed import pack_segments
from annotator.geometry import Mesh, segment
from annotator.geometry.assembly.relations import suggest_connections, suggest_twins
from annotator.geometry.mesh.topology import components
from annotator.geometry.segmentation.flood_fill import crease_angles, flood

from .. import store
from ..models import Manual
from .masks_and_poses import mesh_of, part_faces

MAX_SIZE = 1e6


class Relations(msgspec.Struct):
    """Pairs of parts. `mirrored` are those that are alike only in a mirror, and so cannot be swapped."""

    connections: list[tuple[UUID, UUID]]
    twins: list[tuple[UUID, UUID]]
    mirrored: list[tuple[UUID, UUID]]


def relations(manual: Manual) -> Relations:
    faces = part_faces(manual)
    ids, parts = list(faces), [mesh_of(manual, each) for each in faces.values()]
    touching, alike = _relations(tuple(parts)) if parts else ([], [])
    twins, mirrored = (
        [(ids[a], ids[b]) for a, b, mirror in alike if mirror == wanted] for wanted in (False, True)
    )
    return Relations([(ids[a], ids[b]) for a, b in touching], twins, mirrored)


@lru_cache(maxsize=8)
def _relations(parts: tuple[Mesh, ...]) -> tuple[list[tuple[int, int]], list[tuple[int, int, bool]]]:
    return suggest_connections(list(parts)), suggest_twins(list(parts))


def flood_faces(manual: Manual, face: int, angle: float, flat: bool) -> np.ndarray:
    """Within the face's part."""
    faces = next((each for each in part_faces(manual).values() if face in each), None)
    if faces is None:
        raise Refused(f"Face {face} is in no part.")
    mesh = mesh_of(manual, faces)
    return faces[flood(mesh, crease_angles(mesh), int(np.searchsorted(faces, face)), angle, flat)]


def connected_pieces(manual: Manual, faces: np.ndarray) -> list[list[int]]:
    """Largest first."""
    mesh = mesh_of(manual, faces)
    groups = places_of(components(mesh.pairs, len(faces))).values()
    return [to_runs(faces[group]) for group in sorted(groups, key=lambda group: -mesh.areas[group].sum())]


def segments(manual: Manual) -> bytes:
    return _segments(store.load_mesh(manual))


@lru_cache(maxsize=2)
def _segments(mesh: Mesh) -> bytes:
    return pack_segments(segment(mesh))


def add_copy(manual: Manual, faces: np.ndarray, matrix: np.ndarray) -> list[int]:
    """Stores the faces again, transformed, and returns the copy's runs."""
    determinant = np.linalg.det(matrix[:3, :3])
    if abs(determinant) < 1e-12:
        raise Refused("That would flatten the part.")
    copy = mesh_of(manual, faces).transformed(matrix)
    return _add(manual, Mesh(copy.vertices, copy.faces[:, ::-1] if determinant < 0 else copy.faces))


def add_file(manual: Manual, bundle: Bundle, file: str) -> list[int]:
    """The file is taken to be in the frame of the model that the manual came with."""
    try:
        mesh = read_mesh(bundle, file).mesh
    except FormatError as error:
        raise Refused(str(error)) from error
    return _add(manual, mesh.subset(np.ones(len(mesh.faces), bool)).transformed(np.array(manual.transform)))


def _add(manual: Manual, mesh: Mesh) -> list[int]:
    if not np.abs(mesh.vertices).max() < MAX_SIZE:
        raise Refused("The part would lie too far from the model.")
    return [store.add_mesh(manual, mesh), len(mesh.faces)]
