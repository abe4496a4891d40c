"""The real room that several tests and benchmarks use, and how labels on it are scored."""

from functools import cache

import numpy as np

from annotator.formats.annotation import Annotation
from annotator.formats.bundle import Bundle
from annotator.formats.meshes.readers import read_mesh
from annotator.geometry import Mesh
from tests.harness.data import ROOM


@cache
def room() -> tuple[Mesh, np.ndarray]:
    """Its mesh, and each face's object id, with 0 for none."""
    surface = read_mesh(Bundle.of_folder(ROOM), f"{ROOM.name}.ply")
    return surface.mesh, surface.face_fields["objectId"].astype(np.int64)


def ious(mesh: Mesh, found: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """By area, for the objects 1, 2, 3, ..."""
    count = max(found.max(), truth.max()) + 1
    both = np.bincount(truth, mesh.areas * (found == truth), count)
    either = np.bincount(truth, mesh.areas, count) + np.bincount(found, mesh.areas, count) - both
    return both[1:] / either[1:]


def object_numbers(annotation: Annotation) -> np.ndarray:
    """Each face's object, counted from 1, in an annotation that labels every face."""
    owners = np.array([i if each.parent is None else each.parent for i, each in enumerate(annotation.labels)])
    return np.unique(owners[annotation.face_labels], return_inverse=True)[1] + 1
