"""Reads the format `frames` with other code than wrote it, and labels the drawn capture."""

import io
import json

import numpy as np
from PIL import Image
from pycocotools.coco import COCO

from annotator.documents.runs import to_runs
from annotator.formats.packed import unpack_arrays
from annotator.geometry import Mesh
from annotator.geometry.mesh.triangles import transform_points

from .ops import label, paint


def picture(data):
    return np.asarray(Image.open(io.BytesIO(data)))


def mesh_of(packed):
    """From what `scans/ID/mesh/` answers."""
    header, arrays = unpack_arrays(packed)
    return Mesh(arrays["positions"] + header["origin"], arrays["faces"])


def painting(chosen, key, **more):
    return label(key, **more), paint(key, *to_runs(np.flatnonzero(chosen)))


def is_red(photo):
    return photo[..., 0].astype(int) - photo[..., 1:].max(axis=-1) > 110


class ExportedFrames:
    def __init__(self, files, scan):
        self.files = {name.removeprefix(f"{scan}/"): data for name, data in files.items()}
        self.numbers = sorted(int(name[5:-4]) for name in self.files if name.startswith("pose/"))

    def picture(self, kind, number):
        return picture(self.files[f"{kind}/{number}.{'jpg' if kind == 'color' else 'png'}"])

    def matrix(self, name):
        return np.loadtxt(io.BytesIO(self.files[f"{name}.txt"]))

    def depth_points(self, number, step=1):
        """Each measured depth pixel: its point in the scan's frame, and its row and column in the photo."""
        depth = self.picture("depth", number)[::step, ::step] / 1000
        rows, columns = np.nonzero(depth)
        color, lens = (self.matrix(f"intrinsic/intrinsic_{kind}")[:3, :3] for kind in ("color", "depth"))
        rays = np.column_stack([step * columns, step * rows, np.ones(len(rows))]) @ np.linalg.inv(lens).T
        pixels = (
            np.rint(rays @ color.T)[:, 1::-1]
            .astype(int)
            .clip(0, np.subtract(self.picture("part", number).shape, 1))
        )
        return transform_points(self.matrix(f"pose/{number}"), rays * depth[rows, columns, None]), tuple(
            pixels.T
        )

    def coco(self, folder):
        (folder / "annotations.json").write_bytes(self.files["annotations.json"])
        return COCO(folder / "annotations.json")


def to_capture(files, scan):
    """From a `multiscan` export."""
    return np.reshape(json.loads(files[f"{scan}/{scan}.align.json"])["coordinate_transform"], (4, 4)).T
