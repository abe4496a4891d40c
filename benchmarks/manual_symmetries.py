"""A symmetric model can be annotated in several equally right ways. These take one of them to another."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from annotator.geometry import Mesh
from annotator.geometry.mesh.surface_sampling import sample

TOLERANCE = 0.01  # of the diagonal; the mean distance between two parts that count as the same


@dataclass
class Symmetry:
    """A rotation about the model's middle, and the part onto which it takes each part."""

    rotation: np.ndarray
    parts: list[int]


def symmetries(parts: list[Mesh]) -> list[Symmetry]:
    """Among a cube's rotations, with the identity first. The model is centred, with a diagonal of 1."""
    points = [sample(part, 4000)[0] for part in parts]
    trees, found = [KDTree(each) for each in points], [Symmetry(np.eye(3), list(range(len(parts))))]
    for rotation in Rotation.create_group("O").as_matrix():
        gaps = np.array(
            [[tree.query(each[::40] @ rotation.T)[0].mean() for tree in trees] for each in points]
        )
        images = gaps.argmin(axis=1).tolist()
        if gaps.min(axis=1).max() < TOLERANCE and len(set(images)) == len(parts) and np.trace(rotation) < 2.9:
            found.append(Symmetry(rotation, images))
    return found
