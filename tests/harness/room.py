"""The real room that several tests and benchmarks use, and how labels on it are scored."""

from functools import cache

import numpy as np
from scipy.spatial import KDTree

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


def with_plates(mesh: Mesh, labels: np.ndarray, count: int, seed: int) -> tuple[Mesh, np.ndarray]:
    """With small flat things like sockets and switches on its flat places, labelled after the others.

    Each is 6 to 16 cm a side, stands out by up to 8 mm, and is paler or darker than what it covers.
    """
    assert mesh.colors is not None
    random, tree = np.random.default_rng(seed), KDTree(mesh.centroids, balanced_tree=False)
    vertices, colors, labels = mesh.vertices.copy(), mesh.colors.astype(float), labels.copy()
    first = number = labels.max() + 1
    while number < first + count:
        centre = mesh.centroids[face := random.integers(len(labels))]
        near = np.array(tree.query_ball_point(centre, 0.16, return_sorted=True))
        normal = mesh.normals[near].mean(axis=0)
        if np.linalg.norm(normal) < 0.96 or np.ptp(labels[near]) or not 0 < labels[face] < first:
            continue
        axes, half = np.linalg.svd(normal[None])[2][1:], random.uniform(0.03, 0.08, 2)
        corners = np.unique(mesh.faces[near])
        depths = (half - np.abs((mesh.vertices[corners] - centre) @ axes.T)).min(axis=1)
        cover = (depths / random.uniform(0.005, 0.02) + 0.5).clip(0, 1)[:, None]  # a scan blurs its edge
        shade = colors[corners].mean() * random.choice([0.6, 0.85, 1.1, 1.2, 1.35]) + random.normal(0, 4, 3)
        details = random.lognormal(0, random.uniform(0.01, 0.1), (len(corners), 1))
        colors[corners] += cover * random.uniform(0.2, 1) * (shade * details - colors[corners])
        vertices[corners] += cover * normal * random.uniform(0, 0.008)
        labels[near[(np.abs((mesh.centroids[near] - centre) @ axes.T) < half).all(axis=1)]] = number
        number += 1
    return Mesh(vertices, mesh.faces, colors.clip(0, 255)), labels
