"""Runs the compiled kernels once on a toy mesh, so that nobody waits for them to compile or load."""

import io

import numpy as np

from annotator.formats.bundle import Bundle, Member
from annotator.formats.meshes.ply import read_ply, write_ply
from annotator.geometry import ClickSelector, Mesh, segment, suggest_box, suggest_joints
from annotator.geometry.mesh.appearance import vertex_colors_at
from annotator.geometry.mesh.raster import dollhouse
from annotator.geometry.photos.ranking import best_photos
from annotator.geometry.photos.rendering import render
from annotator.geometry.reconstruction.cameras import Camera
from annotator.geometry.registration.icp import shift_by
from annotator.geometry.segmentation.flood_fill import crease_angles, flood


def _toy() -> Mesh:
    return Mesh(np.eye(4)[:, :3], [[0, 1, 2], [0, 3, 1], [1, 3, 2], [2, 3, 0]], np.zeros((4, 3)))


def warm_import() -> None:
    mesh, file = _toy(), io.BytesIO()
    write_ply(file, dict(zip("xyz", mesh.vertices.T, strict=True)), mesh.faces, {})
    read_ply(Bundle({"toy": Member(0, lambda: io.BytesIO(file.getvalue()))}), "toy")
    segment(mesh, None, vertex_colors_at(mesh))
    dollhouse(mesh, None, 4, 4)


def warm_tools() -> None:
    mesh = _toy()
    flood(mesh, crease_angles(mesh), 0, 1.0)
    suggest_box(mesh, np.ones(4, bool))
    suggest_joints(mesh, np.arange(4) < 2, np.arange(4) >= 2)
    ClickSelector(mesh, np.arange(4), parts=True).select([0], [1, 2, 3], np.ones(4, bool))
    camera = Camera(np.eye(4), np.eye(3), (4, 4))
    render(mesh, camera)
    best_photos(mesh.transformed(shift_by(np.ones(3))), np.arange(4), [camera], np.ones(1), 1)
