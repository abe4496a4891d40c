"""Makes a second scan from a first."""

from dataclasses import dataclass

import numpy as np

from annotator.geometry import Mesh
from annotator.geometry.boxes.fitting import Z
from annotator.geometry.registration.icp import rotation_about, shift_by
from annotator.geometry.segmentation.superpixels import group_sums


@dataclass
class Rescan:
    mesh: Mesh
    labels: np.ndarray
    matrix: np.ndarray  # from the first scan


def split_until(mesh: Mesh, longest: float) -> Mesh:
    """Halves triangles across their longest edge until none is longer."""
    done, triangles = [], mesh.vertices[mesh.faces]
    while len(triangles):
        lengths = np.linalg.norm(triangles - np.roll(triangles, -1, axis=1), axis=2)
        long = lengths.max(axis=1) > longest
        done.append(triangles[~long])
        order = (lengths[long].argmax(axis=1)[:, None] + np.arange(3)) % 3
        a, b, c = np.take_along_axis(triangles[long], order[..., None], axis=1).swapaxes(0, 1)
        triangles = np.concatenate([np.stack([a, (a + b) / 2, c], 1), np.stack([(a + b) / 2, b, c], 1)])
    corners = np.concatenate(done).reshape(-1, 3)
    return Mesh(corners, np.arange(len(corners)).reshape(-1, 3))


def remeshed(mesh: Mesh, cell: float, noise: float, random: np.random.Generator) -> tuple[Mesh, np.ndarray]:
    """With one vertex in each cell of a shifted grid, and its faces shuffled; and each one's old face."""
    cells = (mesh.vertices // 1e-9 * 1e-9 / cell + random.random(3)) // 1
    groups = np.unique((cells - cells.min(axis=0)) @ (1, 2**16, 2**32), return_inverse=True)[1]
    counts, ones = np.bincount(groups)[:, None], np.ones(len(groups))
    vertices = group_sums(groups, mesh.vertices, ones) / counts
    colors = None if mesh.colors is None else group_sums(groups, mesh.colors, ones) / counts
    faces = groups[mesh.faces]
    kept = random.permutation(np.flatnonzero((faces != np.roll(faces, 1, axis=1)).all(axis=1)))
    return Mesh(vertices + random.normal(0, noise, vertices.shape), faces[kept], colors), kept


def rescan(
    mesh: Mesh, labels: np.ndarray, moved: dict[int, np.ndarray], seed: int, cell: float = 0.022
) -> Rescan:
    """Rotated and shifted at random, remeshed, with 2 mm of noise, in other light, and some labels moved."""
    random = np.random.default_rng(seed)
    corners = mesh.vertices[mesh.faces]
    for label, pose in moved.items():
        corners[labels == label] = corners[labels == label] @ pose[:3, :3].T + pose[:3, 3]
    matrix = shift_by(random.uniform(-3, 3, 3)) @ rotation_about(np.zeros(3), Z, random.uniform(0, 2 * np.pi))
    points, colors = corners.reshape(-1, 3), None
    if mesh.colors is not None:
        light = 1 + 0.15 * np.sin(points @ random.normal(0, 0.8, 3))[:, None]
        shades = (mesh.colors[mesh.faces.ravel()] / 255) ** random.uniform(0.8, 1.25)
        colors = (255 * shades * light * random.uniform(0.7, 1.1) * random.uniform(0.88, 1.12, 3)).clip(
            0, 255
        )
    loose = Mesh(points, np.arange(len(points)).reshape(-1, 3), colors).transformed(matrix)
    result, kept = remeshed(loose, cell, 0.002, random)
    return Rescan(result, labels[kept], matrix)
