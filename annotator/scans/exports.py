"""A project's scans as datasets."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from annotator.formats import multiscan as multiscan_format
from annotator.formats.annotation import Alignment, Annotation
from annotator.formats.redaction import redacted
from annotator.formats.surface import Surface
from annotator.geometry.mesh import unit
from annotator.projects.exports import Export, Files, Format
from annotator.projects.vocabulary import FILE_NAMES, export_csv

from . import store
from .annotations import alignment_in, frame_in
from .filing import numbers_in
from .layout import Defaults, Layout
from .models import Scan, live_scans
from .privacy import private_faces


@dataclass
class Finished:
    """A scan in metres with Z up, in which every painted object has a box and a mobility."""

    scan: Scan
    surface: Surface
    annotation: Annotation
    alignment: Alignment


def multiscan(export: Export) -> Files:
    splits = {}
    for each in finished_scans(export):
        yield from multiscan_format.write_scan(
            each.scan.export_id, each.surface, each.annotation, each.alignment
        )
        splits[each.scan.export_id] = export.split_of(each.scan)
        export.notices += _static_joints(export, each)
        export.exported.append(each.scan.export_id)
    yield multiscan_format.write_splits(splits)
    for layout in ("objects", "parts"):
        yield f"{FILE_NAMES[layout]}.csv", export_csv(export.project, layout).encode()


def _static_joints(export: Export, finished: Finished) -> list[str]:
    """MultiScan's scripts move only the parts in the part label map, on objects in the object label map."""
    classed = set(export.project.categories.exclude(benchmark_class="").values_list("name", flat=True))
    labels, bases = finished.annotation.labels, finished.annotation.bases()
    names = []
    for i in np.flatnonzero(finished.annotation.face_counts()).tolist():
        part = labels[i]
        owner = part if part.parent is None else labels[part.parent]
        if part.joint and not (
            i in bases and part.category in export.project.part_classes and owner.category in classed
        ):
            names.append(part.name if part is owner else f"{owner.name}:{part.name}")
    return [
        f"{finished.scan.export_id}: MultiScan's scripts will treat these as static: {', '.join(names)}."
    ] * bool(names)


def finished_scans(
    export: Export, among: list[Scan] | None = None, doing: str = "Writing"
) -> Iterator[Finished]:
    scans = export.choose(live_scans().filter(scene__project=export.project) if among is None else among)
    defaults = Defaults.of(export.project)
    for done, scan in enumerate(scans):
        export.report(done / len(scans), f"{doing} {scan.export_id}")
        state = export.state_of(scan)
        frame = frame_in(state).matrix()
        surface = redacted(store.load_surface(scan.folder), private_faces(scan, state))
        if not np.array_equal(frame, np.eye(4)):
            normals = None if surface.normals is None else unit(surface.normals @ frame[:3, :3].T)
            surface = replace(surface, mesh=surface.mesh.transformed(frame), normals=normals)
        annotation = Layout(state, surface.mesh, defaults).completed(export.notices, scan.export_id)
        yield Finished(scan, surface, annotation, _alignment(export, scan, scans, alignment_in(state), frame))


def _alignment(
    export: Export, scan: Scan, exported: list[Scan], stored: Alignment, frame: np.ndarray
) -> Alignment:
    """The stored alignment, between the meshes as they are exported."""
    to_stored = np.linalg.inv(frame)
    alignment = Alignment(stored.to_capture @ to_stored)
    if stored.reference and stored.to_reference is not None:
        alignment.reference, alignment.to_reference = stored.reference, stored.to_reference @ to_stored
        # The reference is named as in the dataset that it came from, and may have another id here.
        scene_number, number = numbers_in(stored.reference) or (None, None)
        siblings = (other for other in exported if other.scene_id == scan.scene_id)
        if scene_number in (scan.scene.number, scan.scene.imported_number):
            for other in (other for other in siblings if other.number == number):
                alignment.reference = other.export_id
                their_frame = frame_in(export.state_of(other)).matrix()
                alignment.to_reference = their_frame @ alignment.to_reference
    return alignment


FORMATS = {
    "multiscan": Format(
        "MultiScan",
        "A folder a scan: the labelled PLY, its annotations and alignment, and the textured OBJ.",
        multiscan,
    ),
}
