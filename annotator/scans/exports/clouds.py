"""A scan's labels on the points of the cloud that it was made from."""

import json
import posixpath
from itertools import repeat

import numpy as np

from annotator.documents.state import State
from annotator.formats.clouds.cloud import Marks
from annotator.formats.datasets.multiscan import label_ids
from annotator.formats.models import label_sheet
from annotator.formats.models.ids import OBJECTS, PARTS
from annotator.formats.surface import GREY
from annotator.geometry.mesh.triangles import transform_points
from annotator.projects.exports import Files

from ..clouds import ScanCloud
from ..privacy import private_faces
from ..records import FrameRecord
from .multiscan import Finished


def labelled_cloud(
    finished: Finished, source: ScanCloud, frame: FrameRecord, is_private: np.ndarray
) -> Files:
    """The file as it came, in its own coordinates, with two ids for each point. A sheet names them."""
    annotation = finished.annotation
    stem = f"clouds/{finished.scan.export_id}"
    ids = {
        name: source.per_point(of_label[annotation.face_labels], 0)
        for name, of_label in zip((OBJECTS, PARTS), label_ids(annotation), strict=True)
    }
    pieces = source.labelled_file(Marks(ids, is_private))
    yield from zip(repeat(stem + posixpath.splitext(source.file)[1].lower()), pieces)
    stored = annotation.transformed(np.linalg.inv(frame.matrix()))
    sheet = label_sheet.sheet_json(stored, {}, frame.up, frame.metres_per_unit)
    yield f"{stem}.{label_sheet.FILE}", json.dumps(sheet, indent=1).encode()


def cloud_arrays(
    finished: Finished, source: ScanCloud, frame: FrameRecord, is_private: np.ndarray
) -> dict[str, np.ndarray]:
    """In metres with Z up. A point's normal is its face's."""
    cloud = source.cloud
    colors = np.full(cloud.points.shape, GREY, np.uint8) if cloud.colors is None else cloud.colors.copy()
    colors[is_private] = GREY
    points = transform_points(frame.matrix(), cloud.points)
    return {"points": points, "normals": finished.surface.mesh.normals[source.nearest], "colors": colors}


def private_points(finished: Finished, source: ScanCloud, state: State) -> np.ndarray:
    """Stray points too, if the face nearest to them is private."""
    return private_faces(finished.scan, state)[source.nearest]
