"""Small manuals, and what tests ask of exported ones."""

import json
import warnings
from functools import cache

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from annotator.documents.runs import from_runs
from annotator.formats.datasets import ikea
from annotator.geometry import Pose
from annotator.geometry.mesh.surface_sampling import sample
from annotator.geometry.mesh.triangles import transform_points

TETRAHEDRON = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4\n"


def svg_page(body, size=(200, 100)):
    return f'<svg xmlns="http://www.w3.org/2000/svg" width="{size[0]}" height="{size[1]}">{body}</svg>'


def outline(path):
    return f'<path d="{path}" fill="none" stroke="black"/>'


TINY_MANUAL = {"tiny.svg": svg_page(outline("M20 20H80V80H20Z")), "tiny.obj": TETRAHEDRON}


@cache
def stool(annotated):
    from annotator.demo.stool import stool_dataset, stool_files

    return stool_dataset() if annotated else stool_files()


def records_in(snapshot, kind):
    """In their order, where they have one."""
    rows = [op["fields"] | {"id": op["id"]} for op in snapshot["ops"] if op.get("kind") == kind]
    return sorted(rows, key=lambda row: row.get("order", 0))


def painted(snapshot, array, label):
    """The indices that have the label, in any array whose name starts so."""
    ops = [op for op in snapshot["ops"] if op.get("array", "").startswith(array) and op["label"] == label]
    return np.concatenate([np.zeros(0, int), *(from_runs(op["runs"], 2**31) for op in ops)])


def main_data(files):
    return json.loads(files[ikea.INDEX])


def decoded(rle):
    """By pycocotools, as the dataset's users do."""
    from pycocotools import mask

    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        return mask.decode(rle | {"counts": rle["counts"].encode()}).astype(bool)


def as_pose(record):
    return Pose(np.array(record["intrinsic"]), np.array(record["extrinsic"]), 0)


def rotation_error(mesh, a, b):
    """The mean distance between a mesh under two poses, in diagonals, once both are centred and their lines
    of sight lie along +z."""
    points = sample(mesh, 20_000)[0]
    centre, seen = points.mean(axis=0), []
    for pose in (a, b):
        onto_z = Rotation.align_vectors([0, 0, 1], transform_points(pose.extrinsic, centre))[0]
        seen.append(onto_z.apply((points - centre) @ pose.extrinsic[:3, :3].T))
    gaps = [KDTree(one).query(other[::23])[0] for one, other in (seen, seen[::-1])]
    return np.mean(gaps) / np.linalg.norm(np.ptp(mesh.vertices, axis=0))
