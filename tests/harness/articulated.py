"""The CAD models with known joints."""

import json

import numpy as np

from annotator.formats.bundle import Bundle
from annotator.formats.meshes.readers import read_mesh
from annotator.geometry import Joint

from .data import DATA

MODELS = DATA / "articulated"


def read_model(name):
    """Its mesh, each face's part, and for each moving part its parent and joint."""
    surface = read_mesh(Bundle.of_folder(MODELS / name), "mesh.ply")
    joints = {}
    for each in json.loads((MODELS / name / "joints.json").read_text())["joints"]:
        kind = "translation" if each["type"] == "prismatic" else "rotation"
        joint = Joint(kind, np.array(each["origin"]), np.array(each["axis"]), tuple(each["range"]))
        joints[each["part"]] = each["parent"], joint
    return surface.mesh, surface.face_fields["partId"].astype(int), joints


def is_right(found, truth, diagonal, degrees=10):
    """The kind, the axis to within so many degrees, and a hinge's line to within a tenth of the diagonal."""
    axis = truth.axis / np.linalg.norm(truth.axis)
    if found.kind != truth.kind or abs(found.axis @ axis) < np.cos(np.radians(degrees)):
        return False
    apart = np.linalg.norm(np.cross(found.origin - truth.origin, axis))
    return bool(truth.kind == "translation" or apart <= 0.1 * diagonal)
