"""Where a finer mesh came from, and what exports and predictions make of that."""

from collections.abc import Iterator
from dataclasses import dataclass

import msgspec
import numpy as np

from annotator.formats.datasets.predictions import Instance, Predictions, ScanPrediction
from annotator.formats.packed import pack_arrays, unpack_arrays
from annotator.geometry.mesh.subdivision import Subdivision
from annotator.projects.storage import read_file, write_file

from .models import Scan
from .store import FINER


@dataclass
class Lineage:
    source_faces: np.ndarray  # for each face, the one of the imported mesh that it lies in
    nearest_older: np.ndarray  # for each vertex, a near one from before it was added; or itself, if imported
    vertex_counts: list[int]  # of each coarser mesh, oldest first. Their vertices are the first of this one.


def extended(earlier: Lineage | None, subdivision: Subdivision) -> Lineage:
    nearest, count = subdivision.nearest_coarse_vertices(), len(subdivision.coarse.vertices)
    if earlier is None:
        return Lineage(subdivision.sources, nearest, [count])
    nearest[:count] = earlier.nearest_older
    return Lineage(earlier.source_faces[subdivision.sources], nearest, [*earlier.vertex_counts, count])


def save(folder: str, lineage: Lineage) -> None:
    arrays = {name: getattr(lineage, name).astype("<i4") for name in ("source_faces", "nearest_older")}
    write_file(f"{folder}/lineage", pack_arrays({"vertex_counts": lineage.vertex_counts}, **arrays))


def load(folder: str) -> Lineage | None:
    """None for a mesh that is as it was imported."""
    if FINER not in folder:
        return None
    header, arrays = unpack_arrays(read_file(f"{folder}/lineage"))
    return Lineage(arrays["source_faces"], arrays["nearest_older"], header["vertex_counts"])


def source_faces_file(scan: Scan, stem: str) -> Iterator[tuple[str, bytes]]:
    """For an export that has the scan's faces in their order. There is none unless they were made finer."""
    if lineage := load(scan.folder):
        content = {"fileVertices": lineage.vertex_counts[0], "sourceFaces": lineage.source_faces.tolist()}
        yield f"{stem}.source_faces.json", msgspec.json.encode(content)


def prediction_for(
    scan: Scan, predictions: Predictions, vertex_count: int, subsets: list[np.ndarray]
) -> ScanPrediction:
    """As `Predictions.of_scan`. The model may also have seen one of the scan's coarser meshes."""
    lineage = load(scan.folder)
    whole = [np.ones(vertex_count, bool), *subsets]
    coarser = [each[:count] for count in (lineage.vertex_counts if lineage else ()) for each in whole]
    return predictions.of_scan(scan.export_id, vertex_count, [*subsets, *coarser])


def vertices_seen(prediction: ScanPrediction, folder: str) -> int | None:
    """The vertex count of the coarser mesh that it was made for. None if it was made for this one."""
    lineage = load(folder)
    if lineage is None:
        return None
    instances = [*(prediction.objects or []), *(prediction.parts or [])]
    last = max((max(each.points, default=0) for each in instances), default=0)
    return next((count for count in lineage.vertex_counts if last < count), None)


def on_all_vertices(prediction: ScanPrediction, folder: str) -> ScanPrediction:
    """A vertex that the model never saw goes with the nearest that it did."""
    seen, lineage = vertices_seen(prediction, folder), load(folder)
    if seen is None or lineage is None:
        return prediction
    leaders = np.arange(len(lineage.nearest_older))
    for _ in lineage.vertex_counts:
        leaders = np.where(leaders < seen, leaders, lineage.nearest_older[leaders])
    return following(prediction, leaders)


def following(prediction: ScanPrediction, leaders: np.ndarray) -> ScanPrediction:
    """On vertices, each of which goes with one of the prediction's points."""

    def widened(instances: list[Instance] | None) -> list[Instance] | None:
        return instances and [
            msgspec.structs.replace(each, points=np.flatnonzero(np.isin(leaders, each.points)).tolist())
            for each in instances
        ]

    return ScanPrediction(widened(prediction.objects), widened(prediction.parts))
