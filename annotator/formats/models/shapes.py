"""The primitive shapes and the mesh files of a robot's model."""

import posixpath
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..bundle import Bundle
from ..errors import FormatError
from ..meshes.pieces import Piece

MAX_PATH_DEPTH = 32


def primitive(kind: str, halves: Sequence[float] | np.ndarray) -> Piece:
    """About its middle, and along Z. A capsule's half length is that of its straight part."""
    from trimesh import creation

    x, y, z = halves
    if kind == "capsule":
        mesh = creation.capsule(2 * z, x, [16, 24])
    else:
        make = {
            "box": lambda: creation.box((2, 2, 2)),
            "sphere": lambda: creation.icosphere(3),
            "cylinder": lambda: creation.cylinder(1, 2),
            "cone": lambda: creation.cone(1, 2).apply_translation((0, 0, -1)),
        }
        mesh = make[kind]()
    piece = Piece(np.asarray(mesh.vertices), np.asarray(mesh.faces))
    return piece if kind == "capsule" else replace(piece, vertices=piece.vertices * (x, y, z))


def find_asset(bundle: Bundle, reference: str, referrer: str) -> str | None:
    """As `Bundle.find`, and also where a path starts from a ROS package or from some folder above."""
    steps = reference.partition("://")[2] or reference
    if (
        "://" not in reference
        and (exact := posixpath.normpath(posixpath.join(posixpath.dirname(referrer), steps)))
        in bundle.members
    ):
        return exact
    tail, folders = steps.replace("\\", "/").split("/")[-MAX_PATH_DEPTH:], referrer.split("/")[:-1]
    for start in range(len(tail) - 1):
        for depth in range(len(folders), max(len(folders) - 3, -1), -1):
            if (path := "/".join(folders[:depth] + tail[start:])) in bundle.members:
                return path
    return bundle.find(steps, referrer)


def needed_asset(bundle: Bundle, reference: str, referrer: str) -> str:
    name = find_asset(bundle, reference, referrer)
    if name is None:
        raise FormatError(
            referrer, f"it needs {reference[:200]}, which is missing. Import the folder that holds both."
        )
    return name
