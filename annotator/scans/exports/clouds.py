"""A scan's labels on the points of the cloud that it was made from."""

import json
import posixpath
from itertools import repeat

import numpy as np

from annotator.formats.clouds.cloud import Marks
from annotator.formats.datasets.multiscan import label_ids
from annotator.formats.models import label_sheet
from annotator.formats.models.ids import OBJECTS, PARTS
from annotator.formats.surface import GREY
from annotator.geometry.mesh.triangles import transform_points
from annotator.projects.exports import Export, Files

from ..annotations import frame_in
from ..clouds import ScanCloud
from ..privacy import private_faces
from .multiscan import Finished


def labelled_cloud(export: Export, finished: Finished, source: ScanCloud) -> Files:
    """The file as it came, in its own coordinates, with two ids for each point. A sheet names them."""
    annotation, frame = finished.annotation, frame_in(export.state_of(finished.scan))
    stem = f"clouds/{finished.scan.export_id}"
    ids = {
        name: source.per_point(of_label[annotation.face_labels], 0)
        for name, of_label in zip((OBJECTS, PARTS), label_ids(annotation), strict=True)
    }
    pieces = source.labelled_file(Marks(ids, _private_points(export, finished, source)))
    yield from zip(repeat(stem + posixpath.splitext(source.file)[1].lower()), pieces)
    stored = annotation.transformed(np.linalg.inv(frame.matrix()))
    sheet = label_sheet.sheet_json(stored, {}, frame.up, frame.metres_per_unit)
    yield f"{stem}.{label_sheet.FILE}", json.dumps(sheet, indent=1).encode()


def cloud_arrays(export: Export, finished: Finished, source: ScanCloud) -> dict[str, np.ndarray]:
    """In metres with Z up. A point's normal is its face's."""
    cloud = source.cloud
    colors = np.full(cloud.points.shape, GREY, np.uint8) if cloud.colors is None else cloud.colors.copy()
    colors[_private_points(export, finished, source)] = GREY
    points = transform_points(frame_in(export.state_of(finished.scan)).matrix(), cloud.points)
    return {"points": points, "normals": finished.surface.mesh.normals[source.nearest], "colors": colors}


def _private_points(export: Export, finished: Finished, source: ScanCloud) -> np.ndarray:
    """Stray points too, if the face nearest to them is private."""
    return private_faces(finished.scan, export.state_of(finished.scan))[source.nearest]
